//! Writes a test for each kernel, and marks what only its author can know.

use super::kernels::{self, Described, Found};
use super::types::Shape;
use crate::model::chip::Target;
use crate::model::number::DType;
use crate::plan::{Code, Program};
use crate::suite::{Database, Scope, is_assembly};
use crate::support::exit::ExitError;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

const HEADING: &str = include_str!("heading.toml");
/// A library's code object can hold thousands.
const MOST_KERNELS: usize = 200;
const DATABASES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];
/// Names that an expression or Python would not take for an argument.
const RESERVED: &str =
    "in out inout null stream is as from lambda del pass global with not and or def class shape rng";

/// A first suite.
pub struct Scaffold {
    pub suite: String,
    pub references: String,
    /// What the user should be told.
    pub notes: Vec<String>,
}

/// For the kernels of `file`, and a suite in `folder`. `project` is where its `compile_commands.json` is looked for.
pub fn scaffold(
    file: &Path,
    folder: &Path,
    project: &Path,
    target: &Target,
    rocm: Option<&Path>,
) -> Result<Scaffold, ExitError> {
    let unreadable =
        |cause: &dyn std::fmt::Display| ExitError::usage(format!("cannot read {}: {cause}", file.display()));
    let source = file.canonicalize().map_err(|error| unreadable(&error))?;
    let mut databases = DATABASES.iter().filter_map(|name| Database::read(&project.join(name)).ok());
    let listed = databases.find_map(|database| Some((database.flags(&source).ok()??, database.path)));
    let mut program = Program::plain(source.clone(), Vec::new());
    if is_assembly(&source) {
        (program.code, program.offline) = (Code::Assembly(source.clone()), true);
    } else if let Some((flags, _)) = &listed {
        (program.project_flags, program.offline) = (flags.clone(), true);
    }
    let found = kernels::read(program, target, rocm).map_err(|error| unreadable(&error))?;
    if found.kernels.is_empty() {
        return Err(ExitError::usage(format!(
            "no kernel was found in {}; a source needs a __global__ function",
            file.display()
        )));
    }
    let from_suite = |path: &Path| quoted(&relative(path, folder).to_string_lossy());
    let mut scaffold = Scaffold {
        suite: HEADING.to_owned(),
        references: include_str!("references.txt").to_owned(),
        notes: Vec::new(),
    };
    scaffold
        .suite
        .extend(listed.map(|(_, database)| format!("\ncompile_commands = {}\n", from_suite(&database))));
    let mut taken = BTreeSet::new();
    for kernel in found.kernels.iter().take(MOST_KERNELS) {
        let bare = kernel
            .declared
            .name
            .split('<')
            .next()
            .unwrap_or_default()
            .rsplit("::")
            .next()
            .unwrap_or_default();
        let name = unique(&bare.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), &mut taken);
        Draft::new(kernel, &found).write(&name, &from_suite(&source), &mut scaffold);
    }
    scaffold.notes.extend(
        found
            .unconfirmed
            .map(|why| format!("the types are read from the text alone, since no compiler took it: {why}")),
    );
    scaffold.notes.extend(
        found
            .overloaded
            .iter()
            .map(|kernel| format!("{kernel} has no test, since another kernel has the same name")),
    );
    scaffold
        .notes
        .extend((found.kernels.len() > MOST_KERNELS).then(|| {
            format!("only the first {MOST_KERNELS} of {} kernels have a test", found.kernels.len())
        }));
    Ok(scaffold)
}

/// One test, as it takes shape.
struct Draft<'a> {
    kernel: &'a Described,
    found: &'a Found,
    names: BTreeSet<String>,
    /// Each entry of `args`, with what to check in it.
    args: Vec<(String, String)>,
    case: Vec<String>,
    inputs: Vec<String>,
    outputs: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(kernel: &'a Described, found: &'a Found) -> Self {
        let names = kernel.declared.template.iter().filter_map(|parameter| parameter.name.clone()).collect();
        Self {
            kernel,
            found,
            names,
            args: Vec::new(),
            case: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        }
    }

    fn is_type_parameter(&self, name: &str) -> bool {
        let mut all = self.kernel.declared.template.iter();
        all.any(|parameter| {
            parameter.name.as_deref() == Some(name) && ["class", "typename"].contains(&&*parameter.spelling)
        })
    }

    /// Declares one value, and gives its entry of `pass`. `LENGTH` stands for the length of a buffer.
    fn declare(&mut self, name: &str, spelling: &str) -> String {
        let (shape, name) = (Shape::of(spelling), unique(name, &mut self.names));
        let own = self.is_type_parameter(&shape.base).then(|| (shape.base.clone(), 1));
        let known = own.or(shape.numbers().map(|(dtype, lanes)| (dtype.to_string(), lanes)));
        if shape.depth == 0 {
            let by_size = shape
                .base
                .strip_suffix(" bytes")
                .and_then(|size| DType::from_name(&format!("i{}", 8 * size.parse::<usize>().ok()?)));
            let (dtype, todo) = match known {
                Some((dtype, 1)) => (dtype, String::new()),
                _ => (
                    by_size.unwrap_or(DType::I32).to_string(),
                    format!("its type, which is {spelling}; a struct is a list in `pass`"),
                ),
            };
            let value = if dtype.starts_with(['i', 'u']) {
                "1000"
            } else if dtype == "bool" {
                "false"
            } else {
                "0.5"
            };
            self.case.push(format!("{name} = {value}"));
            self.args.push((format!("{dtype} {name}"), todo));
            self.inputs.push(name.clone());
            return quoted(&name);
        }
        let (dtype, lanes) = known.clone().unwrap_or(("u8".to_owned(), 1));
        let (role, list) =
            if shape.is_constant { ("in", &mut self.inputs) } else { ("out", &mut self.outputs) };
        list.push(name.clone());
        let open = [
            Some("its shape"),
            known.is_none().then_some("its type"),
            (!shape.is_constant).then_some("whether it is in, out or inout"),
        ];
        let lanes = if lanes > 1 { format!(", {lanes}") } else { String::new() };
        self.args.push((
            format!("{role} {dtype} {name}[LENGTH{lanes}]"),
            Vec::from_iter(open.into_iter().flatten()).join(", "),
        ));
        let pointer = if known.is_none() && shape.base != "void" {
            quoted(&format!("{name} as {}", shape.base))
        } else {
            quoted(&name)
        };
        if shape.depth > 1 { format!("{{ pointers = [{pointer}] }}") } else { pointer }
    }

    fn write(mut self, name: &str, file: &str, scaffold: &mut Scaffold) {
        let (declared, mut pass) = (&self.kernel.declared, Vec::new());
        for (at, (parameter, fields)) in declared.parameters.iter().zip(&self.kernel.fields).enumerate() {
            let own = parameter.name.clone().unwrap_or(format!("arg{at}"));
            let parts = Vec::from_iter(
                fields.iter().enumerate().map(|(nth, field)| self.declare(&format!("{own}_{nth}"), field)),
            );
            pass.push(if parts.is_empty() {
                self.declare(&own, &parameter.spelling)
            } else {
                format!("[{}]", parts.join(", "))
            });
        }
        let is_plain = pass.iter().all(|entry| entry.starts_with('"') && !entry.contains(' '))
            && !self.outputs.is_empty();
        if self.outputs.is_empty() {
            self.declare("result", "float *");
        }
        let integer = self.case.iter().find_map(|value| value.strip_suffix(" = 1000")).map(str::to_owned);
        let length = integer.unwrap_or_else(|| {
            let length = unique("n", &mut self.names);
            self.case.push(format!("{length} = 1000"));
            length
        });
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        for parameter in declared.template.iter().take_while(|parameter| parameter.default.is_none()) {
            let own = parameter.name.clone().unwrap_or_else(|| unique("P", &mut self.names));
            let is_used = self.args.iter().any(|(arg, _)| arg.split(' ').any(|word| word == own));
            match self.is_type_parameter(&own) {
                true if is_used => self.case.push(format!("{own} = \"f32\"")),
                true => params.push(format!("{own} = \"float\"")),
                false => params
                    .push(format!("{own} = {}", if parameter.spelling == "bool" { "false" } else { "256" })),
            }
            arguments.push(format!("{{{own}}}"));
        }
        let mut kernel = declared.name.replace('{', "{{").replace('}', "}}");
        kernel.extend((!declared.template.is_empty()).then(|| format!("<{}>", arguments.join(", "))));
        let block = self.kernel.largest_block.unwrap_or(256).min(256);
        let line = |text: String, todo: &str| {
            if todo.is_empty() {
                text
            } else {
                format!("{text}  # TODO: {}", todo.replace(char::is_control, " "))
            }
        };
        let mut lines = vec![format!("\n[[test]]\nname = \"{name}\"\nargs = [")];
        lines.extend(self.args.iter().map(|(arg, todo)| {
            line(format!("  {},", quoted(&arg.replace("[LENGTH", &format!("[{length}")))), todo)
        }));
        lines.extend([
            "]".to_owned(),
            line(
                format!("reference = {{ source = \"reference.py\", function = \"{name}\" }}"),
                "write it, or name a built-in",
            ),
            line(
                "tolerance = { ulps = 4 }".to_owned(),
                "how close the result must be; a built-in needs none",
            ),
            line(format!("cases = [{{ {} }}]", self.case.join(", ")), "real values, ragged sizes among them"),
            format!(
                "\n[[test.variant]]\nname = \"kernel\"\n{} = {file}",
                if self.found.is_binary { "binary" } else { "source" }
            ),
        ]);
        lines.extend(self.found.needs_offline.then(|| "compiler = \"offline\"".to_owned()));
        lines.extend(
            (!params.is_empty())
                .then(|| line(format!("params = {{ {} }}", params.join(", ")), "the template's arguments")),
        );
        lines.push(format!("kernel = {}", quoted(&kernel)));
        lines.extend((!is_plain).then(|| format!("pass = [{}]", pass.join(", "))));
        lines.push(line(
            format!("grid = [\"ceil_div({length}, {block})\"]\nblock = [{block}]"),
            "as your launcher has them",
        ));
        scaffold.suite += &(lines.join("\n") + "\n");
        scaffold.references += &format!(
            "\n\ndef {name}({}):\n    raise NotImplementedError(\"TODO: return {{{}}}\")\n",
            self.inputs.join(", "),
            Vec::from_iter(self.outputs.iter().map(|output| format!("'{output}': ..."))).join(", ")
        );
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `wanted`, with as many `_` after it as make it free.
fn unique(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let mut name = wanted.to_owned();
    while RESERVED.split(' ').chain(Scope::DEVICE_NAMES).any(|word| word == name)
        || !taken.insert(name.clone())
    {
        name.push('_');
    }
    name
}

/// The way from `folder`, which need not exist yet, to the real path `file`.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let folder = std::path::absolute(folder).unwrap_or(folder.to_owned());
    let real = folder
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(folder.strip_prefix(known).ok()?)));
    let folder = real.unwrap_or(folder);
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared))
        .collect()
}
