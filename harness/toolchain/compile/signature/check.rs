//! Compares what a launch passes with what its kernel takes.

use super::read::{Kind, Type};
use super::{Layout, Signature};
use crate::model::number::DType;
use crate::model::problem::Buffer;
use crate::model::status::Fault;
use crate::plan::{Job, Pass};

/// Checks every launch of `job`, given one signature for each of its program's kernels.
pub fn check_job(job: &Job, signatures: &[Signature]) -> Result<(), Fault> {
    let buffers = Buffers(job.problem.buffers().collect());
    for launch in job.prepare.iter().chain(&job.launches) {
        buffers.check_launch(
            &job.program.kernels[launch.kernel],
            &launch.pass,
            &signatures[launch.kernel].parameters,
        )?;
    }
    Ok(())
}

/// How an argument differs from its parameter. Each message continues a sentence that has named both types.
#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("")]
    Type,
    #[error(" ({declared} bytes declared, {taken} taken)")]
    Size { declared: usize, taken: usize },
    #[error(", whose elements of {size} bytes do not make up the buffer's {bytes}")]
    PartElement { bytes: usize, size: usize },
    #[error(" and not {declared}")]
    PrebuiltSize { declared: usize },
    #[error(", which has a further field `{field}` ({taken} bytes in all)")]
    ExtraField { field: String, taken: usize },
    #[error(", which has no field for `{value}` ({declared} bytes declared, {taken} taken)")]
    MissingField { value: String, declared: usize, taken: usize },
    #[error(", where `{value}` meets a field `{field}` of {size} bytes")]
    FieldSize { value: String, field: String, size: usize },
    #[error(", where `{value}` meets a field {field}")]
    FieldType { value: String, field: String },
    #[error(", where `{value}` is at byte {offset} and not {start}")]
    FieldOffset { value: String, offset: usize, start: usize },
}

struct Buffers<'a>(Vec<&'a Buffer>);

impl Buffers<'_> {
    fn check_launch(&self, kernel: &str, passed: &[Pass], parameters: &[Type]) -> Result<(), Fault> {
        let differs = |cause: String| {
            Fault::error(format!(
                "the signature of `{kernel}` differs from the declared one: {cause}\n\
                 correct the kernel, or `args` (or the variant's `pass`) in suite.toml"
            ))
        };
        if passed.len() != parameters.len() {
            return Err(differs(format!(
                "{} arguments are declared ({}), but the kernel takes {} ({})",
                passed.len(),
                list(passed.iter().map(|pass| self.declaration(pass))),
                parameters.len(),
                list(parameters.iter().map(|parameter| parameter.name.clone())),
            )));
        }
        for (index, (pass, parameter)) in passed.iter().zip(parameters).enumerate() {
            self.check_argument(pass, parameter).map_err(|detail| {
                let declared = self.declaration(pass);
                let taken = parameter.described();
                let number = index + 1;
                differs(format!(
                    "argument {number} is declared `{declared}`, but the kernel takes {taken}{detail}"
                ))
            })?;
        }
        Ok(())
    }

    fn check_argument(&self, pass: &Pass, parameter: &Type) -> Result<(), Mismatch> {
        let layout = Layout::of(pass);
        let (declared, taken) = (layout.size, parameter.size);
        let check_size = |size| if size == taken { Ok(()) } else { Err(Mismatch::Size { declared, taken }) };
        let is_struct = matches!(pass, Pass::Struct(_));
        match parameter.kind {
            Kind::Unknown => return check_size(declared).or(Err(Mismatch::PrebuiltSize { declared })),
            Kind::Opaque if is_struct => return check_size(declared),
            _ if !is_struct && !self.matches(pass, parameter) => return Err(Mismatch::Type),
            _ if !is_struct => return self.check_whole(pass, parameter),
            _ => {}
        }
        let mut values = layout.values.iter().peekable();
        for (offset, field) in parameter.fields(0) {
            let Some(&(start, pass)) = values.next() else {
                return Err(Mismatch::ExtraField { field: field.name.clone(), taken });
            };
            let value = self.declaration(pass);
            if matches!(field.kind, Kind::Opaque) && field.size > 0 {
                // The field's own members are unknown. Check only that the declared values start and end where it
                // does.
                let mut end = start + Layout::of(pass).size;
                while let Some((start, value)) = values.next_if(|(start, _)| *start < offset + field.size) {
                    end = start + Layout::of(value).size;
                }
                if end.next_multiple_of(field.alignment) != offset + field.size {
                    return Err(Mismatch::FieldSize { value, field: field.name.clone(), size: field.size });
                }
            } else if !self.matches(pass, field) {
                return Err(Mismatch::FieldType { value, field: field.described() });
            }
            self.check_whole(pass, field)?;
            if start != offset {
                return Err(Mismatch::FieldOffset { value, offset, start });
            }
        }
        if let Some((_, value)) = values.next() {
            return Err(Mismatch::MissingField { value: self.declaration(value), declared, taken });
        }
        // `alignas` on a struct only pads its end, as the packed argument is padded.
        check_size(declared.next_multiple_of(parameter.alignment.min(Layout::PADDING)))
    }

    /// A buffer that is passed as another type must hold a whole number of those.
    fn check_whole(&self, value: &Pass, taken: &Type) -> Result<(), Mismatch> {
        let (Pass::Pointer { buffer, offset, cast: Some(_) }, Kind::Pointer(target)) = (value, &taken.kind)
        else {
            return Ok(());
        };
        let (bytes, size) =
            (self.0[*buffer].on_device(self.0[*buffer].span_bytes()) - offset, target.size.max(1));
        if bytes.is_multiple_of(size) { Ok(()) } else { Err(Mismatch::PartElement { bytes, size }) }
    }

    fn matches(&self, value: &Pass, taken: &Type) -> bool {
        match (value, &taken.kind) {
            (Pass::Null, Kind::Pointer(_)) => true,
            (Pass::Stream, Kind::Pointer(target)) => {
                ["ihipStream_t", "CUstream_st", "void"].contains(&target.name.as_str())
            }
            (Pass::Pointers { entries, .. }, Kind::Pointer(target)) => {
                target.name == "void"
                    || entries
                        .iter()
                        .all(|entry| self.matches(entry, target) && self.check_whole(entry, target).is_ok())
            }
            (Pass::Pointer { cast: Some(name), .. }, Kind::Pointer(target)) => target.is_named(name),
            (
                Pass::Buffer(index) | Pass::Pointer { buffer: index, cast: None, .. },
                Kind::Pointer(target),
            ) => target.name == "void" || target.is_made_of(self.0[*index].dtype),
            (Pass::Scalar(scalar), _) => taken.size == scalar.dtype.size() && taken.is_made_of(scalar.dtype),
            _ => false,
        }
    }

    fn declaration(&self, pass: &Pass) -> String {
        match pass {
            Pass::Null => "null".to_owned(),
            Pass::Stream => "stream".to_owned(),
            Pass::Pointers { entries, .. } => {
                format!("pointers to {}", list(entries.iter().map(|entry| self.declaration(entry))))
            }
            Pass::Pointer { buffer, cast: Some(name), .. } => format!("{} as {name}", self.0[*buffer].name),
            Pass::Buffer(index) | Pass::Pointer { buffer: index, cast: None, .. } => {
                format!("{} {}[]", self.0[*index].dtype, self.0[*index].name)
            }
            Pass::Scalar(scalar) => format!("{} {}", scalar.dtype, scalar.name),
            Pass::Struct(fields) => {
                format!("{{{}}}", list(fields.iter().map(|field| self.declaration(field))))
            }
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Type {
    /// Spaces and outer namespaces may be left out, and `const` and `*` added.
    fn is_named(&self, name: &str) -> bool {
        let name = name.trim_start_matches("const ");
        let name = if self.name.ends_with('*') { name } else { name.trim_end_matches('*') };
        let [own, name] =
            [&self.name, name].map(|name| format!("::{}", name.replace(' ', "").trim_start_matches("::")));
        own.ends_with(&name)
    }

    /// Whether this is `dtype`, or holds nothing else.
    fn is_made_of(&self, dtype: DType) -> bool {
        // HIP has no one type for these, so kernels commonly take their bits.
        let storage = match dtype {
            DType::Bf16 => DType::U16,
            DType::Bool => DType::U8,
            _ if dtype.is_float() && dtype.size() == 1 => DType::U8,
            _ => dtype,
        };
        match &self.kind {
            // Packed values come in integers of any width.
            Kind::Number(own) if dtype.is_packed() && !own.is_float() && !own.is_tiny() => true,
            Kind::Number(own) => *own == dtype || *own == storage,
            Kind::Enum => !dtype.is_float() && self.size == dtype.size(),
            Kind::Lanes(lane) => lane.is_made_of(dtype),
            Kind::Struct(fields) => fields.iter().all(|field| field.is_made_of(dtype)),
            Kind::Pointer(_) | Kind::Opaque | Kind::Unknown => false,
        }
    }

    /// The innermost fields and their offsets, when this lies at `start`.
    fn fields(&self, start: usize) -> Vec<(usize, &Self)> {
        let parts: Vec<&Self> = match &self.kind {
            Kind::Struct(fields) => fields.iter().collect(),
            Kind::Lanes(lane) => vec![lane; self.size / lane.size.max(1)],
            _ => return vec![(start, self)],
        };
        let mut end = start;
        let mut fields = Vec::new();
        for part in parts {
            end = end.next_multiple_of(part.alignment);
            fields.extend(part.fields(end));
            end += part.size;
        }
        fields
    }

    /// Its C++ name, and what `args` calls it.
    fn described(&self) -> String {
        let inner = if let Kind::Pointer(target) = &self.kind { target } else { self };
        match inner.kind {
            Kind::Number(dtype) if std::ptr::eq(inner, self) => format!("`{}` ({dtype})", self.name),
            Kind::Number(dtype) => format!("`{}` ({dtype}[])", self.name),
            Kind::Unknown => self.name.clone(),
            _ => format!("`{}`", self.name),
        }
    }
}
