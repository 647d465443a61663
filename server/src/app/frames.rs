//! Reads one frame in full, with the events and speech around it, or only its thumbnail.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use chronicle_capture::home::media::Image;
use chronicle_capture::sources;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columns::{EventOrSpeech, FrameDetails};
use super::page::{Page, Row, cell, heading, quoted};
use super::{Core, UNTRUSTED};
use crate::caller::Refusal;

/// One reply holds about this many bytes of a frame's text, measured after quoting.
const TEXT_BYTES: usize = 12_000;

/// At most this many events and utterances are listed with a frame.
const NEARBY: usize = 15;

#[derive(Deserialize, JsonSchema)]
pub struct FrameArgs {
    /// A frame id from another reply.
    #[schemars(range(min = 0))]
    id: i64,
    /// Add the screenshot, if one was kept.
    #[serde(default)]
    pub include_image: bool,
    /// Where in a long text to go on; a reply names it.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Frame {
    #[serde(flatten)]
    #[schemars(with = "FrameDetails")]
    details: Row,
    has_image: bool,
    nearby: Page<EventOrSpeech>,
    pub image: Option<Screenshot>,
    /// The Markdown quotes the text from this byte onwards.
    #[serde(skip)]
    offset: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Screenshot {
    pub base64: String,
    pub media_type: &'static str,
}

#[derive(Deserialize, JsonSchema)]
pub struct ThumbnailArgs {
    /// A frame id from another reply.
    #[schemars(range(min = 0))]
    id: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Thumbnail {
    frame: i64,
    /// This is null if the frame has no screenshot that can be read.
    pub image: Option<Screenshot>,
}

impl Core {
    /// Returns a frame's row without its column `image`, and the screenshot if the caller may see it.
    fn frame_row(&self, id: i64) -> Result<(Row, Option<Image<'_>>)> {
        let mut details = self.rows("get_frame", [("id", id.into())])?.pop().ok_or_else(|| {
            Refusal::NotFound(format!(
                "there is no frame {id}; get_context and search_history give frame ids"
            ))
        })?;
        let name =
            details.remove("image").filter(|_| self.profile().is_none_or(|it| it.screenshots));
        Ok((details, name.and_then(|name| self.home.media().find(name.as_str()?))))
    }

    /// Makes a thumbnail. It is never stored, so there is no copy for `forget` to miss.
    pub fn thumbnail(&self, &ThumbnailArgs { id }: &ThumbnailArgs) -> Result<Thumbnail> {
        let bytes = self.frame_row(id)?.1.map(|screenshot| screenshot.read()).transpose()?;
        let image = bytes.and_then(|bytes| sources::thumbnail(&bytes)).map(|small| Screenshot {
            base64: BASE64_STANDARD.encode(small),
            media_type: "image/webp",
        });
        Ok(Thumbnail { frame: id, image })
    }

    pub fn frame(&self, &FrameArgs { id, include_image, offset }: &FrameArgs) -> Result<Frame> {
        let (details, screenshot) = self.frame_row(id)?;
        let nearby = self.page("frame_surroundings", [("id", id.into())], 0..NEARBY)?;
        let has_image = screenshot.is_some();
        let image = screenshot.filter(|_| include_image).map(|screenshot| {
            let media_type = screenshot.media_type;
            screenshot
                .read()
                .map(|bytes| Screenshot { base64: BASE64_STANDARD.encode(bytes), media_type })
        });
        Ok(Frame { details, has_image, nearby, image: image.transpose()?, offset })
    }
}

impl Frame {
    pub fn id(&self) -> Option<u64> {
        self.details.get("id")?.as_u64()
    }
}

impl Display for Frame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { details, nearby, offset, .. } = self;
        let id = cell(details, "id");
        writeln!(f, "# Frame {id}")?;
        for column in ["time", "secs", "app", "title", "url", "session", "previous", "next"] {
            if !cell(details, column).is_empty() {
                writeln!(f, "- {}: {}", heading(column), quoted(details, column))?;
            }
        }
        if details["estimated"] == true {
            writeln!(f, "- the time spent is estimated from a browser's or a shell's history")?;
        }
        writeln!(f, "- screenshot: {}", if self.has_image { "kept" } else { "none" })?;
        let text = details["text"].as_str().unwrap_or("");
        let (quotation, rest) = quote_lines(text, *offset, TEXT_BYTES);
        write!(f, "\n## Text\n{UNTRUSTED}\n{quotation}")?;
        if let Some(rest) = rest {
            let left = text.len() - rest;
            writeln!(f, "\n{left} more bytes left out: continue with offset {rest}.")?;
        }
        if *offset == 0 && !nearby.rows.is_empty() {
            write!(f, "\n## Around it\n{}", events_and_speech(&nearby.rows))?;
            if let left @ 1.. = nearby.left_out {
                let query = format!("`CALL frame_surroundings({id})`");
                writeln!(f, "\n{left} more left out: {query} in cypher lists all.")?;
            }
        }
        Ok(())
    }
}

/// Quotes about `bytes` of `text` as a block, starting at byte `offset`. It also returns the offset
/// of the rest, if there is more.
pub(super) fn quote_lines(text: &str, offset: usize, bytes: usize) -> (String, Option<usize>) {
    let (mut quotation, mut at) = (String::new(), text.floor_char_boundary(offset));
    while at < text.len() && quotation.len() < bytes {
        let piece = &text[at..text.floor_char_boundary(at + 2000)];
        let line = piece.split_inclusive('\n').next().unwrap_or(piece);
        at += line.len();
        if !line.trim().is_empty() {
            quotation += &(quoting::quote(line, line.len()) + "\n");
        }
    }
    (quotation, (at < text.len()).then_some(at))
}

/// Lists rows of [`EventOrSpeech`], one to a line.
pub(super) fn events_and_speech(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let [time, source] = ["time", "source"].map(|column| quoted(row, column));
        let kind = quoting::plain(&cell(row, "kind"), 30);
        let text = quoting::code(&cell(row, "text"), 1000);
        format!("- {time} · {kind} · {source} · {text}\n")
    };
    rows.iter().map(line).collect()
}
