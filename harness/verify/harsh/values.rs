//! What each family of values is in one input.

use super::families::has_masks;
use super::inputs::Input;
use super::limits::Limits;
use crate::model::number::{DType, power_of_two};
use crate::model::problem::{Family, Operation, Probe, Special};
use crate::verify::memory::{Interval, Pattern, Random};

/// A gap between scores at which `exp` overflows in f64, as it does in f32 from 89 on.
const SCORE_GAP: f64 = 1024.0;
/// The typical size of attention's scores in the family of large magnitudes. The largest of a row overflow an f32 `exp`.
const LARGE_SCORE: f64 = 60.0;
/// The same over the whole range. Scores then differ by more than a finite mask such as -1e4 hides.
const HUGE_SCORE: f64 = 16384.0;
/// Ordinary inputs give scores up to about this size.
const ORDINARY_SCORE: f64 = 2.0;
/// How many columns a peak visits: one for each wave of the largest block.
pub const PEAK_COLUMNS: usize = 32;

/// What the values of a family depend on, beyond the input.
#[derive(Clone, Copy)]
pub struct Setting {
    /// `None` for a reference of the user's own.
    pub operation: Option<Operation>,
    pub output: DType,
    /// The largest magnitudes that the first two operands may take, which for attention are the queries and the keys.
    pub largest: [f64; 2],
    /// The columns for peaks come from this.
    pub random: Random,
    /// How many of those columns earlier passes have used.
    pub peaks_done: usize,
}

impl Setting {
    /// `None` where the family means nothing for this input, or lies outside its domain.
    pub fn pattern(&self, input: &Input, Probe { family, strength, only }: Probe) -> Option<Pattern> {
        if only.is_some_and(|only| only != input.index) {
            return None;
        }
        let weaken = |ordinary: f64, harshest: f64| match strength {
            Probe::FULL.. => harshest,
            _ => ordinary * (harshest / ordinary).powf(f64::from(strength) / f64::from(Probe::FULL)),
        };
        let usual = input.ordinary.size().max(f64::MIN_POSITIVE);
        let limits = input.limits.and_then(|Limits { range, least }| {
            let range = range.within(Interval::around_zero(weaken(usual, range.size())))?;
            Some(Limits {
                range,
                least: if input.buffer.dtype.is_float() {
                    weaken(usual / 8.0, least).max(least)
                } else {
                    least
                },
            })
        });
        match (family, self.operation) {
            (Family::Special(special), _) => self.special(input, special),
            (Family::Masks, _) => self.mask(input),
            (_, Some(Operation::Convert | Operation::Transpose)) => self.conversion(input, limits?, family),
            (_, Some(Operation::Attention { scale, .. })) if input.operand != Some(2) => {
                self.scores(input, limits?, family, scale, weaken(1.0, SCORE_GAP))
            }
            _ => self.general(input, limits?, family),
        }
    }

    fn general(&self, input: &Input, Limits { range, least }: Limits, family: Family) -> Option<Pattern> {
        let (dtype, usual) = (input.buffer.dtype, input.ordinary.size());
        let ordinary = input.ordinary.within(range);
        let large = match self.operation {
            // Any larger, and every row would be a single 1 among zeros.
            Some(Operation::Softmax) => range.within(Interval::around_zero(SCORE_GAP))?,
            // The exponential overflows within this, and an activation is a straight line beyond it.
            Some(Operation::Activation(_)) => range.within(Interval::around_zero(SCORE_GAP))?,
            _ => range,
        };
        // Without `eps`, a row of equal values has no defined result.
        let may_be_flat = !matches!(self.operation, Some(Operation::LayerNorm { eps: 0.0 }));
        match family {
            // A few values may lie close together by chance. That is a far row which no domain could rule out.
            Family::Ties if matches!(self.operation, Some(Operation::LayerNorm { .. })) => {
                ordinary.filter(|_| may_be_flat).map(Pattern::Flat)
            }
            Family::Ties => ordinary.map(Pattern::Repeated),
            Family::Sorted => Some(Pattern::Sorted(large)),
            Family::Zeros => (range.contains(0.0) && may_be_flat).then_some(Pattern::Zeros),
            Family::Tiny => {
                let size = match self.operation {
                    // Here `eps` matters as much as the variance does.
                    Some(Operation::LayerNorm { eps }) if eps > 0.0 => eps.sqrt().max(4.0 * least),
                    _ => 64.0 * least,
                };
                let within = range.within(Interval::around_zero(size.min(usual / 8.0)))?;
                (dtype.is_float() && within.size() > least)
                    .then_some(Pattern::Magnitudes { least: least.max(within.size() / 64.0), within })
            }
            Family::Outliers => {
                let (rest, peak) = match ordinary? {
                    rest if self.operation != Some(Operation::Max) && large.high > 2.0 * usual => {
                        (rest, Interval::new(0.8 * large.high, large.high))
                    }
                    both => (Interval::new(both.low, both.at(0.5)), Interval::new(both.at(0.75), both.high)),
                };
                let mut columns = peak_columns(input.axis(0), self.random);
                let used = self.peaks_done % columns.len();
                columns.rotate_left(used);
                Some(Pattern::Peak { rest, peak, columns })
            }
            Family::Large => (large.size() > usual).then_some(Pattern::Uniform(large)),
            Family::Wide => (range.size() > least).then_some(Pattern::Magnitudes { least, within: range }),
            Family::Edges => Some(Pattern::OneOf(vec![range.low, range.high])),
            Family::FarAbove => self.far(input, range, 1.0),
            Family::FarBelow => self.far(input, range, -1.0),
            Family::RoundingTies | Family::Masks | Family::Special(_) => None,
        }
    }

    /// Values of one sign that lie close together.
    fn far(&self, input: &Input, range: Interval, sign: f64) -> Option<Pattern> {
        let dtype = input.buffer.dtype;
        let end = if sign > 0.0 { range.high } else { -range.low };
        let (end, width) = match (self.operation, dtype.format()) {
            (Some(Operation::Softmax), Some(format)) => (end, (4.0 * format.ulp(end)).max(4.0)),
            // Far enough for a variance taken in one pass to cancel, and near enough for the type to tell the values apart.
            (Some(Operation::LayerNorm { .. }), Some(format)) => {
                let bits = if self.output == DType::F64 { 26 } else { 12 };
                (end.min(power_of_two(bits.min(format.precision as i32 - 4))), 2.0)
            }
            (Some(Operation::Histogram), _) => (end, 0.0),
            // These values share the high half of their bits, so the low half must decide.
            (Some(Operation::Max), format) if sign > 0.0 => (
                end,
                (format.map_or(1.0, |format| format.ulp(end)) * power_of_two(4 * dtype.size() as i32))
                    .min(end / 8.0),
            ),
            _ => (end, end / 8.0),
        };
        let values =
            if sign > 0.0 { Interval::new(end - width, end) } else { Interval::new(-end, width - end) };
        // Inside the ordinary range such rows are harsh only for integers, whose sums can overflow.
        let is_far = end > if dtype.is_float() { input.ordinary.size() } else { 0.0 };
        values.within(range).filter(|_| is_far).map(Pattern::Uniform)
    }

    fn conversion(&self, input: &Input, Limits { range, least }: Limits, family: Family) -> Option<Pattern> {
        let (from, to) = (input.buffer.dtype, self.output);
        let (lowest, highest) = to.range();
        let in_range = range.within(Interval::new(lowest, highest))?;
        let digits = |dtype: DType| dtype.format().map_or(8 * dtype.size() as u32, |format| format.precision);
        match (family, to.format()) {
            (Family::RoundingTies, Some(format)) if digits(from) > format.precision => {
                let least = if from.is_float() {
                    least.max(format.min_normal())
                } else {
                    power_of_two(format.precision as i32)
                };
                (in_range.size() > least).then_some(Pattern::Midpoints { of: to, least, within: in_range })
            }
            (Family::RoundingTies, None) if from.is_float() => {
                let within = in_range.within(Interval::around_zero(power_of_two(digits(from) as i32 - 2)))?;
                Some(Pattern::Midpoints { of: to, least, within })
            }
            (Family::Tiny, Some(format)) => {
                let size = (2.0 * format.min_normal().max(from.format()?.min_normal())).max(64.0 * least);
                let within = range.within(Interval::around_zero(size.min(input.ordinary.size() / 8.0)))?;
                (within.size() > least).then_some(Pattern::Magnitudes { least, within })
            }
            (Family::Edges, format) => {
                let gap = format.map_or(1.0, |format| format.ulp(highest));
                let beyond = [-1.0, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 2.0].map(|steps| steps * gap);
                let edges = beyond.into_iter().flat_map(|beyond| [highest + beyond, lowest - beyond]);
                let values = edges.chain([2.0 * highest, 2.0 * lowest, range.low, range.high]);
                Some(Pattern::OneOf(values.filter(|value| range.contains(*value)).collect()))
            }
            (Family::Wide | Family::Large | Family::FarAbove | Family::FarBelow | Family::Zeros, _) => {
                // Most of a wide type's range would only overflow a narrow result.
                let range =
                    if from.is_float() { range.within(Interval::around_zero(4.0 * highest))? } else { range };
                self.general(input, Limits { range, least }, family)
            }
            _ => None,
        }
    }

    /// Attention's queries and keys. Their product is what counts, so they are harsh together.
    fn scores(
        &self,
        input: &Input,
        Limits { range, .. }: Limits,
        family: Family,
        scale: f64,
        gap: f64,
    ) -> Option<Pattern> {
        let (is_query, [largest_query, largest_key]) = (input.operand == Some(0), self.largest);
        match family {
            Family::Zeros => (is_query && range.contains(0.0)).then_some(Pattern::Zeros),
            Family::Ties => input.ordinary.within(range).map(Pattern::Repeated),
            // Uniform values up to 1 have a deviation of 1/√3. The keys grow only where the queries may not.
            Family::Large | Family::Wide => {
                let deviation = if family == Family::Large { LARGE_SCORE } else { HUGE_SCORE };
                let product = 3.0 * deviation * (gap / SCORE_GAP).sqrt()
                    / (scale.abs() * (input.axis(0) as f64).sqrt());
                let size = if is_query { product } else { product / largest_query.min(product) };
                range
                    .within(Interval::around_zero(size))
                    .filter(|large| large.size() > input.ordinary.size())
                    .map(Pattern::Uniform)
            }
            // One coordinate that all keys share moves a query's scores together, which must not change its result.
            Family::FarAbove | Family::FarBelow => {
                let product = if self.output == DType::F64 { gap } else { gap / 4.0 } / scale.abs();
                let key = (product / product.sqrt().min(largest_query)).min(largest_key);
                let query = (product / key).min(largest_query);
                let sign = if (family == Family::FarBelow) == (scale > 0.0) { -1.0 } else { 1.0 };
                let value = if is_query { sign * query } else { key }.clamp(range.low, range.high);
                (query * key * scale.abs() > ORDINARY_SCORE).then_some(Pattern::FirstColumn(value))
            }
            _ => None,
        }
    }

    /// -inf where the operation takes it for a mask.
    fn mask(&self, input: &Input) -> Option<Pattern> {
        // FP8 types saturate, so they are never given an infinity.
        let has_infinity = input.buffer.dtype.format().is_some_and(|format| !format.saturates());
        match (self.operation?, input.operand?) {
            (Operation::Softmax, _) => Some(Pattern::Masked),
            // A key is masked when its first coordinate is -inf, and that of every query makes the score -inf too.
            (Operation::Attention { scale, .. }, 0) if scale != 0.0 => {
                Some(Pattern::FirstColumn(scale.signum()))
            }
            (Operation::Attention { scale, causal }, 1) if scale != 0.0 => {
                Some(Pattern::MaskedRows { rows: input.axis(1), keep_first: causal })
            }
            _ => None,
        }
        .filter(|_| has_infinity)
    }

    fn special(&self, input: &Input, special: Special) -> Option<Pattern> {
        let format = input.buffer.dtype.format().filter(|_| input.buffer.special.contains(&special))?;
        let value = match special {
            Special::Subnormal => return Some(Pattern::Subnormal),
            Special::NegativeInfinity if self.operation.is_some_and(has_masks) => return self.mask(input),
            // A maximum shows -inf only where a row holds nothing else.
            Special::NegativeInfinity if self.operation == Some(Operation::Max) && !format.saturates() => {
                return Some(Pattern::WholeRows(f64::NEG_INFINITY));
            }
            Special::NegativeInfinity => f64::NEG_INFINITY,
            Special::Infinity => f64::INFINITY,
            Special::Nan => f64::NAN,
        };
        // Right kernels differ in whether they multiply these by zero or leave them out.
        let is_ambiguous = match (self.operation, input.operand) {
            (Some(Operation::Conv2d(window)), Some(1)) => window.pad > 0,
            (Some(Operation::Attention { causal, .. }), Some(1..)) => causal || value.is_infinite(),
            (Some(Operation::LayerNorm { .. }), Some(1)) => value.is_infinite(),
            _ => false,
        };
        (!is_ambiguous && (value.is_nan() || !format.saturates())).then_some(Pattern::Sprinkled(value))
    }
}

/// Columns that between them fall to every wave and lane, whether a kernel deals a row out in turns or in stretches.
fn peak_columns(length: usize, random: Random) -> Vec<usize> {
    // Choosing column by column can leave a wave of 64 lanes out, and another attempt mends that.
    let waves = |columns: &Vec<usize>| {
        columns.iter().fold(0_u16, |seen, column| seen | 1 << (column / 64 % 16)).count_ones()
    };
    let mut attempts = (0..16).map(|attempt| spread_columns(length, random.branch(attempt)));
    attempts
        .find(|columns| waves(columns) as usize == length.div_ceil(64).min(16))
        .unwrap_or_else(|| spread_columns(length, random))
}

/// One column from each stretch of a row, each chosen to belong to as many new owners as it can.
fn spread_columns(length: usize, random: Random) -> Vec<usize> {
    const TRIES: usize = 64;
    let count = PEAK_COLUMNS.min(length);
    // A bit for each wave, each lane, each wave of four-element loads, and each block that has had a peak.
    let owners =
        |column: usize| [column / 32, column, column / 128, column / 1024].map(|owner| 1_u32 << (owner % 32));
    let mut seen = [0; 4];
    let pick = |nth: usize| {
        // Stepping by a prime visits every stretch, and spreads the first few over the whole row.
        let stretch = nth * 53 % count;
        let (start, end) = (stretch * length / count, (stretch + 1) * length / count);
        let tries =
            (0..TRIES).map(|attempt| start + random.at(nth * TRIES + attempt) as usize % (end - start));
        let novelty =
            |column: &usize| std::array::from_fn::<_, 4, _>(|way| owners(*column)[way] & seen[way] == 0);
        let column = tries.max_by_key(novelty).unwrap_or(start);
        seen.iter_mut().zip(owners(column)).for_each(|(seen, owner)| *seen |= owner);
        column
    };
    (0..count).map(pick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn peaks_reach_every_wave_of_a_block_and_every_stretch_of_a_row() {
        for (length, seed) in
            [1024, 4096, 5000, 100_003].into_iter().flat_map(|length| (0..20).map(move |seed| (length, seed)))
        {
            let columns = peak_columns(length, Random(seed));
            let distinct = |owner: &dyn Fn(usize) -> usize| {
                columns.iter().map(|column| owner(*column)).collect::<BTreeSet<_>>().len()
            };
            assert_eq!(
                [distinct(&|column| column / 64 % 16), distinct(&|column| column * 16 / length)],
                [16, 16],
                "{length} {seed}"
            );
        }
        assert_eq!(BTreeSet::from_iter(peak_columns(5, Random(1))), BTreeSet::from_iter(0..5));
    }
}
