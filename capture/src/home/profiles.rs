//! Reads and changes the profiles, which limit what an agent may see and do. They are in
//! `profiles.json`.
//!
//! Any doubt denies access. A file that cannot be understood in full gives an error for every
//! profile, and a name that is not in the file gives no profile at all.

use std::io;

use chronicle_engine::encoding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::settings::entries;
use super::{Home, HomeFile};
use crate::{Error, Result};

const MAX_NAME_LENGTH: usize = 48;
const MAX_DAYS: u32 = 36_500;

/// The share of a history that one agent gets. An empty list sets no limit, and a right that is not
/// given is denied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// Up to 48 lower-case letters, digits, `-` and `_`.
    pub name: String,
    /// Shows only the last this many days, of 24 hours each.
    #[serde(default)]
    pub days: Option<u32>,
    /// Shows only these apps, and the sites in `sites`.
    #[serde(default)]
    pub apps: Vec<String>,
    /// Hides these apps.
    #[serde(default)]
    pub except_apps: Vec<String>,
    /// Shows only these sites with their subdomains, and the apps in `apps` that are not browsers.
    #[serde(default)]
    pub sites: Vec<String>,
    /// Hides these sites with their subdomains.
    #[serde(default)]
    pub except_sites: Vec<String>,
    /// Whether the agent may see screenshots.
    #[serde(default)]
    pub screenshots: bool,
    /// Whether the agent may start and stop recordings.
    #[serde(default)]
    pub record: bool,
    /// Whether the agent may store memories, and rebuild or refine the graph.
    #[serde(default)]
    pub write: bool,
}

impl Profile {
    /// Whether the profile hides any evidence.
    pub fn limits_history(&self) -> bool {
        self.days.is_some() || self.limits_windows()
    }

    pub(crate) fn limits_windows(&self) -> bool {
        [&self.apps, &self.except_apps, &self.sites, &self.except_sites]
            .iter()
            .any(|it| !it.is_empty())
    }

    /// Returns the `source` of the memories that are stored through the profile.
    pub(crate) fn memory_source(&self) -> String {
        format!("profile:{}", self.name)
    }

    /// Returns what is wrong with the profile, if anything.
    fn validate(&self) -> std::result::Result<(), String> {
        let name = &self.name;
        let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '_');
        if name.len() > MAX_NAME_LENGTH
            || !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name.chars().all(fits)
        {
            return Err(format!(
                "{name:?} cannot be the name of a profile: use up to {MAX_NAME_LENGTH} lower-case letters, digits, `-` and `_`, and begin with a letter or a digit"
            ));
        }
        if self.days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
            return Err(format!("`days` of the profile `{name}` must be from 1 to {MAX_DAYS}"));
        }
        let lists = [
            ("apps", &self.apps, false),
            ("except_apps", &self.except_apps, false),
            ("sites", &self.sites, true),
            ("except_sites", &self.except_sites, true),
        ];
        for (key, list, are_sites) in lists {
            let split = if are_sites { split_sites } else { split_apps };
            // Such an entry would match nothing, and so hide nothing.
            for entry in list {
                let why = if !entry.contains(char::is_alphanumeric) {
                    "an entry needs a letter or a digit"
                } else if split(vec![entry.clone()]) != [entry.trim()] {
                    "give each name as an entry of its own"
                } else {
                    continue;
                };
                return Err(format!("`{key}` of the profile `{name}` has {entry:?}: {why}"));
            }
        }
        Ok(())
    }
}

/// Splits the apps that a user typed into entries, as for `excluded_apps`.
#[doc(hidden)]
pub fn split_apps(typed: Vec<String>) -> Vec<String> {
    entries("excluded_apps", typed)
}

/// Splits the sites that a user typed into entries, as for `excluded_sites`.
#[doc(hidden)]
pub fn split_sites(typed: Vec<String>) -> Vec<String> {
    entries("excluded_sites", typed)
}

/// Returns every profile, in order of name.
pub fn list(home: &Home) -> Result<Vec<Profile>> {
    let Some(bytes) = home.read(HomeFile::Profiles)? else { return Ok(Vec::new()) };
    parse(&bytes).map_err(|why| {
        Error::Setting(format!(
            "{} is damaged, so no profile has access; mend or delete it: {why}",
            home.path(HomeFile::Profiles).display()
        ))
    })
}

/// Returns the profile of this name, or `None` if there is none. The caller must then deny access.
pub fn get(home: &Home, name: &str) -> Result<Option<Profile>> {
    Ok(list(home)?.into_iter().find(|profile| profile.name == name))
}

/// Stores a profile, in place of any other of the same name.
pub fn save(home: &Home, profile: &Profile) -> Result<()> {
    profile.validate().map_err(Error::Setting)?;
    update(home, |profiles| {
        profiles.retain(|other| other.name != profile.name);
        profiles.push(profile.clone());
        true
    })
    .map(drop)
}

/// Removes a profile, and returns whether it existed.
pub fn remove(home: &Home, name: &str) -> Result<bool> {
    update(home, |profiles| profiles.extract_if(.., |profile| profile.name == name).count() > 0)
}

/// Runs `change` under the lock, and writes the file if it returns true.
fn update(home: &Home, change: impl FnOnce(&mut Vec<Profile>) -> bool) -> Result<bool> {
    let _lock = home.lock(HomeFile::ProfilesLock)?;
    let mut profiles = list(home)?;
    let changed = change(&mut profiles);
    if changed {
        profiles.sort_by(|one, other| one.name.cmp(&other.name));
        let json = serde_json::to_vec_pretty(&profiles);
        home.replace(HomeFile::Profiles, &json.map_err(|why| Error::Setting(why.to_string()))?)?;
    }
    Ok(changed)
}

fn parse(bytes: &[u8]) -> std::result::Result<Vec<Profile>, String> {
    let text = encoding::decode(bytes).and_then(io::read_to_string).map_err(|it| it.to_string())?;
    let mut profiles: Vec<Profile> = serde_json::from_str(&text).map_err(|it| it.to_string())?;
    profiles.iter().try_for_each(Profile::validate)?;
    profiles.sort_by(|one, other| one.name.cmp(&other.name));
    match profiles.windows(2).find(|pair| pair[0].name == pair[1].name) {
        Some(pair) => Err(format!("two profiles are named `{}`", pair[0].name)),
        None => Ok(profiles),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Profile {
        Profile { name: name.into(), ..Profile::default() }
    }

    #[test]
    fn profiles_are_saved_replaced_and_removed() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let week = Profile { days: Some(7), ..named("week") };
        for profile in [named("week"), named("all"), week.clone()] {
            save(&home, &profile).unwrap();
        }
        assert_eq!(list(&home).unwrap(), [named("all"), week]);
        assert!(remove(&home, "week").unwrap() && !remove(&home, "week").unwrap());
        assert_eq!(get(&home, "week").unwrap(), None);
        for bad in [
            named(""),
            named("../up"),
            Profile { days: Some(0), ..named("a") },
            Profile { except_apps: vec!["Slack, Signal".into()], ..named("a") },
            Profile { apps: vec![" ".into()], ..named("a") },
            Profile { except_sites: vec!["a.example b.example".into()], ..named("a") },
        ] {
            assert!(save(&home, &bad).is_err(), "{bad:?}");
        }
        assert_eq!(list(&home).unwrap(), [named("all")]);
    }

    #[test]
    fn a_damaged_file_denies_every_profile_and_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        for text in [
            "",
            r#"[{"name": "a"}"#,
            r#"[{"name": "a", "exept_apps": ["Signal"]}]"#,
            r#"[{"name": "a"}, {"name": "b", "days": -1}]"#,
            r#"[{"name": "a", "days": 7}, {"name": "a"}]"#,
        ] {
            home.replace(HomeFile::Profiles, text.as_bytes()).unwrap();
            assert!(get(&home, "a").unwrap_err().to_string().contains("damaged"), "{text}");
            assert!(save(&home, &named("c")).is_err());
        }
    }
}
