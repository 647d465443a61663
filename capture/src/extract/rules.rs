//! Loads the tables that describe apps, sites and words. The user's file extends the built-in
//! tables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::vocabulary::Vocabulary;

const BUILT_IN: [&str; 4] = [
    include_str!("tables/apps.toml"),
    include_str!("tables/sites.toml"),
    include_str!("tables/words.toml"),
    include_str!("tables/names.toml"),
];

/// The named groups that a pattern may have.
const GROUPS: [&str; 13] = [
    "subject", "file", "project", "repo", "pr", "mr", "issue", "ticket", "person", "customer",
    "meeting", "search", "page",
];

/// These suffixes mark one build of an app. The app is also looked up without them.
const BUILDS: [&str; 7] = ["-qt", "-gtk", "-x", "-bin", "-desktop", "-beta", "-nightly"];

/// No app has a longer name, which bounds the search for a rule such as `*term`.
const MAX_NAME_CHARS: usize = 64;

/// The kind of work that an app or a site is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Coding,
    Terminal,
    Review,
    Tickets,
    Chat,
    Mail,
    Meeting,
    Calendar,
    Writing,
    Spreadsheet,
    Slides,
    Design,
    Reading,
    Search,
    Browsing,
    Dashboard,
    Files,
    Media,
    #[default]
    Other,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A regular expression that is compiled on first use, since most apps in the tables are never
/// seen.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.source).ok()).as_ref()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    fn check(&self) -> Result<(), String> {
        let regex = Regex::new(&self.source).map_err(|error| error.to_string())?;
        match regex.capture_names().flatten().find(|name| !GROUPS.contains(name)) {
            Some(name) => Err(format!(
                "`{}` has a group `{name}`; the groups are {}",
                self.source,
                GROUPS.join(", ")
            )),
            None => Ok(()),
        }
    }
}

/// Describes one app or site, or several that behave alike.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// An app's names, executables and bundle ids, or a site's hosts. `*` matches all of them.
    names: Vec<String>,
    pub kind: Option<Kind>,
    /// The names that the app or site appends to its titles.
    pub suffixes: Vec<String>,
    /// Patterns for the parts of a title that come and go, such as an unread count.
    pub noise: Vec<Pattern>,
    pub titles: Vec<Pattern>,
    /// Patterns that are matched against a URL's decoded path, query and fragment.
    pub urls: Vec<Pattern>,
    /// The query parameters that hold a search.
    pub search: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RulesFile {
    app: Vec<Rule>,
    site: Vec<Rule>,
    words: BTreeMap<String, String>,
}

impl RulesFile {
    fn parse(text: &str) -> Result<RulesFile, String> {
        toml::from_str(text).map_err(|error| error.to_string())
    }

    fn check(&self) -> Result<(), String> {
        self.app.iter().chain(&self.site).try_for_each(|rule| {
            if rule.names.is_empty() {
                return Err("every [[app]] and [[site]] needs `names`".into());
            }
            rule.noise.iter().chain(&rule.titles).chain(&rule.urls).try_for_each(Pattern::check)
        })
    }
}

/// Looks up rules by name. Earlier rules win, and the user's rules are added first.
#[derive(Debug, Default)]
struct Index {
    rules: Vec<Rule>,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Index {
    fn add(&mut self, rule: Rule, key: fn(&str) -> String) {
        for name in &rule.names {
            self.by_name.entry(key(name)).or_default().push(self.rules.len());
        }
        self.rules.push(rule);
    }

    fn get(&self, name: &str) -> impl Iterator<Item = &Rule> + use<'_> {
        self.by_name.get(name).into_iter().flatten().map(|at| &self.rules[*at])
    }
}

/// The tables of apps, sites and words that extraction works from.
#[derive(Debug, Default)]
pub struct Rules {
    apps: Index,
    sites: Index,
    pub words: Vocabulary,
}

impl Rules {
    pub fn built_in() -> &'static Rules {
        static RULES: OnceLock<Rules> = OnceLock::new();
        RULES.get_or_init(|| Rules::new("").expect("the built-in tables are constants, and tested"))
    }

    /// Loads the user's table `own` and then the built-in tables. `own` is TOML in the same form as
    /// those.
    pub fn new(own: &str) -> Result<Rules, String> {
        let own = RulesFile::parse(own)?;
        own.check()?;
        let mut rules = Rules::default();
        for table in std::iter::once(Ok(own)).chain(BUILT_IN.map(RulesFile::parse)) {
            let table = table?;
            table.app.into_iter().for_each(|rule| rules.apps.add(rule, app_key));
            table.site.into_iter().for_each(|rule| rules.sites.add(rule, str::to_lowercase));
            table.words.iter().try_for_each(|(list, words)| rules.words.extend(list, words))?;
        }
        Ok(rules)
    }

    /// Returns the rules for an app, the most specific first.
    pub fn app(&self, name: &str) -> Vec<&Rule> {
        let key = app_key(name);
        let unversioned =
            key.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ' ' | '-'));
        let last = key.rsplit('.').next().unwrap_or_default();
        let plain = BUILDS.iter().find_map(|build| unversioned.strip_suffix(build));
        let endings = unversioned.char_indices().map(|(at, _)| format!("*{}", &unversioned[at..]));
        let known = [&key, unversioned, last, plain.unwrap_or(last)]
            .into_iter()
            .map(Cow::from)
            .chain(endings.take(MAX_NAME_CHARS).map(Cow::from))
            .find(|key| self.apps.by_name.contains_key(&**key));
        known.as_deref().into_iter().chain(["*"]).flat_map(|key| self.apps.get(key)).collect()
    }

    /// Returns the rules for a host, the most specific first. A rule for `a.example` also covers
    /// its subdomains, and a rule for `jira.*` covers every host with that label.
    pub fn site(&self, host: &str) -> Vec<&Rule> {
        let domains = std::iter::successors(Some(host), |host| {
            host.split_once('.').map(|(_, parent)| parent)
        });
        let labels = host.split('.').map(|label| format!("{label}.*"));
        let mut rules: Vec<_> = domains.flat_map(|domain| self.sites.get(domain)).collect();
        rules.extend(labels.flat_map(|label| self.sites.get(&label)));
        rules.extend(self.sites.get("*"));
        rules
    }

    /// Returns the rules for a page whose URL is unknown. The site is recognised by the last part
    /// of the title.
    pub fn site_by_suffix(&self, suffix: &str) -> Vec<&Rule> {
        let named =
            self.sites.rules.iter().find(|rule| rule.suffixes.iter().any(|own| own == suffix));
        named.into_iter().chain(self.sites.get("*")).collect()
    }
}

/// Normalises an app's name by removing what varies between systems: case, `.exe` or `.app`, and
/// the vendor.
pub fn app_key(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".app")).unwrap_or(&name);
    ["microsoft ", "adobe ", "jetbrains-"]
        .iter()
        .find_map(|vendor| name.strip_prefix(vendor))
        .unwrap_or(name)
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_pattern_compiles() {
        for table in BUILT_IN {
            assert_eq!(RulesFile::parse(table).and_then(|table| table.check()), Ok(()));
        }
    }

    #[test]
    fn mistakes_in_a_table_are_named() {
        for (table, expected) in [
            ("[[app]]\nname = 'x'", "unknown field `name`"),
            ("[[app]]\nkind = 'chat'", "needs `names`"),
            ("[[app]]\nnames = ['x']\nkind = 'cooking'", "cooking"),
            ("[[app]]\nnames = ['x']\ntitles = ['(']", "unclosed group"),
            ("[[site]]\nnames = ['x']\nurls = ['(?<tiket>.*)']", "group `tiket`"),
            ("[words]\nnames = 'Ada'", "no word list `names`"),
        ] {
            let message = Rules::new(table).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
