//! Matches the name by which people know an app with the name that the system reports, such as
//! `OBS` with `obs64.exe`.

use rustc_hash::FxHashSet;

use super::table::{BUILT_IN, Name};

/// No app has more words than this in the name by which it is known.
const MAX_WORDS: usize = 12;

/// These words tell who made an app or how it was packaged, so they may be left out or added.
const PREFIXES: [&str; 8] =
    ["microsoft", "ms", "win", "google", "mozilla", "adobe", "apple", "jetbrains"];
const SUFFIXES: [&str; 11] = [
    "desktop",
    "app",
    "client",
    "portable",
    "studio",
    "messenger",
    "browser",
    "launcher",
    "beta",
    "canary",
    "ptb",
];

/// Holds the ways in which an app that the system reports may be referred to.
pub(super) struct App {
    /// Each run of consecutive words, without spaces, with and without its affixes.
    runs: FxHashSet<String>,
    core: String,
}

impl App {
    pub fn new(name: &Name) -> App {
        let (words, mut runs) = (name.words().collect::<Vec<_>>(), FxHashSet::default());
        for start in 0..words.len() {
            let mut run = String::new();
            for word in words[start..].iter().take(MAX_WORDS) {
                run += word;
                let stems = [&*run, without_version(&run), without_suffix(&run)];
                runs.extend(stems.into_iter().chain([core(&run)]).map(String::from));
            }
        }
        App { runs, core: core(&words.concat()).into() }
    }

    pub fn is_any(&self, names: &[Name]) -> bool {
        names.iter().any(|name| self.runs.contains(name.squeezed()))
    }
}

/// One entry of `excluded_apps`.
#[derive(Debug, Clone)]
pub(super) struct Entry {
    name: Name,
    /// These match only an app's whole name, because `Microsoft Word` does not mean every app with
    /// `word` in its name.
    cores: Vec<String>,
}

impl Entry {
    pub fn new(entry: &str) -> Entry {
        let name = Name::new(entry);
        let own = core(name.squeezed()).to_owned();
        let groups = BUILT_IN.same_apps.iter();
        let groups = groups.filter(|group| group.iter().any(|it| core(it.squeezed()) == own));
        let mut cores: Vec<String> =
            groups.flatten().map(|it| core(it.squeezed()).into()).collect();
        cores.extend((!own.is_empty()).then_some(own));
        Entry { name, cores }
    }

    pub fn matches(&self, app: &App) -> bool {
        app.runs.contains(self.name.squeezed()) || self.cores.contains(&app.core)
    }
}

/// Returns `stem` if enough of a name is left in it, and otherwise `name`.
fn if_left<'n>(stem: &'n str, name: &'n str) -> &'n str {
    if stem.len() >= 2 { stem } else { name }
}

/// Removes a version or an architecture, as in `obs64` and `putty_x64`.
fn without_version(name: &str) -> &str {
    let stem = ["x64", "x86", "win64", "win32"].iter().find_map(|end| name.strip_suffix(end));
    if_left(stem.unwrap_or(name).trim_end_matches(|c: char| c.is_ascii_digit()), name)
}

fn without_suffix(name: &str) -> &str {
    let name = without_version(name);
    if_left(SUFFIXES.iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name), name)
}

fn core(name: &str) -> &str {
    let name = without_suffix(name);
    let stem = PREFIXES.iter().find_map(|start| name.strip_prefix(start));
    stem.filter(|stem| stem.len() >= 4).unwrap_or(name)
}
