//! Whether other harnesses' constant tolerances would pass an output.

use std::path::Path;

/// The verdicts of PyTorch and of Composable Kernel on the files that `--dump` left in `folder`.
pub fn would_pass(folder: &Path, dtype: &str) -> [bool; 2] {
    let dumped = Dumped::read(folder, dtype);
    [pytorch, composable_kernel].map(|limits| dumped.is_within(limits(dtype)))
}

/// `rtol` and `atol`: both peers accept an error of `atol + rtol * |expected|`.
type Limits = (f64, f64);

/// The defaults of `torch.testing.assert_close`: `_DTYPE_PRECISIONS` in torch/testing/_comparison.py.
fn pytorch(dtype: &str) -> Limits {
    match dtype {
        "f16" => (1e-3, 1e-5),
        "bf16" => (1.6e-2, 1e-5),
        "f32" => (1.3e-6, 1e-5),
        "f64" => (1e-7, 1e-7),
        _ => (0.0, 0.0),
    }
}

/// The defaults of `ck::utils::check_err` in include/ck/library/utility/check_err.hpp.
fn composable_kernel(dtype: &str) -> Limits {
    match dtype {
        "f16" => (1e-3, 1e-3),
        "bf16" => (1e-1, 1e-3),
        "f32" | "f64" => (1e-5, 3e-6),
        _ => (0.0, 0.0),
    }
}

/// An output, and its reference in the output's type, as both peers take it.
struct Dumped {
    output: Vec<f64>,
    reference: Vec<f64>,
}

impl Dumped {
    fn read(folder: &Path, dtype: &str) -> Self {
        let data = |ending: &str| {
            let mut paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            let file =
                std::fs::read(paths.find(|path| path.to_str().unwrap().ends_with(ending)).unwrap()).unwrap();
            file[10 + usize::from(u16::from_le_bytes([file[8], file[9]]))..].to_vec()
        };
        fn each<const N: usize>(bytes: &[u8], decode: impl Fn([u8; N]) -> f64) -> Vec<f64> {
            bytes.as_chunks().0.iter().copied().map(decode).collect()
        }
        let output = data(".output.npy");
        let output = match dtype {
            "f16" => each(&output, |bytes| half::f16::from_le_bytes(bytes).into()),
            "f64" => each(&output, f64::from_le_bytes),
            "i32" => each(&output, |bytes| i32::from_le_bytes(bytes).into()),
            _ => each(&output, |bytes| f32::from_le_bytes(bytes).into()),
        };
        let reference = each(&data(".reference.npy"), |bytes| match (dtype, f64::from_le_bytes(bytes)) {
            ("f16", value) => half::f16::from_f64(value).into(),
            ("bf16", value) => half::bf16::from_f64(value).into(),
            ("f32", value) => (value as f32).into(),
            (_, value) => value,
        });
        assert_eq!(output.len(), reference.len(), "{} is not {dtype}", folder.display());
        Self { output, reference }
    }

    fn is_within(&self, (rtol, atol): Limits) -> bool {
        self.output
            .iter()
            .zip(&self.reference)
            .all(|(got, expected)| (got - expected).abs() <= atol + rtol * expected.abs())
    }
}
