//! Classifies the text that a frame shows. The type decides how far the mentions in it are trusted.
//!
//! A file named in a colleague's message exists and matters, whereas one named in a manual is only
//! an example.

use super::rules::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextType {
    /// Mail, tickets, reviews, calendars and notes, which are written to or by the user about their
    /// work.
    Correspondence,
    /// Chat and speech, which may stray to any subject.
    Conversation,
    /// A document that is open in an office app.
    Document,
    /// A source file.
    Code,
    /// Commands and their output.
    Shell,
    /// Text that seems to be written for the public, such as a manual or an article. The text of an
    /// unknown app is treated the same way.
    Published,
}

impl TextType {
    pub fn of(kind: Kind, has_file: bool, text: &str) -> TextType {
        match kind {
            Kind::Coding => TextType::Code,
            Kind::Terminal | Kind::Review if has_file => TextType::Code,
            Kind::Terminal if !is_paged(text) => TextType::Shell,
            Kind::Mail | Kind::Tickets | Kind::Review | Kind::Calendar => TextType::Correspondence,
            Kind::Chat | Kind::Meeting => TextType::Conversation,
            Kind::Writing | Kind::Spreadsheet | Kind::Slides => TextType::Document,
            _ => TextType::Published,
        }
    }

    /// Returns whether the user or the people around them wrote the text.
    pub fn is_personal(self) -> bool {
        matches!(self, TextType::Correspondence | TextType::Conversation | TextType::Document)
    }
}

/// Returns whether a terminal ends with a pager's status line, as it does under a manual page.
fn is_paged(text: &str) -> bool {
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default().trim();
    last == ":" || ["(END)", "--More--", "(press h for help"].iter().any(|it| last.contains(it))
}

/// Returns whether a line in a terminal begins with a prompt, as in `$ make` or
/// `dana@host:~/src# make`.
pub fn is_command(line: &str) -> bool {
    let mut signs = line.match_indices(['$', '#', '%', '>', '❯']);
    match signs.find(|(at, sign)| line[at + sign.len()..].starts_with(' ')) {
        // At the start of a line, `#` begins a comment and `>` begins a quotation.
        Some((0, sign)) => !matches!(sign, "#" | ">"),
        Some((at, _)) => {
            line[..at].contains(['@', '~', '\\']) && line[..at].split(' ').count() <= 4
        }
        None => false,
    }
}
