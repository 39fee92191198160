//! Draws expressions from `forms.txt`, and inputs for them.

use crate::support::random::Random;

const INTEGERS: [&str; 8] = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"];
const FLOATS: [&str; 3] = ["f16", "f32", "f64"];
const PAIRS: [&str; 4] = ["i16x2", "u16x2", "f16x2", "f32x2"];

/// The inputs have this many columns of each type.
const EACH: usize = 3;
pub const COLUMNS: usize = EACH * (INTEGERS.len() + FLOATS.len() + PAIRS.len());

fn types(names: &'static str) -> Vec<&'static str> {
    let members = |name| match name {
        "int" => INTEGERS.to_vec(),
        "float" => FLOATS.to_vec(),
        "pair" => PAIRS.to_vec(),
        _ => vec![name],
    };
    names.split(' ').flat_map(members).collect()
}

/// The first column that holds `kind`.
pub fn column(kind: &str) -> usize {
    EACH * types("int float pair").iter().position(|other| *other == kind).unwrap()
}

struct Form {
    results: Vec<&'static str>,
    others: Vec<&'static str>,
    text: &'static str,
}

pub struct Generator {
    random: Random,
    drawn: usize,
    forms: Vec<Form>,
    /// Finds the holes in a form.
    holes: regex::Regex,
}

impl Generator {
    pub fn new(random: Random) -> Self {
        let lines = include_str!("forms.txt").lines().filter(|line| !line.starts_with('#'));
        let form = |line: &'static str| {
            let cells: Vec<_> = line.splitn(3, " | ").collect();
            Form { results: types(cells[0]), others: types(cells[1]), text: cells[2] }
        };
        let holes = regex::Regex::new(r"(?-u)\$\w+|\bT\b|#").unwrap();
        Self { random, drawn: 0, forms: lines.map(form).collect(), holes }
    }

    fn word(&mut self) -> u64 {
        self.drawn += 1;
        self.random.at(self.drawn)
    }

    fn below(&mut self, end: usize) -> usize {
        self.word() as usize % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// In one expression of four, every input is the same throughout a block, for the scalar unit to work on.
    pub fn expression(&mut self, depth: usize) -> String {
        let (form, is_uniform) = (self.below(self.forms.len()), self.below(4) == 0);
        let kind = self.pick(&self.forms[form].results.clone());
        self.fill(form, kind, depth, is_uniform)
    }

    fn fill(&mut self, form: usize, kind: &'static str, depth: usize, is_uniform: bool) -> String {
        let (text, other) = (self.forms[form].text, self.pick(&self.forms[form].others.clone()));
        let (mut filled, mut end) = (String::new(), 0);
        for hole in self.holes.find_iter(text).collect::<Vec<_>>() {
            filled += &text[end..hole.start()];
            filled += &match hole.as_str() {
                "T" => kind.to_owned(),
                "#" => (1 + self.below(31)).to_string(),
                "$T" => self.operand(kind, depth, is_uniform),
                "$S" => self.operand(other, depth, is_uniform),
                named => self.operand(&named[1..], depth, is_uniform),
            };
            end = hole.end();
        }
        format!("{kind}({filled}{})", &text[end..])
    }

    fn operand(&mut self, kind: &'static str, depth: usize, is_uniform: bool) -> String {
        if kind == "bool" || (depth > 0 && self.below(3) != 0) {
            let forms = (0..self.forms.len()).filter(|form| self.forms[*form].results.contains(&kind));
            let form = self.pick(&forms.collect::<Vec<_>>());
            return self.fill(form, kind, depth.saturating_sub(1), is_uniform);
        }
        let column = column(kind) + self.below(EACH);
        match self.below(8) {
            0 => self.constant(kind),
            1 if PAIRS.contains(&kind) => {
                let [low, high] = [(); 2].map(|()| self.operand(&kind[..3], 0, is_uniform));
                format!("({kind}{{{low}, {high}}})")
            }
            choice if is_uniform || choice == 2 => format!("SAME({kind}, {column}, {})", self.below(64)),
            _ => format!("LANE({kind}, {column})"),
        }
    }

    /// Inline constants as often as literals.
    fn constant(&mut self, kind: &'static str) -> String {
        if PAIRS.contains(&kind) {
            let low = self.constant(&kind[..3]);
            let high = if self.below(2) == 0 { low.clone() } else { self.constant(&kind[..3]) };
            return format!("({kind}{{{low}, {high}}})");
        }
        match FLOATS.contains(&kind) {
            true => format!("{kind}({})", self.pick(&[0.5, -1.0, 2.0, -4.0, 0.0, 3.0, -0.1, 1000.25])),
            false if self.below(2) == 0 => format!("{kind}({})", self.below(81) as i32 - 16),
            false => format!("{kind}({}ull)", self.value(kind, false)),
        }
    }

    /// The columns, one after another.
    pub fn inputs(&mut self, rows: usize, flushes: bool) -> Vec<u8> {
        let kinds =
            types("int float pair").into_iter().flat_map(|kind| std::iter::repeat_n(kind, EACH * rows));
        kinds.flat_map(|kind| self.value(kind, flushes).to_le_bytes()).collect()
    }

    fn value(&mut self, kind: &str, flushes: bool) -> u64 {
        let bits: usize = kind[1..kind.len().min(3)].parse().unwrap();
        if kind.ends_with("x2") {
            return self.value(&kind[..3], flushes) | self.value(&kind[..3], flushes) << bits;
        }
        let (word, shift) = (self.word(), self.below(bits));
        let value = match self.below(6) {
            0 => (1u64 << shift).wrapping_add(word % 3).wrapping_sub(1),
            1 => !(word >> (63 - shift)),
            2 => word >> (63 - shift),
            3 => self.pick(&[0, 1, u64::MAX, 1 << (bits - 1), (1 << (bits - 1)) - 1]),
            _ => word,
        };
        let precision = match kind {
            "f16" => 11,
            "f32" => 24,
            "f64" => 53,
            _ => return value & u64::MAX >> (64 - bits),
        };
        // The exponent is near an end of its range, near that of 1, or anywhere.
        let (top, near) = ((1 << (bits - precision)) - 1, self.below(3));
        let (low, anywhere) = (self.below(precision.min(top)), self.below(top));
        let exponent =
            self.pick(&[near, top - near, low, top / 2 + near, top / 2 + low / 2, anywhere, anywhere]);
        let mut fraction = value & ((1 << (precision - 1)) - 1);
        // C++ says nothing of signalling NaN. Compilers may skip a flush, so there is nothing to flush in the inputs.
        if exponent == top && fraction != 0 {
            fraction |= 1 << (precision - 2);
        } else if exponent == 0 && flushes && kind == "f32" {
            fraction = 0;
        }
        self.word() & 1 << (bits - 1) | (exponent as u64) << (precision - 1) | fraction
    }
}
