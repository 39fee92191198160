//! The settings of a row, under one name and in one spelling for all formats.

use crate::support::spreadsheet::key;
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Each setting's name in JSON and CSV, its name in Markdown, and the values that releases have had as its default.
const KNOWN: [(&str, &str, &[&str]); 24] = [
    ("backends", "backend", &[]),
    ("cpu_mask", "cpu_mask", &["0x0"]),
    ("cpu_strict", "cpu_strict", &["0"]),
    ("devices", "dev", &["auto"]),
    ("embeddings", "embd", &["0"]),
    ("fit_min_ctx", "fitc", &["0"]),
    ("fit_target", "fitt", &["0"]),
    ("flash_attn", "fa", &["0", "-1"]),
    ("main_gpu", "main_gpu", &["0"]),
    ("n_batch", "n_batch", &["2048"]),
    ("n_cpu_moe", "n_cpu_moe", &["0"]),
    ("n_gpu_layers", "ngl", &["99", "999", "-1"]),
    ("n_ubatch", "n_ubatch", &["512"]),
    ("no_host", "noh", &["0"]),
    ("no_kv_offload", "nkvo", &["0"]),
    ("no_op_offload", "nopo", &["0"]),
    ("poll", "poll", &["50"]),
    ("split_mode", "sm", &["layer"]),
    ("tensor_buft_overrides", "ot", &["none"]),
    ("tensor_split", "ts", &["0"]),
    ("type_k", "type_k", &["f16"]),
    ("type_v", "type_v", &["f16"]),
    ("use_direct_io", "dio", &["0"]),
    ("use_mmap", "mmap", &["1"]),
];

/// The fields that are no settings, as `key` spells them.
const OTHERS: [&str; 23] = [
    "",
    "avgns",
    "avgts",
    "buildcommit",
    "buildnumber",
    "cpuinfo",
    "gpuinfo",
    "model",
    "modelnparams",
    "modelsize",
    "modeltype",
    "ndepth",
    "ngen",
    "nprompt",
    "params",
    "samplesns",
    "samplests",
    "size",
    "stddevns",
    "stddevts",
    "test",
    "testtime",
    "note",
];

#[derive(Default)]
pub struct Settings(pub BTreeMap<String, String>);

impl Settings {
    pub fn of<'a>(fields: impl Iterator<Item = (&'a str, String)>) -> Self {
        let setting = |(field, value): (&str, String)| {
            let field = key(field);
            let known = KNOWN.iter().find(|(long, short, _)| field == key(long) || field == key(short));
            let name = match (known, field.as_str()) {
                (Some((_, short, _)), _) => short,
                (None, "nthreads") => "threads",
                (None, "modelfilename") => {
                    return Some(("file".to_owned(), value.rsplit(['/', '\\']).next()?.to_owned()));
                }
                (None, other) if OTHERS.contains(&other) => return None,
                (None, other) => other,
            };
            Some((name.to_owned(), spelled(&value)))
        };
        Self(fields.filter_map(setting).collect())
    }

    /// Those that are not at their defaults. One with no known default is unusual if it differs from that of `first`.
    pub fn unusual<'a>(&'a self, first: &'a Self) -> impl Iterator<Item = (&'a String, &'a String)> {
        self.0.iter().filter(|(name, value)| {
            match KNOWN.iter().find(|(_, known, defaults)| known == name && !defaults.is_empty()) {
                Some((.., defaults)) => !defaults.contains(&value.as_str()),
                None => first.0.get(*name).is_some_and(|usual| usual != *value),
            }
        })
    }

    /// What the model ran on. The RPC back end runs nothing unless a server is named.
    pub fn backend(&self) -> Option<String> {
        Some(format!("backend={}", self.0.get("backend")?.replace("+rpc", "")))
    }
}

fn spelled(value: &str) -> String {
    // No setting has three decimals, so a spreadsheet has grouped this one's digits.
    static GROUPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[1-9][0-9]{0,2}([,.\s][0-9]{3})+$").expect("a valid pattern"));
    match value.trim().to_lowercase().as_str() {
        count if GROUPED.is_match(count) => count.replace(|c: char| !c.is_ascii_digit(), ""),
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        other => match other.replace(',', ".").parse::<f64>() {
            Ok(number) => number.to_string(),
            // A comma would end the parameter in a case's name.
            Err(_) => other.replace(',', "+"),
        },
    }
}
