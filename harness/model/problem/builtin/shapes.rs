//! The shapes and types that each operation takes.

use super::{Operation, Window};
use crate::model::problem::{Buffer, Role};

/// Checks `inputs` against each other and against `output`.
pub fn check(operation: Operation, inputs: &[&Buffer], output: &Buffer) -> Result<(), String> {
    let x = inputs[0];
    if matches!(operation, Operation::Softmax | Operation::LayerNorm { .. } | Operation::Attention { .. })
        && let Some(buffer) = inputs.iter().chain([&output]).find(|buffer| !buffer.dtype.is_float())
    {
        return Err(format!("`{}` is {}, but must have a floating-point type", buffer.name, buffer.dtype));
    }
    match operation {
        Operation::Convert | Operation::Axpy { .. } => {
            inputs.iter().chain([&output]).try_for_each(|buffer| expect(buffer, &x.shape, &[x]))
        }
        Operation::Scan | Operation::Softmax => split::<1>(x).and_then(|_| expect(output, &x.shape, &[x])),
        Operation::Transpose => {
            let (batch, [rows, columns]) = split(x)?;
            expect(output, &[batch, &[columns, rows]].concat(), &[x])
        }
        Operation::Sum | Operation::Max => match split(x)? {
            (_, [0]) if operation == Operation::Max => Err(format!("{} has no maximum", describe(x))),
            (batch, _) => reduced(output, batch, &[x]),
        },
        Operation::Histogram => histogram(x, output),
        Operation::LayerNorm { .. } => {
            let (_, last) = split::<1>(x)?;
            inputs[1..].iter().try_for_each(|buffer| expect(buffer, &last, &[x]))?;
            expect(output, &x.shape, &[x])
        }
        Operation::Gemm { beta, .. } if beta != 0.0 && output.role != Role::InOut => {
            Err(format!("`beta` is {beta}, so `{}` is read and must be `inout`", output.name))
        }
        Operation::Gemm { .. } => product(x, inputs[1], output),
        Operation::Attention { .. } => attention(x, inputs[1], inputs[2], output),
        Operation::Conv2d(window) => convolution(window, x, inputs[1], output),
    }
}

fn describe(buffer: &Buffer) -> String {
    format!("`{}{:?}`", buffer.name, buffer.shape)
}

/// The batch axes and the last `N` axes.
fn split<const N: usize>(buffer: &Buffer) -> Result<(&[usize], [usize; N]), String> {
    match buffer.shape.split_last_chunk() {
        Some((batch, last)) => Ok((batch, *last)),
        None => Err(format!(
            "{} must have at least {N} {}",
            describe(buffer),
            if N == 1 { "axis" } else { "axes" }
        )),
    }
}

fn expect(buffer: &Buffer, shape: &[usize], because: &[&Buffer]) -> Result<(), String> {
    if buffer.shape == shape {
        return Ok(());
    }
    let because: Vec<String> = because.iter().map(|buffer| describe(buffer)).collect();
    Err(format!("{} must have the shape {shape:?} to go with {}", describe(buffer), because.join(" and ")))
}

/// The result of a reduction may keep the reduced axis, with length 1.
fn reduced(output: &Buffer, batch: &[usize], because: &[&Buffer]) -> Result<(), String> {
    let kept = [batch, &[1]].concat();
    match output.shape == kept || output.shape == batch {
        true => Ok(()),
        false => expect(output, if batch.is_empty() { &kept } else { batch }, because),
    }
}

fn histogram(x: &Buffer, counts: &Buffer) -> Result<(), String> {
    if x.dtype.is_float() {
        return Err(format!("`{}` is {}, but must hold integers: the bins' numbers", x.name, x.dtype));
    }
    match split(counts)? {
        ([], [_]) => Ok(()),
        (_, [bins]) => expect(counts, &[split::<1>(x)?.0, &[bins]].concat(), &[x]),
    }
}

fn product(a: &Buffer, b: &Buffer, c: &Buffer) -> Result<(), String> {
    if let [_] = b.shape[..] {
        let (rows, depth) = split::<1>(a)?;
        return expect(b, &depth, &[a]).and_then(|()| reduced(c, rows, &[a, b]));
    }
    let ((a_batch, [m, k]), (b_batch, [_, n])) = (split(a)?, split(b)?);
    let batch = if a_batch.is_empty() { b_batch } else { a_batch };
    expect(b, &[if b_batch.is_empty() { b_batch } else { batch }, &[k, n]].concat(), &[a])?;
    expect(c, &[batch, &[m, n]].concat(), &[a, b])
}

fn attention(q: &Buffer, k: &Buffer, v: &Buffer, o: &Buffer) -> Result<(), String> {
    let ((batch, [queries, depth]), (_, [keys, _]), (_, [_, width])) = (split(q)?, split(k)?, split(v)?);
    if keys == 0 {
        return Err(format!("{} must hold at least one key", describe(k)));
    }
    expect(k, &[batch, &[keys, depth]].concat(), &[q])?;
    expect(v, &[batch, &[keys, width]].concat(), &[k])?;
    expect(o, &[batch, &[queries, width]].concat(), &[q, v])
}

fn convolution(window: Window, x: &Buffer, w: &Buffer, y: &Buffer) -> Result<(), String> {
    let (batch, [height, width, channels]) = split(x)?;
    let [filters, rows, columns, _] = w.shape[..] else {
        return Err(format!("{} must have the 4 axes [filters, rows, columns, channels]", describe(w)));
    };
    expect(w, &[filters, rows, columns, channels], &[x])?;
    let Window { stride, pad, dilation } = window;
    let with = format!("with stride {stride}, pad {pad} and dilation {dilation}");
    let Some((p, q)) = window.positions(height, rows).zip(window.positions(width, columns)) else {
        return Err(format!("the filter {} does not fit in {} {with}", describe(w), describe(x)));
    };
    expect(y, &[batch, &[p, q, filters]].concat(), &[x, w]).map_err(|message| format!("{message}, {with}"))
}
