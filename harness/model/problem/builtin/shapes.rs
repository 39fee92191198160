//! The shapes and types that each operation takes.

use super::error::OperandError;
use super::operation::{Operation, Rotary, Window};
use crate::model::problem::{Buffer, Role};

/// Checks `inputs` against each other and against `output`.
pub fn check(operation: Operation, inputs: &[&Buffer], output: &Buffer) -> Result<(), OperandError> {
    let x = inputs[0];
    if matches!(
        operation,
        Operation::Softmax
            | Operation::LayerNorm { .. }
            | Operation::Attention { .. }
            | Operation::RmsNorm { .. }
            | Operation::Activation(_)
    ) && let Some(buffer) = inputs.iter().chain([&output]).find(|buffer| !buffer.dtype.is_float())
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
        Operation::LayerNorm { .. } | Operation::RmsNorm { .. } => {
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
        Operation::Activation(_) => match (inputs, x.shape.split_last()) {
            ([_], Some((length, batch)))
                if length % 2 == 0 && output.shape == [batch, &[length / 2]].concat() =>
            {
                Ok(())
            }
            _ => inputs.iter().chain([&output]).try_for_each(|buffer| expect(buffer, &x.shape, &[x])),
        },
        Operation::Rotary(rotary) => rotation(rotary, inputs, output),
        Operation::ArgMax { .. } => match split(x)? {
            (_, [0]) => Err(OperandError::EmptyMax(describe(x))),
            (batch, _) => integers(output).and_then(|()| reduced(output, batch, &[x])),
        },
        Operation::TopK { .. } => {
            let ((batch, [length]), (_, [wanted])) = (split(x)?, split(output)?);
            if !(1..=length).contains(&wanted) {
                return Err(OperandError::TooManyWanted(describe(output), length));
            }
            integers(output).and_then(|()| expect(output, &[batch, &[wanted]].concat(), &[x]))
        }
        Operation::DequantMatmul { group, .. } => dequantising(group, inputs, output),
    }
}

fn floats(buffers: [&Buffer; 2]) -> Result<(), OperandError> {
    let other = buffers.into_iter().find(|buffer| !buffer.dtype.is_float());
    other.map_or(Ok(()), |buffer| Err(OperandError::NotFloat(buffer.name.clone(), buffer.dtype)))
}

fn integers(buffer: &Buffer) -> Result<(), OperandError> {
    if buffer.dtype.is_float() {
        Err(OperandError::NotIndexes(buffer.name.clone(), buffer.dtype))
    } else {
        Ok(())
    }
}

fn rotation(rotary: Rotary, inputs: &[&Buffer], y: &Buffer) -> Result<(), OperandError> {
    let (x, angles) = (inputs[0], inputs[1]);
    let (rows, [length]) = split(x)?;
    let (tokens, dims) = match inputs {
        [_, cos, sin] => {
            floats([cos, sin]).and_then(|()| expect(sin, &cos.shape, &[cos]))?;
            split(cos).map(|(tokens, [pairs])| (tokens, 2 * pairs))?
        }
        _ => (&angles.shape[..], if rotary.dims == 0 { length } else { rotary.dims }),
    };
    if !rows.starts_with(tokens) {
        return Err(OperandError::NotLeading(describe(x), describe(angles)));
    }
    if dims % 2 == 1 || dims > length || ![0, dims].contains(&rotary.dims) {
        return Err(OperandError::RotatedLength { dims, x: describe(x) });
    }
    floats([x, y]).and_then(|()| expect(y, &x.shape, &[x]))
}

fn dequantising(group: usize, inputs: &[&Buffer], c: &Buffer) -> Result<(), OperandError> {
    let (a, w, scales) = (inputs[0], inputs[1], inputs[2]);
    let ((rows, [k]), (_, [n, _]), (_, [groups])) = (split(a)?, split(w)?, split(scales)?);
    floats([a, c]).and_then(|()| expect(w, &[n, k], &[a]))?;
    if if group == 0 { groups == 0 || k % groups != 0 } else { groups != k.div_ceil(group) } {
        return Err(OperandError::Groups { scales: describe(scales), w: describe(w) });
    }
    inputs[2..].iter().try_for_each(|buffer| expect(buffer, &[n, groups], &[w]))?;
    expect(c, &[rows, &[n]].concat(), &[a, w])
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

pub fn expect(buffer: &Buffer, shape: &[usize], because: &[&Buffer]) -> Result<(), OperandError> {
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
    // Neighbouring heads of `q` may share one head of `k` and `v`.
    let mut shared = batch.to_vec();
    if let (Some(heads), Some(&fewer @ 1..)) = (shared.last_mut(), k.shape.iter().rev().nth(2))
        && *heads % fewer == 0
    {
        *heads = fewer;
    }
    expect(k, &[&shared[..], &[keys, depth]].concat(), &[q])?;
    expect(v, &[&shared[..], &[keys, width]].concat(), &[k])?;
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
