//! The `[fleet]` table of `wavecheck.toml`.

use super::layers::{Layers, line};
use super::placement;
use crate::backend::{self, Backend};
use crate::model::chip::{Table, TargetId};
use crate::model::record::BackendKind;
use crate::report::site::{ExpectedDevice, Settings};
use crate::results::history::{self, Timeline, slug};
use crate::support::document::{Fields, FileError, Node};
use crate::toolchain::compile::{Compiler, Profile};
use crate::toolchain::device::{Selector, SelectorError, backend_named};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_DEADLINE: Duration = Duration::from_hours(6);
const LONGEST_DEADLINE: Duration = Duration::from_hours(7 * 24);
/// The highest array index that Slurm takes by default.
const MOST_SHARDS: u32 = 1000;

/// The keys that can be set in `[fleet]` for all machines, or in one machine's table.
const SHARED: [&str; 15] = [
    "build",
    "shards",
    "constraint",
    "gres",
    "partition",
    "sbatch",
    "setup",
    "program",
    "rocm",
    "bench",
    "require_baseline",
    "hunt",
    "all_variants",
    "compiler",
    "profile",
];

/// The machines that must report each night.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fleet {
    /// Never empty.
    pub machines: Vec<Machine>,
    /// How long after its start a night is judged, even if some shards have not finished.
    pub deadline: Duration,
    /// Where the nodes find wavecheck, for the jobs that belong to no machine.
    pub program: Option<PathBuf>,
    /// The sbatch options of the jobs that belong to no machine.
    pub sbatch: Vec<String>,
    /// How the project wants its site. A night is always shown by the project's file as it is now.
    #[serde(skip)]
    pub reporting: Settings,
}

/// One kind of card, on however many nodes have it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub name: String,
    pub target: TargetId,
    /// What its shards give to `--device`.
    pub device: String,
    pub shards: u32,
    pub bench: bool,
    /// It is simulated, and its variants are built with AMD's compiler too.
    #[serde(default)]
    pub also_builds: bool,
    pub require_baseline: bool,
    /// How long each shard hunts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunt: Option<Duration>,
    /// The flags that are passed to `run` and `hunt` but not to `bench`.
    pub breadth: Vec<String>,
    pub rocm: Option<PathBuf>,
    pub program: Option<PathBuf>,
    /// Shell commands that come before a shard.
    pub setup: String,
    pub sbatch: Vec<String>,
}

impl Fleet {
    /// Reads the table. `root` is the folder of its file.
    pub fn read(node: &Node, table: &Table, root: &Path) -> Result<Self, FileError> {
        let fleet = node.fields(&[&["targets", "machine", "deadline", "merge"][..], &SHARED].concat())?;
        let target = |node: &Node| Ok(node.parsed(|text| table.target(text))?.value.id);
        let mut described = fleet.each("machine", |node| {
            let own = node.fields(&[&["target", "device", "name"][..], &SHARED].concat())?;
            let stated = own.optional("target", target)?;
            let (target, device) = match (own.get("device"), stated) {
                (Some(device), stated) => device.parsed(|text| read_device(text, stated, table))?.value,
                (None, Some(target)) => (target.clone(), target.to_string()),
                (None, None) => return Err(node.error("a machine needs a `target`, such as \"gfx90a\"")),
            };
            Ok((node, Machine::read(Layers { own: Some(own), fleet }, target, device, root)?))
        })?;
        let mut machines: Vec<(&Node, Machine)> = Vec::new();
        for (node, target) in fleet.each("targets", |node| Ok((node, target(node)?)))? {
            // A target listed in `targets` needs a real card. A simulated machine does not cover it.
            let covers = |(_, machine): &(&Node, Machine)| {
                machine.backend().is_hardware() && target.fit(&machine.target, None).is_some()
            };
            machines.extend(described.extract_if(.., |machine| covers(machine)));
            if !machines.iter().any(covers) {
                let device = target.to_string();
                machines.push((node, Machine::read(Layers { own: None, fleet }, target, device, root)?));
            }
        }
        machines.append(&mut described);
        for (index, (node, machine)) in machines.iter().enumerate() {
            if let Some((_, twin)) = machines[..index].iter().find(|(_, twin)| twin.slug() == machine.slug())
            {
                let message = "cannot be told from this one in a file name; give each machine its own `name`";
                return Err(node.error(format_args!("the machine `{}` {message}", twin.name)));
            }
        }
        if machines.is_empty() {
            return Err(node.error("a fleet needs `targets`, or a [[fleet.machine]]"));
        }
        let own = fleet.optional("merge", |node| node.fields(&["partition", "sbatch"]))?;
        Ok(Self {
            machines: machines.into_iter().map(|(_, machine)| machine).collect(),
            deadline: deadline(fleet)?,
            program: Layers { own: None, fleet }.path("program", root)?,
            sbatch: placement::anywhere(Layers { own, fleet })?,
            reporting: Settings::default(),
        })
    }

    /// Each target once, whether a card, the emulator or the simulator covers it.
    pub fn targets(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let targets = self.machines.iter().map(|machine| machine.target.to_string());
        targets.filter(|target| seen.insert(target.clone())).collect()
    }

    /// The names that the history gave the fleet's cards in manual runs, such as `bench --save`.
    /// Nothing is expected under these names each night.
    pub fn manual_run_names(&self, timeline: &Timeline) -> Vec<String> {
        let is_in_fleet =
            |seen: &history::Machine| self.machines.iter().any(|machine| machine.name == seen.name);
        let (nightly, others): (Vec<_>, Vec<_>) =
            timeline.machines.iter().partition(|seen| is_in_fleet(seen));
        let twins =
            others.into_iter().filter(|seen| nightly.iter().any(|named| seen.is_unnamed_twin_of(named)));
        twins.map(|twin| twin.name.clone()).collect()
    }

    /// The devices that must report each night.
    pub fn expected(&self) -> Vec<ExpectedDevice> {
        let device = |machine: &Machine| ExpectedDevice {
            selector: if machine.backend().is_hardware() {
                machine.target.to_string()
            } else {
                machine.device.clone()
            },
            processor: machine.target.processor.clone(),
            simulated: !machine.backend().is_hardware(),
            emulator: backend_named(&machine.device) == BackendKind::Emu,
        };
        self.machines.iter().map(device).collect()
    }
}

impl Machine {
    fn read(layers: Layers<'_>, target: TargetId, device: String, root: &Path) -> Result<Self, FileError> {
        let kind = backend_named(&device);
        let backend = backend::of(kind);
        if let Some(node) = layers.own("bench").filter(|_| !backend.can_be_timed())
            && node.flag()?
        {
            return Err(node.error(format_args!(
                "{} cannot be timed: its speed says nothing about a card's",
                backend.name()
            )));
        }
        let name = match layers.own("name") {
            Some(node) if slug(line(node)?).is_empty() => {
                return Err(node.error("a name needs an ASCII letter or digit, since it also names a folder"));
            }
            Some(node) => line(node)?.trim().to_owned(),
            None if !backend.is_hardware() => format!("{}-{target}", kind.name()),
            None => target.to_string(),
        };
        let shards = match layers.get("shards") {
            Some(node) if node.count()? > MOST_SHARDS => {
                return Err(node.error(format_args!("expected at most {MOST_SHARDS} shards")));
            }
            node => node.map_or(Ok(1), Node::count)?,
        };
        let setup = layers.both("setup").map(|node| match node.text()? {
            text if text.contains('\0') => Err(node.error("a shell cannot read the null character")),
            text => Ok(text),
        });
        let compilers = [Compiler::Rtc, Compiler::Offline].map(Compiler::name);
        let profiles = [Profile::Release, Profile::Debug].map(Profile::name);
        let mut breadth =
            Vec::from_iter(layers.flag("all_variants", false)?.then(|| "--all-variants".into()));
        for (key, words) in [("compiler", compilers), ("profile", profiles)] {
            for node in layers.get(key).map_or(&[][..], Node::items) {
                breadth.push(format!("--{key}={}", node.choice(key, &words.map(|word| (word, word)))?));
            }
        }
        Ok(Self {
            name,
            device,
            shards,
            breadth,
            bench: layers.flag("bench", true)? && backend.can_be_timed(),
            also_builds: layers.flag("build", true)? && backend.builds_with_host_compiler(),
            require_baseline: layers.flag("require_baseline", true)?,
            hunt: hunt(layers)?,
            rocm: layers.path("rocm", root)?,
            program: layers.path("program", root)?,
            setup: setup.collect::<Result<Vec<_>, _>>()?.join("\n"),
            sbatch: placement::of_machine(layers, &target.processor, backend.occupies_a_card())?,
            target,
        })
    }

    pub fn backend(&self) -> &'static dyn Backend {
        backend::of(backend_named(&self.device))
    }

    /// Its name in files and in Slurm's queue.
    pub fn slug(&self) -> String {
        slug(&self.name)
    }

    /// Its name as people are shown it.
    pub fn title(&self) -> String {
        if self.backend().is_hardware() { self.name.clone() } else { format!("{} (simulated)", self.name) }
    }
}

#[derive(Debug, thiserror::Error)]
enum DeviceError {
    #[error(
        "`any` would take the simulator for a missing card, which a nightly never accepts; \
         remove `device`, or ask for the simulator with \"sim:TARGET\" or the emulator with \"emu:TARGET\""
    )]
    Any,
    #[error("expected one device: a target, gpu, hip:N, cuda:N, emu:TARGET or sim:TARGET")]
    NotOne,
    #[error("this device is a {named}, and the machine's `target` is {stated}")]
    OtherTarget { named: TargetId, stated: TargetId },
    #[error("add a `target`, so that a night can tell whether {0} is the right card")]
    NoTarget(String),
    #[error(transparent)]
    Selector(SelectorError),
}

/// The target and selector of a `device`. It must be one device, and the same kind every night.
fn read_device(
    text: &str,
    stated: Option<TargetId>,
    table: &Table,
) -> Result<(TargetId, String), DeviceError> {
    let word = text.trim().to_lowercase();
    let named = match Selector::parse(&word, table) {
        Ok(Selector::First | Selector::Ordinal(..)) => None,
        Ok(Selector::Chip(target) | Selector::Modelled(_, target)) => Some(target.id),
        Ok(Selector::Any) => return Err(DeviceError::Any),
        Err(
            error
            @ (SelectorError::Target(_) | SelectorError::NotModelled(_) | SelectorError::NotEmulated(_)),
        ) => {
            return Err(DeviceError::Selector(error));
        }
        Ok(Selector::All | Selector::Fleet(_)) | Err(_) => return Err(DeviceError::NotOne),
    };
    match (named, stated) {
        (Some(named), Some(stated)) if named != stated => Err(DeviceError::OtherTarget { named, stated }),
        (Some(target), _) | (None, Some(target)) => Ok((target, word)),
        (None, None) => Err(DeviceError::NoTarget(word)),
    }
}

fn deadline(fleet: Fields<'_>) -> Result<Duration, FileError> {
    Ok(fleet.optional("deadline", time_span)?.unwrap_or(DEFAULT_DEADLINE))
}

/// With `false`, a machine stays out of the fleet's hunt.
fn hunt(layers: Layers<'_>) -> Result<Option<Duration>, FileError> {
    let Some(node) = layers.get("hunt").filter(|node| node.as_flag() != Some(false)) else { return Ok(None) };
    match time_span(node)? {
        span if span < deadline(layers.fleet)? => Ok(Some(span)),
        _ => {
            Err(node
                .error("a hunt this long would still be running at the `deadline`, which fails the night"))
        }
    }
}

fn time_span(node: &Node) -> Result<Duration, FileError> {
    let span = node.as_text().and_then(|text| text.trim().parse::<SignedDuration>().ok());
    let span = span.and_then(|span| Duration::try_from(span).ok());
    span.filter(|span| (Duration::from_secs(1)..=LONGEST_DEADLINE).contains(span))
        .ok_or_else(|| node.error("expected a time from \"1s\" to \"168h\", such as \"90m\" or \"6h\""))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn read(text: &str) -> Result<Fleet, FileError> {
        let top = Node::parse(Path::new("wavecheck.toml"), format!("[fleet]\n{text}"))?;
        Fleet::read(top.get("fleet").unwrap(), &Table::builtin(), Path::new(""))
    }

    #[test]
    fn a_machine_covers_its_target_and_the_simulator_covers_none() {
        let fleet = read(
            r#"targets = ["gfx90a", "gfx1030", "GFX1030"]
               shards = 4
               machine = [{ device = "sim:gfx1030" }, { target = "gfx90a", name = "mi210", shards = 2 }]"#,
        )
        .unwrap();
        let machines =
            fleet.machines.iter().map(|found| (&*found.name, &*found.device, found.shards, found.bench));
        assert_eq!(
            machines.collect::<Vec<_>>(),
            [
                ("mi210", "gfx90a", 2, true),
                ("gfx1030", "gfx1030", 4, true),
                ("sim-gfx1030", "sim:gfx1030", 4, false)
            ]
        );
        assert_eq!(fleet.targets(), ["gfx90a", "gfx1030"]);
        let expected = fleet.expected();
        let expected: Vec<_> = expected.iter().map(|device| (&*device.selector, device.simulated)).collect();
        assert_eq!(expected, [("gfx90a", false), ("gfx1030", false), ("sim:gfx1030", true)]);
    }

    #[test]
    fn a_machine_may_hunt_longer_than_its_fleet_or_not_at_all() {
        let machines = "machine = [{ target = 'gfx90a', hunt = '1h' }, { target = 'gfx1030', hunt = false }]";
        let fleet = read(&format!("targets = 'gfx1101'\nhunt = '90s'\n{machines}")).unwrap();
        let seconds = fleet.machines.iter().map(|machine| machine.hunt.map(|span| span.as_secs()));
        assert_eq!(Vec::from_iter(seconds), [Some(90), Some(3600), None]);
    }

    #[test]
    fn names_the_line_and_the_cause_of_a_mistake() {
        for (text, cause) in [
            ("shard = 2", "did you mean `shards`"),
            ("shards = 1001", "at most 1000"),
            ("deadline = 6", "such as \"90m\""),
            ("deadline = \"-6h\"", "such as \"90m\""),
            ("hunt = true", "such as \"90m\""),
            ("hunt = \"6h\"", "running at the `deadline`"),
            ("compiler = \"ofline\"", "did you mean `offline`"),
            ("machine = { target = \"gfx9Oa\" }", "did you mean `gfx90a`"),
            ("machine = { name = \"a\" }", "needs a `target`"),
            ("machine = { device = \"gpu\" }", "add a `target`"),
            ("machine = { target = \"gfx90a\", device = \"ANY\" }", "never accepts"),
            ("machine = { target = \"gfx90a\", device = \"sim\" }", "expected one device"),
            ("machine = { target = \"gfx90a\", device = \"gpu,sim:gfx90a\" }", "expected one device"),
            ("machine = { target = \"gfx90a\", device = \"sim:gfx1030\" }", "is a gfx1030"),
            ("machine = { device = \"emu:gfx906\" }", "unsupported target gfx906"),
            ("machine = { device = \"emu:gfx90a\", bench = true }", "the emulator cannot be timed"),
            ("machine = { device = \"sim:gfx90a\", bench = true }", "cannot be timed"),
            ("machine = { target = \"gfx90a\", name = \"a\\nb\" }", "one line"),
            ("machine = { target = \"gfx90a\", name = \"..\" }", "letter or digit"),
            ("machine = { target = \"gfx90a\", name = \"GFX1101!\" }", "its own `name`"),
            ("sbatch = \"-p gpu\"", "one long option"),
            ("sbatch = \"--account=a --qos=b\"", "one long option"),
            ("sbatch = \"--array=1-2\"", "needs --array for itself"),
            ("sbatch = \"--cluster=other\"", "needs --cluster for itself"),
        ] {
            let message = read(&format!("targets = \"gfx1101\"\n{text}")).unwrap_err().to_string();
            assert!(message.starts_with("wavecheck.toml:3:") && message.contains(cause), "{message}");
        }
    }
}
