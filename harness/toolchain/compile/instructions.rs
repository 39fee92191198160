//! Counts the instructions that a kernel can reach: AMD's machine code, or NVIDIA's PTX.

use crate::model::status::Fault;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The start of the name of every matrix instruction.
const MATRIX: &[&str] =
    &["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_", "mma.", "wmma.mma", "wgmma.mma", "tcgen05.mma"];

/// How often each instruction occurs in a kernel and the functions that it calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InstructionCounts(BTreeMap<String, u32>);

/// One function: the names of its instructions, and the functions that it refers to.
type Body = (Vec<String>, Vec<String>);

impl InstructionCounts {
    /// Counts the instructions of the kernel `symbol` in an AMD code object.
    /// `disassemble` gives each instruction of some code, with the offset of its end.
    pub fn of_code_object(
        code: &[u8],
        symbol: &str,
        disassemble: impl Fn(&[u8]) -> Vec<(u64, String)>,
    ) -> Result<Self, Fault> {
        let file = object::File::parse(code).map_err(Fault::error)?;
        let symbols = || file.symbols().chain(file.dynamic_symbols());
        // Assembly need not mark a kernel as a function, but each has a descriptor named after it.
        let kernels: BTreeSet<&str> =
            symbols().filter_map(|found| found.name().ok()?.strip_suffix(".kd")).collect();
        let is_function = |found: &object::Symbol| {
            found.kind() == SymbolKind::Text || found.name().is_ok_and(|name| kernels.contains(name))
        };
        let functions: Vec<_> = symbols().filter(is_function).collect();
        Ok(Self::reachable(symbol, |name| {
            let function = functions.iter().find(|found| found.name() == Ok(name))?;
            let listing = disassemble(machine_code(&file, function, &functions)?);
            let callee = |offset: i64| {
                let address = function.address().wrapping_add_signed(offset);
                functions.iter().find(|found| found.address() == address)?.name().ok().map(str::to_owned)
            };
            let callees = relative_addresses(&listing).into_iter().filter_map(callee).collect();
            Some((
                listing
                    .iter()
                    .filter_map(|(_, text)| text.split_whitespace().next())
                    .map(str::to_owned)
                    .collect(),
                callees,
            ))
        }))
    }

    /// Counts the instructions of the kernel `symbol` in PTX.
    pub fn of_ptx(ptx: &str, symbol: &str) -> Self {
        let bodies = ptx_bodies(ptx);
        Self::reachable(symbol, |name| {
            let statements = bodies.get(name)?.split(';');
            let words = |statement| {
                str::split(statement, |c: char| c.is_whitespace() || ",(){}".contains(c))
                    .filter(|word| !word.is_empty())
            };
            // Labels and predicates come before the opcode, and a directive has none.
            let opcode = |statement| {
                words(statement)
                    .find(|word| !word.ends_with(':') && !word.starts_with('@'))
                    .filter(|word| !word.starts_with('.'))
            };
            let callees = statements.clone().flat_map(words).filter(|word| bodies.contains_key(*word));
            Some((
                statements.filter_map(opcode).map(str::to_owned).collect(),
                callees.map(str::to_owned).collect(),
            ))
        })
    }

    fn reachable(kernel: &str, body: impl Fn(&str) -> Option<Body>) -> Self {
        let (mut counts, mut seen, mut pending) = (Self::default(), BTreeSet::new(), vec![kernel.to_owned()]);
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone())
                && let Some((instructions, callees)) = body(&name)
            {
                instructions
                    .into_iter()
                    .for_each(|instruction| *counts.0.entry(instruction).or_default() += 1);
                pending.extend(callees);
            }
        }
        counts
    }

    /// The counts of the matrix instructions alone.
    pub fn matrix(&self) -> BTreeMap<String, u32> {
        let is_matrix = |name: &str| MATRIX.iter().any(|start| name.starts_with(start));
        self.0
            .iter()
            .filter(|(name, _)| is_matrix(name))
            .map(|(name, count)| (name.clone(), *count))
            .collect()
    }
}

/// Checks that each of `patterns` matches an instruction of one of the kernels.
pub fn require_instructions(patterns: &[String], kernels: &[InstructionCounts]) -> Result<(), Fault> {
    for pattern in patterns {
        let glob = globset::Glob::new(pattern)
            .map_err(|error| Fault::error(format!("in `instructions`, {error}")))?
            .compile_matcher();
        // The disassembler adds the encoding to some names, which the ISA manuals leave out.
        let matches = |name: &String| {
            glob.is_match(name)
                || ["_e32", "_e64"]
                    .iter()
                    .filter_map(|end| name.strip_suffix(end))
                    .any(|name| glob.is_match(name))
        };
        if !kernels.iter().flat_map(|counts| counts.0.keys()).any(matches) {
            let matrix: BTreeSet<String> =
                kernels.iter().flat_map(|counts| counts.matrix().into_keys()).collect();
            let has = if matrix.is_empty() { "none".to_owned() } else { Vec::from_iter(matrix).join(", ") };
            return Err(Fault::error(format!(
                "the built code has no `{pattern}` instruction, which the variant demands (its matrix instructions: {has})\n\
                 an #if may have taken another path for this target"
            )));
        }
    }
    Ok(())
}

/// The bytes of `function`. Assembly such as Tensile's states no size, and then the code runs up to the next of
/// `functions` or the end of its section.
fn machine_code<'a>(
    file: &object::File<'a>,
    function: &object::Symbol,
    functions: &[object::Symbol],
) -> Option<&'a [u8]> {
    /// What fills the space between functions: zeros, `s_nop 0` or `s_code_end`.
    const PADDING: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];
    let (section, start) = (file.section_by_index(function.section_index()?).ok()?, function.address());
    if function.size() > 0 {
        return section.data_range(start, function.size()).ok()?;
    }
    let beside = functions.iter().filter(|other| other.section_index() == function.section_index());
    let next = beside.map(ObjectSymbol::address).filter(|address| *address > start).min();
    let end = next.unwrap_or(section.address().saturating_add(section.size()));
    let bytes = section.data_range(start, end.checked_sub(start)?).ok()??;
    let last = bytes.as_chunks().0.iter().rposition(|word| !PADDING.contains(&u32::from_le_bytes(*word)))?;
    Some(&bytes[..4 * (last + 1)])
}

/// The addresses that a function computes from its program counter, as offsets from its start. Calls are made this
/// way.
fn relative_addresses(listing: &[(u64, String)]) -> Vec<i64> {
    let mut counters = BTreeMap::new();
    let mut found = Vec::new();
    for (end, text) in listing {
        match text.split([' ', ',', '[', ':', ']']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["s_getpc_b64" | "s_get_pc_i64", "s", low, _] => {
                _ = counters.insert(format!("s{low}"), end.cast_signed())
            }
            ["s_add_u32" | "s_add_co_u32", register, _, literal] => {
                let literal = match literal.strip_prefix("0x") {
                    Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i32),
                    None => literal.parse().ok(),
                };
                found.extend(
                    counters
                        .remove(register)
                        .zip(literal)
                        .map(|(counter, literal)| counter + i64::from(literal)),
                );
            }
            _ => {}
        }
    }
    found
}

/// The text of each function by name, without comments and without the directives that have no semicolon.
fn ptx_bodies(ptx: &str) -> BTreeMap<&str, String> {
    let (mut bodies, mut name, mut depth) = (BTreeMap::<_, String>::new(), "", 0_usize);
    for line in ptx.lines().map(|line| line.split("//").next().unwrap_or_default().trim()) {
        if depth == 0
            && let Some((_, rest)) = line.split_once(".entry").or(line.split_once(".func"))
        {
            let after_result = if rest.trim_start().starts_with('(') {
                rest.split_once(')').map_or("", |(_, rest)| rest)
            } else {
                rest
            };
            name = after_result.split('(').next().unwrap_or_default().trim();
        } else if depth == 0 && line.starts_with(".section") {
            name = "";
        } else if depth > 0 && !line.starts_with(".loc\t") && !line.starts_with(".loc ") {
            bodies.entry(name).or_default().extend([line, "\n"]);
        }
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
    }
    bodies
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = "
        .func (.param .b32 result) helper(.param .b32 x)
        {
            .loc 1 2 3
            mma.sync.aligned.m16n8k16 {%f1, %f2}, {%r1}; // wgmma.mma;
        }
        .visible .entry calls(.param .u64 p)
        {
            .reg .b32 %r<2>;
        $L1:
            @%p1 bra $L1;
            { call.uni (retval0),
              helper, (param0); }
        }
        .visible .entry alone()
        {
            ret;
        }";

    #[test]
    fn counts_what_a_kernel_reaches_and_no_more() {
        let names = |kernel| InstructionCounts::of_ptx(PTX, kernel).0.into_keys().collect::<Vec<_>>();
        assert_eq!(names("calls"), ["bra", "call.uni", "mma.sync.aligned.m16n8k16"]);
        assert_eq!(names("alone"), ["ret"]);
    }

    #[test]
    fn a_demand_fails_unless_some_kernel_meets_it() {
        let [calls, alone] = ["calls", "alone"].map(|kernel| InstructionCounts::of_ptx(PTX, kernel));
        let patterns = ["mma.sync*".to_owned()];
        assert_eq!(require_instructions(&patterns, &[alone.clone(), calls]), Ok(()));
        assert!(
            require_instructions(&patterns, &[alone])
                .unwrap_err()
                .message
                .contains("no `mma.sync*` instruction")
        );
    }
}
