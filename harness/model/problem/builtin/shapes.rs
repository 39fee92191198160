//! The shapes and types that each operation takes.

use super::error::OperandError;
use super::operation::{Operation, Window};
use crate::model::problem::{Buffer, Role};

/// Checks `inputs` against each other and against `output`.
pub fn check(operation: Operation, inputs: &[&Buffer], output: &Buffer) -> Result<(), OperandError> {
    let x = inputs[0];
    if matches!(operation, Operation::Softmax | Operation::LayerNorm { .. } | Operation::Attention { .. })
        && let Some(buffer) = inputs.iter().chain([&output]).find(|buffer| !buffer.dtype.is_float())
    {
        return Err(OperandError::NotFloat(buffer.name.clone(), buffer.dtype));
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
            (_, [0]) if operation == Operation::Max => Err(OperandError::EmptyMax(describe(x))),
            (batch, _) => reduced(output, batch, &[x]),
        },
        Operation::Histogram => histogram(x, output),
        Operation::LayerNorm { .. } => {
            let (_, last) = split::<1>(x)?;
            inputs[1..].iter().try_for_each(|buffer| expect(buffer, &last, &[x]))?;
            expect(output, &x.shape, &[x])
        }
        Operation::Gemm { beta, .. } if beta != 0.0 && output.role != Role::InOut => {
            Err(OperandError::BetaNeedsInOut { beta, output: output.name.clone() })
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
fn split<const N: usize>(buffer: &Buffer) -> Result<(&[usize], [usize; N]), OperandError> {
    let (batch, last) =
        buffer.shape.split_last_chunk().ok_or_else(|| OperandError::TooFewAxes(describe(buffer), N))?;
    Ok((batch, *last))
}

fn expect(buffer: &Buffer, shape: &[usize], because: &[&Buffer]) -> Result<(), OperandError> {
    if buffer.shape == shape {
        return Ok(());
    }
    let others = because.iter().map(|buffer| describe(buffer)).collect();
    Err(OperandError::WrongShape { buffer: describe(buffer), shape: shape.to_vec(), others })
}

/// The result of a reduction may keep the reduced axis, with length 1.
fn reduced(output: &Buffer, batch: &[usize], because: &[&Buffer]) -> Result<(), OperandError> {
    let kept = [batch, &[1]].concat();
    match output.shape == kept || output.shape == batch {
        true => Ok(()),
        false => expect(output, if batch.is_empty() { &kept } else { batch }, because),
    }
}

fn histogram(x: &Buffer, counts: &Buffer) -> Result<(), OperandError> {
    if x.dtype.is_float() {
        return Err(OperandError::NotInteger(x.name.clone(), x.dtype));
    }
    match split(counts)? {
        ([], [_]) => Ok(()),
        (_, [bins]) => expect(counts, &[split::<1>(x)?.0, &[bins]].concat(), &[x]),
    }
}

fn product(a: &Buffer, b: &Buffer, c: &Buffer) -> Result<(), OperandError> {
    if let [_] = b.shape[..] {
        let (rows, depth) = split::<1>(a)?;
        return expect(b, &depth, &[a]).and_then(|()| reduced(c, rows, &[a, b]));
    }
    let ((a_batch, [m, k]), (b_batch, [_, n])) = (split(a)?, split(b)?);
    let batch = if a_batch.is_empty() { b_batch } else { a_batch };
    expect(b, &[if b_batch.is_empty() { b_batch } else { batch }, &[k, n]].concat(), &[a])?;
    expect(c, &[batch, &[m, n]].concat(), &[a, b])
}

fn attention(q: &Buffer, k: &Buffer, v: &Buffer, o: &Buffer) -> Result<(), OperandError> {
    let ((batch, [queries, depth]), (_, [keys, _]), (_, [_, width])) = (split(q)?, split(k)?, split(v)?);
    if keys == 0 {
        return Err(OperandError::NoKeys(describe(k)));
    }
    expect(k, &[batch, &[keys, depth]].concat(), &[q])?;
    expect(v, &[batch, &[keys, width]].concat(), &[k])?;
    expect(o, &[batch, &[queries, width]].concat(), &[q, v])
}

fn convolution(window: Window, x: &Buffer, w: &Buffer, y: &Buffer) -> Result<(), OperandError> {
    let (batch, [height, width, channels]) = split(x)?;
    let [filters, rows, columns, _] = w.shape[..] else {
        return Err(OperandError::FilterAxes(describe(w)));
    };
    expect(w, &[filters, rows, columns, channels], &[x])?;
    let Some((p, q)) = window.positions(height, rows).zip(window.positions(width, columns)) else {
        return Err(OperandError::FilterTooLarge { filter: describe(w), image: describe(x), window });
    };
    expect(y, &[batch, &[p, q, filters]].concat(), &[x, w])
        .map_err(|cause| OperandError::ConvolutionOutput(cause.into(), window))
}
