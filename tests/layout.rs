//! Checks that imports run one way in each crate, and as its front pages say.
//!
//! A *front page* is the comment that begins a module. That of each top-level module, and of each
//! folder at any depth, ends with a line such as ``May use: `storage`, `value`.`` The line names
//! exactly the *siblings* that the module uses, which are the other modules of the same parent.
//! Whatever lies outside the parent is bounded by the parent's own line.
//!
//! No module that has such a line may be part of a cycle among its siblings. The plain files within
//! a folder have no line, and may refer to each other. The top-level modules must also keep the
//! order of the module map in `docs/architecture.md`.
//!
//! The check reads paths. A name that a parent imports or re-exports counts as a use of the module
//! that it comes from. Test code, method calls and the items that a parent defines itself do not
//! count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::{Sandbox, repository};

/// The segments of a path in Rust code. A module is known by its path from the crate's root.
type Segments = Vec<String>;

/// Maps each module to the siblings that it uses.
type Uses = BTreeMap<Segments, BTreeSet<Segments>>;

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Drops each item that is compiled only for tests.
fn without_tests(all: Vec<TokenTree>) -> Vec<TokenTree> {
    let (mut kept, mut all) = (Vec::new(), all.into_iter());
    while let Some(token) = all.next() {
        let text =
            if is(kept.last(), "#") { token.to_string().replace(' ', "") } else { "".into() };
        if text == "[cfg(test)]" || text.starts_with("[cfg(all(test,") {
            all.find(|token| is_block(token) || is(Some(token), ";") || is(Some(token), ","));
        } else {
            kept.push(token);
        }
    }
    kept
}

/// Returns the file of the module `name`, whose parent keeps its children in `folder`.
fn module_file(folder: &Path, name: &str) -> PathBuf {
    let flat = folder.join(format!("{name}.rs"));
    if flat.exists() { flat } else { folder.join(name).join("mod.rs") }
}

fn read(file: &Path) -> Vec<TokenTree> {
    let text = fs::read_to_string(file).unwrap_or_else(|why| panic!("{}: {why}", file.display()));
    tokens(text.parse().unwrap())
}

/// Returns each file that an attribute names with `path = "FILE.rs"`, also within `cfg_attr`.
fn path_attributes(code: &[TokenTree]) -> Vec<String> {
    let files = code.iter().enumerate().flat_map(|(at, token)| match token {
        TokenTree::Group(group) => path_attributes(&tokens(group.stream())),
        _ if is(Some(token), "path") && is(code.get(at + 1), "=") => {
            vec![code[at + 2].to_string().replace('"', "")]
        }
        _ => Vec::new(),
    });
    files.filter(|file| file.ends_with(".rs")).collect()
}

fn is_separator(code: &[TokenTree], at: usize) -> bool {
    is(code.get(at), ":") && is(code.get(at + 1), ":")
}

/// Returns the path that the code begins with, or several if it branches in braces. Each comes with
/// the name that a `use` of it would bind.
fn paths(code: &[TokenTree]) -> Vec<(String, Segments)> {
    let first = match code.first() {
        Some(TokenTree::Group(group)) => {
            return tokens(group.stream()).split(|it| is(Some(it), ",")).flat_map(paths).collect();
        }
        Some(first) => first.to_string(),
        None => return Vec::new(),
    };
    if !is_separator(code, 1) {
        let alias = code.get(2).filter(|_| is(code.get(1), "as"));
        return vec![(alias.map_or(first.clone(), ToString::to_string), vec![first])];
    }
    let mut paths = paths(&code[3..]);
    for (name, path) in &mut paths {
        path.insert(0, first.clone());
        if name == "self" {
            name.clone_from(&first);
        }
    }
    paths
}

fn child(module: &[String], name: &str) -> Segments {
    [module, &[name.to_owned()]].concat()
}

#[derive(Default)]
struct Module {
    /// The file whose front page must say what the module may use, if the rule applies to it.
    front_page: Option<PathBuf>,
    /// Every path in the module's own code, as it is written.
    paths: Vec<Segments>,
    /// The names that the module imports, each with its path.
    imports: Vec<(String, Segments)>,
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    /// Adds the module in `file`, and its children, whose files are in `folder`.
    fn add_file(&mut self, module: &[String], file: &Path, folder: &Path) {
        let has_line = module.len() == 1 || (module.len() > 1 && holds_code(folder));
        self.0.entry(module.into()).or_default().front_page = has_line.then(|| file.into());
        self.add_code(module, read(file), folder);
    }

    fn add_code(&mut self, module: &[String], code: Vec<TokenTree>, folder: &Path) {
        let (code, mut chosen_files) = (without_tests(code), Vec::new());
        self.0.entry(module.into()).or_default();
        for (at, token) in code.iter().enumerate() {
            let before = |steps: usize| at.checked_sub(steps).and_then(|at| code.get(at));
            // A path is read as a whole at its first segment, so the rest of it is skipped.
            if at >= 2 && is_separator(&code, at - 2) {
                continue;
            }
            let is_word = matches!(token, TokenTree::Ident(_));
            if is(before(1), "use") || (is_word && is_separator(&code, at + 1)) {
                let (own, paths) = (self.0.get_mut(module).unwrap(), paths(&code[at..]));
                own.paths.extend(paths.iter().map(|(_, path)| path.clone()));
                own.imports.extend(paths.into_iter().filter(|_| is(before(1), "use")));
            } else if let TokenTree::Group(group) = token {
                let inner = tokens(group.stream());
                if is(before(1), "#") {
                    chosen_files.extend(path_attributes(&inner));
                }
                match before(1).filter(|_| is(before(2), "mod")).map(ToString::to_string) {
                    Some(name) => self.add_code(&child(module, &name), inner, &folder.join(name)),
                    None => self.add_code(module, inner, folder),
                }
            } else if is(before(1), "mod") && is(code.get(at + 1), ";") {
                self.add_child(module, &token.to_string(), folder, &chosen_files);
                chosen_files.clear();
            }
        }
    }

    /// Follows the declaration `mod name;`. If `path` attributes choose its files, each of them
    /// becomes a module that is named after its file, and `name` stands for all of them.
    fn add_child(&mut self, module: &[String], name: &str, folder: &Path, chosen_files: &[String]) {
        if chosen_files.is_empty() {
            self.add_file(&child(module, name), &module_file(folder, name), &folder.join(name));
        }
        for file in chosen_files {
            let stem = file.trim_end_matches(".rs").trim_end_matches("/mod");
            self.add_file(&child(module, stem), &folder.join(file), &folder.join(stem));
            self.0.get_mut(module).unwrap().imports.push((name.into(), vec![stem.into()]));
        }
    }

    /// Whether a path that is written in `module` leads into this crate.
    fn is_local(&self, module: &[String], path: &[String]) -> bool {
        let is_import = |(name, from): &(String, Segments)| *name == path[0] && from[0] != *name;
        ["crate", "super", "self"].contains(&&*path[0])
            || self.0.contains_key(&child(module, &path[0]))
            || self.0[module].imports.iter().any(is_import)
    }

    /// Follows `path` from the module `at`, up to the first module that does not contain `user`.
    /// The result is an error if the path hides which module that is.
    fn follow(&self, user: &[String], at: &[String], path: &[String]) -> Result<Vec<Segments>, ()> {
        if !user.starts_with(at) {
            return Ok(vec![at.into()]);
        }
        let Some((first, rest)) = path.split_first() else { return Ok(Vec::new()) };
        let next = match first.as_str() {
            "crate" => Vec::new(),
            "super" => at[..at.len() - 1].into(),
            "self" => at.into(),
            // A glob would bring in siblings unseen, which only a module without a line may do.
            "*" if user != at && self.0[&user[..=at.len()]].front_page.is_some() => return Err(()),
            name => child(at, name),
        };
        if self.0.contains_key(&next) {
            return self.follow(user, &next, rest);
        }
        let mut imports = self.0[at].imports.iter().filter(|(name, _)| name == first).peekable();
        if at.is_empty() && imports.peek().is_none() {
            return Err(());
        }
        let mut found = Vec::new();
        for (_, from) in imports.filter(|(_, from)| self.is_local(at, from)) {
            found.extend(self.follow(user, at, &[from, rest].concat())?);
        }
        Ok(found)
    }

    fn uses(&self, faults: &mut Vec<String>) -> Uses {
        let mut uses: Uses = self.0.keys().map(|it| (it.clone(), BTreeSet::new())).collect();
        for (user, module) in self.0.iter().filter(|(user, _)| !user.is_empty()) {
            for path in module.paths.iter().filter(|path| self.is_local(user, path)) {
                let Ok(found) = self.follow(user, user, path) else {
                    let (user, path) = (user.join("/"), path.join("::"));
                    faults.push(format!("{user} uses `{path}`, which belongs to no one module"));
                    continue;
                };
                for used in found.into_iter().filter(|used| used.len() <= user.len()) {
                    uses.get_mut(&user[..used.len()]).unwrap().insert(used);
                }
            }
        }
        uses
    }
}

/// Returns the siblings that a module uses, directly or through other siblings.
fn reach<'u>(uses: &'u Uses, module: &[String]) -> BTreeSet<&'u Segments> {
    let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(&uses[module]));
    while let Some(used) = next.pop() {
        if reached.insert(used) {
            next.extend(&uses[used]);
        }
    }
    reached
}

/// Returns the names that stand between backticks.
fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// Returns the modules that a front page allows, or `None` if it does not say.
fn allowed(file: &Path) -> Option<BTreeSet<String>> {
    let text = fs::read_to_string(file).unwrap();
    let page: String = text.lines().map_while(|line| line.strip_prefix("//!")).collect();
    let (_, list) = page.rsplit_once("May use:")?;
    Some(quoted(list).map(String::from).collect())
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Whether this is a folder with Rust code somewhere in it, as opposed to data alone.
fn holds_code(folder: &Path) -> bool {
    entries(folder).iter().any(|it| it.extension().is_some_and(|it| it == "rs") || holds_code(it))
}

/// Reports each folder of code that does not say its job. That includes the folders of tests.
fn folders_without_front_page(source: &Path, folder: &Path, faults: &mut Vec<String>) {
    for inner in entries(folder).into_iter().filter(|inner| holds_code(inner)) {
        let page = module_file(folder, inner.file_name().unwrap().to_str().unwrap());
        if !fs::read_to_string(page).is_ok_and(|text| text.starts_with("//!")) {
            let name = inner.strip_prefix(source).unwrap().to_string_lossy().replace('\\', "/");
            faults.push(format!("{name} has no front page that says its job"));
        }
        folders_without_front_page(source, &inner, faults);
    }
}

/// Returns the modules that the module map lists for a crate, from the top down. Modules that share
/// a row count from left to right.
fn listed<'p>(page: &'p str, name: &str) -> Vec<&'p str> {
    let map = page.lines().skip_while(|line| *line != "## Module map").skip(1);
    let table = map
        .take_while(|line| !line.starts_with("## "))
        .skip_while(|line| !line.starts_with(&format!("| `{name}/src/`")));
    let cells = table.skip(1).map_while(|row| row.strip_prefix('|')?.split('|').next());
    cells.flat_map(quoted).map(|it| it.trim_end_matches('/').trim_end_matches(".rs")).collect()
}

fn faults(source: &Path, order: &[&str]) -> Vec<String> {
    let (mut modules, mut faults) = (Crate::default(), Vec::new());
    modules.add_file(&[], &source.join("lib.rs"), source);
    let uses = modules.uses(&mut faults);
    let mut cycles = BTreeSet::new();
    for (module, Module { front_page, .. }) in &modules.0 {
        let Some(file) = front_page else { continue };
        let name = module.join("/");
        let used = uses[module].iter().filter_map(|it| it.last().cloned()).collect();
        match allowed(file) {
            Some(allowed) if allowed == used => {}
            Some(allowed) => faults.push(format!("{name} may use {allowed:?} but uses {used:?}")),
            None => faults.push(format!("{name} does not say that it may use {used:?}")),
        }
        let cycle = reach(&uses, module).into_iter().filter(|it| reach(&uses, it).contains(module));
        cycles.insert(cycle.map(|it| it.join("/")).collect::<Vec<_>>());
    }
    for cycle in cycles.iter().filter(|cycle| !cycle.is_empty()) {
        faults.push(format!("there is a cycle among {cycle:?}"));
    }
    for (at, name) in order.iter().enumerate() {
        let module = child(&[], name);
        if !uses.contains_key(&module) {
            faults.push(format!("the module map lists {name}, which does not exist"));
            continue;
        }
        for used in reach(&uses, &module).iter().filter(|it| order[..at].contains(&&*it[0])) {
            faults.push(format!("{name} uses {}, which the module map lists above it", used[0]));
        }
    }
    folders_without_front_page(source, source, &mut faults);
    faults
}

#[test]
fn every_crate_imports_one_way_and_as_its_front_pages_say() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let all = ["grammar", "server/encoder", "engine", "lang", "capture", "server", "server/python"];
    let faults = all.map(|name| {
        let order = listed(&page, name);
        let is_small = matches!(name, "grammar" | "server/encoder" | "server/python");
        assert!(is_small || !order.is_empty(), "the module map has no table for {name}");
        (name, faults(&repository().join(name).join("src"), &order))
    });
    assert!(faults.iter().all(|(_, faults)| faults.is_empty()), "{faults:#?}");
}

/// Writes a crate that keeps every rule.
fn sound_crate() -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, text) in [
        ("lib.rs", "mod high; mod low; mod other; pub use high::{Thing};"),
        ("low.rs", "//! May use: nothing.\nfn f() {}"),
        ("other.rs", "//! May use: nothing.\n#[cfg(test)] mod tests { use crate::high; }"),
        (
            "high/mod.rs",
            "//! May use: `low`.\nmod a; mod b; mod x; mod y; #[cfg(test)] mod tests;
             pub use a::Inner as Thing; struct Shared;",
        ),
        ("high/a/mod.rs", "//! May use: `b`.\nmod file; use super::Shared;"),
        ("high/a/file.rs", "use crate::{high::{b::f}, low::{a, other}};"),
        ("high/b/mod.rs", "//! May use: `x`.\nfn f() { super::x::f() }"),
        ("high/x.rs", "use super::y;"),
        ("high/y.rs", "use super::x;"),
        ("high/tests/mod.rs", "//! Tests it.\nuse crate::other;"),
        ("high/data/words.toml", ""),
    ] {
        sandbox.write(file, text);
    }
    assert_eq!(faults(sandbox.path(), &["high", "low"]), [""; 0]);
    sandbox
}

fn faults_after_writing(file: &str, text: &str) -> Vec<String> {
    let sandbox = sound_crate();
    sandbox.write(file, text);
    faults(sandbox.path(), &[])
}

#[test]
fn a_hidden_import_and_a_cycle_are_reported() {
    let low = "//! May use: nothing.\nmod m { fn f() { dbg(super::super::Thing); } }";
    assert_eq!(
        faults_after_writing("low.rs", low),
        [r#"low may use {} but uses {"high"}"#, r#"there is a cycle among ["high", "low"]"#]
    );
}

#[test]
fn a_nested_folder_is_held_to_its_line_however_the_path_is_written() {
    for code in [
        "use super::a::Inner;",
        "use super::Thing;",
        "use crate::Thing;",
        "use crate::high::{self}; fn f(_: high::a::Inner) {}",
    ] {
        assert_eq!(
            faults_after_writing("high/b/mod.rs", &format!("//! May use: nothing.\n{code}")),
            [
                r#"high/b may use {} but uses {"a"}"#,
                r#"there is a cycle among ["high/a", "high/b"]"#
            ],
            "{code}"
        );
    }
    assert_eq!(
        faults_after_writing("high/b/mod.rs", "//! Does a job.\nuse super::*;"),
        [
            "high/b uses `super::*`, which belongs to no one module",
            "high/b does not say that it may use {}"
        ]
    );
}

#[test]
fn a_cycle_of_folders_cannot_hide_behind_a_plain_file() {
    assert_eq!(
        faults_after_writing("high/x.rs", "use super::a;"),
        [r#"there is a cycle among ["high/a", "high/b", "high/x"]"#]
    );
}

#[test]
fn a_folder_that_a_path_attribute_chooses_is_checked() {
    let sandbox = sound_crate();
    sandbox.write("low.rs", "//! May use: nothing.\nmod inner;");
    let inner = "//! May use: nothing.\nmod tree; #[path = \"unix/mod.rs\"] mod system;";
    sandbox.write("low/inner/mod.rs", inner);
    sandbox.write("low/inner/tree.rs", "");
    sandbox.write("low/inner/unix/mod.rs", "//! May use: nothing.\nuse super::tree;");
    assert_eq!(faults(sandbox.path(), &[]), [r#"low/inner/unix may use {} but uses {"tree"}"#]);
}

#[test]
fn a_folder_of_code_without_a_front_page_is_reported() {
    assert_eq!(
        faults_after_writing("high/loose/file.rs", ""),
        ["high/loose has no front page that says its job"]
    );
    assert_eq!(
        faults_after_writing("high/tests/mod.rs", "fn f() {}"),
        ["high/tests has no front page that says its job"]
    );
}

#[test]
fn the_order_of_the_module_map_is_read_and_enforced() {
    let page = "## Module map\n\n| `one/src/` | Its job |\n|---|---|\n| `low.rs` | Is `small` |\n\
                | `high/`, `gone/` | Are large |\n\n| `two/src/` | Its job |\n| `other/` | Differs |";
    assert_eq!(
        faults(sound_crate().path(), &listed(page, "one")),
        [
            "high uses low, which the module map lists above it",
            "the module map lists gone, which does not exist"
        ]
    );
}
