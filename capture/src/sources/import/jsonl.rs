//! Imports JSON Lines. Each line is one record, in the form that `POST /add` takes.

use std::io::{self, BufRead, BufReader, Read};

use jiff::Timestamp;

use super::batch::Batch;
use super::{Error, Report};
use crate::record::{MAX_TEXT_BYTES, Record};

/// This leaves room for a record whose text has the maximum length and is escaped throughout.
const MAX_LINE_BYTES: usize = 8 * MAX_TEXT_BYTES;

pub fn import(file: impl Read, batch: &mut Batch<impl FnMut(&Report)>) -> Result<(), Error> {
    let (mut file, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    let now = Timestamp::now();
    loop {
        let number = batch.report.lines + 1;
        match read_line(&mut file, &mut line) {
            Ok(true) => batch.report.lines = number,
            Ok(false) => return Ok(()),
            Err(cause) => return batch.flush().and(Err(Error::Read { line: number, cause })),
        }
        if number == 1 && line.contains(&0) {
            return Err(Error::Unknown("this is not a text file".into()));
        }
        match parse(&line, now) {
            Ok(None) => {}
            Ok(Some(record)) => batch.add(record, line.len())?,
            Err(message) => batch.reject(number, message),
        }
    }
}

/// Reads up to the next LF, CRLF or CR, and returns `false` at the end of the file. Of a line that
/// is too long, it keeps only a little more than the limit.
pub(super) fn read_line(file: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    loop {
        let buffer = file.fill_buf()?;
        if buffer.is_empty() {
            return Ok(!line.is_empty());
        }
        let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
        if line.len() <= MAX_LINE_BYTES {
            line.extend_from_slice(&buffer[..length]);
        }
        file.consume(length + usize::from(ending.is_some()));
        if ending == Some(b'\r') && file.fill_buf()?.first() == Some(&b'\n') {
            file.consume(1);
        }
        if ending.is_some() {
            return Ok(true);
        }
    }
}

/// Whether a character at either end of a line is no part of its content. Concatenated files have
/// byte order marks in the middle, and old Windows tools end a file with Ctrl-Z.
pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{1a}')
}

/// Whether a line is a comment, or a fence of Markdown.
pub(super) fn is_remark(line: &str) -> bool {
    ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
}

/// Parses the record on a line. Returns `None` for a blank line or a comment. A JSON array with one
/// record on each line is accepted too.
fn parse(line: &[u8], now: Timestamp) -> Result<Option<Record>, String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20));
    }
    let line = str::from_utf8(line).map_err(|error| {
        format!("not UTF-8 at byte {}: save the file as UTF-8", error.valid_up_to() + 1)
    })?;
    // A JSON text sequence puts the record separator, U+001E, before each record.
    let line = line.trim_matches(|c| is_padding(c) || c == '\u{1e}');
    match line.strip_suffix(',').unwrap_or(line) {
        "" | "[" | "]" => Ok(None),
        remark if is_remark(remark) => Ok(None),
        "{" => Err("a record must be on one line: `jq -c` makes it so".into()),
        list if list.starts_with("[{") => {
            Err("this is a list, not one record a line: `jq -c '.[]'` makes it so".into())
        }
        record => Record::from_json(record, now).map(Some).map_err(|error| error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::History;
    use crate::privacy::Rules;
    use crate::sources::import::{Problem, jsonl};

    const FILE: &str = r#"{"type":"frame","ts":"2026-03-02T09:00:00Z","duration":5,"app":"Code","window":"导出.ts — billing"}

{"type":"event","ts":"2026-03-02T09:00:02Z","kind":"clipboard","text":"x"}
{"type":"transcript","ts":"2026-03-02T09:01:00Z","speaker":"Maya Chen","text":"hello"}
"#;

    fn import(history: &History, bytes: &[u8]) -> Report {
        jsonl(history, bytes, &Rules::default(), |_| {}).unwrap()
    }

    #[test]
    fn a_file_is_the_same_however_it_was_saved() {
        let history = History::in_memory().unwrap();
        assert_eq!(
            import(&history, FILE.as_bytes()),
            Report { lines: 4, frames: 1, events: 1, utterances: 1, ..Report::default() }
        );
        let marked = format!("\u{feff}{FILE}");
        for bytes in [
            FILE.replace('\n', "\r\n").into_bytes(),
            FILE.replace('\n', "\r").into_bytes(),
            FILE.trim_end().into(),
            FILE.replace("\n\n", "\n// a comment\n").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ] {
            assert_eq!(
                import(&history, &bytes),
                Report { lines: 4, duplicates: 3, ..Report::default() }
            );
        }
    }

    #[test]
    fn joined_files_keep_a_byte_order_mark_inside() {
        let joined = format!("\u{feff}{FILE}").repeat(2);
        let report = import(&History::in_memory().unwrap(), joined.as_bytes());
        assert_eq!((report.lines, report.rejected), (8, 0));
    }

    #[test]
    fn bad_lines_are_named_and_good_ones_kept() {
        let bytes = [b"{\"type\":\"frame\"}\n\xff\n", FILE.as_bytes(), b"{\"type\":"].concat();
        let report = import(&History::in_memory().unwrap(), &bytes);
        assert_eq!(
            (report.frames, report.events, report.utterances, report.rejected),
            (1, 1, 1, 3)
        );
        assert_eq!(report.problems[0], Problem { line: 1, message: "`app` is missing".into() });
        assert_eq!(
            report.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(),
            [1, 2, 7]
        );
    }
}
