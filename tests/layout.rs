//! Checks that imports run one way between the top-level modules of each crate.
//!
//! Each top-level module ends its front page with a line such as ``May use: `storage`, `value`.``
//! The code must use exactly those modules, and the lines together must form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::{Sandbox, repository};

type Names = BTreeSet<String>;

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

/// Returns the file if the code begins with `path = "FILE.rs"`.
fn path_attribute(code: &[TokenTree]) -> Option<String> {
    let value = code.get(2).filter(|_| is(code.first(), "path") && is(code.get(1), "="))?;
    Some(value.to_string().strip_prefix('"')?.strip_suffix(".rs\"")?.to_owned() + ".rs")
}

/// Collects the names at the crate's root that some code refers to. The code is `depth` modules
/// below the root, and the files of its child modules are in `folder`.
fn root_names(code: Vec<TokenTree>, folder: &Path, depth: usize, found: &mut Names) {
    let code = without_tests(code);
    for (at, token) in code.iter().enumerate() {
        if let Some(file) = path_attribute(&code[at..]).map(|path| folder.join(path)) {
            root_names(read(&file), file.parent().unwrap(), depth + 1, found);
        } else if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is(code.get(at - 2), "mod");
            let inner =
                if is_module { folder.join(code[at - 1].to_string()) } else { folder.into() };
            root_names(tokens(group.stream()), &inner, depth + usize::from(is_module), found);
        } else if is(Some(token), "mod") && is(code.get(at + 2), ";") {
            let name = code[at + 1].to_string();
            let file = module_file(folder, &name);
            // A module that has no file of its name has a `path` attribute, which is followed above.
            if file.exists() {
                root_names(read(&file), &folder.join(&name), depth + 1, found);
            }
        } else if is(code.get(at + 1), ":") && is(code.get(at + 2), ":") {
            let supers =
                code[at..].iter().step_by(3).take_while(|it| is(Some(it), "super")).count();
            let steps = if is(Some(token), "crate") {
                1
            } else if supers == depth {
                depth
            } else {
                continue;
            };
            // The path continues with one name, or with a group of paths in braces.
            let paths = match &code[at + 3 * steps] {
                TokenTree::Group(group) => tokens(group.stream()),
                name => vec![name.clone()],
            };
            let firsts = paths.split(|token| is(Some(token), ",")).filter_map(|path| path.first());
            found.extend(firsts.map(ToString::to_string));
        }
    }
}

/// Maps each name at a crate's root to the top-level module that it is or that it comes from.
fn owners(root: Vec<TokenTree>) -> BTreeMap<String, String> {
    let (root, mut owners) = (without_tests(root), BTreeMap::new());
    for item in root.split(|token| is(Some(token), ";")) {
        let Some(at) = item.iter().position(|it| is(Some(it), "mod") || is(Some(it), "use")) else {
            continue;
        };
        let text: String = item[at + 1..].iter().map(|token| format!("{token} ")).collect();
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let module = words.clone().find(|word| !["", "crate", "self"].contains(word)).unwrap();
        if is(item.get(at), "mod") {
            owners.insert(module.to_owned(), module.to_owned());
        }
        for word in words.filter(|word| !word.is_empty()) {
            owners.entry(word.to_owned()).or_insert_with(|| module.to_owned());
        }
    }
    owners
}

/// Returns the modules that a front page allows, or `None` if it does not say.
fn allowed(file: &Path) -> Option<Names> {
    let text = fs::read_to_string(file).unwrap();
    let page: String = text.lines().map_while(|line| line.strip_prefix("//!")).collect();
    let (_, list) = page.rsplit_once("May use:")?;
    Some(list.split('`').skip(1).step_by(2).map(String::from).collect())
}

fn folders_without_front_page(folder: &Path, faults: &mut Vec<String>) {
    for inner in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if inner.is_dir() {
            let page = module_file(folder, inner.file_name().unwrap().to_str().unwrap());
            if fs::read_to_string(&page).is_ok_and(|text| !text.starts_with("//!")) {
                faults.push(format!("{} does not say its job", page.display()));
            }
            folders_without_front_page(&inner, faults);
        }
    }
}

fn faults(source: &Path) -> Vec<String> {
    let (owners, mut faults) = (owners(read(&source.join("lib.rs"))), Vec::new());
    let modules: Names =
        owners.values().filter(|it| module_file(source, it).exists()).cloned().collect();
    let mut uses = BTreeMap::new();
    for module in &modules {
        let (file, mut names) = (module_file(source, module), Names::new());
        root_names(read(&file), &source.join(module), 1, &mut names);
        let mut used = Names::new();
        for name in names {
            match owners.get(&name) {
                Some(owner) if owner != module && modules.contains(owner) => {
                    used.extend([owner.clone()])
                }
                Some(_) => {}
                None => faults.push(format!("{module} uses `{name}`, which belongs to no module")),
            }
        }
        match allowed(&file) {
            Some(allowed) if allowed == used => {}
            Some(allowed) => faults.push(format!("{module} may use {allowed:?} but uses {used:?}")),
            None => faults.push(format!("{module} does not say what it may use")),
        }
        uses.insert(module, used);
    }
    // Remove the modules that use none of the others, until only cycles and their users are left.
    while let Some(&leaf) =
        uses.keys().find(|it| uses[*it].iter().all(|used| !uses.contains_key(used)))
    {
        uses.remove(leaf);
    }
    if !uses.is_empty() {
        faults.push(format!("there is a cycle among {:?}", uses.keys()));
    }
    folders_without_front_page(source, &mut faults);
    faults
}

#[test]
fn every_crate_imports_one_way_and_as_its_front_pages_say() {
    let crates = ["grammar", "engine", "lang", "capture", "server"];
    let faults = crates.map(|name| (name, faults(&repository().join(name).join("src"))));
    assert!(faults.iter().all(|(_, faults)| faults.is_empty()), "{faults:#?}");
}

#[test]
fn a_hidden_import_and_a_cycle_are_reported() {
    let sandbox = Sandbox::new();
    let root = sandbox.write("lib.rs", "mod high; mod low; mod other; pub use high::{Thing};");
    let source = root.parent().unwrap();
    sandbox.write("high.rs", "//! May use: `low`.\nuse crate::{low::{a, other}};");
    sandbox.write("other.rs", "//! May use: nothing.\n#[cfg(test)] mod tests { use crate::high; }");
    sandbox.write("low.rs", "//! May use: nothing.\nfn f() {}");
    assert_eq!(faults(source), [""; 0]);

    sandbox
        .write("low.rs", "//! May use: nothing.\nmod m { fn f() { dbg(super::super::Thing); } }");
    assert_eq!(
        faults(source),
        [r#"low may use {} but uses {"high"}"#, r#"there is a cycle among ["high", "low"]"#]
    );
}
