mod arithmetic;
mod captures;
mod layouts;
mod modifiers;

use super::{Matrix, Modifiers};
use crate::emulator::isa::Family;
use crate::emulator::value::Register;

/// As many registers as any operand takes.
type Operand = [Register; 32];

const ZEROS: Operand = [[0; 64]; 32];

fn uniform(word: u32) -> Operand {
    [[word; 64]; 32]
}

fn plain(name: &str, family: Family, lanes: usize) -> Matrix {
    Matrix::new(name, family, lanes, Modifiers::default()).expect(name)
}

/// D, in registers that held zero.
fn run(matrix: &Matrix, a: &Operand, b: &Operand, c: &Operand) -> Operand {
    let ([a_count, b_count, c_count], mut d) = (matrix.registers().map(usize::from), ZEROS);
    matrix.run(&a[..a_count], &b[..b_count], &c[..c_count], &mut d[..c_count], false);
    d
}

/// Marsaglia's 32-bit xorshift.
struct Random(u32);

impl Random {
    fn word(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }

    /// Words that are random in the bits of `free`, and `fixed` in the rest.
    fn operand(&mut self, free: u32, fixed: u32) -> Operand {
        ZEROS.map(|words| words.map(|_| self.word() & free | fixed))
    }
}

/// Runs a wave32 WMMA of RDNA 3 on the pairs `(row or column, pair)` of A and B, and gives D by row.
fn rdna3_product(
    name: &str,
    [a, b]: [&dyn Fn(usize, usize) -> u32; 2],
    c: impl Fn(usize, usize) -> u32,
) -> Vec<u32> {
    let [mut left, mut right, mut sums] = [ZEROS; 3];
    for (register, lane) in (0..256).map(|index| (index / 32, index % 32)) {
        left[register][lane] = a(lane % 16, register);
        right[register][lane] = b(lane % 16, register);
        sums[register][lane] = c(2 * register + lane / 16, lane % 16);
    }
    let d = run(&plain(name, Family::Rdna3, 32), &left, &right, &sums);
    d[..8].iter().flat_map(|words| &words[..32]).copied().collect()
}
