//! The output of llama-bench, rocprofv3, pytest-benchmark and the BLAS benches. All values here are invented.

use super::records::{files, report};
use crate::support::double::Card;
use crate::support::{Ran, Sandbox, column};
use serde_json::{Value, json};

const CARD: &str = "AMD Radeon RX 7800 XT";
const LOG: &str =
    "ggml_cuda_init: found 1 ROCm devices:\n  Device 0: AMD Radeon RX 7800 XT, gfx1101 (0x1101), VMM: no\n";
const TABLE: &str = "\
| model       |     size | params | backend | ngl | fa |          test |            t/s |
| ----------- | -------: | -----: | ------- | --: | -: | ------------: | -------------: |
| toy 7B Q4_0 | 3.54 GiB | 6.70 B | ROCm    |  99 |  1 |         pp512 | 1280.00 ± 12.80 |
| toy 7B Q4_0 | 3.54 GiB | 6.70 B | ROCm    |  99 |  1 | tg128 @ d4096 |   64.00 ± 0.64 |

build: 1a2b3c4d (6001)
";
const STATS: &str = r#""Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"
"void gemm<float, 64>(float*, int)",100,25000000,250000.000000,96.14,240000,310000,8000.500000
"sum",200,1000000,5000.000000,3.85e+00,4200,9000,410.250000
"#;

fn llama_row(tokens: [u32; 3], nanoseconds: f64) -> Value {
    json!({
        "build_commit": "1a2b3c4d", "gpu_info": CARD, "backends": "ROCm", "model_filename": "models/toy.gguf",
        "model_type": "toy 7B Q4_0", "n_batch": 2048, "n_threads": 8, "n_gpu_layers": 99, "flash_attn": true,
        "tensor_split": "0.00", "n_prompt": tokens[0], "n_gen": tokens[1], "n_depth": tokens[2],
        "test_time": "2025-05-04T10:00:00Z", "avg_ns": nanoseconds, "stddev_ns": nanoseconds / 100.0,
    })
}

fn import(sandbox: &Sandbox, text: &str, flags: &str) -> Ran {
    sandbox
        .write("file", text)
        .run(&Vec::from_iter("import file --history history".split(' ').chain(flags.split_whitespace())))
}

/// The one record that `text` gives.
fn imported(text: &str, flags: &str) -> Value {
    let sandbox = Sandbox::new();
    import(&sandbox, text, flags).exits(0).says("records added 1");
    let path = std::fs::read_dir(sandbox.path("history")).unwrap().next().unwrap().unwrap().path();
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn times(record: &Value) -> Vec<String> {
    let timed = record["results"].as_array().unwrap().iter().filter(|result| !result["timing"].is_null());
    let shown = |result: &Value| {
        let [low, time, high] =
            ["low_us", "median_us", "high_us"].map(|key| result["timing"][key].as_f64().unwrap() as f32);
        format!("{} {low} {time} {high}", result["case"].as_str().unwrap())
    };
    timed.map(shown).collect()
}

#[test]
fn llama_bench_gives_the_same_cases_in_every_format() {
    let rows = [llama_row([512, 0, 0], 4e8), llama_row([0, 128, 4096], 2e9)];
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let cells = |row: &Value| line(row.as_object().unwrap().values().map(Value::to_string).collect());
    let csv =
        line(rows[0].as_object().unwrap().keys().cloned().collect()) + &cells(&rows[0]) + &cells(&rows[1]);
    let list = format!("{:#}", json!(rows));
    for text in [
        list.clone(),
        format!("{LOG}{list}\nllama_perf: done"),
        format!("{}\n{}\n", rows[0], rows[1]),
        format!("\u{feff}{LOG}{csv}Total,,,,,,,,,,,,,,2400000000,\n").replace('\n', "\r\n"),
        csv.replace("2048", "\"2,048\""),
        format!("{LOG}{TABLE}"),
        format!("{LOG}{TABLE}ggml_vulkan: 0 = a card | uma: 0 | fp16: 1\n"),
        format!("{LOG}{}{csv}", "load_tensors: loading\n".repeat(80)),
    ] {
        let record = imported(&text, "");
        assert_eq!([&record["machine"], &record["label"]], [CARD, "1a2b3c4d"], "{text}");
        assert_eq!(record["results"][0]["timing"]["inputs"], "backend=rocm");
        let expected =
            ["test=pp512,fa=1 396000 400000 404000", "test=tg128,depth=4096,fa=1 1980000 2000000 2020000"];
        assert_eq!(times(&record), expected.map(|end| format!("llama-bench/toy 7B Q4_0/{end}")));
    }
    let sampled = super::records::with(rows[0].clone(), json!({"samples_ns": [3.9e8, 4.05e8, 4.05e8]}));
    let record = imported(&sampled.to_string(), "--machine box --label b6001");
    assert_eq!(
        [&record["machine"], &record["label"], &record["date"]],
        ["box", "b6001", "2025-05-04T10:00:00Z"]
    );
    assert!(times(&record)[0].ends_with("390000 400000 405000"));

    let swept = imported(&TABLE.replace("1 | tg128 @ d4096", "0 | pp512"), "--machine box");
    assert_eq!(
        column(&swept["results"], "case"),
        [",fa=1", ""].map(|end| format!("llama-bench/toy 7B Q4_0/test=pp512{end}"))
    );
    for (text, cause) in [
        (list[..list.len() - 2].to_owned(), "cut short"),
        (list.replace("400000000.0", "0"), "result 1 has no usable `avg_ns`"),
        (TABLE.to_owned(), "give --machine"),
        (TABLE.replace("64.00 ± 0.64", "nan"), "line 4 has no usable `t/s`"),
        (TABLE.replace("|   64.00 ± 0.64 |", ""), "line 4 has 7 cells"),
    ] {
        import(&Sandbox::new(), &text, "").exits(2).says(cause);
    }
}

#[test]
fn rocprofv3_gives_each_kernels_mean_and_range() {
    let expected = ["void gemm<float, 64>(float*, int) 240 250 310", "sum 4.2 5 9"];
    let european = STATS.replace(',', ";").replace("; ", ", ").replace('.', ",");
    for text in [
        STATS.to_owned(),
        european,
        format!("{STATS}Total,300,26000000,255000,100,244200,319000,8410\n"),
        format!("{STATS}Total,300,26000000,86667,100,4200,310000,8410\n"),
        format!("{STATS}Sum,300,26000000,,100,,,\n"),
    ] {
        assert_eq!(times(&imported(&text, "--machine box --label v1")), expected, "{text}");
    }
    let long = STATS.replace("\"sum\"", &"t".repeat(9000));
    assert!(times(&imported(&long, "--machine box --label v1"))[1].len() < 1100);
    import(&Sandbox::new(), &STATS.replace("5000.000000", "5000000000"), "")
        .exits(2)
        .says("line 3: `AverageNs` does not lie");
}

#[test]
fn pytest_benchmark_gives_its_median() {
    let stats = json!({"min": 0.001, "max": 0.09, "mean": 0.005, "median": 0.002, "iqr": 0.001, "rounds": 100, "data": vec![0.002; 200_000]});
    let file = json!({
        "machine_info": {"node": "a-host"}, "commit_info": {"id": "0123456789abcdef", "dirty": false},
        "benchmarks": [{"name": "test_add[8]", "fullname": "test_ops.py::test_add[8]", "stats": stats}],
        "datetime": "2025-05-04T10:00:00.123456+00:00",
    });
    let record = imported(&file.to_string(), "--machine box");
    assert_eq!([&record["label"], &record["date"]], ["0123456789", "2025-05-04T10:00:00Z"]);
    assert_eq!(times(&record), ["test_ops.py::test_add[8] 1842 2000 2158"]);
    import(&Sandbox::new(), &file.to_string(), "").exits(2).says("give --machine");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn each_tool_can_be_timed_as_a_command() {
    let test = |name: &str, script: &str| {
        format!("[[test]]\nname = '{name}'\ncommand = ['sh', '-c', '{script}']\nbench = [{{}}]\n")
    };
    let suite = [
        test("llama", "cat llama.md"),
        test("rocprof", "mkdir -p {timings}/host; cp stats.csv {timings}/host/7_kernel_stats.csv"),
        test("pytest", "cp pytest.json {timings}"),
    ];
    let card = Card::new().suite(&suite.concat());
    let pytest = json!({"benchmarks": [{"fullname": "test_add", "stats": {"median": 0.002}}]});
    card.sandbox.write("suites/card/stats.csv", STATS).write("suites/card/pytest.json", pytest.to_string());
    card.sandbox.write("suites/card/llama.md", format!("{LOG}{TABLE}"));
    let found = times(&card.run(&["bench", "--save"], &[]).exits(0).json());
    assert_eq!(found[3..], ["card/rocprof/sum 4.2 5 9", "card/pytest/test_add 2000 2000 2000"]);
    card.sandbox.write("suites/card/llama.md", TABLE.replace("1280.00", "1000.00"));
    card.run(&["bench"], &[]).exits(1).says("slower");
}

fn blas(card: &str, columns: &str, values: &str) -> String {
    format!("Device ID 0 : {card} gfx1030\nm,beta{columns},hipblaslt-Gflops,us\n64,0{values}\n")
}

/// Imports each text three times, under labels that follow each other. Gives the steps and the number of cases.
fn steps(texts: [String; 2]) -> (Vec<String>, usize) {
    let sandbox = Sandbox::new();
    for night in 0..6 {
        import(&sandbox, &texts[night / 3], &format!("--label 1.{night} --date 2025-03-0{}", night + 1))
            .exits(0);
    }
    let json = report(&sandbox, &[]).json();
    assert_eq!(json["standing"].as_array().unwrap().len(), json["changes"].as_array().unwrap().len());
    (column(&json["changes"], "case"), files(&sandbox, "cases/").len())
}

#[test]
fn a_blas_series_is_one_problem_on_one_model_of_card() {
    let (first, step) = (|card| blas(card, "", ",9,500"), vec!["hipblaslt/beta=0,m=64".to_owned()]);
    for (before, after, expected) in [
        ("AMD Radeon RX 6900 XT", blas("AMD Radeon RX 6800", "", ",9,700"), (vec![], 1)),
        ("AMD Radeon RX 6800 XT", blas("AMD Radeon RX 6800", "", ",9,700"), (vec![], 1)),
        ("AMD Radeon Graphics", blas("AMD Radeon RX 6800", "", ",9,700"), (step.clone(), 1)),
        (
            "Radeon RX 6800",
            blas("AMD Radeon RX 6800", ",swizzle_a,epilogue", ",0,none,9,700"),
            (step.clone(), 1),
        ),
        ("Radeon RX 6800", blas("Radeon RX 6800", ",swizzle_a", ",1,9,700"), (vec![], 2)),
        (
            "Radeon RX 6800",
            first("Radeon RX 6800") + &blas("Radeon RX 6800", ",stride", ",0,9,700"),
            (vec![], 2),
        ),
    ] {
        assert_eq!(steps([first(before), after.clone()]), expected, "{before}, then {after}");
    }
}

#[test]
fn an_added_type_that_repeats_the_outputs_keeps_the_series() {
    let before = blas("RX 6800", ",d_type", ",f16_r,9,500");
    let after = |aux: &str| blas("RX 6800", ",d_type,aux_type", &format!(",f16_r,{aux},9,700"));
    let step = vec!["hipblaslt/beta=0,d_type=f16_r,m=64".to_owned()];
    assert_eq!(steps([before.clone(), after("f16_r")]), (step, 1));
    assert_eq!(steps([before, after("f8_r")]), (vec![], 2));
}

#[test]
fn a_row_of_totals_is_no_case() {
    for (text, cases) in [
        (blas("RX 6800", "", ",9,500\n32,0,9,100\nTotal,0,18,600"), 2),
        (blas("RX 6800", "", ",9,500\n,,9,500"), 1),
        ("machine,case,time_us\nbox,a,5\nbox,b,7\nTotal,,12\n".into(), 2),
        ("case,time_us\na,5\nb,7\nTOTAL,12\nAverage,6\n".into(), 2),
        ("case,time_us\na,10.4\nb,20.3\nTOTAL,31\nc,1\nd,2\nTotal,3\n".into(), 4),
        ("case,time_us\na,5\nsum,5\ntotal,7\n".into(), 3),
    ] {
        assert_eq!(times(&imported(&text, "--machine box --label v1")).len(), cases, "{text}");
    }
}
