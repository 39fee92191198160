//! A night's result as text: what is wrong, then the machines, then a one-line summary.

use super::judge::{Finding, LostShard, MachineResult, NightResult};
use crate::report::table::Grid;
use crate::support::printable::printable_line;
use console::style;
use std::fmt::{self, Display};

/// How many cases of one kind are listed for a machine.
const LISTED: usize = 20;

impl Display for NightResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grid = Grid::new(["machine", "target", "shards", "night", "results"]);
        for machine in &self.machines {
            machine.explain(f)?;
            let counts: Vec<String> =
                machine.counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
            let finished = (1..=machine.shards)
                .filter(|shard| machine.lost_shards.iter().all(|lost| lost.shard != *shard));
            let shards = format!("{} of {}", finished.count(), machine.shards);
            let word = if machine.absent { alarm("ABSENT") } else { word(machine.exit) };
            grid.row([machine.title(), machine.target.clone(), shards, word, counts.join(", ")]);
        }
        writeln!(f, "{grid}\n")?;
        for machine in &self.machines {
            machine
                .warnings
                .iter()
                .try_for_each(|warning| writeln!(f, "warning: {}: {warning}", machine.title()))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "warning: {note}; passing over it"))?;
        self.problems.iter().try_for_each(|problem| writeln!(f, "error: {problem}"))?;
        self.site.iter().try_for_each(|site| writeln!(f, "site: {}", site.join("index.html").display()))?;
        writeln!(f, "logs: {}", self.folder.display())?;
        write!(f, "night {}: {}", self.label, word(self.exit))?;
        let red: Vec<String> =
            self.machines.iter().filter(|machine| machine.exit != 0).map(MachineResult::title).collect();
        if !red.is_empty() {
            write!(f, " on {}", red.join(", "))?;
        }
        match self.machines.iter().filter(|machine| machine.simulated).count() {
            0 => Ok(()),
            count if count == self.machines.len() => write!(f, "; all simulated, none ran on a GPU"),
            count => write!(f, "; {count} of {} machines simulated", self.machines.len()),
        }
    }
}

impl MachineResult {
    fn title(&self) -> String {
        if self.simulated { format!("{} (simulated)", self.name) } else { self.name.clone() }
    }

    fn explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.title();
        if self.absent {
            writeln!(f, "{} {title} did not report", alarm("ABSENT"))?;
        }
        let mut told: Vec<&LostShard> = Vec::new();
        for lost in &self.lost_shards {
            // Print a cause once for each shard, even if it hit several commands, and only once for an absent machine.
            if told.iter().any(|told| told.cause == lost.cause && (self.absent || told.shard == lost.shard)) {
                continue;
            }
            told.push(lost);
            if !self.absent {
                let (shard, command) = (format!("{}/{}", lost.shard, self.shards), lost.command.name());
                writeln!(f, "{} shard {shard} of {title}, in `{command}`", alarm("LOST"))?;
            }
            writeln!(f, "    {}", plain(&lost.cause))?;
            lost.log.iter().try_for_each(|log| writeln!(f, "    log: {}", log.display()))?;
        }
        self.problems
            .iter()
            .try_for_each(|problem| writeln!(f, "{} {title}: {problem}", alarm("INCOMPLETE")))?;
        if !told.is_empty() || !self.problems.is_empty() {
            writeln!(f)?;
        }
        let lists = [
            ("new failures", &self.new_failures),
            ("known failures", &self.known_failures),
            ("lost coverage", &self.lost),
            ("slower", &self.slower),
            ("fixed", &self.fixed),
        ];
        for (heading, findings) in lists.into_iter().filter(|(_, findings)| !findings.is_empty()) {
            writeln!(f, "{heading} on {title}:")?;
            findings.iter().take(LISTED).try_for_each(|finding| write!(f, "{finding}"))?;
            if findings.len() > LISTED {
                writeln!(f, "  and {} more, which the site and --json list", findings.len() - LISTED)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = self.variant.as_deref().into_iter().chain([self.command.name()]).collect::<Vec<_>>();
        writeln!(f, "  {} [{}]\n      {}", plain(&self.case), details.join(", "), plain(&self.message))?;
        for (line, label) in self.paste.iter().zip(["paste:"].into_iter().chain(std::iter::repeat(""))) {
            writeln!(f, "      {label:6} {}", plain(line))?;
        }
        self.rerun.iter().try_for_each(|rerun| writeln!(f, "      rerun: {}", plain(rerun)))
    }
}

fn word(exit: u8) -> String {
    match exit {
        0 => style("green").green().to_string(),
        1 => alarm("FAILED"),
        _ => alarm("INCOMPLETE"),
    }
}

fn alarm(word: &str) -> String {
    style(word).red().bold().to_string()
}

/// The first line, without terminal control characters.
fn plain(text: &str) -> String {
    printable_line(text.lines().next().unwrap_or_default())
}
