//! How the wrong values relate to the right ones.

use crate::verify::element_rule::ElementRule;
use crate::verify::judge::WrongElement;
use crate::verify::memory::Array;

/// Fewer wrong elements than this fit some pattern by chance.
const ENOUGH: usize = 4;

/// The first explanation that fits nearly all of `samples`.
pub fn describe(got: Array, rule: ElementRule, samples: &[WrongElement], has_fp8: bool) -> Option<String> {
    let finite: Vec<WrongElement> =
        samples.iter().copied().filter(|wrong| (wrong.got - wrong.expected).is_finite()).collect();
    if finite.is_empty() {
        return None;
    }
    if nearly_all(&finite, |wrong| wrong.got == 0.0) {
        return Some("the wrong values are zero".to_owned());
    }
    if let Some(ties) = ties(got, &finite) {
        return Some(ties);
    }
    let enough = Some(&finite[..]).filter(|finite| finite.len() >= ENOUGH);
    enough
        .and_then(|samples| moved(got, rule, samples).or_else(|| truncated(got, samples)))
        .or_else(|| factor(got, rule, &finite, has_fp8))
        .or_else(|| imprecise(got, enough?))
}

fn nearly_all(samples: &[WrongElement], holds: impl Fn(&WrongElement) -> bool) -> bool {
    10 * samples.iter().filter(|wrong| holds(wrong)).count() >= 9 * samples.len()
}

/// Recognises right values in the wrong places: a transpose, or a shift by one.
fn moved(got: Array, rule: ElementRule, samples: &[WrongElement]) -> Option<String> {
    let (rows, columns) = (got.axis(1), got.axis(0));
    let found_at = |place: &dyn Fn(usize) -> usize| {
        nearly_all(samples, |wrong| {
            let at = place(wrong.index);
            at < got.buffer.elements() && rule.admits(got.value(at), wrong.expected, wrong.error)
        })
    };
    let transposed =
        |index: usize| index - index % (rows * columns) + index % columns * rows + index / columns % rows;
    if found_at(&transposed) {
        return Some("the result is transposed".to_owned());
    }
    let shifts = [("late", 1), ("early", -1)];
    let (when, _) = shifts.into_iter().find(|(_, by)| found_at(&|index| index.wrapping_add_signed(*by)))?;
    Some(format!("the result is shifted: each value comes one element {when}"))
}

fn ulp(got: Array, value: f64) -> f64 {
    got.buffer.dtype.format().map_or(1.0, |format| format.ulp(value))
}

fn ties(got: Array, samples: &[WrongElement]) -> Option<String> {
    let is_tie = |wrong: &WrongElement| 2.0 * (wrong.got - wrong.expected).abs() == ulp(got, wrong.expected);
    samples.iter().all(is_tie).then(|| "only ties are wrong: they must round to even".to_owned())
}

fn truncated(got: Array, samples: &[WrongElement]) -> Option<String> {
    let dtype = got.buffer.dtype;
    let below = |wrong: &WrongElement| {
        wrong.got.abs() < wrong.expected.abs()
            && (wrong.got - wrong.expected).abs() < ulp(got, wrong.expected)
    };
    samples
        .iter()
        .all(below)
        .then(|| format!("the values were truncated toward zero instead of rounded to the nearest {dtype}"))
}

fn factor(got: Array, rule: ElementRule, samples: &[WrongElement], has_fp8: bool) -> Option<String> {
    let mut ratios: Vec<f64> =
        samples.iter().map(|wrong| wrong.got / wrong.expected).filter(|ratio| ratio.is_finite()).collect();
    ratios.sort_by(f64::total_cmp);
    let ratio = *ratios.get(ratios.len() / 2)?;
    let fits = |wrong: &WrongElement| {
        let noise = 2.0 * ratio.abs().max(1.0) * rule.bound(wrong.expected, wrong.error);
        let residue = (wrong.got - ratio * wrong.expected).abs();
        residue <= noise.max(0.02 * ((ratio - 1.0) * wrong.expected).abs())
            && residue < (wrong.got - wrong.expected).abs() / 2.0
    };
    let between_encodings =
        has_fp8 && [0.25, 0.5, 2.0, 4.0].iter().any(|power| (ratio / power - 1.0).abs() < 0.01);
    if !nearly_all(samples, fits) || (samples.len() < ENOUGH && !between_encodings) {
        return None;
    }
    let digits = (2.0 - (ratio - 1.0).abs().log10().floor()).clamp(0.0, 17.0) as usize;
    let shown = format!("{ratio:.digits$}")
        .parse()
        .ok()
        .filter(|_| ratio.abs() > 0.1)
        .unwrap_or(f64::from(ratio as f32));
    let hint = if between_encodings {
        "; the same bits are worth half as much in FP8 FNUZ as in OCP, so the encodings may be mixed up"
    } else {
        ""
    };
    Some(format!("`{}` is the expected value times a constant factor of {shown:?}{hint}", got.buffer.name))
}

fn imprecise(got: Array, samples: &[WrongElement]) -> Option<String> {
    let norm =
        |of: fn(&WrongElement) -> f64| samples.iter().map(|wrong| of(wrong).powi(2)).sum::<f64>().sqrt();
    let bits = (norm(|wrong| wrong.expected) / norm(|wrong| wrong.got - wrong.expected)).log2();
    (got.buffer.dtype.is_float() && bits >= 6.0).then(|| {
        format!(
            "the wrong values keep about {bits:.0} bits, as after lost precision or a few missing terms \
             (a variant with a narrow accumulator must declare its `accumulator`)"
        )
    })
}
