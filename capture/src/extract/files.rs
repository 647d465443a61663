//! Finds file names in titles and in running text.

use rustc_hash::FxHashSet;

use super::entity::{Certainty, Entity, Label};
use super::text::{is_capitalised, is_hiragana, is_spaced, is_unspaced, tail};
use super::text_type::{TextType, is_command};
use super::vocabulary::Vocabulary;

/// File systems do not allow longer names.
const MAX_NAME_BYTES: usize = 255;

/// An unquoted file name may have this many words before its last one.
const MAX_EXTRA_WORDS: usize = 6;

/// A screen that names more files than this is a folder listing, which says nothing about any one
/// of them.
const MAX_MENTIONED: usize = 6;

/// A path that contains one of these leads to installed software rather than to the user's work.
const INSTALLED: [&str; 6] =
    ["/usr/", "/lib/python", "site-packages/", "node_modules/", "/.cargo/", "/rustc/"];

pub fn is_installed(path: &str) -> bool {
    INSTALLED.iter().any(|part| path.contains(part))
}

/// Returns whether `name` has the extension of a document. Unlike source files, documents often
/// have spaces in their names.
pub fn is_document(words: &Vocabulary, name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| words.document_extensions.has(extension))
}

/// Returns the file name if the whole of `path`, which is part of a title, names a file. `trusted`
/// means that an editor shows the title, and then any extension is accepted.
pub fn in_title<'t>(words: &Vocabulary, path: &'t str, trusted: bool) -> Option<&'t str> {
    let name = path.rsplit(['/', '\\']).next()?.trim();
    if words.bare_files.has(name) {
        return Some(name);
    }
    // The app may add its state after the name, as in `plan.dwg*`, `scan.pdf (page 2 of 9)` or
    // `logo.psd @ 50% (RGB/8)`.
    let named = |(dot, _): (usize, &str)| {
        let extension = extension_at(path, dot);
        let (end, start) = (
            dot + 1 + extension.len(),
            path[..dot].rfind(['/', '\\']).map_or(0, |slash| slash + 1),
        );
        let rest = path[end..].trim_start();
        let name = path[start..end].trim_start_matches(['[', '*', ' ']);
        let known =
            words.code_extensions.has(extension) || words.document_extensions.has(extension);
        let plausible = trusted && extension.starts_with(|c: char| c.is_ascii_alphabetic());
        let ends =
            rest.is_empty() || rest.starts_with(['(', '（', '[', ']', '@', '*', '•', '+', ':']);
        (ends && (plausible || (known && dot > start && !words.not_files.has(name))))
            .then_some(name)
    };
    path.match_indices('.').find_map(named)
}

/// Finds the files that one text mentions. It must be given the lines in order.
pub struct Mentions<'w> {
    words: &'w Vocabulary,
    text_type: TextType,
    /// Whether a command has been seen. The lines after a command are its output.
    after_command: bool,
}

impl<'w> Mentions<'w> {
    pub fn new(words: &'w Vocabulary, text_type: TextType) -> Self {
        Mentions { words, text_type, after_command: false }
    }

    pub fn find(&mut self, line: &str, found: &mut Vec<Entity>) {
        let is_command = self.text_type == TextType::Shell && is_command(line);
        self.after_command |= is_command;
        names(self.words, line, |before, name, after| {
            let certainty = match () {
                () if is_command => Certainty::Opened,
                () if self.is_real_file(before, name, after) => Certainty::Named,
                () => Certainty::Guess,
            };
            found.push(Entity::file(name, None).rated(certainty));
        });
    }

    /// Returns whether a mention refers to a file in the user's work, rather than to an example or
    /// a product.
    fn is_real_file(&self, before: &str, name: &str, after: &str) -> bool {
        let extension = name.rsplit('.').next().unwrap_or_default();
        let path = before.rsplit([' ', '"', '\'', '(']).next().unwrap_or_default();
        let located = after.starts_with("\", line ")
            || after
                .strip_prefix(':')
                .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        match self.text_type {
            _ if is_installed(path) => false,
            TextType::Shell => self.after_command || located,
            // In code, a mention counts if it gives the location of an error, or if the code opens
            // or imports the file, as in `open("rows.csv")` or `from "./rows.js"`.
            TextType::Code => {
                let lead = before[..before.len() - path.len()].strip_suffix(['"', '\'']);
                located
                    || after.starts_with(['"', '\''])
                        && lead.is_some_and(|lead| lead.ends_with('(') || lead.ends_with("from "))
                        && !before.starts_with(['#', '/', '*', '>'])
            }
            TextType::Published => {
                self.words.office_extensions.has(extension) && self.words.before_file.ends(before)
            }
            // `Brandly.ai` is a company, unless a path or a line number shows that it is a file.
            _ if self.words.ambiguous_extensions.has(extension) => {
                located || !path.is_empty() || name.contains('_') || !is_capitalised(name)
            }
            _ => true,
        }
    }
}

/// Turns the mentioned files in `found` into guesses if there are more than [`MAX_MENTIONED`].
pub fn demote_listing(found: &mut [Entity]) {
    let is_mentioned = |it: &Entity| it.label == Label::File && it.certainty == Certainty::Named;
    let ids: FxHashSet<_> = found.iter().filter(|it| is_mentioned(it)).map(|it| &it.id).collect();
    if ids.len() > MAX_MENTIONED {
        found
            .iter_mut()
            .filter(|it| is_mentioned(it))
            .for_each(|it| it.certainty = Certainty::Guess);
    }
}

/// Calls `each` for every file name in `line`, with the text before it, the name and the text after
/// it.
fn names(words: &Vocabulary, line: &str, mut each: impl FnMut(&str, &str, &str)) {
    for (dot, _) in line.match_indices('.') {
        let extension = extension_at(line, dot);
        if extension.is_empty() {
            continue;
        }
        let document = words.document_extensions.has(extension);
        if !document && !words.code_extensions.has(extension) {
            continue;
        }
        let (before, after) =
            (tail(&line[..dot], MAX_NAME_BYTES), &line[dot + 1 + extension.len()..]);
        let goes_on = after.starts_with(is_spaced)
            || after.starts_with(['_', '/', '@', '='])
            || after.strip_prefix('(').is_some_and(|rest| {
                rest.starts_with(|c: char| c.is_ascii() && !c.is_ascii_digit())
            })
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_spaced));
        // `Thanks.Do` is two sentences without a space, but `SCAN.PDF` and `model.Rmd` are files.
        let mixed_case = is_capitalised(extension)
            && extension.contains(char::is_lowercase)
            && !extension.starts_with('R');
        if goes_on || mixed_case {
            continue;
        }
        let stem =
            if document { document_stem(words, before, after) } else { token(before, false) };
        let name = &line[dot - stem.len()..line.len() - after.len()];
        let before = &before[..before.len() - stem.len()];
        if !stem.is_empty() && is_file(words, before, name, stem, extension, after) {
            each(before, name, after);
        }
    }
}

fn extension_at(text: &str, dot: usize) -> &str {
    let rest = &text[dot + 1..];
    &rest[..rest.bytes().take(12).take_while(u8::is_ascii_alphanumeric).count()]
}

/// Returns the name without spaces that `text` ends with. A source file is named in one script, so
/// unless `any_script` is set, `修改export` gives `export`.
fn token(text: &str, any_script: bool) -> &str {
    let any_script = any_script || text.ends_with(is_unspaced);
    let inside = |c: char| {
        is_spaced(c) || matches!(c, '_' | '-' | '.' | '+') || (any_script && is_unspaced(c))
    };
    let token = &text[text.trim_end_matches(inside).len()..];
    let token = token.rsplit("..").next().unwrap_or(token).trim_start_matches(['-', '+']);
    if token.ends_with(['.', '-']) { "" } else { token }
}

/// Returns the end of `before` that belongs to a document's name.
fn document_stem<'t>(words: &Vocabulary, before: &'t str, after: &str) -> &'t str {
    for (open, close) in [
        ('"', '"'),
        ('“', '”'),
        ('„', '“'),
        ('«', '»'),
        ('「', '」'),
        ('《', '》'),
        ('\'', '\''),
        ('`', '`'),
    ] {
        if let Some((_, quoted)) = before.rsplit_once(open).filter(|_| after.starts_with(close)) {
            return quoted.rsplit(['/', '\\']).next().unwrap_or(quoted).trim_start();
        }
    }
    // A name may end in parentheses, as in `Report (1).pdf` or `报告（终稿）.docx`.
    let copy = before
        .strip_suffix([')', '）'])
        .and_then(|rest| rest.rfind(['(', '（']))
        .filter(|open| before.len() - open < 24);
    let base = copy.map_or(before, |open| before[..open].trim_end());
    let last = token(base, true);
    let mut start = base.len() - last.len();
    if last.contains(is_unspaced) {
        return &before[start + unspaced_start(words, last)..];
    }
    if last.is_empty() {
        return "";
    }
    // A name whose words are joined by underscores or hyphens is unlikely to contain spaces too.
    let dated =
        last.starts_with(|c: char| c.is_ascii_digit()) && !last.contains(char::is_alphabetic);
    if last.contains('_') || (last.contains('-') && !dated) {
        return &before[start..];
    }
    let mut reach = start;
    for _ in 0..MAX_EXTRA_WORDS {
        let Some(rest) = before[..reach].strip_suffix(" - ").or(before[..reach].strip_suffix(' '))
        else {
            break;
        };
        let word = token(rest, false);
        if word.is_empty()
            || word.contains(['.', '_'])
            || words.before_file.has(word)
            || words.stop.has(word)
        {
            break;
        }
        reach = rest.len() - word.len();
        let numeric = word.starts_with(|c: char| c.is_ascii_digit());
        if before[..reach].ends_with([':', '/']) && numeric || !(is_capitalised(word) || numeric) {
            break;
        }
        // A plain lower-case name takes no earlier words. In `Send Maya notes.pdf`, the file is
        // `notes.pdf`.
        if !numeric
            && (is_capitalised(last)
                || last.contains(|c: char| c.is_ascii_digit())
                || (words.vague.has(last) && !words.given_names.has(word)))
        {
            start = reach;
        }
    }
    &before[start..]
}

/// Returns where a file name begins in a run of Chinese or Japanese, which is after the last word
/// that introduces a file.
fn unspaced_start(words: &Vocabulary, run: &str) -> usize {
    let mut ends = run
        .char_indices()
        .map(|(at, c)| at + c.len_utf8())
        .filter(|end| run[*end..].chars().nth(1).is_some());
    let introduces = |end: &usize| {
        !run[*end..].starts_with(is_hiragana) && words.before_file.suffix(&run[..*end]).is_some()
    };
    ends.rfind(introduces).map_or(0, |end| end + usize::from(run[end..].starts_with(['_', '-'])))
}

/// Returns whether `name` is a file rather than a product (`Node.js`), a host (`docs.rs`) or a
/// member access in code (`console.log`).
fn is_file(
    words: &Vocabulary,
    before: &str,
    name: &str,
    stem: &str,
    extension: &str,
    after: &str,
) -> bool {
    let word = before.rsplit(' ').next().unwrap_or(before);
    let in_path = before.ends_with(['/', '\\']);
    if before.ends_with("//")
        || before.ends_with(['@', '*', '$', '}', '%'])
        || stem.starts_with("www.")
    {
        return false;
    }
    let host = word.split_once('/').and_then(|(first, _)| first.rsplit_once('.'));
    if word.contains("://") || host.is_some_and(|(name, domain)| name.len() > 1 && domain.len() > 1)
    {
        return words.document_extensions.has(extension);
    }
    if in_path {
        return true;
    }
    let receiver = stem.split('.').next().unwrap_or(stem);
    if words.not_files.has(name)
        || (words.receivers.has(receiver)
            && (!words.document_extensions.has(extension)
                || words.ambiguous_extensions.has(extension)))
    {
        return false;
    }
    if !words.ambiguous_extensions.has(extension) {
        return stem.contains(char::is_alphabetic) || stem.len() > 3;
    }
    let in_expression = before.trim_end().ends_with(['=', '(', '+', '!', '&', '{', '.'])
        || after.starts_with([';', '['])
        || after.starts_with(" =");
    let plain =
        stem.chars().count() > 2 && stem.contains(char::is_alphabetic) && !stem.contains('.');
    plain && !in_expression
}
