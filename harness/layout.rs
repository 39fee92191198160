//! Holds the source to its layout: imports point one way, between layers and inside every folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A module's path from the crate's root, such as `["run", "bench"]`.
type Module = Vec<String>;

/// The text of each module of the product, without its comments and its tests.
struct Source(BTreeMap<Module, String>);

impl Source {
    fn read() -> Self {
        let mut source = Self(BTreeMap::new());
        source.add(Vec::new(), Path::new("harness/lib.rs"));
        source
    }

    fn add(&mut self, module: Module, file: &Path) {
        let text = std::fs::read_to_string(file).unwrap();
        let text = text.split("mod tests {").next().unwrap();
        let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        self.0.insert(module.clone(), code.join("\n"));
        for child in self.children(&module) {
            let plain = file.with_file_name(format!("{child}.rs"));
            let file = if plain.exists() { plain } else { file.with_file_name(&child).join("mod.rs") };
            self.add([module.clone(), vec![child]].concat(), &file);
        }
    }

    /// The modules that `module` declares, in order, less those for tests and fuzzing.
    fn children(&self, module: &Module) -> Vec<String> {
        let is_product = |item: &&str| !item.contains("cfg(test)") && !item.contains("cfg(fuzzing)");
        let declared =
            self.0[module].split(';').filter(is_product).filter_map(|item| item.rsplit_once("mod "));
        declared.map(|(_, name)| name.to_owned()).filter(|name| name.chars().all(is_word)).collect()
    }

    /// The module that defines what `path` names, seen from `module`. Re-exports are followed.
    fn resolve(&self, mut module: Module, path: &[String]) -> Module {
        for name in path {
            let child = [module.clone(), vec![name.clone()]].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    let exported = paths(&self.0[&module], &["pub use "]);
                    let found = exported.iter().find(|path| path.last() == Some(name));
                    return found.map_or(module.clone(), |path| self.resolve(module, path));
                }
            }
        }
        module
    }

    /// Each import, as the two modules of one folder that it leads between, and the module that makes it.
    fn imports(&self) -> BTreeMap<(Module, Module), Module> {
        let mut imports = BTreeMap::new();
        for (from, text) in &self.0 {
            for path in paths(text, &["crate::", "super::"]) {
                let to = self.resolve(from.clone(), &path);
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    imports.insert((from[..=fork].to_vec(), to[..=fork].to_vec()), from.clone());
                }
            }
        }
        imports
    }

    /// The imports of a layer that the crate's root declares after the importer's own.
    fn wrong_way(&self) -> Vec<String> {
        let layers = self.children(&Vec::new());
        let rank = |layer: &Module| layers.iter().position(|name| layer[..] == [name.clone()]);
        let wrong = self.imports().into_iter().filter(|((from, to), _)| rank(from) < rank(to));
        wrong.map(|((_, to), by)| format!("{} imports {}", by.join("::"), to.join("::"))).collect()
    }

    /// The imports that are part of a circle.
    fn circles(&self) -> Vec<String> {
        let imports = self.imports();
        let leads_back = |(from, to): &(Module, Module)| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![to]);
            while let Some(at) = pending.pop() {
                pending.extend(imports.keys().filter(|(a, b)| a == at && seen.insert(b)).map(|(_, b)| b));
            }
            seen.contains(from)
        };
        let circular = imports.iter().filter(|(import, _)| leads_back(import));
        circular.map(|((_, to), by)| format!("{} imports {}", by.join("::"), to.join("::"))).collect()
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Every path in `text` that one of `starts` begins, with braces multiplied out.
fn paths(text: &str, starts: &[&str]) -> Vec<Module> {
    let mut found = Vec::new();
    for (at, _) in starts.iter().flat_map(|start| text.match_indices(start)) {
        if !text[..at].ends_with(':') {
            expand(&mut text[at..].trim_start_matches("pub use "), Vec::new(), &mut found);
        }
    }
    found
}

fn expand(rest: &mut &str, mut path: Module, found: &mut Vec<Module>) {
    let eat = |rest: &mut &str, token: &str| {
        rest.trim_start()
            .strip_prefix(token)
            .map(str::len)
            .map(|left| *rest = &rest[rest.len() - left..])
            .is_some()
    };
    loop {
        if eat(rest, "{") {
            expand(rest, path.clone(), found);
            while eat(rest, ",") {
                expand(rest, path.clone(), found);
            }
            eat(rest, "}");
            return;
        }
        let text = rest.trim_start();
        let (name, after) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
        path.push(name.to_owned());
        *rest = after.strip_prefix(" as ").map_or(after, |alias| alias.trim_start_matches(is_word));
        if !eat(rest, "::") {
            return found.extend((!name.is_empty()).then_some(path));
        }
    }
}

#[test]
fn a_layer_imports_only_those_before_it() {
    let source = Source::read();
    assert!(source.imports().contains_key(&(vec!["cli".to_owned()], vec!["run".to_owned()])));
    assert!(source.wrong_way().is_empty(), "{:#?}", source.wrong_way());
}

#[test]
fn no_folder_has_a_circle_of_imports() {
    let circles = Source::read().circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_wrong_import_is_found_however_it_is_written() {
    let modules = [
        ("", "mod low;\nmod high;"),
        ("low", "fn f() { crate::high::Thing::new(); }"),
        ("high", "mod a;\nmod b;\npub use a::Thing;\npub use b::{Other, More};"),
        ("high a", "use super::{\n    More as Renamed,\n};"),
        ("high b", "use crate::high::{self, Thing};"),
    ];
    let module =
        |(path, text): (&str, &str)| (path.split_whitespace().map(str::to_owned).collect(), text.to_owned());
    let source = Source(modules.into_iter().map(module).collect());
    assert_eq!(source.wrong_way(), ["low imports high"]);
    assert_eq!(source.circles(), ["high::a imports high::b", "high::b imports high::a"]);
}
