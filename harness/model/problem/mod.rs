//! What a case asks for, with every expression evaluated: its buffers and
//! scalars, and how its result is judged.

mod argument;
mod builtin;
mod coverage;
mod harsh;
mod statement;

pub use argument::{Arg, Buffer, Fill, PythonFunction, Role, Scalar, Value};
pub use builtin::{Activation, Binding, Builtin, Operation, Rotary, Window};
pub use coverage::Coverage;
pub use harsh::{Domain, Family, Probe, Special};
pub use statement::{Accumulator, Arithmetic, MatrixUnit, Problem, Reference, Tolerance};
