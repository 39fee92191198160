//! Evaluates a variant into a job: what to compile and what to launch.

use super::arguments::Evaluator;
use super::{Code, Job, Launch, Pass, Program};
use crate::model::problem::{Arg, Problem};
use crate::suite::{Expr, Kernel, LaunchDecl, PassDecl, Template, Variant};
use crate::support::document::{At, FileError};
use std::path::PathBuf;

impl Evaluator<'_> {
    /// The variant's `params` must already be in scope.
    pub fn job(
        mut self,
        case: &str,
        test: &Kernel,
        include: &[PathBuf],
        variant: &Variant,
        mut problem: Problem,
    ) -> Result<Job, FileError> {
        for declared in &variant.scratch {
            let buffer = self.buffer(declared);
            problem.scratch.push(self.blame(&declared.place, buffer)?);
        }
        let mut kernels = Vec::new();
        let mut launches = |declared: &[LaunchDecl]| -> Result<Vec<Launch>, FileError> {
            declared.iter().map(|launch| self.launch(launch, &problem, &mut kernels)).collect()
        };
        let (prepare, launches) = (launches(&variant.prepare)?, launches(&variant.launches)?);
        let defines = variant.defines.iter().map(|(name, define)| {
            let text = match define.computed(|name| self.scope.has(name)) {
                Some(expr) => self.spell(expr, true),
                None => self.fill_holes(&define.text),
            };
            Ok((name.clone(), self.blame(&define.place, text)?))
        });
        let program = Program {
            code: if variant.prebuilt { Code::Binary } else { Code::Source }(variant.file.clone()),
            include: include.to_vec(),
            defines: defines.collect::<Result<_, FileError>>()?,
            types: self.types.clone(),
            flags: variant.flags.clone(),
            kernels,
            instructions: variant.instructions.clone(),
        };
        let zero = variant.zero.iter().filter_map(|name| buffer_index(&problem, name)).collect();
        let flops = self.amount("`flops`", test.flops.as_ref())?;
        Ok(Job { case: case.into(), problem, program, prepare, zero, launches, flops })
    }

    pub fn amount<T: TryFrom<i64>>(
        &self,
        what: &str,
        expr: Option<&At<Expr>>,
    ) -> Result<Option<T>, FileError> {
        expr.map(|expr| self.blame(&expr.place, self.size(what, expr, 0))).transpose()
    }

    fn launch(
        &mut self,
        declared: &LaunchDecl,
        problem: &Problem,
        kernels: &mut Vec<String>,
    ) -> Result<Launch, FileError> {
        let name = self.blame(&declared.kernel.place, self.fill_holes(&declared.kernel))?;
        let kernel = kernels.iter().position(|known| *known == name).unwrap_or_else(|| {
            kernels.push(name);
            kernels.len() - 1
        });
        let pass = match &declared.pass {
            Some(list) => list.iter().map(|pass| self.pass(pass, problem)).collect::<Result<_, _>>()?,
            None => problem.args.iter().filter_map(|arg| named(problem, arg.name())).collect(),
        };
        Ok(Launch {
            kernel,
            grid: self.extent("a side of `grid`", &declared.grid)?,
            block: self.extent("a side of `block`", &declared.block)?,
            shared: self.amount("`shared`", declared.shared.as_ref())?.unwrap_or(0),
            pass,
        })
    }

    fn extent(&self, what: &str, sides: &[At<Expr>]) -> Result<[u32; 3], FileError> {
        let mut extent = [1; 3];
        for (slot, side) in extent.iter_mut().zip(sides) {
            *slot = self.blame(&side.place, self.size(what, side, 1))?;
        }
        Ok(extent)
    }

    fn pass(&mut self, declared: &PassDecl, problem: &Problem) -> Result<Pass, FileError> {
        match declared {
            PassDecl::Named(name) => {
                Ok(named(problem, name).expect("names are checked when a suite is read"))
            }
            PassDecl::Computed(declared) => {
                let scalar = self.scalar(declared);
                self.blame(&declared.place, scalar).map(Pass::Scalar)
            }
            PassDecl::Struct(fields) => fields
                .iter()
                .map(|field| self.pass(field, problem))
                .collect::<Result<_, _>>()
                .map(Pass::Struct),
        }
    }

    pub fn fill_holes(&self, template: &Template) -> Result<String, String> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut text = String::new();
        for (index, (piece, hole)) in template.pieces.iter().enumerate() {
            text += piece;
            if let Some(expr) = hole {
                let stands_alone =
                    !text.ends_with(is_word) && !template.pieces[index + 1].0.starts_with(is_word);
                text += &self.spell(expr, stands_alone)?;
            }
        }
        Ok(text)
    }

    /// A value as C++. A type parameter that stands alone stays a name, which the source knows
    /// as that type; as part of a longer name, as in `copy_{T}`, it is its value.
    fn spell(&self, expr: &Expr, stands_alone: bool) -> Result<String, String> {
        Ok(match (expr, self.scope.value(expr)?) {
            (Expr::Name(name), _) if stands_alone && self.types.contains_key(name) => name.clone(),
            (_, value) => value.to_code(),
        })
    }
}

fn buffer_index(problem: &Problem, name: &str) -> Option<usize> {
    problem.buffers().position(|buffer| buffer.name == name)
}

fn named(problem: &Problem, name: &str) -> Option<Pass> {
    match problem.args.iter().find(|arg| arg.name() == name) {
        Some(Arg::Scalar(scalar)) => Some(Pass::Scalar(scalar.clone())),
        _ => buffer_index(problem, name).map(Pass::Buffer),
    }
}
