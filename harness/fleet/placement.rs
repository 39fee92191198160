//! The sbatch options that choose a job's node.

use super::layers::{Layers, line};
use crate::support::document::{FileError, Node};

/// Options that users may not set, since they would change how a night's jobs are found, ordered or logged.
const RESERVED: [&str; 14] = [
    "array",
    "chdir",
    "cluster",
    "clusters",
    "dependency",
    "error",
    "job-name",
    "output",
    "parsable",
    "quiet",
    "requeue",
    "test-only",
    "wait",
    "wrap",
];

/// For a job that needs no card.
pub fn anywhere(layers: Layers<'_>) -> Result<Vec<String>, FileError> {
    let partition = layers.get("partition").map(line).transpose()?;
    let partition = partition.filter(|name| !name.is_empty()).map(|name| Ok(format!("--partition={name}")));
    partition.into_iter().chain(layers.both("sbatch").map(option)).collect()
}

/// For the shards of a machine. The user's own options come last, so that they win.
pub fn of_machine(layers: Layers<'_>, processor: &str, needs_card: bool) -> Result<Vec<String>, FileError> {
    // A machine that needs no card does not inherit the fleet's settings for choosing a node with one.
    let setting = |key| {
        let node = if needs_card { layers.get(key) } else { layers.own(key) };
        node.map(|node| Ok::<_, FileError>(line(node)?.trim().replace("{target}", processor))).transpose()
    };
    let gres = setting("gres")?.unwrap_or_default();
    let usual = if !needs_card || names_a_type(&gres) { "" } else { processor };
    let constraint = setting("constraint")?.unwrap_or_else(|| usual.to_owned());
    let mut options = Vec::new();
    options.extend((!constraint.is_empty()).then(|| format!("--constraint={constraint}")));
    if !gres.is_empty() {
        options.push(format!("--gres={gres}"));
    } else if needs_card {
        // Slurm allocates no card here, so the job takes the whole node to keep other jobs off the card being timed.
        options.push("--exclusive".to_owned());
    }
    Ok([options, anywhere(layers)?].concat())
}

/// Whether a GRES list chooses a kind of card, as `gpu:mi210:1` does and `gpu:1` does not.
fn names_a_type(gres: &str) -> bool {
    let kinds = gres.split(',').filter_map(|entry| entry.strip_prefix("gpu:"));
    kinds.into_iter().any(|kind| kind.parse::<u32>().is_err())
}

fn option(node: &Node) -> Result<String, FileError> {
    let text = line(node)?.trim();
    let name = text.strip_prefix("--").and_then(|rest| rest.split('=').next()).unwrap_or_default();
    if name.is_empty() || name.contains(' ') || text.contains(" --") {
        Err(node.error("expected one long option to a string, as in [\"--account=gpu\", \"--mem=16G\"]"))
    } else if RESERVED.contains(&name) {
        Err(node.error(format_args!("wavecheck needs --{name} for itself; remove it")))
    } else {
        Ok(text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use crate::fleet::config::tests::read;

    #[test]
    fn a_card_is_chosen_by_its_feature_unless_a_gres_type_chooses_it() {
        for (fleet, own, expected) in [
            ("", "", "--constraint=gfx90a --exclusive"),
            ("gres = 'gpu:1'", "", "--constraint=gfx90a --gres=gpu:1"),
            ("gres = 'gpu:{target}:1'", "", "--gres=gpu:gfx90a:1"),
            ("gres = 'gpu:1'", "gres = 'gpu:mi210'", "--gres=gpu:mi210"),
            ("constraint = 'amd&{target}'", "", "--constraint=amd&gfx90a --exclusive"),
            ("partition = 'a'", "partition = 'b'\nconstraint = ''", "--exclusive --partition=b"),
            (
                "gres = 'gpu:1'\nsbatch = '--qos=a'",
                "device = 'sim:gfx90a'\nsbatch = '--mem=1G'",
                "--qos=a --mem=1G",
            ),
        ] {
            let fleet = read(&format!("{fleet}\n[[fleet.machine]]\ntarget = 'gfx90a'\n{own}")).unwrap();
            assert_eq!(fleet.machines[0].sbatch.join(" "), expected);
        }
    }
}
