//! Defines the reply that an operation gives over MCP and REST.

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::app::export::Export;
use crate::app::frames::Screenshot;

/// A reply gives a model at most this much text. Clients truncate or refuse much longer replies.
const REPLY_BYTES: usize = 30_000;

/// Holds one answer in two forms: data for programs, and Markdown of a bounded length for models.
#[derive(Default)]
pub struct Reply {
    pub data: Value,
    pub text: String,
    pub image: Option<Screenshot>,
    /// If this is set, the file is sent in place of the data.
    pub download: Option<Export>,
    /// The reply gives these frames, besides those that its data cites.
    pub frames: Vec<u64>,
}

impl Reply {
    /// Makes a reply that has data but no Markdown.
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
