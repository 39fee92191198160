//! Evaluates a variant into a job: what to compile and what to launch.

use super::evaluator::Evaluator;
use super::{Code, Job, Launch, Pass, Program};
use crate::model::number::DType;
use crate::model::problem::{Arg, Buffer, Problem, Role};
use crate::suite::{CodeKind, Expr, Kernel, LaunchDecl, PassDecl, PointerDecl, Template, Variant};
use crate::support::document::{At, FileError, Place};
use std::path::PathBuf;

impl Evaluator<'_> {
    /// The variant's `params` must already be in scope.
    pub fn job(
        mut self,
        test: &Kernel,
        include: &[PathBuf],
        variant: &Variant,
        mut problem: Problem,
    ) -> Result<Job, FileError> {
        for declared in &variant.scratch {
            problem.scratch.push(self.buffer(declared, &declared.place)?);
        }
        let mut kernels = Vec::new();
        let mut launches = |declared: &[LaunchDecl]| -> Result<Vec<Launch>, FileError> {
            declared.iter().map(|launch| self.launch(launch, &mut problem, &mut kernels)).collect()
        };
        let (prepare, launches) = (launches(&variant.prepare)?, launches(&variant.launches)?);
        let defines = variant.defines.iter().map(|(name, define)| {
            let text = match define.computed(|name| self.scope.has(name)) {
                Some(expr) => self.to_code(expr, true, &define.place)?,
                None => self.fill_holes(&define.text, &define.place)?,
            };
            Ok((name.clone(), text))
        });
        let defines = defines.collect::<Result<_, FileError>>()?;
        let processor = &self.platform.target.processor;
        let counts_on_wave = self.scope.has_read_wave()
            || variant.requires.iter().any(|need| need.rests_on_wave_size(&processor.capabilities));
        let (code, file) = (&variant.code, variant.code.file_for(&processor.name));
        let unlocking = variant.requires.iter().find_map(|need| need.flag(&processor.capabilities));
        let program = Program {
            code: match &code.kind {
                CodeKind::Source => Code::Source(file),
                CodeKind::Assembly => Code::Assembly(file),
                CodeKind::Binary => Code::Binary(file),
                CodeKind::Host(link) => Code::Host(file, link.clone()),
            },
            include: include.to_vec(),
            defines,
            types: self.types.clone(),
            project_flags: code.project_flags.clone().unwrap_or_default(),
            flags: code.flags.iter().cloned().chain(unlocking).collect(),
            offline: code.offline
                || code.project_flags.is_some()
                || matches!(code.kind, CodeKind::Assembly | CodeKind::Host(_)),
            kernels,
            instructions: variant.instructions.clone(),
            wave: counts_on_wave.then_some(processor.wave),
        };
        let zero = variant.zero.iter().filter_map(|name| buffer_index(&problem, name)).collect();
        let flops = self.amount("`flops`", test.flops.as_ref())?;
        Ok(Job {
            case: self.case.id.clone(),
            problem,
            program,
            prepare,
            zero,
            launches,
            flops,
            unchecked: variant.unchecked.clone(),
        })
    }

    /// An optional count, such as `flops`, which cannot be negative.
    pub fn amount<T: TryFrom<i64>>(
        &self,
        what: &str,
        expr: Option<&At<Expr>>,
    ) -> Result<Option<T>, FileError> {
        expr.map(|expr| self.size(what, expr, 0, &expr.place)).transpose()
    }

    fn launch(
        &mut self,
        declared: &LaunchDecl,
        problem: &mut Problem,
        kernels: &mut Vec<String>,
    ) -> Result<Launch, FileError> {
        let name = self.fill_holes(&declared.kernel, &declared.kernel.place)?;
        let kernel = kernels.iter().position(|known| *known == name).unwrap_or_else(|| {
            kernels.push(name);
            kernels.len() - 1
        });
        let pass = match &declared.pass {
            Some(list) => list.iter().map(|pass| self.pass(pass, problem)).collect::<Result<_, _>>()?,
            None => problem.args.iter().filter_map(|arg| named(problem, arg.name())).collect(),
        };
        // With an empty buffer, a grid of no blocks is the launcher's bug and not the suite's. Running the case says so.
        let least_blocks = i64::from(problem.buffers().all(|buffer| buffer.elements() > 0));
        Ok(Launch {
            kernel,
            grid: self.extent("a side of `grid`", &declared.grid, least_blocks)?,
            block: self.extent("a side of `block`", &declared.block, 1)?,
            shared: self.amount("`shared`", declared.shared.as_ref())?.unwrap_or(0),
            pass,
        })
    }

    fn extent(&self, what: &str, sides: &[At<Expr>], least: i64) -> Result<[u32; 3], FileError> {
        let mut extent = [1; 3];
        for (slot, side) in extent.iter_mut().zip(sides) {
            *slot = self.size(what, side, least, &side.place)?;
        }
        Ok(extent)
    }

    fn pass(&mut self, declared: &PassDecl, problem: &mut Problem) -> Result<Pass, FileError> {
        match declared {
            // Reading the suite has refused every other name.
            PassDecl::Named(name) => Ok(named(problem, name).unwrap_or(if name.value == PassDecl::STREAM {
                Pass::Stream
            } else {
                Pass::Null
            })),
            PassDecl::Pointers(entries) => {
                let entries: Vec<Pass> =
                    entries.iter().map(|entry| self.pass(entry, problem)).collect::<Result<_, _>>()?;
                let buffer = problem.buffers().count();
                problem.scratch.push(Buffer::dense(
                    "(pointers)",
                    Role::Scratch,
                    DType::U64,
                    &[entries.len()],
                ));
                Ok(Pass::Pointers { buffer, entries })
            }
            PassDecl::Pointer(pointer) => self.pointer(pointer, problem),
            PassDecl::Computed(declared) => self.scalar(declared, &declared.place).map(Pass::Scalar),
            PassDecl::Struct(fields) => fields
                .iter()
                .map(|field| self.pass(field, problem))
                .collect::<Result<_, _>>()
                .map(Pass::Struct),
        }
    }

    fn pointer(
        &self,
        At { value: declared, place }: &At<PointerDecl>,
        problem: &Problem,
    ) -> Result<Pass, FileError> {
        let mut buffers = problem.buffers().enumerate();
        let (index, buffer) = buffers
            .find(|(_, buffer)| buffer.name == declared.buffer)
            .expect("names are checked when a suite is read");
        let offset =
            declared.offset.as_ref().map_or(Ok(0), |offset| self.size("the offset", offset, 0, place))?;
        let span = buffer.span_bytes() / buffer.dtype.size();
        if offset > span {
            return Err(self.error(
                place,
                format_args!("the offset is {offset}, and `{}` spans only {span} elements", buffer.name),
            ));
        }
        if buffer.dtype.is_packed() && offset % 2 == 1 {
            return Err(self.error(
                place,
                format_args!("the offset is {offset}, which is half way into a byte of `{}`", buffer.name),
            ));
        }
        let cast = declared.cast.as_ref().map(|cast| self.fill_holes(cast, place)).transpose()?;
        Ok(Pass::Pointer { buffer: index, offset: buffer.on_device(offset * buffer.dtype.size()), cast })
    }

    pub fn fill_holes(&self, template: &Template, place: &Place) -> Result<String, FileError> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut text = String::new();
        for (index, (piece, hole)) in template.pieces.iter().enumerate() {
            text += piece;
            if let Some(expr) = hole {
                let stands_alone =
                    !text.ends_with(is_word) && !template.pieces[index + 1].0.starts_with(is_word);
                text += &self.to_code(expr, stands_alone, place)?;
            }
        }
        Ok(text)
    }

    /// A value as C++. A type parameter keeps its name in `copy<{T}>`, since the source has a type `T`.
    /// Inside a longer name, as in `copy_{T}`, it becomes its value, such as `f16`.
    fn to_code(&self, expr: &Expr, stands_alone: bool, place: &Place) -> Result<String, FileError> {
        Ok(match (expr, self.locate(place, self.scope.value(expr))?) {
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
