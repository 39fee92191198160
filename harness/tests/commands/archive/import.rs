//! `wavecheck import`.

use crate::support::{Ran, Sandbox, resource};
use serde_json::Value;

const CLEAN: &str = "machine,label,date,case,time_us
mi210,6.9,2026-01-02,\"gemm/k=64,m=64\",1234.5
mi210,6.10,2026-01-15,\"gemm/k=64,m=64\",12.125
mi210,6.10,2026-01-15,copy,7
";

fn import(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.run(&[&["import", "--history", "history"], args].concat())
}

fn records(sandbox: &Sandbox) -> Vec<Value> {
    let entries = std::fs::read_dir(sandbox.path("history")).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()).collect()
}

/// The one record that an outside file gives, however often it is imported.
fn outside(name: &str) -> Value {
    let sandbox = Sandbox::new();
    let path = resource("DATA").join("imports").join(name);
    for expected in ["added 1", "added 0"] {
        import(&sandbox, &[path.to_str().unwrap(), "--machine", "box", "--label", "v1"])
            .exits(0)
            .says(expected);
    }
    let [record] = records(&sandbox).try_into().unwrap();
    record
}

fn results(record: &Value) -> &[Value] {
    record["results"].as_array().unwrap()
}

#[track_caller]
fn assert_time(record: &Value, case: &str, expected_us: f64) {
    let result = results(record).iter().find(|result| result["case"] == case).unwrap();
    let time = result["timing"]["median_us"].as_f64().unwrap();
    assert!((time / expected_us - 1.0).abs() < 1e-12, "{time}");
}

#[test]
fn a_csv_reads_alike_however_it_was_saved() {
    let clean = Sandbox::new();
    import(clean.write("a.csv", CLEAN), &["a.csv"]).exits(0);
    let expected = records(&clean);
    assert_eq!(
        (&expected[1]["label"], &expected[1]["date"]),
        (&"6.10".into(), &"2026-01-15T00:00:00Z".into())
    );
    assert_time(&expected[0], "gemm/k=64,m=64", 1234.5);
    assert_time(&expected[1], "gemm/k=64,m=64", 12.125);

    let european = "sep=;\nNightly times;;;;\n\nTime (µs);Case;DATE; Label ;Machine\n\
        1.234,5;gemm/k=64,m=64;02.01.2026;6,9;mi210\n;;;;\n12,125;gemm/k=64,m=64;15.01.2026;6.10;mi210\n\
        7;copy;15.01.2026;6.10;MI210\n";
    let american = CLEAN
        .replace("2026-01-02", "1/2/26")
        .replace("2026-01-15", "1/15/26")
        .replace("1234.5", "\"1,234.5\"");
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
        CLEAN.replace(",\"", ", \"").replace('\n', " ,\n").into_bytes(),
        format!("```csv\n{CLEAN}```\n").into_bytes(),
        format!("Last night:\n\n~~~\n{CLEAN}~~~\n").into_bytes(),
        CLEAN
            .replace("mi210", "\x1b[1;32mmi210\x1b[0m")
            .replace("time_us", "\x1b[1mtime_us\x1b[m")
            .into_bytes(),
        CLEAN.replace("time_us\n", "time_us\n,,,,(µs)\n").into_bytes(),
        CLEAN.replace("time_us\n", "time_us\n-,-,-,-,-\n").into_bytes(),
        format!("{CLEAN}# cold, idle, one card, no display, fans on\n#mi210,6.10,2026-01-15,copy,900\n")
            .into_bytes(),
        CLEAN
            .replace('\n', ",\n")
            .replacen(",\n", ",note\n", 1)
            .replace(".5,", ".5,\"cold,\r\nidle\"")
            .into_bytes(),
        european.into(),
        american.into(),
        utf16,
    ] {
        let sandbox = Sandbox::new();
        import(sandbox.write("a.csv", &bytes), &["a.csv"]).exits(0);
        assert_eq!(records(&sandbox), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_bad_file_among_several_is_named_and_changes_nothing() {
    for (bad, cause) in [
        (CLEAN.replace('"', ""), "line 2 has 6 cells"),
        (CLEAN.replace(",7", ",-7"), "line 4: `-7` is no time"),
        (CLEAN.replace(",7", ",NaN"), "line 4: `NaN` is no time"),
        (CLEAN.replace(",7", ",7 ms"), "line 4: `7 ms` is no number"),
        (format!("```\n{}```", CLEAN.replace(",7", ",0")), "line 5: `0` is no time"),
        (CLEAN.replace("time_us\n", "time_us\n,,,,ms\n"), "line 2: `case` is empty"),
        ("case,time_us,note\na,12,5,\n".into(), "line 2 has more cells than its header"),
        (CLEAN.replace("2026-01-02", "01/02/2026"), "--date-order"),
        (CLEAN.replace("mi210,6.9", ",6.9"), "line 2: `machine` is empty"),
        (CLEAN.replace("time_us", "time_ms"), "no `time_us` column"),
        (CLEAN.replace("label", "case"), "two `case` columns"),
        ("machine,label,case,time_us\na,b,c,\"1,234\"\n".into(), "--decimal"),
        ("case,time_us\na,1\n".into(), "give --machine"),
        ("machine,case,time_us\na,b,1\n".into(), "give --label"),
        ("machine,label,date,case,time_us\n".into(), "no results"),
        ("{\"benchmarks\": [".into(), "not valid JSON"),
        ("hello".into(), "neither JSON"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("good.csv", CLEAN).write("bad.csv", bad);
        import(&sandbox, &["good.csv", "bad.csv"]).exits(2).says("cannot import bad.csv").says(cause);
        assert!(!sandbox.path("history").exists());
    }
}

#[test]
fn flags_settle_what_a_file_leaves_open() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "date;case;time_us\n01/02/2026;a;1.234\n");
    let flags = "a.csv --machine box --label v1 --prefix old --decimal comma --date-order mdy";
    import(&sandbox, &flags.split(' ').collect::<Vec<_>>()).exits(0);
    let record = &records(&sandbox)[0];
    assert_eq!((&record["machine"], &record["date"]), (&"box".into(), &"2026-01-02T00:00:00Z".into()));
    assert_time(record, "old/a", 1234.0);
}

#[test]
fn a_number_sign_starts_a_comment_unless_a_number_follows() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "label,case,time_us,note\n#12,a,3,\n#6.4,a,900,hot\n");
    import(&sandbox, &["a.csv", "--machine", "box"]).exits(0).says("passed over line 3");
    let [record] = records(&sandbox).try_into().unwrap();
    assert_eq!(record["label"], "#12");
}

#[test]
fn json_and_logs_are_read_through_fences_and_colours() {
    let google = r#"{"benchmarks": [{"name": "a", "real_time": 2, "time_unit": "us"}]}"#;
    for (text, case) in [(google, "a"), ("N,rocblas-Gflops,us\n8,3.5,2", "rocblas/n=8")] {
        let sandbox = Sandbox::new();
        sandbox.write("a.md", format!("```text\n\x1b[32m{text}\x1b[0m\n```\n"));
        import(&sandbox, &["a.md", "--machine", "box", "--label", "v1"]).exits(0);
        assert_time(&records(&sandbox)[0], case, 2.0);
    }
}

#[test]
fn other_times_for_the_same_day_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", CLEAN).write("mended.csv", CLEAN.replace(",7", ",8"));
    sandbox.write("longer.csv", format!("{CLEAN}mi210,6.10,2026-01-15,scan,9\n"));
    for name in ["a.csv", "a.csv", "longer.csv"] {
        assert_eq!(import(&sandbox, &[name]).exits(0).stderr, "");
    }
    import(&sandbox, &["mended.csv"]).exits(0).says(".json has other times");
    sandbox
        .run(&["import", "a.csv", "mended.csv", "--history", "fresh"])
        .exits(0)
        .says("a.csv has other times");
}

#[test]
fn a_large_night_needs_little_memory_and_is_added_once() {
    let sandbox = Sandbox::new();
    let rows: String = (0..40_000).map(|n| format!("box,v1,2026-01-02,n={n},1.5\n")).collect();
    sandbox.write("a.csv", format!("machine,label,date,case,time_us\n{rows}"));
    // Held as one record, these rows need over 60 MiB.
    let capped = r#"ulimit -d 40960 && exec "$0" import a.csv --history history"#;
    for expected in ["records added 4", "already there 4"] {
        Ran::of(&mut sandbox.program("sh", &["-c", capped, env!("CARGO_BIN_EXE_wavecheck")]))
            .exits(0)
            .says(expected);
    }
    assert_eq!(records(&sandbox).iter().map(|record| results(record).len()).sum::<usize>(), 40_000);
}

#[test]
fn a_date_in_the_future_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", CLEAN.replace("2026-01-02", "2226-01-02"));
    import(&sandbox, &["a.csv"]).exits(0).says("2226-01-02 is in the future");
}

#[test]
fn a_copy_of_an_undated_file_adds_nothing() {
    let sandbox = Sandbox::new();
    let text = "machine,label,case,time_us\nbox,v1,a,3\n";
    sandbox.write("a.csv", text).write("copy.csv", text);
    let then = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    std::fs::File::open(sandbox.path("a.csv")).unwrap().set_modified(then).unwrap();
    import(&sandbox, &["a.csv"]).exits(0);
    import(&sandbox, &["copy.csv"]).exits(0).says("already there 1");
    let [record] = records(&sandbox).try_into().unwrap();
    assert_eq!(record["date"], "2001-09-09T01:46:40Z");
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn reads_google_benchmark() {
    let cpu = outside("gbench-cpu-2019.json");
    assert_eq!((results(&cpu).len(), &cpu["date"]), (2, &"2019-11-29T21:26:59Z".into()));
    assert_time(&cpu, "fib_20", 27.455600415007055);
    // Each benchmark has five repetitions and three aggregates; the expected time is the file's own median.
    let gpu = outside("gbench-gpu-memcpy-2018.json");
    assert_eq!(results(&gpu).len(), 208 / 8);
    assert_time(&gpu, "NUMA_Memcpy_PinnedToGPU/9/0/0/manual_time", 16.39043071489016);
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn reads_nvbench() {
    for name in ["nvbench-cmp.json", "nvbench-ref.json"] {
        let record = outside(name);
        assert_eq!(
            (&record["devices"][0]["target"], &record["devices"][1]["target"]),
            (&"sm_70".into(), &"sm_60".into())
        );
        let skips =
            results(&record).iter().filter(|result| result["status"] == "skip" && result["timing"].is_null());
        assert_eq!((results(&record).len(), skips.count()), (26, 3));
    }
    assert_time(&outside("nvbench-ref.json"), "copy_type_sweep/T=U8", 2292.998504448446);
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn reads_the_blas_benches() {
    let rocblas = outside("rocblas-bench-gemm.txt");
    assert_eq!(results(&rocblas).len(), 5);
    let twin = "rocblas/alpha=1,batch_count=1,beta=0,k=8192,lda=8384,ldb=8384,ldc=8384,ldd=8384,m=7680,n=8192,transa=N,transb=T";
    assert_time(&rocblas, twin, 6705.3);
    assert_time(&rocblas, &format!("{twin}#2"), 12667.3);
    let hipblaslt = outside("hipblaslt-bench-v600-gfx942.txt");
    assert_eq!(hipblaslt["devices"][0]["target"], "gfx942:sramecc+:xnack-");
    let [result] = results(&hipblaslt) else { panic!("{hipblaslt}") };
    assert_eq!(result["timing"]["median_us"], 24.54);
    assert!(result["case"].as_str().unwrap().ends_with("transa=N,transb=N"));
}
