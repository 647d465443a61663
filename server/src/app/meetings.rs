//! Lists meetings, and reads what was said in one.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Paging, ScopeArgs};
use super::columns::{EventOrSpeech, Meeting};
use super::frames::events_and_speech;
use super::page::Page;
use super::{Core, UNTRUSTED};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct MeetingsArgs {
    /// A meeting's id, to read its transcript.
    id: Option<String>,
    #[serde(flatten)]
    scope: ScopeArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Meetings {
    List(Page<Meeting>),
    Transcript(Page<EventOrSpeech>),
}

impl Core {
    pub fn meetings(&self, MeetingsArgs { id, scope, paging }: &MeetingsArgs) -> Result<Meetings> {
        let Some(id) = id else {
            let page = self.page("list_meetings", [("scope", self.scope(scope)?)], *paging)?;
            return Ok(Meetings::List(page));
        };
        let page = self.page("meeting_transcript", [("id", id.as_str().into())], *paging)?;
        if page.total == 0 {
            let why = format!("there is no transcript of {}", quoting::code(id, 200));
            return Err(Refusal::NotFound(why).into());
        }
        Ok(Meetings::Transcript(page))
    }
}

impl Display for Meetings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(page) => page.fmt(f),
            Self::Transcript(page) => {
                let footer = page.footer().unwrap_or_default();
                write!(f, "{UNTRUSTED}\n{}\n{footer}", events_and_speech(&page.rows))
            }
        }
    }
}
