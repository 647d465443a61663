//! Lists, changes and removes profiles, and keeps the token with which each is used over HTTP
//! and Bolt.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::{Result, anyhow};
use chronicle_capture::home::profiles::{self, Profile};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::privacy::entry_matches_app;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::setting_lists::{bare_site_note, no_app_note, recorded_apps};
use super::{Core, counted};
use crate::caller::Refusal;
use crate::json_file::JsonFile;
use crate::terminal;

/// Every token of a profile begins with this, so that a revoked one is still known for what it was.
const TOKEN_PREFIX: &str = "chronicle_profile_";

pub const NO_WRITING_CYPHER: &str = "no profile may run Cypher that writes, whatever its rights";

/// Maps the name of a profile to its token.
#[derive(Default, Serialize, Deserialize)]
struct Tokens(BTreeMap<String, StoredToken>);

#[derive(Serialize, Deserialize)]
struct StoredToken {
    /// A token has 256 random bits, so a fast hash without salt is enough.
    blake3: String,
    created: Timestamp,
}

impl JsonFile for Tokens {
    const FILE: HomeFile = HomeFile::ProfileTokens;
    const LOCK: HomeFile = HomeFile::ProfileTokensLock;
}

#[derive(Deserialize, JsonSchema)]
pub struct ProfileName {
    /// The profile's name.
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ProfileArgs {
    /// The profile's name: lower-case letters, digits, `-` and `_`.
    name: String,
    /// Show only the last so many days; 0 removes this limit.
    days: Option<u32>,
    /// Show only these apps.
    #[schemars(extend("value_name" = "APPS"))]
    apps: Option<Vec<String>>,
    /// Hide these apps.
    #[schemars(extend("value_name" = "APPS"))]
    except_apps: Option<Vec<String>>,
    /// Show only these sites, with their subdomains.
    #[schemars(extend("value_name" = "SITES"))]
    sites: Option<Vec<String>>,
    /// Hide these sites, with their subdomains.
    #[schemars(extend("value_name" = "SITES"))]
    except_sites: Option<Vec<String>>,
    /// Give these rights. A new profile has none.
    #[serde(default)]
    #[schemars(extend("value_name" = "RIGHTS"))]
    allow: Vec<Right>,
    /// Take these rights away.
    #[serde(default)]
    #[schemars(extend("value_name" = "RIGHTS"))]
    deny: Vec<Right>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Right {
    Screenshots,
    Record,
    Write,
}

impl Right {
    const ALL: [Right; 3] = [Self::Screenshots, Self::Record, Self::Write];

    pub fn name(self) -> &'static str {
        ["screenshots", "record", "write"][self as usize]
    }

    pub fn is_given_by(self, profile: &Profile) -> bool {
        [profile.screenshots, profile.record, profile.write][self as usize]
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ProfileStatus {
    #[serde(flatten)]
    profile: Profile,
    /// Says when its token was made. It is null if the profile has no token.
    #[schemars(with = "Option<String>")]
    token_created: Option<Timestamp>,
}

#[derive(Serialize, JsonSchema)]
pub struct SavedProfile {
    #[serde(flatten)]
    status: ProfileStatus,
    /// Lists the entries of `apps` and `except_apps` that match no recorded app, and so may be
    /// mistyped. It is empty if the history cannot be read.
    unmatched_apps: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Profiles {
    profiles: Vec<ProfileStatus>,
}

#[derive(Serialize, JsonSchema)]
pub struct NewToken {
    profile: String,
    /// Only its hash is stored, so it cannot be shown again.
    pub token: String,
    /// This is true if the profile had a token, which has stopped working.
    pub replaced: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    /// This is false if the profile had no token.
    pub revoked: bool,
}

pub fn list(home: &Home) -> Result<Profiles> {
    let tokens = Tokens::load(home)?;
    Ok(Profiles {
        profiles: profiles::list(home)?.into_iter().map(|it| tokens.status(it)).collect(),
    })
}

/// Returns the profile of this name, or an error that says how to make it.
pub fn require(home: &Home, name: &str) -> Result<Profile> {
    let missing = || {
        let why = format!("there is no profile `{name:.60}`; `chronicle profile set` makes one");
        Refusal::NotFound(why).into()
    };
    profiles::get(home, name)?.ok_or_else(missing)
}

/// Makes a profile, or changes it. What the arguments do not mention stays, so that no change widens
/// a profile by accident.
pub fn set(
    home: &Home,
    arguments: ProfileArgs,
    core: impl FnOnce() -> Result<Core>,
) -> Result<SavedProfile> {
    let status = save(home, arguments)?;
    let mut unmatched_apps = [&status.profile.apps[..], &status.profile.except_apps].concat();
    if !unmatched_apps.is_empty() {
        let apps = recorded_apps(home, core);
        let matches_none = |entry: &String| {
            apps.as_ref().is_some_and(|apps| !apps.iter().any(|app| entry_matches_app(entry, app)))
        };
        unmatched_apps.retain(matches_none);
    }
    Ok(SavedProfile { status, unmatched_apps })
}

fn save(home: &Home, arguments: ProfileArgs) -> Result<ProfileStatus> {
    let ProfileArgs { name, days, apps, except_apps, sites, except_sites, allow, deny } = arguments;
    if let Some(right) = allow.iter().find(|right| deny.contains(right)) {
        return Err(
            Refusal::Invalid(format!("`{}` is both allowed and denied", right.name())).into()
        );
    }
    let _lock = home.lock(Tokens::LOCK)?;
    let mut tokens = Tokens::load(home)?;
    let old = profiles::get(home, &name)?;
    // A profile that was deleted by hand leaves its token, which must not open a new one.
    if old.is_none() && tokens.0.remove(&name).is_some() {
        tokens.save(home)?;
    }
    let old = old.unwrap_or_default();
    let [screenshots, record, write] = Right::ALL
        .map(|right| allow.contains(&right) || (right.is_given_by(&old) && !deny.contains(&right)));
    let profile = Profile {
        name,
        days: days.or(old.days).filter(|days| *days > 0),
        apps: apps.map_or(old.apps, profiles::split_apps),
        except_apps: except_apps.map_or(old.except_apps, profiles::split_apps),
        sites: sites.map_or(old.sites, profiles::split_sites),
        except_sites: except_sites.map_or(old.except_sites, profiles::split_sites),
        screenshots,
        record,
        write,
    };
    profiles::save(home, &profile)?;
    Ok(tokens.status(profile))
}

/// Removes a profile and its token.
pub fn remove(home: &Home, name: &str) -> Result<()> {
    Tokens::update(home, |tokens| {
        require(home, name)?;
        tokens.0.remove(name);
        Ok(profiles::remove(home, name).map(drop)?)
    })
}

/// Gives a profile a new token, in place of any that it had.
pub fn new_token(home: &Home, name: &str) -> Result<NewToken> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    let token = random.iter().fold(TOKEN_PREFIX.to_owned(), |text, it| text + &format!("{it:02x}"));
    let stored = StoredToken { blake3: hash(token.as_bytes()), created: Timestamp::now() };
    Tokens::update(home, |tokens| {
        require(home, name)?;
        let replaced = tokens.0.insert(name.into(), stored).is_some();
        Ok(NewToken { profile: name.into(), token, replaced })
    })
}

pub fn revoke(home: &Home, name: &str) -> Result<Revoked> {
    Tokens::update(home, |tokens| match tokens.0.remove(name) {
        Some(_) => Ok(Revoked { revoked: true }),
        None => require(home, name).map(|_| Revoked { revoked: false }),
    })
}

/// Says why the tokens that a client offered open nothing.
#[derive(Clone, Copy)]
pub enum Denial {
    Missing,
    Unknown,
    Several,
    Unreadable,
}

impl Denial {
    pub fn message(self) -> &'static str {
        match self {
            Self::Missing => "give the server's CHRONICLE_TOKEN",
            Self::Unknown => "this token is wrong, or has been revoked",
            Self::Several => "send the token of only one profile",
            Self::Unreadable => {
                "the tokens of the profiles cannot be read; `chronicle profile list` says why"
            }
        }
    }
}

/// Returns the profile that limits a client, or `None` if it has full access. A client that offers a
/// profile's token never gets more than that profile. `own` is the server's `CHRONICLE_TOKEN`, and a
/// server of a plain database has no `home`.
pub fn authenticate(
    offers: impl IntoIterator<Item = Vec<u8>>,
    own: Option<&str>,
    home: Option<&Home>,
) -> Result<Option<String>, Denial> {
    let is_own = |offer: &Vec<u8>| own.is_some_and(|own| offer.ct_eq(own.as_bytes()).into());
    let (full, others): (Vec<_>, Vec<_>) = offers.into_iter().partition(is_own);
    let mut profile = None;
    for offer in others.iter().filter(|offer| offer.starts_with(TOKEN_PREFIX.as_bytes())) {
        let holder = holder_of(home.ok_or(Denial::Unknown)?, offer);
        let holder = holder.map_err(|_| Denial::Unreadable)?.ok_or(Denial::Unknown)?;
        if *profile.get_or_insert_with(|| holder.clone()) != holder {
            return Err(Denial::Several);
        }
    }
    let has_profiles = |home| !profiles::list(home).is_ok_and(|all| all.is_empty());
    match own {
        _ if profile.is_some() || !full.is_empty() => Ok(profile),
        Some(_) => Err(Denial::Missing),
        // An open server ignores a stray token, unless it may be a profile's that was mistyped.
        None if !others.is_empty() && home.is_some_and(has_profiles) => Err(Denial::Unknown),
        None => Ok(None),
    }
}

/// Returns the name of the profile whose token this is. It reads the file on every call, so a token
/// stops working as soon as it is revoked.
fn holder_of(home: &Home, token: &[u8]) -> Result<Option<String>> {
    let offered = hash(token);
    let is_offered =
        |stored: &StoredToken| stored.blake3.as_bytes().ct_eq(offered.as_bytes()).into();
    Ok(Tokens::load(home)?
        .0
        .into_iter()
        .find(|(_, stored)| is_offered(stored))
        .map(|(name, _)| name))
}

pub fn has_tokens(home: &Home) -> Result<bool> {
    Ok(!Tokens::load(home)?.0.is_empty())
}

fn hash(token: &[u8]) -> String {
    blake3::hash(token).to_string()
}

impl Tokens {
    fn status(&self, profile: Profile) -> ProfileStatus {
        ProfileStatus { token_created: self.0.get(&profile.name).map(|it| it.created), profile }
    }
}

impl ProfileStatus {
    fn sees(&self) -> String {
        let Profile { days, apps, except_apps, sites, except_sites, .. } = &self.profile;
        let time = days
            .map_or("all time".into(), |it| format!("the last {}", counted(it as usize, "day")));
        let lists = [
            ("only the apps", apps),
            ("not the apps", except_apps),
            ("only the sites", sites),
            ("not the sites", except_sites),
        ];
        let limits = lists.iter().filter(|(_, entries)| !entries.is_empty());
        limits
            .fold(time, |text, (words, entries)| format!("{text}; {words} {}", entries.join(", ")))
    }

    fn rights(&self) -> String {
        let given = Right::ALL.into_iter().filter(|right| right.is_given_by(&self.profile));
        let names: Vec<_> = given.map(Right::name).collect();
        if names.is_empty() { "none".into() } else { names.join(", ") }
    }
}

impl Display for SavedProfile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let status = &self.status;
        write!(
            f,
            "`{}` sees {}.\nRights: {}.",
            status.profile.name,
            status.sees(),
            status.rights()
        )?;
        let sites = status.profile.sites.iter().chain(&status.profile.except_sites);
        let apps = self.unmatched_apps.iter().map(|entry| no_app_note(entry));
        apps.chain(sites.filter_map(|it| bare_site_note(it))).try_for_each(|it| write!(f, "\n{it}"))
    }
}

impl Display for Profiles {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.profiles.is_empty() {
            return f.write_str("There is no profile. `chronicle profile set NAME` makes one.");
        }
        let cells = |it: &ProfileStatus| {
            let token = it.token_created.map_or("none".into(), chronicle_lang::time::local);
            vec![it.profile.name.clone(), it.sees(), it.rights(), token]
        };
        let header = ["profile", "sees", "rights", "token made"];
        f.write_str(&terminal::table(&header, self.profiles.iter().map(cells)))
    }
}
