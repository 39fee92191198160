//! What `args` would call a C++ type.

use crate::model::number::DType;
use crate::toolchain::compile::number_named;

/// A parameter's type, taken apart.
#[derive(Debug, PartialEq)]
pub struct Shape {
    /// Without `const`, `*` and the like.
    pub base: String,
    /// How many `*` it has.
    pub depth: usize,
    /// What it points to is `const`.
    pub is_constant: bool,
}

impl Shape {
    pub fn of(spelling: &str) -> Self {
        let before = spelling.split('*').next().unwrap_or_default().replace('&', " ");
        let is_qualifier =
            |word: &&str| ["const", "volatile", "struct", "__grid_constant__", "__global"].contains(word);
        let base = Vec::from_iter(before.split_whitespace().filter(|word| !is_qualifier(word))).join(" ");
        let is_constant = before.split_whitespace().any(|word| word == "const");
        Self { base, depth: spelling.matches('*').count(), is_constant }
    }

    /// The type of its numbers, and how many of them a value has.
    pub fn numbers(&self) -> Option<(DType, usize)> {
        let base =
            self.base.trim_start_matches("std::").replace(" <", "<").replace("< ", "<").replace(" ,", ",");
        let vector = base.strip_prefix("HIP_vector_type<").and_then(|rest| rest.split_once(','));
        let short = base.strip_suffix(['2', '3', '4']).map(|lane| (lane, &base[lane.len()..]));
        let lanes = vector.or(short).and_then(|(lane, count)| {
            let lane = lane
                .strip_prefix('u')
                .filter(|rest| ["char", "short", "int", "long"].contains(rest))
                .map_or(lane.to_owned(), |rest| format!("unsigned {rest}"));
            Some((scalar(&lane)?, count.trim_matches([' ', '>', 'u', 'U']).parse().ok()?))
        });
        scalar(&base).map(|dtype| (dtype, 1)).or(lanes)
    }
}

fn scalar(name: &str) -> Option<DType> {
    let words: Vec<&str> = name.split(' ').collect();
    let sized = name
        .strip_suffix("_t")
        .and_then(|name| name.split_once("int"))
        .map(|(sign, bits)| format!("{}{bits}", if sign == "u" { "u" } else { "i" }));
    let built_in = words
        .iter()
        .all(|word| ["unsigned", "signed", "char", "short", "int", "long"].contains(word))
        .then(|| {
            let bits =
                [("char", 8), ("short", 16), ("long", 64)].into_iter().find(|(word, _)| words.contains(word));
            format!(
                "{}{}",
                if words.contains(&"unsigned") { "u" } else { "i" },
                bits.map_or(32, |(_, bits)| bits)
            )
        });
    let other = [
        ("bool", "bool"),
        ("size_t", "u64"),
        ("ptrdiff_t", "i64"),
        ("uint", "u32"),
        ("uchar", "u8"),
        ("ushort", "u16"),
        ("wavecheck::f16", "f16"),
    ];
    let other = other.into_iter().find(|(known, _)| *known == name).map(|(_, ours)| ours.to_owned());
    number_named(name).or_else(|| DType::from_name(&other.or(built_in).or(sized)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_spellings_of_source_compiler_and_demangler() {
        for (spelling, numbers) in [
            ("const float * __restrict__", Some((DType::F32, 1))),
            ("unsigned long long", Some((DType::U64, 1))),
            ("std::int8_t const*", Some((DType::I8, 1))),
            ("HIP_vector_type<float, 4u> const*", Some((DType::F32, 4))),
            ("uint2 *", Some((DType::U32, 2))),
            ("__half2 *", Some((DType::F16, 2))),
            ("__hip_bfloat16", Some((DType::Bf16, 1))),
            ("block_q4 *", None),
            ("point_t", None),
        ] {
            assert_eq!(Shape::of(spelling).numbers(), numbers, "{spelling}");
        }
        assert!(Shape::of("float const*").is_constant && !Shape::of("float * const").is_constant);
    }
}
