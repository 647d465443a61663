//! Works out which client made a request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::request::Parts;

use super::Context;
use crate::caller::{Client, Door};

const REMEMBERED: usize = 256;

/// Maps a profile and a `User-Agent` to a client's own name.
type Names = HashMap<(Option<String>, String), String>;

#[derive(Clone)]
pub enum Identity {
    /// The one client of the process has this profile, if any.
    Stdio(Option<String>),
    /// The guard attaches a [`Client`] to each request. The transport has no sessions, and before
    /// protocol version 2026-07-28 only `initialize` names the client. That name is therefore
    /// remembered for later requests with the same profile and `User-Agent`.
    Http(Arc<Mutex<Names>>),
}

impl Identity {
    pub fn http() -> Self {
        Self::Http(Arc::default())
    }

    /// Returns `None` for an HTTP request that has not passed the guard.
    pub(super) fn client(&self, context: &Context) -> Option<Client> {
        match self {
            Self::Stdio(profile) => {
                let name = context.client_info().map(|info| info.name).unwrap_or_default();
                Some(Client::new(Door::Stdio, &name, profile.clone()))
            }
            Self::Http(names) => {
                let key = key(context)?;
                let name = context.meta.client_info().map(|info| info.name);
                let name = name.or_else(|| lock(names).get(&key).cloned());
                Some(Client::new(Door::Http, &name.unwrap_or(key.1), key.0))
            }
        }
    }

    pub(super) fn remember(&self, context: &Context, name: &str) {
        if let (Self::Http(names), Some(key)) = (self, key(context)) {
            let mut names = lock(names);
            if names.len() >= REMEMBERED {
                names.clear();
            }
            names.insert(key, Client::new(Door::Http, name, None).name);
        }
    }
}

fn key(context: &Context) -> Option<(Option<String>, String)> {
    let client = context.extensions.get::<Parts>()?.extensions.get::<Client>()?;
    Some((client.profile.clone(), client.name.clone()))
}

fn lock(names: &Mutex<Names>) -> MutexGuard<'_, Names> {
    names.lock().unwrap_or_else(PoisonError::into_inner)
}
