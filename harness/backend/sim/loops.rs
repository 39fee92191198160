//! Finds the loops of the lockstep build in its assembly, and marks each with two labels.

use std::collections::{BTreeMap, HashMap};

/// Each is followed by the loop's number.
pub const START: &str = "wavecheck_loop_start_";
pub const END: &str = "wavecheck_loop_end_";

/// A loop runs from a label to the last jump back to it, or to the end of a loop that starts inside it.
pub fn mark(assembly: &str) -> String {
    let lines: Vec<&str> = assembly.lines().collect();
    let mut labels = HashMap::new();
    let mut ends = BTreeMap::new();
    for (number, line) in lines.iter().enumerate() {
        if line.starts_with(".L") {
            labels.extend(line.split_once(':').map(|(label, _)| (label, number)));
        } else if let Some(start) = jump_target(line).and_then(|label| labels.get(label)) {
            ends.insert(*start, number);
        }
    }
    let mut marks: HashMap<usize, String> = HashMap::new();
    for (&start, &last_jump) in &ends {
        // g++ enters some loops by a jump to their foot, and the loop around one may start there too.
        let mut above = lines[..start].iter().rev().filter_map(|line| line.split_whitespace().next());
        let entered_at_top =
            !matches!(above.find(|word| !word.starts_with(['.', '#', '/'])), Some("jmp" | "b"));
        let inner = ends.range(start..last_jump).filter(|_| entered_at_top);
        let end = inner.map(|(_, end)| *end).fold(last_jump, usize::max);
        *marks.entry(start).or_default() += &format!("{START}{start}:\n");
        *marks.entry(end).or_default() += &format!("{END}{start}:\n");
    }
    let marked = lines
        .iter()
        .enumerate()
        .flat_map(|(number, &line)| [line, "\n", marks.get(&number).map_or("", String::as_str)]);
    marked.collect()
}

/// The last operand of a jump on x86-64 or of a branch on AArch64.
fn jump_target(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let mnemonic = words.next()?;
    let jumps = ["j", "b", "cb", "tb"].iter().any(|prefix| mnemonic.starts_with(prefix));
    words.find(|word| jumps && word.starts_with(".L"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_ends_at_its_last_jump_back_and_holds_its_inner_loops() {
        let assembly = ".L1: # outer\n je .L1\n.L2:\n jge .L1\n jmp .L3\n cbz x0, .L2\n.L3:\n .quad .L1\n";
        let expected = ".L1: # outer\n<0:\n je .L1\n.L2:\n<2:\n jge .L1\n jmp .L3\n cbz x0, .L2\n>0:\n>2:\n.L3:\n .quad .L1\n";
        assert_eq!(mark(assembly).replace(START, "<").replace(END, ">"), expected);
    }

    #[test]
    fn a_loop_entered_at_its_foot_does_not_swallow_the_one_around_it() {
        let marked = mark(" jmp .L2\n.L1:\n.L2:\n jl .L1\n jl .L2\n");
        let expected = " jmp .L2\n.L1:\n<1:\n.L2:\n<2:\n jl .L1\n>1:\n jl .L2\n>2:\n";
        assert_eq!(marked.replace(START, "<").replace(END, ">"), expected);
    }
}
