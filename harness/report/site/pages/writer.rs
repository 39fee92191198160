//! Renders templates into the site's folder.

use crate::report::site::causes::commit_of;
use crate::report::site::folder::Folder;
use crate::report::site::forge::Forge;
use crate::report::site::last_night::LastNight;
use crate::report::site::{links, words};
use crate::results::history::{Case, Track};
use crate::support::exit::ExitError;
use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;
use serde_json::json;

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/harness/report/site/templates");
const ASSETS: [(&str, &str); 5] = [
    ("chart.js", include_str!("../assets/chart.js")),
    ("plot.js", include_str!("../assets/plot.js")),
    ("site.css", include_str!("../assets/site.css")),
    ("site.js", include_str!("../assets/site.js")),
    ("compare.js", include_str!("../assets/compare.js")),
];

/// The most cells in one page's table. A longer table goes on over further pages.
const CELLS: usize = 4000;

pub struct Writer<'a> {
    pub last_night: &'a LastNight<'a>,
    pub folder: Folder,
    templates: Environment<'static>,
}

fn templates(forge: Option<&Forge>) -> Result<Environment<'static>, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("time", words::time);
    templates.add_filter("percent", words::percent);
    let [of_commits, of_ranges] = [forge.cloned(), forge.cloned()];
    templates.add_function("commit_address", move |commit: &str| of_commits.as_ref()?.commit(commit));
    templates.add_function("range_address", move |old: &str, new: &str| of_ranges.as_ref()?.range(old, new));
    for file in TEMPLATES.files() {
        templates.add_template(
            file.path().to_str().unwrap_or_default(),
            file.contents_utf8().unwrap_or_default(),
        )?;
    }
    Ok(templates)
}

impl<'a> Writer<'a> {
    /// Puts the style sheet, the scripts, and each night's label, day and commits for them, in `folder`.
    pub fn open(last_night: &'a LastNight<'a>, folder: Folder) -> Result<Self, ExitError> {
        ASSETS.iter().try_for_each(|(name, text)| folder.write(name, text))?;
        let (timeline, forge) = (last_night.timeline, last_night.settings.forge.as_ref());
        let nights = timeline.nights.iter().enumerate().map(|(index, night)| {
            let commits = (0..timeline.machines.len()).map(|machine| commit_of(timeline, machine, index));
            (&night.label, words::day(night.date), Vec::from_iter(commits))
        });
        let calendar = json!({ "forge": forge, "nights": Vec::from_iter(nights) });
        folder.write("calendar.js", &format!("const calendar = {calendar};\n"))?;
        Ok(Self { last_night, folder, templates: templates(forge).map_err(ExitError::machine)? })
    }

    /// The losses of a case on a machine that stand.
    pub fn losses(&self, case: &Case, track: &Track) -> Vec<serde_json::Value> {
        let losses = self.last_night.standing.of_track(&case.name, track.machine).map(|loss| {
            let night = &self.last_night.timeline.nights[loss.event.night];
            json!({ "words": loss.words(), "since": night.title, "href": links::night(night) })
        });
        losses.collect()
    }

    /// A machine as the heading of a column.
    pub fn column(&self, machine: usize) -> serde_json::Value {
        let machine = &self.last_night.timeline.machines[machine];
        json!({ "title": machine.title, "processor": machine.processor })
    }

    /// Writes the page at `path`. Its template sees `content` as `page`, and `root` leads to the top of the site.
    pub fn page(&self, path: &str, template: &str, content: impl Serialize) -> Result<(), ExitError> {
        self.render(path, template, context! { page => Serde(content) })
    }

    /// Like `page`, over as many pages as `rows` of `width` cells need. The template also sees `rows` and `pages`.
    pub fn pages<R: Serialize>(
        &self,
        path: &str,
        template: &str,
        content: impl Serialize,
        (rows, width): (&[R], usize),
    ) -> Result<(), ExitError> {
        let size = CELLS.div_ceil(width.max(4));
        let name = |index| {
            if index == 0 { path.to_owned() } else { path.replace(".html", &format!("-{}.html", index + 1)) }
        };
        let pages: Vec<String> = (0..rows.len().div_ceil(size).max(1)).map(name).collect();
        let page = Value::from(Serde(content));
        pages.iter().enumerate().try_for_each(|(index, path)| {
            let rows = Serde(&rows[index * size..rows.len().min((index + 1) * size)]);
            self.render(
                path,
                template,
                context! { page => page.clone(), rows => rows, pages => Serde(&pages) },
            )
        })
    }

    fn render(&self, path: &str, template: &str, values: Value) -> Result<(), ExitError> {
        let root = Value::from_safe_string("../".repeat(path.matches('/').count()));
        let values = context! { root => root, path => path, ..values };
        let html = self.templates.get_template(template).and_then(|template| template.render(values));
        let html = html.map_err(|error| ExitError::machine(format!("cannot render {path}: {error:#}")))?;
        self.folder.write(path, &html)
    }
}
