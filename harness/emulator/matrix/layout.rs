//! Where the elements of A, B and D are in a wave's registers.
//!
//! A and B lie alike: neighbouring lanes hold neighbouring rows of A, or columns of B. Unpacked, an
//! operand is the first element of every lane, then the second, and so on. Its element `k` of row
//! or column `i` is then at `terms[k] + i`, with no transposing.

use super::form::Form;
use crate::emulator::isa::Family;

/// Neighbouring elements of a row of D, which are in neighbouring lanes of one register.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// 64 × the element in the lane, plus the first lane.
    pub at: u16,
    /// The row's place in the unpacked A.
    pub row: u16,
    /// The first column's place in the unpacked B.
    pub column: u16,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub lanes: usize,
    /// Elements of A, or of B, in each lane.
    pub factors: usize,
    /// Elements of C, or of D, in each lane.
    pub sums: usize,
    /// The places of the products' factors, in the order that they are added.
    pub terms: Box<[u16]>,
    /// Elements in a run: 16, or 4 if a row has no more.
    pub width: usize,
    /// Runs that start at the same column share their part of B, so they are best kept together.
    pub runs: Box<[Run]>,
    /// One more than the highest `row` of a run.
    pub rows: usize,
    /// Each 16 runs make a square of D, in order, whose factors start at multiples of 16.
    pub has_tiles: bool,
}

impl Layout {
    /// Each aligned group of `1 << cbsz` blocks reads the A of its block `abid`.
    pub fn mfma(form: &Form, cbsz: u8, abid: u8) -> Self {
        let Form { size, depth, blocks, .. } = *form;
        let factors = size * depth * blocks / 64;
        let terms = (0..depth).map(|k| (k % factors * 64 + k / factors * size * blocks) as u16).collect();
        // A lane holds a stack of rows of one column. Small blocks sit side by side in a register.
        let stack: usize = if form.factors[0].bits() == 64 { 1 } else { 4 };
        let beside = (64 * stack).div_ceil(size * size);
        let stacks = 64 / (size * beside);
        let width = size.min(16);
        let mut runs = Vec::new();
        for block in 0..blocks {
            let source = (block >> cbsz << cbsz) + usize::from(abid);
            for row in 0..size {
                let element = block / beside * size / stacks + row / (stack * stacks) * stack + row % stack;
                let lane = (row / stack % stacks * beside + block % beside) * size;
                runs.extend((0..size).step_by(width).map(|column| Run {
                    at: (64 * element + lane + column) as u16,
                    row: (source * size + row) as u16,
                    column: (block * size + column) as u16,
                }));
            }
        }
        Self::new([64, factors, size * size * blocks / 64], terms, width, runs)
    }

    pub fn wmma(form: &Form, lanes: usize) -> Self {
        let sums = 256 / lanes;
        let (factors, terms, runs);
        if form.family == Family::Rdna3 {
            // Each 16 lanes hold all of A and B, and make their rows of D from their own copy.
            factors = 16;
            terms = (0..16).map(|k| (k * lanes) as u16).collect();
            let run = |row: u16| {
                let (element, lane) = (16 * row / lanes as u16, 16 * row % lanes as u16);
                Run { at: 64 * element + lane, row: lane + row, column: lane }
            };
            runs = (0..16).map(run).collect();
        } else {
            // Lanes 0 to 15 and 16 to 31 take `turn` elements in turns. Wave64 moves the second half of
            // each lane's share up by 32 lanes, unless the share is a single word.
            let place = |index: usize, turn: usize, in_lane: usize, stride: usize| {
                let within = index / (2 * turn) * turn + index % turn;
                (within % in_lane * stride + 16 * (index / turn % 2) + 32 * (within / in_lane)) as u16
            };
            let bits = form.factors[0].bits();
            factors = (16 * form.depth / lanes).max(32 / bits);
            let turn = (64 / bits).min(form.depth / 2);
            terms = (0..form.depth).map(|k| place(k, turn, factors, lanes)).collect();
            runs =
                (0..16).map(|row| Run { at: place(row, 8, sums, 64), row: row as u16, column: 0 }).collect();
        }
        Self::new([lanes, factors, sums], terms, 16, runs)
    }

    fn new([lanes, factors, sums]: [usize; 3], terms: Box<[u16]>, width: usize, mut runs: Vec<Run>) -> Self {
        runs.sort_by_key(|run| run.column);
        let rows = runs.iter().map(|run| usize::from(run.row) + 1).max().unwrap_or(0);
        let is_tile = |tile: &[Run]| {
            let is_next = |(run, row): (&Run, u16)| (run.row, run.column) == (row, tile[0].column);
            tile.len() == 16 && tile[0].row.is_multiple_of(16) && tile.iter().zip(tile[0].row..).all(is_next)
        };
        let has_tiles =
            width == 16 && terms.iter().all(|term| term % 16 == 0) && runs.chunks(16).all(is_tile);
        Self { lanes, factors, sums, terms, width, runs: runs.into(), rows, has_tiles }
    }
}
