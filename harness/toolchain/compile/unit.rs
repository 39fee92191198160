//! The text that a compiler is given for a program.

use super::Cache;
use crate::model::number::DType;
use crate::model::status::Fault;
use crate::plan::{Code, Program};
use include_dir::{Dir, include_dir};
use std::path::PathBuf;

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/harness/toolchain/compile/headers");

/// The folder that holds every set of headers. Its name is a hash of them.
pub(super) fn header_root(cache: &Cache) -> Result<PathBuf, Fault> {
    cache.unpack(&HEADERS).map_err(|error| {
        Fault::error(format!("cannot write to the cache {}: {error}", cache.root().display()))
    })
}

/// The folder that holds `wavecheck/prelude.h`. Its path changes whenever the prelude does.
pub fn prelude_folder(cache: &Cache) -> Result<PathBuf, Fault> {
    Ok(header_root(cache)?.join("common"))
}

/// The prelude, the program's macros and types, its source, and a signature constant for each kernel.
pub fn translation_unit(program: &Program, wave: u32) -> Result<String, Fault> {
    let path = program.code.file();
    let Some(source) = path.to_str().filter(|text| !text.contains(['"', '\n'])) else {
        return Err(Fault::error(format!(
            "a compiler cannot include {path:?}; rename the file or its folder"
        )));
    };
    // The macros come after the prelude, so that one called `N` or `T` cannot disturb HIP's headers.
    let mut lines =
        vec!["#include <wavecheck/prelude.h>".to_owned(), format!("#define WAVECHECK_WAVE {wave}")];
    if let Code::Host(..) = program.code {
        lines.push("#include <wavecheck/call.h>".to_owned());
    }
    lines.extend(program.types.iter().map(|(name, dtype)| format!("using {name} = {};", spelling(*dtype))));
    lines.extend(
        program.defines.iter().map(|(name, value)| format!("#define {name} {}", value.replace('\n', " "))),
    );
    lines.push(format!("#include \"{source}\""));
    let is_called = matches!(program.code, Code::Host(..));
    lines.push(for_each_kernel(program, if is_called { "WAVECHECK_CALL" } else { "WAVECHECK_SIGNATURE" }));
    Ok(lines.join("\n"))
}

/// Calls `build`, and once more with an explicit `wavecheck::bf16(float)` if that type has stopped it.
///
/// C++ allows either `bf16 sum = 0` or `ok ? x : 0.0f` for a class. A source may count on either one.
pub fn with_either_bf16<T>(
    program: &Program,
    mut build: impl FnMut(&Program) -> Result<T, Fault>,
) -> Result<T, Fault> {
    build(program).or_else(|fault| {
        if !fault.message.contains("wavecheck::bf16") {
            return Err(fault);
        }
        let flags = [&program.flags[..], &["-DWAVECHECK_EXPLICIT_BF16".to_owned()]].concat();
        build(&Program { flags, ..program.clone() }).or(Err(fault))
    })
}

/// One use of the macro `name` for each kernel. `#line` makes the compiler report a wrong name as one in
/// suite.toml.
pub(super) fn for_each_kernel(program: &Program, name: &str) -> String {
    let line = |(index, kernel)| {
        format!("#line {} \"kernel in suite.toml\"\n{name}({index}, {kernel})\n", index + 1)
    };
    program.kernels.iter().enumerate().map(line).collect()
}

fn spelling(dtype: DType) -> String {
    match dtype {
        DType::F64 => "double".to_owned(),
        DType::F32 => "float".to_owned(),
        DType::Bool => "bool".to_owned(),
        _ if dtype.is_packed() => format!("wavecheck::{dtype}x2"),
        _ if dtype.is_float() => format!("wavecheck::{dtype}"),
        _ => format!("{}int{}_t", if dtype.name().starts_with('u') { "u" } else { "" }, 8 * dtype.size()),
    }
}
