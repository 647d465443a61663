//! Cuts a frame's text into pieces. A piece is a line or, in prose, a sentence within a line.
//!
//! Pieces are the units that are recognised again in later frames. A piece stays the same wherever
//! its line has scrolled to.

use super::{bylines, commands};
use crate::extract::Kind;
use crate::extract::aliases::skeleton_bytes;
use crate::extract::prompt::prompt;
use crate::extract::text::{is_unspaced, line_hash};

/// A longer piece is cut at a space, or anywhere if it has none.
const MAX_BYTES: usize = 480;
/// No window wraps its text at fewer columns than this.
const MIN_WRAP_COLUMNS: usize = 32;
/// A wider line is not wrapped text but a whole paragraph, which is how accessibility trees report
/// paragraphs.
const MAX_WRAP_COLUMNS: usize = 200;
const SENTENCE_MARKS: [char; 6] = ['.', '!', '?', '。', '！', '？'];

/// How the text of a kind of window is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Prose,
    /// Prose that the user can edit.
    EditableProse,
    /// Lines that the user can edit, and that never wrap.
    Code,
    Chat,
    Terminal,
}

impl Layout {
    pub fn of(kind: Kind, has_file: bool) -> Layout {
        match kind {
            Kind::Terminal if !has_file => Layout::Terminal,
            Kind::Terminal | Kind::Coding | Kind::Spreadsheet => Layout::Code,
            Kind::Writing | Kind::Slides => Layout::EditableProse,
            Kind::Chat | Kind::Meeting => Layout::Chat,
            _ => Layout::Prose,
        }
    }

    pub fn is_editable(self) -> bool {
        matches!(self, Layout::EditableProse | Layout::Code)
    }

    fn has_sentences(self) -> bool {
        matches!(self, Layout::Prose | Layout::EditableProse | Layout::Chat)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    /// The name and time above or before a message.
    Byline,
    /// A prompt, with whatever was typed after it.
    Prompt,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece<'t> {
    pub text: &'t str,
    pub hash: u32,
    pub role: Role,
    /// The separator between this piece and the previous one: a line break, a space or nothing.
    pub joint: &'static str,
    /// The name of the piece's author, in a chat.
    pub speaker: Option<&'t str>,
}

impl Piece<'_> {
    pub fn starts_line(&self) -> bool {
        self.joint == "\n"
    }

    pub fn ends_sentence(&self) -> bool {
        ends_sentence(self.text)
    }

    /// Returns whether the piece looks like a menu entry rather than a sentence or code.
    pub fn is_label(&self) -> bool {
        let is_code = |c| matches!(c, '=' | ';' | '{' | '}' | '(' | '"' | '#' | '<');
        self.starts_line()
            && self.text.len() <= 40
            && self.text.split_whitespace().nth(4).is_none()
            && !self.text.starts_with([' ', '\t'])
            && !self.text.contains(is_code)
            && !self.ends_sentence()
    }
}

/// Hashes a piece, ignoring spacing and the letters that OCR confuses. These hashes are stored, so
/// this function must never change.
pub fn hash(text: &str) -> u32 {
    line_hash(skeleton_bytes(text, |byte| byte > b' ').into_iter())
}

pub fn split(content: &str, layout: Layout) -> Vec<Piece<'_>> {
    let lines: Vec<&str> =
        content.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let widths: Vec<usize> = lines.iter().map(|line| columns(line)).collect();
    let widest =
        widths.iter().copied().filter(|width| *width <= MAX_WRAP_COLUMNS).max().unwrap_or(0);
    // The text counts as wrapped only if some line breaks in the middle of a sentence. Lines of
    // equal length alone may be a coincidence.
    let breaks_off = |at: usize| {
        lines[at].starts_with(|c: char| c.is_lowercase() || is_unspaced(c))
            && wraps(lines[at - 1], widths[at - 1], widest, lines[at])
    };
    let is_wrapped = layout.has_sentences() && (1..lines.len()).any(breaks_off);
    let root = layout == Layout::Terminal && commands::has_bare_root_prompt(&lines);
    let numbered = !layout.has_sentences() && has_gutter(&lines);
    let (mut pieces, mut speaker, mut at) = (Vec::<Piece>::with_capacity(2 * lines.len()), None, 0);
    while let Some(&line) = lines.get(at) {
        let (number, mut rest) = (at, line);
        at += 1;
        if layout == Layout::Terminal && (prompt(line).is_some() || root && line.starts_with('#')) {
            let text = crate::extract::text::head(line, 2 * MAX_BYTES);
            pieces.push(Piece { text, hash: hash(text), role: Role::Prompt, joint: "\n", speaker });
            rest = &line[text.len()..];
        }
        if layout == Layout::Chat
            && let Some(byline) = bylines::read(line, lines.get(at).copied())
        {
            speaker = Some(byline.name);
            // Only the name and the time of day are hashed, so that a message stays the same when
            // "10:12" becomes "Yesterday at 10:12".
            let hash = hash(byline.name) ^ hash(byline.clock).rotate_left(1);
            pieces.push(Piece {
                text: byline.name,
                hash,
                role: Role::Byline,
                joint: "\n",
                speaker,
            });
            (rest, at) = (byline.rest, at + usize::from(byline.takes_next_line));
        }
        let wrapped = is_wrapped
            && rest.len() == line.len()
            && pieces.last().is_some_and(|last| last.role == Role::Text)
            && wraps(lines[number - 1], widths[number - 1], widest, line);
        let mut joint = if wrapped { wrap_joint(lines[number - 1], line) } else { "\n" };
        if layout.has_sentences() {
            rest = rest.trim_start();
        }
        while !rest.is_empty() {
            let (text, tail) = rest.split_at(piece_end(rest, layout));
            // The line number is left out of the hash, so that inserting a line does not change
            // those below it.
            let own = line_number(text).filter(|_| numbered).map_or(text, |(_, own)| own);
            pieces.push(Piece { text, hash: hash(own), role: Role::Text, joint, speaker });
            rest = tail.trim_start();
            joint = if rest.len() < tail.len() { " " } else { "" };
        }
    }
    pieces
}

/// Splits a line into its leading number and the rest.
fn line_number(line: &str) -> Option<(u32, &str)> {
    let line = line.trim_start();
    let (number, rest) = line.split_once(' ').unwrap_or((line, ""));
    Some((number.parse().ok()?, rest))
}

/// Returns whether the text has line numbers, that is, whether most lines begin with consecutive
/// numbers.
fn has_gutter(lines: &[&str]) -> bool {
    let number = |line: &str| line_number(line).map(|(number, _)| u64::from(number));
    let follows =
        |pair: &&[&str]| number(pair[0]).is_some_and(|above| number(pair[1]) == Some(above + 1));
    2 * lines.windows(2).filter(follows).count() > lines.len()
}

fn columns(line: &str) -> usize {
    if line.is_ascii() {
        line.len()
    } else {
        line.chars().map(|c| 1 + usize::from(is_unspaced(c))).sum()
    }
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '\'', ')', '”', '’', '」', '）']).ends_with(SENTENCE_MARKS)
}

/// Returns whether `line` continues a sentence that did not fit on the line `above`.
fn wraps(above: &str, width: usize, widest: usize, line: &str) -> bool {
    if !(MIN_WRAP_COLUMNS..=MAX_WRAP_COLUMNS).contains(&width) || ends_sentence(above) {
        return false;
    }
    let line = line.trim_start();
    let first_word = line.split(' ').next().map_or(0, columns).min(MIN_WRAP_COLUMNS);
    let is_full = width + 1 + first_word > widest * 9 / 10;
    let goes_on = above.ends_with([',', '，', '、']) || line.starts_with(['，', '。', '、']);
    goes_on
        || (is_full && !above.ends_with([':', '：']))
        || (line.starts_with(char::is_lowercase) && 3 * width > 2 * widest)
}

fn wrap_joint(above: &str, line: &str) -> &'static str {
    let is_wide =
        |c: char| is_unspaced(c) || matches!(c, '\u{3001}'..='\u{303f}' | '\u{ff01}'..='\u{ff5e}');
    let hyphenated =
        above.strip_suffix('-').is_some_and(|rest| rest.ends_with(char::is_alphabetic));
    if hyphenated || above.ends_with(is_wide) || line.starts_with(is_wide) { "" } else { " " }
}

/// Returns the offset at which the first piece of `line` ends.
fn piece_end(line: &str, layout: Layout) -> usize {
    let head = crate::extract::text::head(line, MAX_BYTES);
    if layout.has_sentences() {
        // Searching for the first bytes of the sentence marks avoids decoding every character.
        let starts = head
            .bytes()
            .enumerate()
            .filter(|(_, byte)| matches!(byte, b'.' | b'!' | b'?' | 0xe3 | 0xef));
        for (at, _) in starts.filter(|(at, _)| head[*at..].starts_with(SENTENCE_MARKS)) {
            let mark = &head[at..head.ceil_char_boundary(at + 1)];
            let (end, mut after) = (at + mark.len(), line[at + mark.len()..].chars());
            let ends = match (mark.is_ascii(), after.next(), after.next()) {
                // The full stop after an initial or after a number in a list does not end a
                // sentence.
                (true, Some(' '), Some(next)) => {
                    !next.is_lowercase()
                        && head[..at].rsplit(' ').next().is_some_and(|word| word.len() > 2)
                }
                (false, Some(next), _) => !matches!(next, '”' | '」' | '）'),
                _ => false,
            };
            if ends {
                return end;
            }
        }
    }
    if head.len() == line.len() {
        return line.len();
    }
    let space = head.rfind(' ').map(|at| head[..at].trim_end().len());
    space.filter(|end| *end > MAX_BYTES / 2).unwrap_or(head.len())
}
