//! An operation's answer to MCP and REST.

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::app::export::Export;
use crate::app::frames::Image;

/// The most text that a reply gives a model. Clients cut or refuse replies that are much longer.
const REPLY_BYTES: usize = 30_000;

/// One answer in two forms: data for programs, and Markdown of a bounded length for models.
#[derive(Default)]
pub struct Reply {
    pub data: Value,
    pub text: String,
    pub image: Option<Image>,
    /// A file that is sent in place of the data.
    pub download: Option<Export>,
}

impl Reply {
    /// Makes a reply that has no form for models.
    pub(super) fn data(result: &impl Serialize) -> Result<Self> {
        Ok(Self { data: serde_json::to_value(result)?, ..Self::default() })
    }

    /// Makes a reply from a result that displays itself as Markdown.
    pub(super) fn markdown(result: &(impl Serialize + Display)) -> Result<Self> {
        Ok(Self { text: bounded(result.to_string()), ..Self::data(result)? })
    }
}

fn bounded(mut text: String) -> String {
    if text.len() > REPLY_BYTES {
        // Only whole lines are removed, so that no quotation is left open.
        let room = text.floor_char_boundary(REPLY_BYTES - 200);
        let end = text[..room].rfind('\n').unwrap_or(0);
        let lines = text[end..].trim().lines().count();
        text.truncate(end);
        text += &format!(
            "\n\nThe reply is too long: {lines} more lines were left out. Ask for less, or page."
        );
    }
    text
}
