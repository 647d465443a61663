//! Reads WebVTT and SRT. In both formats a cue is a timing line followed by text, so one reader
//! handles both.
//!
//! The reader finds cues by their timing lines rather than by blank lines, which editors add and
//! remove.

use std::io::{BufReader, Read};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Cue, Each, MAX_MILLIS};
use crate::record::MAX_TEXT_BYTES;
use crate::sources::import::Error;
use crate::sources::import::jsonl::{is_padding, read_line};

const BAD_TIMES: &str = "a cue's times must be like 00:01:02.500 --> 00:01:04.000";

/// A line that is held back until the next one is read. It is text, unless a timing line follows
/// and shows it to be the id of the next cue.
struct PendingLine {
    line: String,
    after_blank: bool,
}

/// A cue whose text is still being read.
struct OpenCue {
    line: usize,
    times: Option<(i64, i64)>,
    text: String,
}

pub(super) fn read(file: impl Read, each: Each) -> Result<(), Error> {
    let (mut file, mut bytes) = (BufReader::new(file), Vec::new());
    let (mut open, mut held) = (None::<OpenCue>, None::<PendingLine>);
    let (mut number, mut after_blank, mut in_comment, mut has_ids) = (0, true, false, false);
    loop {
        number += 1;
        if !read_line(&mut file, &mut bytes).map_err(|cause| Error::Read { line: number, cause })? {
            append(&mut open, held);
            return close(open, each);
        }
        let Ok(line) = str::from_utf8(&bytes) else {
            return Err(Error::Invalid(format!(
                "line {number} is not UTF-8: save the file as UTF-8"
            )));
        };
        let line = line.trim_matches(is_padding);
        if line.is_empty() {
            in_comment = false;
        } else if is_timing(line) {
            // YouTube's cues have no ids, and may be a blank line followed by a spoken number.
            let is_only_text =
                after_blank && !has_ids && open.as_ref().is_some_and(|it| it.text.is_empty());
            has_ids |= held.take_if(|held| !is_only_text && is_id(held, after_blank)).is_some();
            append(&mut open, held.take());
            close(
                open.replace(OpenCue { line: number, times: times(line), text: "".into() }),
                each,
            )?;
            in_comment = false;
        } else if in_comment || (after_blank && opens_comment(line)) {
            in_comment = true;
        } else {
            append(&mut open, held.replace(PendingLine { line: line.into(), after_blank }));
        }
        after_blank = line.is_empty();
    }
}

fn opens_comment(line: &str) -> bool {
    matches!(line.split([' ', '\t']).next(), Some("NOTE" | "STYLE" | "REGION" | "WEBVTT"))
}

fn is_id(held: &PendingLine, before_blank: bool) -> bool {
    let is_number = held.line.bytes().all(|byte| byte.is_ascii_digit());
    let is_guid = held.line.len() >= 32
        && held.line.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-/".contains(&byte));
    match (held.after_blank, before_blank) {
        (true, false) => true,
        (false, true) => false,
        _ => is_number || is_guid,
    }
}

fn append(open: &mut Option<OpenCue>, held: Option<PendingLine>) {
    if let Some((open, held)) = open.as_mut().zip(held)
        && open.text.len() <= MAX_TEXT_BYTES
    {
        open.text.extend([&held.line, "\n"]);
    }
}

/// Finishes the open cue, and passes one cue to `each` for every voice in its text.
fn close(open: Option<OpenCue>, each: Each) -> Result<(), Error> {
    static VOICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<[vV](?:\.[^\s>]*)?(?:\s+([^>]*))?>").expect("a valid pattern")
    });
    let Some(OpenCue { line, times, text }) = open else { return Ok(()) };
    let Some((start, end)) = times else { return each(line, Err(BAD_TIMES)) };
    if text.len() > MAX_TEXT_BYTES {
        return each(line, Err("the cue is longer than 4 MiB"));
    }
    let names = VOICE.captures_iter(&text).map(|tag| tag.get(1).map_or("", |name| name.as_str()));
    let voices = std::iter::once("").chain(names).zip(VOICE.split(&text));
    let voices = voices.map(|(name, words)| (plain(name).replace('\n', " "), plain(words)));
    let voices: Vec<_> = voices.filter(|(_, words)| !words.is_empty()).collect();
    if voices.is_empty() {
        return each(line, Ok(Cue { start, end, ..Cue::default() }));
    }
    // The cue's time is divided among its voices, so that it is counted once.
    let (count, length) = (voices.len() as i64, end - start);
    let is_underlined = text.contains("<u>");
    (0..).zip(voices).try_for_each(|(at, (speaker, text))| {
        let [start, end] = [at, at + 1].map(|at| start + length * at / count);
        each(line, Ok(Cue { start, end, speaker, text, is_underlined }))
    })
}

/// Removes markup and empty lines, and resolves character references such as `&amp;`.
/// A lone `<` is kept as text.
fn plain(text: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let tag = r"</?(?i:[biucv]|ruby|rt|lang|font)(?:[.\s][^<>]*)?>|<[0-9:.]+>|\{\\[^{}]*\}";
        Regex::new(&format!("{tag}|&(#?[0-9A-Za-z]{{1,8}});")).expect("a valid pattern")
    });
    let text = MARKUP.replace_all(text, |found: &Captures| match found.get(1) {
        Some(name) => reference(name.as_str()).map_or(found[0].to_owned(), String::from),
        None => String::new(),
    });
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn reference(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        "nbsp" | "lrm" | "rlm" => Some(' '),
        _ => char::from_u32(match name.strip_prefix('#')? {
            hex if hex.starts_with(['x', 'X']) => u32::from_str_radix(&hex[1..], 16).ok()?,
            decimal => decimal.parse().ok()?,
        }),
    }
}

/// Returns whether a line is meant to be a timing line, even if its times are invalid.
pub fn is_timing(line: &str) -> bool {
    line.split_once("-->").is_some_and(|(start, _)| {
        let start = start.trim().trim_start_matches('-');
        start.starts_with(|c: char| c.is_ascii_digit())
            && start.contains(':')
            && !start.contains(' ')
    })
}

fn times(line: &str) -> Option<(i64, i64)> {
    let (start, rest) = line.split_once("-->")?;
    Some((millis(start.trim())?, millis(rest.split_whitespace().next()?)?))
}

fn millis(time: &str) -> Option<i64> {
    let (clock, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
    let fields: Vec<_> = clock.split(':').collect();
    if !(2..=3).contains(&fields.len()) {
        return None;
    }
    let number = |field: &str| field.parse::<i32>().ok().map(i64::from);
    let seconds = fields.iter().try_fold(0, |sum, field| Some(sum * 60 + number(field)?))?;
    // Older Teams files pad no field, not even the milliseconds, so `0:2:2.40` ends in 40
    // milliseconds.
    let is_padded = |field: &&str| field.len() > 1 && field.starts_with('0');
    let is_unpadded = fields.len() == 3 && fields[0].len() == 1 && !fields.iter().any(is_padded);
    let fraction = if is_unpadded && fraction.trim_start_matches('-').len() <= 3 {
        number(fraction)?
    } else {
        number(format!("{fraction}00").get(..3)?)?
    };
    let millis = seconds * 1000 + fraction;
    (millis <= MAX_MILLIS).then_some(millis.max(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cues(file: &str) -> Vec<String> {
        let mut cues = Vec::new();
        let mut each = |line, cue: Result<Cue, &str>| {
            cues.push(match cue {
                Ok(Cue { start, end, speaker, text, .. }) => {
                    format!("{start}-{end} {speaker}|{text}")
                }
                Err(_) => format!("bad line {line}"),
            });
            Ok(())
        };
        read(file.as_bytes(), &mut each).unwrap();
        cues
    }

    #[test]
    fn times_are_read_as_each_tool_writes_them() {
        for (time, expected) in [
            ("0:2:2.40", Some(122_040)),
            ("0:12:12.5", Some(732_005)),
            ("0:02:02.40", Some(122_400)),
            ("00:00.380", Some(380)),
            ("01:00:00,38", Some(3_600_380)),
            ("00:00:01.234567", Some(1234)),
            ("00:00:07", Some(7000)),
            ("12", None),
            ("00:0x.000", None),
            ("999:00:00.000", None),
        ] {
            assert_eq!(millis(time), expected, "{time}");
        }
    }

    #[test]
    fn joined_files_keep_a_byte_order_mark_inside() {
        let file = "1\n00:01,000 --> 00:02,000\nOne\n\n\u{feff}1\n00:03,000 --> 00:04,000\nTwo\n";
        assert_eq!(cues(file), ["1000-2000 |One", "3000-4000 |Two"]);
    }

    #[test]
    fn markup_goes_and_words_stay() {
        let file = "WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n\
            00:01.000 --> 00:03.000 align:start\n<v.loud Ana &amp; Bo>Is <i>x</i> < 3?</v>\n\
            <v Cy>{\\an8}It&#39;s\n42\n\nNOTE confidence\n0.9\n\n00:0x.000 --> 00:04.000\nlost\n\n\
            00:05.000 --> 00:06.000\n7\n\n00:06.000 --> 00:07.000\na --> b";
        let expected = [
            "1000-2000 Ana & Bo|Is x < 3?",
            "2000-3000 Cy|It's\n42",
            "bad line 16",
            "5000-6000 |7",
            "6000-7000 |a --> b",
        ];
        assert_eq!(cues(file), expected);
    }

    #[test]
    fn blank_lines_do_not_matter() {
        let file =
            "1\n00:00:01,000 --> 00:00:02,000\none\ntwo\n\n2\n00:00:02,000 --> 00:00:03,000\nx\n";
        for file in [file.into(), file.replace('\n', "\r\r\n"), file.replace("\n\n", "\n")] {
            assert_eq!(cues(&file), ["1000-2000 |one\ntwo", "2000-3000 |x"], "{file:?}");
        }
    }
}
