//! Holds the database that the server offers, and decides who may read and write it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use chronicle_capture::history::Epoch;
use chronicle_capture::home::profiles::Profile;
use chronicle_lang::{Database, FileAccess, Map, Rows, Value};

use super::failure::{self, Failure};
use super::turns::Turns;
use crate::app::access::OpenEntry;
use crate::app::grants::{self, Denial};
use crate::caller::{Client, Door};
use crate::ops::Service;
use crate::setup::address;

pub enum Target {
    Plain(Box<Database>),
    History { service: Arc<Service>, allows_writes: bool },
}

/// The limits that the user can set.
pub struct Limits {
    /// A statement has this long, unless its client has set a timeout for the transaction.
    pub timeout: Option<Duration>,
    pub memory: Option<usize>,
    /// A transaction that has written may be idle for this long.
    pub idle_writer: Duration,
}

/// This type does not implement `Debug`, so that the token cannot reach a log.
pub struct Source {
    target: Target,
    token: Option<String>,
    is_exposed: bool,
    pub limits: Limits,
    pub writers: Turns,
}

/// A client that has logged on.
pub struct User {
    client: Client,
    password: String,
}

/// What a user could see when a transaction began.
pub struct Grant {
    pub db: Database,
    profile: Option<Profile>,
    epoch: Option<Epoch>,
}

impl Source {
    /// It fails if other machines could reach `address` and there is no token to ask them for.
    pub fn open(
        mut target: Target,
        limits: Limits,
        token: Option<String>,
        address: IpAddr,
    ) -> Result<Self> {
        let is_exposed = address::is_exposed(address);
        let has_profile_tokens = match &mut target {
            Target::Plain(db) => {
                db.set_file_access(FileAccess::Denied);
                false
            }
            Target::History { service, .. } => {
                service.core()?;
                grants::has_tokens(service.home())?
            }
        };
        ensure!(
            token.is_some() || has_profile_tokens || !is_exposed,
            "{address} is open to other machines: {}",
            address::SET_A_TOKEN
        );
        Ok(Self { target, token, is_exposed, limits, writers: Turns::default() })
    }

    pub fn announcement(&self, address: SocketAddr) -> String {
        let (what, has_profiles) = match &self.target {
            Target::Plain(_) => ("the database", false),
            Target::History { service, allows_writes } => (
                if *allows_writes {
                    "the history, to read and write,"
                } else {
                    "the history, read-only,"
                },
                grants::has_tokens(service.home()).unwrap_or(false),
            ),
        };
        let password = match (self.token.is_some(), has_profiles) {
            (true, false) => "The password is CHRONICLE_TOKEN.",
            (true, true) => "The password is CHRONICLE_TOKEN or a profile's token.",
            (false, false) => "No password is needed.",
            (false, true) if self.is_exposed => "The password is a profile's token.",
            (false, true) => {
                "The password is a profile's token.\nwarning: a client that gives no password gets \
                 full access. To prevent that, set CHRONICLE_TOKEN."
            }
        };
        format!("Serving {what} on bolt://{address} as the database `neo4j`. {password}")
    }

    pub fn is_history(&self) -> bool {
        matches!(self.target, Target::History { .. })
    }

    pub fn log_on(&self, agent: &str, password: String) -> Result<User, Failure> {
        let profile = self.profile_of(&password)?;
        Ok(User { client: Client::new(Door::Bolt, agent, profile), password })
    }

    fn profile_of(&self, password: &str) -> Result<Option<String>, Failure> {
        let home = match &self.target {
            Target::Plain(_) => None,
            Target::History { service, .. } => Some(service.home()),
        };
        let offers = Some(password).filter(|it| !it.is_empty()).map(Vec::from);
        let why = match grants::authenticate(offers, self.token.as_deref(), home) {
            Ok(None) if self.is_exposed && self.token.is_none() => {
                "the password is a profile's token"
            }
            Ok(profile) => return Ok(profile),
            Err(Denial::Missing) => "the password is the server's CHRONICLE_TOKEN",
            Err(Denial::Unknown) if self.token.is_none() && !self.is_exposed => {
                "this password is no profile's token; for full access give none, or set \
                 CHRONICLE_TOKEN for the server and give that"
            }
            Err(denial) => denial.message(),
        };
        Err(Failure::new(failure::UNAUTHORIZED, why))
    }

    /// Returns what a user may see at this moment. It fails if the user's token has been revoked.
    pub fn grant(&self, user: &User) -> Result<Grant, Failure> {
        let mut core = match &self.target {
            Target::Plain(db) => {
                return Ok(Grant { db: (**db).clone(), profile: None, epoch: None });
            }
            Target::History { service, .. } => service.core()?,
        };
        if let Some(name) = &user.client.profile {
            if self.profile_of(&user.password).ok().flatten().as_ref() != Some(name) {
                return Err(Failure::new(failure::UNAUTHORIZED, Denial::Unknown.message()));
            }
            core = core.as_profile(name)?;
        }
        let epoch = Some(core.history().epoch().map_err(anyhow::Error::from)?);
        Ok(Grant { db: core.db().clone(), profile: core.profile().cloned(), epoch })
    }

    /// Fails if a snapshot from the time of `grant` may hold what the user must no longer see.
    pub fn confirm(&self, user: &User, grant: &Grant) -> Result<(), Failure> {
        if !self.is_history() {
            return Ok(());
        }
        let why = match self.grant(user)? {
            now if now.epoch != grant.epoch => "a part of the history was erased",
            now if now.profile != grant.profile => "the profile was changed",
            _ => return Ok(()),
        };
        Err(Failure::new(failure::OUTDATED, format!("{why} during the transaction; run it again")))
    }

    pub fn require_right_to_write(&self, user: &User) -> Result<(), Failure> {
        let why = match &self.target {
            _ if user.client.profile.is_some() => grants::NO_WRITING_CYPHER,
            Target::History { allows_writes: false, .. } => {
                "the history is read-only, unless the server is started with --allow-writes"
            }
            _ => return Ok(()),
        };
        Err(Failure::new(failure::FORBIDDEN, why))
    }

    /// Begins a statement's entry in the access log. Only the history has one.
    pub fn log(&self, user: &User, text: &str, parameters: &Map) -> Option<OpenEntry> {
        let Target::History { service, .. } = &self.target else { return None };
        let parameters = Rows::default().json(&Value::from(parameters.clone()));
        let arguments = [("query".into(), text.into()), ("params".into(), parameters)];
        Some(service.open_entry(&user.client, "query", &arguments.into_iter().collect()))
    }
}
