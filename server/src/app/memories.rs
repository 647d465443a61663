//! Stores a memory, which is a note that an agent or a program wants to keep.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Core;
use super::columns::MemoryLink;
use super::page::{Row, quoted};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct RememberArgs {
    /// The note, written to make sense by itself.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Memory {
    id: u64,
    #[schemars(with = "Vec<MemoryLink>")]
    links: Vec<Row>,
}

impl Core {
    pub fn remember(&self, arguments: &RememberArgs) -> Result<Memory> {
        let text = arguments.text.trim();
        if text.is_empty() {
            return Err(Refusal::Invalid("`text` is empty: write the note to keep".into()).into());
        }
        self.require_right_to_write()?;
        let (whole, text) = (self.without_profile(), self.rules()?.mask_text(text));
        let id = whole.writer()?.remember_through(self.profile(), &text, Timestamp::now())?;
        Ok(Memory { id, links: self.rows("memory_links", [("id", i64::try_from(id)?.into())])? })
    }
}

impl Display for Memory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Stored memory {}", self.id)?;
        if !self.links.is_empty() {
            let ids: Vec<_> = self.links.iter().map(|link| quoted(link, "id")).collect();
            write!(f, ", linked to {}", ids.join(", "))?;
        }
        f.write_str(".")
    }
}
