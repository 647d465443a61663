//! What sort of text a frame shows, which decides how far its mentions are believed.
//!
//! A file named in a colleague's message exists and matters. One named in a manual is an example.

use super::location::Location;
use super::rules::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextType {
    /// Mail, tickets, reviews, calendars and notes: written to or by the user, about their work.
    Correspondence,
    /// Chat and speech, which stray to anything.
    Conversation,
    /// What is open in an office app.
    Document,
    /// A source file.
    Code,
    /// Commands and their output.
    Shell,
    /// Written for anybody, as far as can be told: a manual, an article, an unknown app.
    Published,
}

impl TextType {
    pub fn of(location: &Location, text: &str) -> TextType {
        match location.kind {
            Kind::Coding => TextType::Code,
            Kind::Terminal | Kind::Review if location.file.is_some() => TextType::Code,
            Kind::Terminal if !is_paged(text) => TextType::Shell,
            Kind::Mail | Kind::Tickets | Kind::Review | Kind::Calendar => TextType::Correspondence,
            Kind::Chat | Kind::Meeting => TextType::Conversation,
            Kind::Writing | Kind::Spreadsheet | Kind::Slides => TextType::Document,
            _ => TextType::Published,
        }
    }

    /// Whether the user or the people around them wrote it.
    pub fn is_personal(self) -> bool {
        matches!(self, TextType::Correspondence | TextType::Conversation | TextType::Document)
    }
}

/// Whether a terminal shows a pager's status line, as under a manual page.
fn is_paged(text: &str) -> bool {
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default().trim();
    last == ":" || ["(END)", "--More--", "(press h for help"].iter().any(|it| last.contains(it))
}

/// Whether a line of a terminal begins with a prompt: `$ make`, `dana@host:~/src# make`.
pub fn is_command(line: &str) -> bool {
    let mut signs = line.match_indices(['$', '#', '%', '>', '❯']);
    match signs.find(|(at, sign)| line[at + sign.len()..].starts_with(' ')) {
        // Alone, `#` begins a comment and `>` a quotation.
        Some((0, sign)) => !matches!(sign, "#" | ">"),
        Some((at, _)) => {
            line[..at].contains(['@', '~', '\\']) && line[..at].split(' ').count() <= 4
        }
        None => false,
    }
}
