//! Reads what a built kernel keeps in memory, and what it imports.

use super::loops;
use crate::model::status::Fault;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::collections::HashMap;
use std::ffi::CString;
use std::ops::Range;

/// A named piece of a library's memory.
pub struct Variable {
    pub name: CString,
    /// Counted from where the library, or its thread-local block, is loaded.
    pub offsets: Range<usize>,
}

/// The memory of a built kernel.
#[derive(Default)]
pub struct Symbols {
    /// Thread-local, as are the guards of those that have constructors.
    pub shared: Vec<Variable>,
    pub shared_guards: Vec<Range<usize>>,
    pub anchor: usize,
    pub find_anchor: usize,
    /// `__device__` and `__constant__` variables that can be written.
    pub variables: Vec<Variable>,
    /// Constants and guards.
    pub unchecked: Vec<Range<usize>>,
    /// The start and end of each loop, in order.
    pub loops: Vec<[usize; 2]>,
}

impl Symbols {
    pub fn read<'a>(library: &'a [u8]) -> Result<Self, Fault> {
        let file = parse(library)?;
        let range = |start: u64, size: u64| start as usize..(start + size) as usize;
        let is_constant = |section: &object::Section| {
            matches!(section.kind(), SectionKind::ReadOnlyData | SectionKind::ReadOnlyString)
                || section.name() == Ok(".data.rel.ro")
        };
        let unchecked =
            file.sections().filter(is_constant).map(|section| range(section.address(), section.size()));
        let mut symbols = Self { unchecked: unchecked.collect(), ..Self::default() };
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            let (name, offsets) = (symbol.name().unwrap_or_default(), range(symbol.address(), symbol.size()));
            let is_guard = name.starts_with("_ZGV") || name.starts_with("__tls_guard");
            let is_covered = symbols.unchecked.iter().any(|range| range.contains(&offsets.start));
            match symbol.kind() {
                _ if name == "wavecheck_shared_anchor" => symbols.anchor = offsets.start,
                _ if name == "wavecheck_find_anchor" => symbols.find_anchor = offsets.start,
                _ if name.starts_with("wavecheck_") => {}
                SymbolKind::Tls if is_guard => symbols.shared_guards.push(offsets),
                SymbolKind::Tls => symbols.shared.push(Variable { name: source_name(name), offsets }),
                SymbolKind::Data if is_covered => {}
                SymbolKind::Data if is_guard => symbols.unchecked.push(offsets),
                SymbolKind::Data => symbols.variables.push(Variable { name: source_name(name), offsets }),
                _ => {}
            }
        }
        let labels = |prefix: &str| -> HashMap<&str, usize> {
            let label = |symbol: object::Symbol<'a, '_>| {
                Some((symbol.name().ok()?.strip_prefix(prefix)?, symbol.address() as usize))
            };
            file.symbols().filter_map(label).collect()
        };
        let ends = labels(loops::END);
        let starts = labels(loops::START).into_iter();
        symbols.loops = starts.filter_map(|(number, start)| Some([start, *ends.get(number)?])).collect();
        symbols.loops.sort_unstable();
        if symbols.find_anchor == 0 {
            return Err(Fault::error("the built kernel has no symbol table; remove -s from CXX"));
        }
        Ok(symbols)
    }
}

/// The symbols that `library` leaves undefined.
pub fn imports(library: &[u8]) -> Result<Vec<String>, Fault> {
    let file = parse(library)?;
    let undefined = file.dynamic_symbols().filter(ObjectSymbol::is_undefined);
    Ok(undefined.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())).collect())
}

fn parse(library: &[u8]) -> Result<object::File<'_>, Fault> {
    object::File::parse(library)
        .map_err(|error| Fault::error(format!("the compiler wrote no ELF library: {error}")))
}

pub fn demangled(symbol: &str) -> String {
    let demangle = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    symbol.starts_with("_Z").then(demangle).flatten().unwrap_or_else(|| symbol.to_owned())
}

/// `tile` for the symbol of `kernel(float*)::tile`.
fn source_name(symbol: &str) -> CString {
    CString::new(demangled(symbol).rsplit("::").next().unwrap_or_default()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_a_variable_as_its_source_does() {
        for (symbol, name) in [("_ZZ6kernelPfE4tile", c"tile"), ("_ZL5table", c"table"), ("i", c"i")] {
            assert_eq!(source_name(symbol).as_c_str(), name);
        }
    }
}
