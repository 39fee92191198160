//! What a variant's `flags` mean to the simulator. Each is honoured, known to change no result, or refused.

use crate::model::status::Fault;
use crate::support::files;
use serde::Serialize;
use std::path::Path;

/// Limits on `@` files, which may name each other in a circle.
const MOST_FILES: usize = 64;
const LARGEST_FILE: u64 = 1 << 20;

/// Flags for the preprocessor, whose value is joined to them or comes next.
const PREPROCESSOR: &str = "-D -U -I -isystem -iquote -idirafter -include -imacros --define-macro --undefine-macro \
    --include-directory --include";

/// Flags that hand the next word to a part of the compiler which the simulator has too.
const WRAPPERS: &str = "-Xclang -Xpreprocessor -Xarch_device";

/// Flags whose next word is for the host's side, the linker or the GPU's code generator.
const IGNORED_WITH_NEXT: &str = "-mllvm -Xarch_host -Xlinker -Xoffload-linker";

/// Flags that mean the same to the host's compiler. In this list and the next, a final `*` stands for any ending.
const LANGUAGE: &str = "-std=* --std=* -fsigned-char -fno-signed-char -funsigned-char -fno-unsigned-char \
    -ffp-contract=off -ffp-contract=on -ffp-contract=fast -ffinite-math-only -fno-finite-math-only \
    -fassociative-math -fno-associative-math -freciprocal-math -fno-reciprocal-math -fsigned-zeros -fno-signed-zeros \
    -ftrapping-math -fno-trapping-math -ftemplate-depth=* -fconstexpr-depth=*";

/// Flags for messages, debugging and speed, and those that ask for what the simulator does anyway.
const IGNORED: &str = "-W* -w -R* -v -pedantic* -fcolor-diagnostics -fno-color-diagnostics -fdiagnostics-* \
    -ferror-limit=* -ftime-* -ftemplate-backtrace-limit=* -fconstexpr-steps=* -fbracket-depth=* -save-temps* \
    --save-temps* -g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-* -O -O0 -O1 -O2 -O3 -O4 -Os -Oz -Og -funroll-loops \
    -fno-unroll-loops -finline* -fno-inline* -fgpu-inline-threshold=* -fvectorize -fno-vectorize -fslp-vectorize \
    -fno-slp-vectorize -fomit-frame-pointer -fno-omit-frame-pointer -fPIC -fpic -fvisibility* -flto* -fno-lto \
    -ffunction-sections -fdata-sections -mcode-object-version=* --offload-compress -fno-gpu-rdc -fno-exceptions \
    -fno-rtti -fno-math-errno -fwrapv -fno-strict-overflow -fstrict-aliasing -fno-strict-aliasing \
    -fno-stack-protector -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-approx-transcendentals \
    -foffload-uniform-block -fno-offload-uniform-block --gpu-max-threads-per-block=1024 -pipe -pthread \
    -Qunused-arguments -fPIE -fpie -fno-pic -fno-PIC -fno-pie -fno-PIE -fexceptions -fcxx-exceptions -frtti \
    -fno-threadsafe-statics -fstack-protector* -fno-gpu-sanitize -fno-crash-diagnostics -fcaret-diagnostics \
    -fno-caret-diagnostics -fno-diagnostics-* -fmessage-length=* -fmacro-backtrace-limit=* -fdebug-* \
    -fstandalone-debug -fno-standalone-debug -gz* -gsplit-dwarf -gcolumn-info -gno-* -fsave-optimization-record* \
    -ftree-vectorize -fno-tree-vectorize -fno-function-sections -fno-data-sections -fno-common -foffload-lto* \
    -fno-offload-lto --no-offload-compress --offload-compression-level=* -parallel-jobs=* --offload-jobs=* \
    -fhip-new-launch-api -fno-hip-new-launch-api -fhip-kernel-arg-name -fgpu-default-stream=* --rocm-path=* \
    --hip-path=* --rocm-device-lib-path=* --hip-link -xhip -fno-approx-func -fhonor-nans -fhonor-infinities \
    -fdenormal-fp-math=ieee -mamdgpu-ieee";

/// What the flags in each row's first half become. `-ffast-math` itself would link in code that changes the
/// floating-point mode of the whole process.
const TRANSLATED: &[(&str, &str)] = &[
    ("-ffast-math -Ofast", "-D__FAST_MATH__ -ffinite-math-only -funsafe-math-optimizations"),
    ("-fno-fast-math", "-U__FAST_MATH__ -fno-finite-math-only -fno-unsafe-math-optimizations"),
    (
        "-funsafe-math-optimizations",
        "-fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math",
    ),
    ("-fno-unsafe-math-optimizations", "-fno-associative-math -fno-reciprocal-math -fsigned-zeros"),
    ("-ffp-contract=fast-honor-pragmas", "-ffp-contract=fast"),
    ("-munsafe-fp-atomics", "-D__AMDGCN_UNSAFE_FP_ATOMICS__"),
    ("-mno-unsafe-fp-atomics", "-U__AMDGCN_UNSAFE_FP_ATOMICS__"),
    ("-fgpu-rdc", "-D__CLANG_RDC__"),
    ("-fcuda-flush-denormals-to-zero", "-fgpu-flush-denormals-to-zero"),
    ("-fno-cuda-flush-denormals-to-zero", "-fno-gpu-flush-denormals-to-zero"),
];

/// Why the simulator cannot take a variant's flags.
#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error(
        "the simulator cannot honour the flag `{0}`, which could change the code; leave it out, or run this variant \
         with `--device emu`"
    )]
    Unknown(String),
    #[error("the simulator runs a target only at its default wave size, not with {0}")]
    WaveSize(String),
    #[error("the flag `{0}` needs a value after it")]
    NoValue(String),
    #[error("cannot read the flags in `{0}`: {1}")]
    Unreadable(String, std::io::Error),
    #[error("the flags in `{0}` end inside a quotation or after a backslash")]
    Unfinished(String),
    #[error("the flags lead to more than {MOST_FILES} `@` files; see whether `{0}` names itself")]
    TooManyFiles(String),
}

impl From<FlagError> for Fault {
    fn from(error: FlagError) -> Self {
        Self::error(error.to_string())
    }
}

/// A variant's flags, as the simulator applies them.
#[derive(Debug, Default, Serialize)]
pub struct VariantFlags {
    /// For preprocessing only.
    pub preprocessor: Vec<String>,
    /// For preprocessing and compiling.
    pub language: Vec<String>,
    /// Whether arithmetic takes subnormal numbers as zero.
    pub flushes_subnormals: bool,
    /// Whether `-mcumode` is given. The source sees it in a macro.
    pub cu_mode: bool,
}

impl VariantFlags {
    /// `wave` is the target's wave size.
    pub fn read(flags: &[String], wave: u32) -> Result<Self, FlagError> {
        let mut words = Vec::new();
        expand(flags, &mut words, &mut 0)?;
        let mut read = Self::default();
        read.add(&mut words.iter().map(String::as_str).filter(|word| !listed(WRAPPERS, word)), wave)?;
        Ok(read)
    }

    fn add(&mut self, words: &mut dyn Iterator<Item = &str>, wave: u32) -> Result<(), FlagError> {
        while let Some(flag) = words.next() {
            let mut value = || words.next().ok_or_else(|| FlagError::NoValue(flag.to_owned()));
            match flag {
                "-mwavefrontsize64" | "-mno-wavefrontsize64" => {
                    if (flag == "-mwavefrontsize64") != (wave == 64) {
                        return Err(FlagError::WaveSize(flag.to_owned()));
                    }
                }
                "-x" => match value()? {
                    "hip" => {}
                    language => return Err(FlagError::Unknown(format!("-x {language}"))),
                },
                "-mcumode" | "-mno-cumode" => self.cu_mode = flag == "-mcumode",
                "-fgpu-flush-denormals-to-zero" => self.flushes_subnormals = true,
                "-fno-gpu-flush-denormals-to-zero" => self.flushes_subnormals = false,
                _ if flag.starts_with("-Wp,") => self.add(&mut flag.split(',').skip(1), wave)?,
                _ if listed(PREPROCESSOR, flag) => {
                    self.preprocessor.extend([flag, value()?].map(str::to_owned))
                }
                _ if is_joined_to_its_value(flag) => self.preprocessor.push(flag.to_owned()),
                _ if listed(LANGUAGE, flag) => self.language.push(flag.to_owned()),
                _ if listed(IGNORED_WITH_NEXT, flag) => drop(value()?),
                _ if listed(IGNORED, flag) => {}
                _ => match TRANSLATED.iter().find(|(flags, _)| listed(flags, flag)) {
                    Some((_, meaning)) => self.add(&mut meaning.split(' '), wave)?,
                    None => return Err(FlagError::Unknown(flag.to_owned())),
                },
            }
        }
        Ok(())
    }
}

fn listed(list: &str, flag: &str) -> bool {
    list.split_whitespace()
        .any(|known| known.strip_suffix('*').map_or(known == flag, |start| flag.starts_with(start)))
}

/// A dash after the name makes it another flag, such as `-include-pch`.
fn is_joined_to_its_value(flag: &str) -> bool {
    let mut values = PREPROCESSOR.split_whitespace().filter_map(|name| flag.strip_prefix(name));
    values.any(|value| !value.starts_with('-'))
}

/// Appends `flags` to `words`, with the contents of each `@` file in its place.
fn expand(flags: &[String], words: &mut Vec<String>, files_read: &mut usize) -> Result<(), FlagError> {
    for flag in flags {
        let Some(path) = flag.strip_prefix('@') else {
            words.push(flag.clone());
            continue;
        };
        *files_read += 1;
        if *files_read > MOST_FILES {
            return Err(FlagError::TooManyFiles(path.to_owned()));
        }
        let text = files::read_text(Path::new(path), LARGEST_FILE)
            .map_err(|error| FlagError::Unreadable(path.to_owned(), error))?;
        let inner = shlex::split(&text).ok_or_else(|| FlagError::Unfinished(path.to_owned()))?;
        expand(&inner, words, files_read)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(flags: &str) -> Result<VariantFlags, String> {
        VariantFlags::read(&shlex::split(flags).unwrap(), 32).map_err(|error| error.to_string())
    }

    #[test]
    fn honours_what_the_source_or_its_results_can_show() {
        for (flags, preprocessor, language) in [
            ("-O3 -DA=1 -I dir -mllvm -Ignored -Wall -std=c++20", "-DA=1 -I dir", "-std=c++20"),
            ("-Wp,-DA,-UB -Xclang -include -Xclang a.h -Xarch_device -DC", "-DA -UB -include a.h -DC", ""),
            ("-x hip -pipe -fno-gpu-sanitize -Qunused-arguments --rocm-path=/opt/rocm -fPIE -DA", "-DA", ""),
            ("-Xarch_host -DA --define-macro=B -imacros b.h -g", "--define-macro=B -imacros b.h", ""),
            (
                "-funsigned-char -ffp-contract=off -mno-wavefrontsize64",
                "",
                "-funsigned-char -ffp-contract=off",
            ),
            (
                "-Ofast",
                "-D__FAST_MATH__",
                "-ffinite-math-only -fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math",
            ),
        ] {
            let read = read(flags).unwrap();
            assert_eq!([read.preprocessor.join(" "), read.language.join(" ")], [preprocessor, language]);
        }
    }

    #[test]
    fn refuses_the_rest() {
        for (flags, cause) in [
            ("-mwavefrontsize64", "default wave size"),
            ("-fshort-enums", "cannot honour the flag `-fshort-enums`"),
            ("-Xclang -target-feature -Xclang +wavefrontsize64", "`-target-feature`"),
            ("-x cl", "`-x cl`"),
            ("-Wp,-undef", "`-undef`"),
            ("-include-pch a.pch", "`-include-pch`"),
            ("--config=more.cfg", "`--config=more.cfg`"),
            ("-DA -I", "`-I` needs a value"),
            ("@/nonexistent", "cannot read the flags in `/nonexistent`"),
        ] {
            assert!(read(flags).unwrap_err().contains(cause), "{flags}");
        }
    }

    #[test]
    fn reads_files_of_flags() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            format!("@{}", folder.path().join(name).display())
        };
        let outer = file("outer", &format!("\u{feff}-DA\r\n{} -O3\r\n", file("inner", "'-DB=1 + 2'")));
        assert_eq!(read(&format!("{outer} -DC")).unwrap().preprocessor, ["-DA", "-DB=1 + 2", "-DC"]);
        assert!(read(&file("inner", "-fpack-struct")).unwrap_err().contains("`-fpack-struct`"));
        assert!(read(&file("inner", "-DA='")).unwrap_err().contains("inside a quotation"));
        assert!(read(&file("inner", &outer)).unwrap_err().contains("names itself"));
    }
}
