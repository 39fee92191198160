//! The loops of D = A·B + C, with the host's vector instructions along each row of D.

use super::element::{Element, INFINITY, SIGN, Subnormals, cleared_f16};
use super::layout::{Layout, Run};
use super::rule::{Product, Rule, scale};
use crate::emulator::simd::vectorised;
use crate::emulator::value::Register;

/// How to read A or B.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub element: Element,
    /// The bits to flip in each word.
    pub negate: u32,
    /// For each group of 16 lanes, the group that it reads.
    pub groups: [u8; 4],
    pub subnormals: Subnormals,
}

/// One run of an instruction whose accumulators have 32 bits, or were widened to that.
pub struct Operands<'a> {
    pub layout: &'a Layout,
    pub sources: [Source; 2],
    pub factors: [&'a [Register]; 2],
    pub c: &'a [Register],
    pub d: &'a mut [Register],
}

/// A vector that straddles two cache lines takes twice as long to load.
#[repr(align(64))]
struct Aligned<T>(T);

/// A or B, in the order that `Layout` describes.
struct Unpacked<'a, const SIZE: usize> {
    values: &'a [f32; SIZE],
    scales: &'a [f32; SIZE],
}

impl Operands<'_> {
    /// Adds `K` products at a time by the rule that `rule` makes. An operand has at most `SIZE` elements.
    ///
    /// The rule comes from a closure so that its fields are constants in the loops.
    pub fn multiply<const K: usize, const SIZE: usize, R: Rule<K>>(self, rule: impl Fn() -> R) {
        let Self { layout, sources, factors, c, d } = self;
        let mut values = Aligned([[0.0; SIZE]; 2]);
        let mut scales = if R::ALIGNS { Some(Aligned([[0.0; SIZE]; 2])) } else { None };
        let (count, mut largest) = (layout.factors * layout.lanes, 1.0);
        for (index, values) in values.0.iter_mut().enumerate() {
            let scales = scales.as_mut().map_or(&mut [][..], |scales| &mut scales.0[index][..count]);
            largest *= unpack(&sources[index], layout.lanes, factors[index], &mut values[..count], scales);
        }
        // The values stand in for scales that are never read.
        let scales = scales.as_ref().unwrap_or(&values);
        let [a, b] = [0, 1].map(|index| Unpacked { values: &values.0[index], scales: &scales.0[index] });
        let (c, d) = (c.as_flattened(), d.as_flattened_mut());
        let mut exceptional = !largest.is_finite();
        if !exceptional {
            exceptional = vectorised(
                #[inline(always)]
                || {
                    for (sum, &c) in d.iter_mut().zip(c) {
                        *sum = R::start(c);
                    }
                    if !R::ALIGNS && layout.has_tiles {
                        add_tiles(rule(), layout, [a.values, b.values], d);
                    } else if layout.width == 16 {
                        add_runs::<K, SIZE, 16>(rule(), layout, &a, &b, d);
                    } else {
                        add_runs::<K, SIZE, 4>(rule(), layout, &a, &b, d);
                    }
                    R::FLOAT && largest_size(d.iter().copied()) >= INFINITY
                },
            );
        }
        if exceptional {
            for run in &layout.runs {
                for (column, at) in (usize::from(run.at)..).take(layout.width).enumerate() {
                    if !largest.is_finite() || d[at] & INFINITY == INFINITY {
                        d[at] = add_one(rule(), layout, [&a, &b], run, column, R::start(c[at]));
                    }
                }
            }
        }
    }
}

/// The bits of the largest size among the bits of `floats`. A NaN is larger than any other.
#[inline(always)]
pub fn largest_size(floats: impl Iterator<Item = u32>) -> u32 {
    let mut largest = 0;
    for bits in floats {
        largest = largest.max(bits & !SIGN);
    }
    largest
}

#[inline(always)]
fn add_runs<const K: usize, const SIZE: usize, const WIDTH: usize>(
    rule: impl Rule<K>,
    layout: &Layout,
    a: &Unpacked<SIZE>,
    b: &Unpacked<SIZE>,
    d: &mut [u32],
) {
    // The steps are outermost, as one run's next step would wait for its last.
    for runs in layout.runs.chunk_by(|one, next| one.column == next.column) {
        for terms in layout.terms.as_chunks::<K>().0 {
            // Every place is already in range and aligned. Saying so spares the checks.
            let mut right = [([0.0; WIDTH], [0.0; WIDTH]); K];
            for k in 0..K {
                let place = usize::from(terms[k] + runs[0].column) % SIZE / WIDTH;
                right[k] = (b.values.as_chunks().0[place], b.scales.as_chunks().0[place]);
            }
            // These are equally long, so one check of a row serves them all.
            let mut columns: [(&[f32], &[f32]); K] = [(&[], &[]); K];
            for k in 0..K {
                let first = usize::from(terms[k]);
                columns[k] = (&a.values[first..][..layout.rows], &a.scales[first..][..layout.rows]);
            }
            for run in runs {
                let mut left = [(0.0, 0.0); K];
                for k in 0..K {
                    left[k] = (columns[k].0[usize::from(run.row)], columns[k].1[usize::from(run.row)]);
                }
                let sums = &mut d.as_chunks_mut::<WIDTH>().0[usize::from(run.at) / WIDTH];
                for (column, sum) in sums.iter_mut().enumerate() {
                    let mut products = [Product::default(); K];
                    for k in 0..K {
                        let factors = [left[k].0, right[k].0[column]];
                        products[k] = Product { factors, scales: [left[k].1, right[k].1[column]] };
                    }
                    *sum = rule.add_finite(&products, *sum);
                }
            }
        }
    }
}

/// As `add_runs`, but a 16×16 tile at a time, for a rule that needs no scales.
#[inline(always)]
fn add_tiles<const K: usize, const SIZE: usize>(
    rule: impl Rule<K>,
    layout: &Layout,
    [a, b]: [&[f32; SIZE]; 2],
    d: &mut [u32],
) {
    let (a, b, d) = (a.as_chunks::<16>().0, b.as_chunks::<16>().0, d.as_chunks_mut::<16>().0);
    for tile in layout.runs.as_chunks::<16>().0 {
        for terms in layout.terms.as_chunks::<K>().0 {
            let (mut left, mut right) = ([&a[0]; K], [b[0]; K]);
            for k in 0..K {
                left[k] = &a[usize::from(terms[k] + tile[0].row) % SIZE / 16];
                right[k] = b[usize::from(terms[k] + tile[0].column) % SIZE / 16];
            }
            for (row, run) in tile.iter().enumerate() {
                let mut products = [Product::default(); K];
                for k in 0..K {
                    products[k].factors[0] = left[k][row];
                }
                for (column, sum) in d[usize::from(run.at) / 16].iter_mut().enumerate() {
                    for k in 0..K {
                        products[k].factors[1] = right[k][column];
                    }
                    *sum = rule.add_finite(&products, *sum);
                }
            }
        }
    }
}

/// One element of D, by the rule's slow path.
fn add_one<const K: usize, const SIZE: usize>(
    rule: impl Rule<K>,
    layout: &Layout,
    [a, b]: [&Unpacked<SIZE>; 2],
    run: &Run,
    column: usize,
    c: u32,
) -> u32 {
    let product = |term: u16| {
        let (row, column) = (usize::from(term + run.row), usize::from(term + run.column) + column);
        Product { factors: [a.values[row], b.values[column]], scales: [a.scales[row], b.scales[column]] }
    };
    layout.terms.as_chunks::<K>().0.iter().fold(c, |sum, terms| rule.add(&terms.map(product), sum))
}

/// Returns the largest size among the elements, which is a NaN if any is. With no `scales` to fill it returns 0: such a
/// rule's fast path takes any factors, and a result that is not finite is computed again.
fn unpack(source: &Source, lanes: usize, words: &[Register], values: &mut [f32], scales: &mut [f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            // A loop for each type, in which the type is a constant.
            macro_rules! decode {
                ($($element:ident)*) => {
                    match source.element {
                        $(Element::$element => decode(Element::$element, source, lanes, words, values, |word| Element::$element.decode(word)),)*
                    }
                };
            }
            let min_normal = source.element.min_normal();
            if (source.element, source.subnormals) == (Element::F16, Subnormals::Cleared) {
                decode(Element::F16, source, lanes, words, values, cleared_f16);
            } else {
                decode!(F64 F32 Xf32 F16 Bf16 Fp8 Bf8 Fp8Fnuz Bf8Fnuz I8 U8 I4 U4);
                if source.subnormals != Subnormals::Kept {
                    for value in values.iter_mut() {
                        *value = source.subnormals.apply(min_normal, *value);
                    }
                }
            }
            if scales.is_empty() {
                return 0.0;
            }
            for (slot, &value) in scales.iter_mut().zip(values.iter()) {
                *slot = scale(value, min_normal);
            }
            f32::from_bits(largest_size(values.iter().map(|value| value.to_bits())))
        },
    )
}

#[inline(always)]
fn decode(
    element: Element,
    source: &Source,
    lanes: usize,
    registers: &[Register],
    values: &mut [f32],
    read: impl Fn(u32) -> f32,
) {
    if source.negate == 0 && source.groups == [0, 1, 2, 3] && lanes == 64 {
        // As most MFMAs have it. Every shift is then a constant.
        let per_word = (32 / element.bits()).max(1);
        for (values, words) in values.as_chunks_mut::<64>().0.chunks_exact_mut(per_word).zip(registers) {
            let words = *words;
            for (index, values) in values.iter_mut().enumerate() {
                for lane in 0..64 {
                    values[lane] = read(words[lane] >> (index * element.bits()));
                }
            }
        }
        return;
    }
    let mut regrouped = [0; 64];
    for (index, values) in values.chunks_exact_mut(lanes).enumerate() {
        let bit = index * element.bits();
        let (mut words, negate) = (&registers[bit / 32], source.negate);
        if source.groups != [0, 1, 2, 3] {
            for (group, from) in regrouped.as_chunks_mut::<16>().0.iter_mut().zip(source.groups) {
                *group = words.as_chunks().0[usize::from(from % 4)];
            }
            words = &regrouped;
        }
        for (values, words) in values.as_chunks_mut::<32>().0.iter_mut().zip(words.as_chunks::<32>().0) {
            let words = *words;
            for lane in 0..32 {
                values[lane] = read((words[lane] ^ negate) >> (bit % 32));
            }
        }
    }
}

/// The f64 forms: one fused multiply-add for each product. `negate` has a bit each for A, B and C.
pub fn multiply_f64(layout: &Layout, [a, b, c]: [&[Register]; 3], negate: u8, d: &mut [Register]) {
    vectorised(
        #[inline(always)]
        || {
            let (a, b) = (join(a, negate & 1 != 0), join(b, negate & 2 != 0));
            let mut sums = [[0.0; 64]; 4];
            for (sums, c) in sums.iter_mut().zip(c.chunks_exact(2)) {
                *sums = join(c, negate & 4 != 0);
            }
            if layout.width == 16 {
                add_f64::<16>(layout, &a, &b, sums.as_flattened_mut());
            } else {
                add_f64::<4>(layout, &a, &b, sums.as_flattened_mut());
            }
            for (sums, [low, high]) in sums.iter().zip(d.as_chunks_mut().0) {
                for lane in 0..64 {
                    let bits = if sums[lane].is_nan() { 0xfff8 << 48 } else { sums[lane].to_bits() };
                    (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
                }
            }
        },
    );
}

#[inline(always)]
fn join(pair: &[Register], negate: bool) -> [f64; 64] {
    let (low, high, sign) = (&pair[0], &pair[1], if negate { SIGN } else { 0 });
    let mut values = [0.0; 64];
    for lane in 0..64 {
        values[lane] = f64::from_bits(u64::from(high[lane] ^ sign) << 32 | u64::from(low[lane]));
    }
    values
}

#[inline(always)]
fn add_f64<const WIDTH: usize>(layout: &Layout, a: &[f64; 64], b: &[f64; 64], sums: &mut [f64]) {
    for &term in &layout.terms {
        for run in &layout.runs {
            let (left, right) =
                (a[usize::from(term + run.row)], &b[usize::from(term + run.column)..][..WIDTH]);
            for (sum, &right) in sums[usize::from(run.at)..][..WIDTH].iter_mut().zip(right) {
                *sum = left.mul_add(right, *sum);
            }
        }
    }
}
