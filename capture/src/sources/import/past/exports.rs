//! Reads a browser's history that was exported as JSON.
//!
//! | Export | Where its visits are | A visit's fields |
//! |---|---|---|
//! | Google Takeout, `History.json` or `BrowserHistory.json` | `Browser History` | `url`, `title`, `time_usec` |
//! | Safari | `history` | The same |
//! | Google Takeout, `MyActivity.json` | The top | `titleUrl`, `title`, `time` |

use std::io::Read;

use jiff::Timestamp;
use serde_json::Value;

use super::entries::{Entries, REDIRECT, RELOAD, UNSEEN, Visit};
use super::places::CHROME;
use crate::sources::import::json::{self, Fields, Reader, Want};
use crate::sources::import::{Error, Format};

pub fn read(file: impl Read) -> Result<Entries, Error> {
    let mut entries = Entries::new(Format::Takeout, CHROME);
    json::walk(file, &mut entries).map(|()| entries)
}

impl Reader for Entries {
    fn wants(&mut self, path: &[String]) -> Want {
        match path {
            [] => Want::Parts,
            [key] if key.is_empty() => Want::Whole,
            [key] if Format::by_json_key(key) == Some(Format::Takeout) => Want::Parts,
            [_, _] => Want::Whole,
            _ => Want::Nothing,
        }
    }

    fn take(&mut self, path: &[String], value: Value) -> Result<(), Error> {
        if path[0] == "history" {
            self.app = "Safari";
        }
        let mut fields = Fields::of(value);
        let is_activity = path.len() == 1 && !fields.take("header").is_null();
        match if is_activity { activity(&mut fields) } else { visit(&mut fields) } {
            Ok(visit) => self.add_visit(visit),
            Err(Unused::Skipped(why)) => self.skip(why),
            Err(Unused::Invalid(why)) => {
                self.report.lines += 1;
                self.report.reject(self.report.lines, why.into());
            }
        }
        Ok(())
    }
}

enum Unused {
    Skipped(&'static str),
    Invalid(&'static str),
}

fn visit(fields: &mut Fields) -> Result<Visit, Unused> {
    // `page_transition_qualifier` is not read: it says `CLIENT_REDIRECT` for ordinary visits too.
    match &*fields.text("page_transition").to_ascii_uppercase() {
        "AUTO_SUBFRAME" | "MANUAL_SUBFRAME" => return Err(Unused::Skipped(UNSEEN)),
        "KEYWORD_GENERATED" => return Err(Unused::Skipped(REDIRECT)),
        "RELOAD" => return Err(Unused::Skipped(RELOAD)),
        _ if fields.take("destination_url").is_string() => return Err(Unused::Skipped(REDIRECT)),
        _ if fields.take("latest_visit_was_load_failure") == true => {
            return Err(Unused::Skipped(UNSEEN));
        }
        _ => {}
    }
    let micros = json::number(&fields.take("time_usec"));
    let micros = micros.ok_or(Unused::Invalid("`time_usec` must be a number of microseconds"))?;
    let url = Some(fields.text("url").trim().to_owned()).filter(|url| !url.is_empty());
    let url = url.ok_or(Unused::Invalid("`url` is missing"))?;
    let start = Some(micros as i64 / 1000);
    Ok(Visit { start, url, title: fields.text("title"), open_millis: None })
}

fn activity(fields: &mut Fields) -> Result<Visit, Unused> {
    let (link, title) = (fields.text("titleurl"), fields.text("title"));
    if link.is_empty() {
        return Err(Unused::Skipped("without a URL"));
    }
    let time = fields.text("time").trim().parse::<Timestamp>();
    let time = time.map_err(|_| Unused::Invalid("`time` must be an RFC 3339 time"))?;
    // Google wraps most links in a redirect of its own.
    let wrapper = url::Url::parse(&link).ok().filter(|url| url.path() == "/url");
    let target = wrapper.and_then(|url| {
        url.query_pairs().find(|(name, _)| name == "q").map(|(_, target)| target.into_owned())
    });
    Ok(Visit {
        start: Some(time.as_millisecond()),
        url: target.unwrap_or(link),
        title: title.strip_prefix("Visited ").unwrap_or(&title).into(),
        open_millis: None,
    })
}
