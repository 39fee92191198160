//! `inspect` on what clang writes, and on trees.

use crate::support::{Ran, Sandbox, packaged, resource};
use serde_json::{Value, json};
use std::os::unix::fs::symlink;
use std::process::Command;

/// Runs a tool in the sandbox. No argument holds a space.
fn tool(sandbox: &Sandbox, program: impl AsRef<std::ffi::OsStr>, arguments: &str) {
    Ran::of(Command::new(program).args(arguments.split_whitespace()).current_dir(sandbox.path(""))).exits(0);
}

/// Builds the kernel for `targets` as `output`.
fn build(sandbox: &Sandbox, output: &str, targets: &str, flags: &str) {
    sandbox.write(output, "");
    std::fs::copy(packaged("harness/tests/commands/machine/kernel.hip"), sandbox.path("kernel.hip")).unwrap();
    let kernel: String = output.chars().filter(char::is_ascii_alphanumeric).collect();
    let common = "-x hip -nogpuinc -nogpulib -fPIC -c kernel.hip";
    let arguments = format!("{common} -DKERNEL={kernel} --offload-arch={targets} {flags} -o {output}");
    tool(sandbox, resource("CLANG"), &arguments);
}

const LOOSE: &str = "--cuda-device-only --no-gpu-bundle-output";

fn file<'a>(report: &'a Value, path: &str) -> &'a Value {
    let found = report["files"].as_array().unwrap().iter().find(|file| file["path"] == path);
    found.unwrap_or_else(|| panic!("{path} is not in {report:#}"))
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn one_bundle_without_the_target_fails_the_whole_file() {
    let sandbox = Sandbox::new();
    build(&sandbox, "a.o", "gfx90a:xnack-,gfx1030", "");
    build(&sandbox, "b.o", "gfx90a:xnack-", "--offload-compress");
    build(&sandbox, "c.o", "gfx90a:xnack-,gfx1030", "--offload-compress");
    sandbox.write("main.cpp", "int main() {}");
    tool(&sandbox, "g++", "-shared a.o b.o c.o -o libfat.so");
    tool(&sandbox, "g++", "main.cpp a.o b.o c.o -Wl,--unresolved-symbols=ignore-all -o program");
    tool(&sandbox, "ar", "rc libfat.a a.o b.o c.o");
    for path in ["libfat.so", "program", "libfat.a"] {
        let report =
            sandbox.run_json(&["inspect", path, "--require", "gfx1030;gfx90a:xnack-"]).exits(1).json();
        let found = file(&report, path);
        assert_eq!(
            (&found["bundles"], &found["targets"]),
            (&json!(3), &json!({"gfx1030": 2, "gfx90a:xnack-": 3}))
        );
        assert_eq!((&found["missing"], &found["gaps"][0]["bundles"]), (&json!(["gfx1030"]), &json!([2])));
        sandbox.run(&["inspect", path, "--require", "gfx90a:xnack-"]).exits(0);
    }
    sandbox.run(&["inspect", "libfat.a", "--require", "gfx1030"]).says("missing from bundle 2 in b.o");
    sandbox.run(&["inspect", "libfat.so", "--require", "gfx90a"]).exits(1).says("nothing for xnack+");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn reads_each_kind_of_output_and_refuses_it_cut_short() {
    let sandbox = Sandbox::new();
    for (path, flags) in [
        ("plain.co", "--cuda-device-only"),
        ("packed.co", "--cuda-device-only --offload-compress"),
        ("relocatable.o", "-fgpu-rdc"),
        ("new_driver.o", "-fgpu-rdc --offload-new-driver"),
    ] {
        build(&sandbox, path, "gfx908:xnack+,gfx1101", flags);
        let report = sandbox.run_json(&["inspect", path, "--require", "gfx1101"]).exits(0).json();
        assert_eq!(file(&report, path)["targets"], json!({"gfx1101": 1, "gfx908:xnack+": 1}), "{path}");
        let bytes = std::fs::read(sandbox.path(path)).unwrap();
        sandbox
            .write(path, &bytes[..bytes.len() - 9])
            .run(&["inspect", path])
            .exits(2)
            .says("truncated")
            .says(path);
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn joined_units_of_the_new_driver_do_not_lend_each_other_targets() {
    let sandbox = Sandbox::new();
    for (path, targets) in
        [("a.o", "gfx90a"), ("b.o", "gfx1030"), ("c.o", "gfx90a,gfx1030"), ("e.o", "gfx90a,gfx1030")]
    {
        build(&sandbox, path, targets, "-fgpu-rdc --offload-new-driver");
    }
    for (inputs, exit) in
        [("a.o b.o", 3), ("-S -x a.o b.o", 3), ("c.o a.o b.o", 3), ("c.o a.o", 1), ("c.o e.o", 0)]
    {
        tool(&sandbox, "ld", &format!("-r {inputs} -o joined.o"));
        sandbox.run(&["inspect", "joined.o", "--require", "gfx90a,gfx1030"]).exits(exit);
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn a_generic_target_covers_its_members_only() {
    let sandbox = Sandbox::new();
    build(&sandbox, "generic.o", "gfx9-generic,gfx11-generic", "-mcode-object-version=6");
    let covered = sandbox.run_json(&["inspect", "generic.o", "--require", "gfx1101,gfx906"]).exits(0);
    assert_eq!(
        covered.json()["files"][0]["generic"],
        json!({"gfx1101": "gfx11-generic", "gfx906": "gfx9-generic"})
    );
    covered.says("gfx1101 is covered by the generic target gfx11-generic");
    sandbox.run(&["inspect", "generic.o", "--require", "gfx90a"]).exits(1);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn loose_code_objects_are_pooled_by_folder() {
    let sandbox = Sandbox::new();
    build(&sandbox, "tree/blas/a.hsaco", "gfx90a:xnack-", LOOSE);
    build(&sandbox, "tree/blas/b.hsaco", "gfx90a:xnack+", LOOSE);
    build(&sandbox, "tree/blas/Tensile_gfx1030.co", "gfx1030", "--cuda-device-only --offload-compress");
    build(&sandbox, "tree/sparse/c.co", "gfx1030", LOOSE);
    sandbox
        .run(&["inspect", "tree/blas", "--require", "gfx90a,gfx1030"])
        .exits(0)
        .says("3 loose code objects");
    let report = sandbox.run_json(&["inspect", "tree", "--require", "gfx90a,gfx1030"]).exits(1).json();
    assert_eq!(file(&report, "tree/blas/a.hsaco")["missing"], json!([]));
    assert_eq!(file(&report, "tree/sparse/c.co")["missing"], json!(["gfx90a"]));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn names_every_chip_that_clang_builds_loose_code_for() {
    let sandbox = Sandbox::new();
    let listing = Ran::of(Command::new(resource("CLANG")).args([
        "--target=amdgcn-amd-amdhsa",
        "-print-supported-cpus",
        "-nogpulib",
    ]));
    let chips: Vec<&str> =
        listing.stderr.lines().map(str::trim).filter(|line| line.starts_with("gfx")).collect();
    assert!(chips.len() > 40, "{listing:?}");
    sandbox.write("empty.s", "");
    for chip in &chips {
        let flags = "--target=amdgcn-amd-amdhsa -mcode-object-version=6 -c empty.s";
        tool(&sandbox, resource("CLANG"), &format!("{flags} -mcpu={chip} -o {chip}.co"));
    }
    let report = sandbox.run_json(&["inspect", "."]).exits(0).json();
    for chip in chips {
        assert_eq!(file(&report, &format!("./{chip}.co"))["targets"], json!({chip: 1}));
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn an_install_tree_with_debug_files_and_links_is_no_trouble() {
    let sandbox = Sandbox::new();
    build(&sandbox, "a.o", "gfx1030", "-g");
    build(&sandbox, "store/other.o", "gfx1030", "");
    sandbox.write("host.cpp", "int f() { return 1; }").write("tree/include/fat.h", "int f();\n");
    sandbox.write("tree/lib/fat.1", ".TH FAT 1\n");
    tool(&sandbox, "gzip", "tree/lib/fat.1");
    tool(&sandbox, "g++", "-shared a.o -o tree/lib/libfat.so.1");
    tool(&sandbox, "g++", "-shared host.cpp -o tree/lib/libhost.so");
    tool(&sandbox, "objcopy", "--only-keep-debug tree/lib/libfat.so.1 tree/lib/libfat.debug");
    tool(&sandbox, "mkfifo", "tree/pipe");
    for (link, to) in [
        ("lib/libfat.so", "libfat.so.1"),
        ("lib/up", ".."),
        ("above", ".."),
        ("lib64", "lib"),
        ("dangling", "nothing"),
        ("loop", "loop"),
        ("outside.o", "../store/other.o"),
    ] {
        symlink(to, sandbox.path("tree").join(link)).unwrap();
    }
    let report = sandbox.run_json(&["inspect", "tree", "--require", "gfx1030"]).exits(0).json();
    let kinds = report["files"].as_array().unwrap().iter().map(|file| json!([file["path"], file["kind"]]));
    assert_eq!(
        kinds.collect::<Value>(),
        json!([
            ["tree/include/fat.h", "platform-independent"],
            ["tree/lib/fat.1.gz", "platform-independent"],
            ["tree/lib/libfat.debug", "debug-info"],
            ["tree/lib/libfat.so.1", "device-code"],
            ["tree/lib/libhost.so", "platform-independent"],
            ["tree/outside.o", "device-code"],
        ])
    );
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn code_that_is_external_or_hidden_is_not_checked() {
    let sandbox = Sandbox::new();
    build(&sandbox, "good.o", "gfx1030", "");
    build(&sandbox, "loose.co", "gfx90a", LOOSE);
    sandbox.write("marker", "../.kpack/blas.kpack").write("zeros", [0; 64]).write("odd", "NEWFORMAT");
    tool(&sandbox, "objcopy", "--add-section .rocm_kpack_ref=marker good.o kpack.o");
    tool(&sandbox, "objcopy", "--update-section .hip_fatbin=zeros good.o emptied.o");
    tool(&sandbox, "objcopy", "--update-section .hip_fatbin=odd good.o future.o");
    tool(&sandbox, "ld", "-r -b binary loose.co -o array.o");
    tool(&sandbox, "g++", "-shared good.o array.o -o libboth.so");
    for (path, reason) in [
        ("kpack.o", "kpack"),
        ("emptied.o", "external"),
        ("future.o", "unknown format"),
        ("array.o", "as data"),
        ("libboth.so", "as data"),
    ] {
        let ran = sandbox.run(&["inspect", "good.o", path, "--require", "gfx1030"]).exits(3);
        assert!(!ran.says("not checked").says(reason).stdout.contains("no GPU code"), "{path}");
        sandbox.run(&["inspect", path]).exits(0).says("not checked");
    }
    sandbox.write("tree/blob.bin", [1, 0, 2]);
    sandbox.run(&["inspect", "good.o", "tree", "--require", "gfx1030"]).exits(3);
    sandbox.run(&["inspect", "good.o", "tree", "--require", "gfx1030", "--exclude", "*.bin"]).exits(0);
    sandbox.run(&["inspect", "good.o", "tree", "--require", "gfx1101"]).exits(1);
}

#[test]
fn a_requirement_that_nothing_was_held_to_is_not_met() {
    let sandbox = Sandbox::new();
    sandbox.write("tree/README", "text");
    sandbox.run(&["inspect", "tree"]).exits(0).says("tree/README: platform independent");
    sandbox.run(&["inspect", "tree", "--require", "gfx90a"]).exits(3).says("no device code");
}

#[test]
fn bad_input_is_exit_2_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "text").write("libempty.so", "").write("cut.so", b"\x7fELF\x02\x01\x01");
    for (args, cause) in [
        (&["absent"][..], "cannot inspect absent"),
        (&["/dev/null"], "neither a file nor a folder"),
        (&["libempty.so"], "libempty.so: truncated"),
        (&["cut.so"], "cut.so: truncated"),
        (&["text", "--require", ""], "names no target"),
        (&["text", "--require", "gfx9Oa"], "did you mean `gfx90a`"),
    ] {
        sandbox.run(&[&["inspect"], args].concat()).exits(2).says(cause);
    }
}

#[test]
fn a_bundle_of_a_newer_version_never_exits_0() {
    let sandbox = Sandbox::new();
    let padded = |start: &[u8]| [start, &[1; 64]].concat();
    sandbox.write("version.co", padded(b"CCOB\x04\0\x01\0")).write("method.co", padded(b"CCOB\x03\0\x07\0"));
    sandbox.write("image.bin", padded(b"\x10\xff\x10\xad\x09\0\0\0"));
    tool(&sandbox, "ar", "rc libnewer.a version.co");
    for path in ["version.co", "method.co", "image.bin", "libnewer.a"] {
        sandbox.run(&["inspect", path]).exits(3).says("upgrade wavecheck");
    }
}
