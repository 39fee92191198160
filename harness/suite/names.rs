//! Checks every name that a test uses, so that a misspelling shows on any machine and not
//! only on one whose GPU selects that variant.

use super::{
    Body, BufferDecl, Case, Command, Declaration, Expr, FillDecl, Kernel, LaunchDecl, PassDecl,
    ReferenceDecl, Scope, Test, TypeName, Variant,
};
use crate::model::number::DType;
use crate::model::problem::Role;
use crate::support::document::{FileError, Place};
use crate::support::wording;
use std::collections::{BTreeSet, HashSet};

pub(super) fn check(test: &Test) -> Result<(), FileError> {
    // The cases of one table have the same parameters.
    let tables = [&test.cases, &test.bench].into_iter().flat_map(|cases| cases.chunk_by(Case::shares_table));
    let mut seen = HashSet::new();
    tables.map(|cases| &cases[0]).filter(|case| seen.insert(Vec::from_iter(case.names()))).try_for_each(
        |case| {
            let values = case.names().chain(Scope::DEVICE_NAMES).collect();
            let known = NamesInScope { case, values, arguments: BTreeSet::new(), buffers: BTreeSet::new() };
            match &test.body {
                Body::Kernel(kernel) => check_kernel(kernel, known),
                Body::Command(command) => check_command(command, known),
            }
        },
    )
}

fn check_command(command: &Command, mut known: NamesInScope<'_>) -> Result<(), FileError> {
    command.when.iter().try_for_each(|when| known.expression(&when.0, &when.place))?;
    known.values.extend(Command::NAMES);
    let mut texts = command.words.iter().chain(command.env.iter().map(|(_, value)| value));
    texts.try_for_each(|text| text.holes().try_for_each(|hole| known.expression(hole, &text.place)))
}

fn check_kernel<'a>(test: &'a Kernel, mut known: NamesInScope<'a>) -> Result<(), FileError> {
    let case = known.case;
    known.arguments.extend(test.args.iter().map(|arg| arg.name()));
    for arg in &test.args {
        known.dtype(arg.dtype(), &arg.place)?;
        if let Declaration::Scalar(scalar) = &arg.value {
            known.expression(&scalar.value, &arg.place)?;
            if scalar.is_computed() && case.names().any(|name| name == scalar.name) {
                return Err(arg
                    .place
                    .error(format_args!("`{}` is computed here and also set by {}", scalar.name, case.id)));
            }
            known.values.insert(&scalar.name);
        }
    }
    for arg in &test.args {
        if let Declaration::Buffer(buffer) = &arg.value {
            known.buffer(buffer, &arg.place)?;
            known.buffers.insert(&buffer.name);
        }
    }
    let files = if let ReferenceDecl::Files(files) = &test.reference.value { &files[..] } else { &[] };
    let values = test
        .fill
        .values()
        .flat_map(FillDecl::expressions)
        .chain(files.iter().flat_map(|(_, file)| &file.holes));
    values.chain(&test.flops).chain(&test.bytes).try_for_each(|expr| known.expression(expr, &expr.place))?;
    test.variants.iter().try_for_each(|variant| known.clone().variant(test, variant))
}

/// The names that one case defines: `values` for expressions, and `arguments` for `pass`.
#[derive(Clone)]
struct NamesInScope<'a> {
    case: &'a Case,
    values: BTreeSet<&'a str>,
    arguments: BTreeSet<&'a str>,
    /// Those of the arguments that are buffers.
    buffers: BTreeSet<&'a str>,
}

impl<'a> NamesInScope<'a> {
    fn variant(mut self, test: &Kernel, variant: &'a Variant) -> Result<(), FileError> {
        for (name, _) in &variant.params {
            if !self.values.insert(name) {
                return Err(name
                    .place
                    .error(format_args!("`{}` already has a value in {}", name.value, self.case.id)));
            }
        }
        for scratch in &variant.scratch {
            self.buffer(scratch, &scratch.place)?;
            self.buffers.insert(&scratch.name);
            if !self.arguments.insert(&scratch.name) {
                return Err(scratch.place.error(format_args!("`{}` is already an argument", scratch.name)));
            }
        }
        let outputs = test.args.iter().filter(|arg| arg.role() == Some(Role::Out)).map(|arg| arg.name());
        let clearable: Vec<&str> =
            outputs.chain(variant.scratch.iter().map(|scratch| scratch.name.as_str())).collect();
        if let Some(name) = variant.zero.iter().find(|name| !clearable.contains(&name.as_str())) {
            return Err(name.place.error(wording::unknown("`out` or scratch buffer", name, clearable)));
        }
        variant.when.iter().try_for_each(|when| self.expression(&when.0, &when.place))?;
        for (_, define) in &variant.defines {
            let computed = define.computed(|name| self.values.contains(name));
            computed
                .into_iter()
                .chain(define.text.holes())
                .try_for_each(|expr| self.expression(expr, &define.place))?;
        }
        variant.prepare.iter().chain(&variant.launches).try_for_each(|launch| self.launch(launch))
    }

    fn launch(&self, launch: &LaunchDecl) -> Result<(), FileError> {
        launch.kernel.holes().try_for_each(|hole| self.expression(hole, &launch.kernel.place))?;
        let mut sizes = launch.grid.iter().chain(&launch.block).chain(&launch.shared);
        sizes.try_for_each(|expr| self.expression(expr, &expr.place))?;
        launch.pass.iter().flatten().try_for_each(|pass| self.pass(pass, launch.is_call))
    }

    fn pass(&self, pass: &PassDecl, is_call: bool) -> Result<(), FileError> {
        match pass {
            PassDecl::Named(name) if self.arguments.contains(name.as_str()) => Ok(()),
            PassDecl::Named(name) if name.value == PassDecl::STREAM && is_call => Ok(()),
            PassDecl::Named(name) if self.values.contains(name.as_str()) => Err(name
                .place
                .error(format_args!("`{0}` is not in `args`, so it needs a type: `i32 {0}`", name.value))),
            PassDecl::Named(name) if name.value == PassDecl::NULL => Ok(()),
            PassDecl::Named(name) if name.value == PassDecl::STREAM => {
                Err(name.place.error("only the host function of a `call` takes a stream"))
            }
            PassDecl::Named(name) => {
                Err(name.place.error(wording::unknown("argument", name, &self.arguments)))
            }
            PassDecl::Pointer(pointer) if !self.buffers.contains(pointer.buffer.as_str()) => {
                let unknown = wording::unknown("buffer", &pointer.buffer, &self.buffers);
                Err(pointer.place.error(format_args!(
                    "{unknown}; a computed number starts with its type, as `i32 k + 1` does"
                )))
            }
            PassDecl::Pointer(pointer) => {
                let holes = pointer.cast.iter().flat_map(|cast| cast.holes());
                pointer.offset.iter().chain(holes).try_for_each(|expr| self.expression(expr, &pointer.place))
            }
            PassDecl::Computed(scalar) => {
                self.dtype(&scalar.dtype, &scalar.place)?;
                self.expression(&scalar.value.value, &scalar.place)
            }
            PassDecl::Struct(fields) => fields.iter().try_for_each(|field| self.pass(field, is_call)),
            PassDecl::Pointers(entries) => entries.iter().try_for_each(|entry| match entry {
                PassDecl::Named(name)
                    if self.arguments.contains(name.as_str()) && !self.buffers.contains(name.as_str()) =>
                {
                    Err(name
                        .place
                        .error(format_args!("`{}` is a number, and `pointers` holds buffers", name.value)))
                }
                _ => self.pass(entry, false),
            }),
        }
    }

    fn buffer(&self, buffer: &BufferDecl, place: &Place) -> Result<(), FileError> {
        self.dtype(&buffer.dtype, place)?;
        buffer.expressions().try_for_each(|expr| self.expression(expr, place))
    }

    fn dtype(&self, dtype: &TypeName, place: &Place) -> Result<(), FileError> {
        const C_NAMES: [(&str, &str); 5] =
            [("float", "f32"), ("double", "f64"), ("half", "f16"), ("int", "i32"), ("unsigned", "u32")];
        match dtype {
            TypeName::Parameter(name) if !self.values.contains(name.as_str()) => {
                Err(place.error(match C_NAMES.iter().find(|(c_name, _)| c_name == name) {
                    Some((_, ours)) => format!("unknown type `{name}`; did you mean `{ours}`?"),
                    None => wording::unknown("type", name, DType::ALL.map(DType::name)),
                }))
            }
            _ => Ok(()),
        }
    }

    fn expression(&self, expr: &Expr, place: &Place) -> Result<(), FileError> {
        match expr.names().into_iter().find(|name| !self.values.contains(name)) {
            Some(name) => {
                let unknown = wording::unknown("name", name, &self.values);
                Err(place.error(format_args!("{unknown} (in case {})", self.case.id)))
            }
            None => Ok(()),
        }
    }
}
