//! Detects a file's format from its first bytes. Its name only helps to explain a refusal.

use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use chronicle_engine::encoding;
use serde::Deserializer;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};

use super::jsonl::is_remark;
use super::{Error, Format, past};

/// This is enough for any header and for the first cue of a transcript.
const HEAD_BYTES: u64 = 8 << 10;

/// Whisper writes its whole text before the key that identifies the format, and a shell's history
/// may have years of commands before the first that has a time. This limit allows for about 300
/// hours of speech.
const LONG_HEAD_BYTES: u64 = 32 << 20;

/// Returns the format, and a reader that gives the whole file as UTF-8. A file that matches no
/// other format is treated as JSON Lines, which may begin with any number of bad lines.
pub fn detect<'f>(
    file: impl Read + 'f,
    path: Option<&Path>,
) -> Result<(Format, Box<dyn Read + 'f>), Error> {
    let (mut file, mut seen) = (encoding::decode(file).map_err(Error::Open)?, Vec::new());
    (&mut file).take(HEAD_BYTES).read_to_end(&mut seen).map_err(Error::Open)?;
    blank_opening_remarks(&mut seen);
    let head = String::from_utf8_lossy(&seen).into_owned();
    let text = head.trim_start();
    let in_list = text.strip_prefix('[').map(str::trim_start);
    let mut rest = CopyingReader { from: (&mut file).take(LONG_HEAD_BYTES), to: &mut seen };
    let format = match in_list.filter(|items| items.starts_with(['{', ']'])) {
        Some(items) => by_first_item(text, items),
        None if text.starts_with('{') => by_object(text, &mut rest)?,
        None => match Format::by_beginning(&head) {
            Some(Format::Screenpipe) if path.is_some_and(past::is_browser_database) => {
                Format::Browser
            }
            Some(format) => format,
            None => {
                io::copy(&mut rest, &mut io::sink()).map_err(Error::Open)?;
                match String::from_utf8_lossy(&seen).split(['\n', '\r']).find_map(past::shell_of) {
                    Some(shell) => shell,
                    None => match path.and_then(past::how_to_add_times) {
                        Some(advice) if !text.is_empty() => return Err(Error::Format(advice)),
                        _ => Format::Jsonl,
                    },
                }
            }
        },
    };
    Ok((format, Box::new(Cursor::new(seen).chain(file))))
}

/// Overwrites the comments or the Markdown fence before some JSON, and keeps the line breaks.
fn blank_opening_remarks(head: &mut [u8]) {
    let lines = head.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let remarks = lines
        .map_while(|line| str::from_utf8(line).ok())
        .take_while(|line| line.trim().is_empty() || is_remark(line));
    let length = remarks.map(str::len).sum();
    let (remarks, rest) = head.split_at_mut(length);
    // bash writes a command's time as a comment, and the command may begin with `{ ` or `[ `.
    let is_timed = String::from_utf8_lossy(remarks).lines().any(|it| past::shell_of(it).is_some());
    if matches!(rest.first(), Some(b'{' | b'[')) && (!is_timed || rest.starts_with(b"{\"")) {
        remarks.iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
    }
}

fn first_line(text: &str) -> &str {
    text.split(['\n', '\r']).next().unwrap_or_default().trim_end()
}

fn by_first_item(list: &str, items: &str) -> Format {
    let format = by_keys(items.as_bytes(), |key| match key {
        "type" => Some(Format::JsonList),
        "time_usec" | "titleurl" | "products" => Some(Format::Takeout),
        _ => None,
    });
    // With one record on each line, a bad line need not cost the rest of the list.
    let is_by_line =
        first_line(list) == "[" && first_line(items).trim_end_matches(',').ends_with('}');
    match format.unwrap_or(Format::JsonList) {
        Format::JsonList if is_by_line => Format::Jsonl,
        format => format,
    }
}

fn by_object(head: &str, rest: impl Read) -> Result<Format, Error> {
    let is_indented = first_line(head) == "{";
    match by_keys(head.as_bytes().chain(rest), Format::by_json_key) {
        Some(Format::Jsonl) if is_indented => Ok(Format::JsonObjects),
        None if is_indented => Err(Error::Unknown("this JSON is in no known format".into())),
        format => Ok(format.unwrap_or(Format::Jsonl)),
    }
}

/// Reads the first JSON object until it finds a key that only one format has.
fn by_keys(json: impl Read, by_key: fn(&str) -> Option<Format>) -> Option<Format> {
    struct Keys<'f>(&'f mut Option<Format>, fn(&str) -> Option<Format>);

    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()?.map(|key| key.to_lowercase()) {
                if let Some(format) = self.1(&key) {
                    *self.0 = Some(format);
                    // A record may have such a key of its own, so a later key can overrule these.
                    if !["history", "records", "products", "database_id"].contains(&&*key) {
                        return Err(de::Error::custom("seen enough"));
                    }
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut format = None;
    // Errors are ignored here, because the format's own importer reports them.
    _ = serde_json::Deserializer::from_reader(BufReader::new(json))
        .deserialize_map(Keys(&mut format, by_key));
    format
}

/// A reader that keeps a copy of what it reads, since a pipe cannot be read twice.
struct CopyingReader<'b, R> {
    from: R,
    to: &'b mut Vec<u8>,
}

impl<R: Read> Read for CopyingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.from.read(buffer)?;
        self.to.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_is_found_and_no_byte_is_lost() {
        let long = "导出 ".repeat(9000);
        for (text, expected) in [
            (format!("\n {{\"text\": \"{long}\", \"segments\": []}}"), Format::Whisper),
            (format!("{{\"text\": \"{long}\", \"type\": \"event\"}}\n{{}}"), Format::Jsonl),
            ("{\"buckets\": {}}".into(), Format::ActivityWatch),
            ("WEBVTT\n".into(), Format::WebVtt),
            ("1\r00:00:01,000 --> 00:00:02,000\rhi".into(), Format::Srt),
            ("{\"type\":\"event\",\"text\":\"0:01.000 --> 0:02.000\"}".into(), Format::Jsonl),
            ("[\n  {\n    \"type\": \"event\"".into(), Format::JsonList),
            ("{\"history\": [], \"type\": \"event\"}".into(), Format::Jsonl),
            ("{\"Browser History\": []}".into(), Format::Takeout),
            ("#1772442000\n{ ls; }".into(), Format::Bash),
            (format!("echo {long}\n#1772442000\nls"), Format::Bash),
            ("{\"database_id\": 5, \"type\": \"event\"}".into(), Format::Jsonl),
            (String::new(), Format::Jsonl),
        ] {
            let unmarked_utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.as_bytes(), &unmarked_utf16] {
                let (format, file) = detect(bytes, None).unwrap();
                assert_eq!((format, io::read_to_string(file).unwrap()), (expected, text.clone()));
            }
        }
    }
}
