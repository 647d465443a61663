//! Turns the frames of one document into its passages and into the user's actions. The functions
//! here are pure: none touches the store or the clock.
//!
//! ```text
//! content ─► pieces ─┬─► outline ─► passages, each stored once
//!                    └─► comparison with the frame before ─► edits, commands, sent messages
//! ```
//!
//! May use: `extract`.

mod bylines;
pub mod commands;
mod comparison;
mod cutting;
pub mod edits;
mod matching;
mod messages;
mod outline;
mod pieces;
#[cfg(test)]
mod tests;

pub use outline::{Outline, Passage, Text, Visibility};
pub use pieces::Layout;

use crate::extract::prompt::prompt;
use commands::{CommandRun, Outcome};
use comparison::Comparison;
use edits::TextEdit;
use matching::Match;

/// One frame of a document, with what is needed from the previous frame.
pub struct View<'t> {
    /// The frame's text without boilerplate.
    pub content: &'t str,
    /// The content of the document's previous frame. It is empty if there is none.
    pub before: &'t str,
    pub layout: Layout,
    /// Whether the text was read by OCR, and so may contain errors.
    pub ocr: bool,
    /// Whether the title says that there are unsaved changes.
    pub unsaved: bool,
    /// Whether the previous frame's title said that there were unsaved changes.
    pub was_unsaved: bool,
}

/// What one frame added to its document.
#[derive(Default)]
pub struct Findings {
    /// The visible passages, as indexes into [`Outline::passages`].
    pub seen: Vec<(usize, Visibility)>,
    /// The passages of which this frame shows a newer version.
    pub replaced: Vec<usize>,
    pub edit: Option<TextEdit>,
    pub runs: Vec<CommandRun>,
    pub sent: Vec<Text>,
    /// Whether the frame was read as chat messages.
    pub is_chat: bool,
}

impl Outline {
    /// Updates the outline with the document's next frame, and returns what that frame added.
    pub fn read(&mut self, view: &View) -> Findings {
        let mut layout = match view.layout {
            Layout::Prose if bylines::is_conversation(view.content) => Layout::Chat,
            layout => layout,
        };
        let (mut old, mut new) =
            (pieces::split(view.before, layout), pieces::split(view.content, layout));
        let mut findings = Findings { is_chat: layout == Layout::Chat, ..Findings::default() };
        if layout == Layout::Terminal {
            findings.runs = commands::runs(&old, &new, view.ocr, &mut self.commands);
            [&mut old, &mut new].into_iter().for_each(commands::drop_open_prompts);
            if edits::in_terminal_editor(&new) || edits::in_terminal_editor(&old) {
                layout = Layout::Code;
            }
        }
        let comparison = Comparison::of(&old, &new);
        let mut matches = self.find(&new);
        matching::keep_sections_whole(&new, &comparison, &mut matches);

        let mut gone = comparison.rewritten(&old, &new, view.ocr);
        if layout.is_editable() {
            let known = |it: &Option<Match>| it.map(|it| &self.passages[it.passage]);
            let known: Vec<_> = matches.iter().map(known).collect();
            findings.edit = edits::find(&old, &new, &comparison, &known, view, &mut gone);
        }
        if layout == Layout::Chat {
            findings.sent = messages::sent(&old, &mut new, &comparison, &mut self.user, &mut gone);
        }
        let frame = outline::ComparedFrame {
            old: &old,
            new: &new,
            comparison,
            gone,
            layout,
            ocr: view.ocr,
        };
        self.place(&frame, matches, &mut findings);
        findings
    }

    /// Adds a command that a shell remembered. `content` is the command after a prompt.
    pub fn read_command(&mut self, content: &str, command: &str) -> Findings {
        let (layout, ocr, unsaved, was_unsaved) = (Layout::Code, false, false, false);
        let findings = self.read(&View { content, before: "", layout, ocr, unsaved, was_unsaved });
        let run = CommandRun {
            command: Some(command.into()),
            directory: None,
            output: String::new(),
            outcome: Outcome::Unknown,
            resumed: false,
        };
        Findings { edit: None, runs: vec![run], ..findings }
    }

    /// Adds an utterance that began at `second` as one or more passages.
    pub fn read_cue(&mut self, speaker: Option<&str>, said: &str, second: f64) -> Findings {
        let pieces = pieces::split(said, Layout::Prose);
        let ranges = cutting::cut(&pieces, 0..pieces.len(), Layout::Prose, &[]);
        let mut findings = Findings::default();
        for (number, range) in ranges.into_iter().enumerate() {
            let text = Text { speaker: speaker.map(String::from), ..cutting::text(&pieces[range]) };
            // Times are whole milliseconds, so steps of a microsecond keep the parts of one
            // utterance before the next utterance.
            findings
                .seen
                .push((self.add_spoken(text, second + number as f64 * 1e-6), Visibility::Written));
        }
        findings
    }
}

/// Counts the lines of `content` that are also in `other`. Short lines and empty prompts are
/// ignored.
pub fn shared_lines(content: &str, other: &str) -> usize {
    let others: rustc_hash::FxHashSet<&str> = other.lines().map(str::trim).collect();
    let lines =
        content.lines().map(str::trim).filter(|line| line.len() >= matching::DISTINCTIVE_BYTES);
    lines
        .filter(|line| {
            others.contains(line) && prompt(line).is_none_or(|it| !it.command.is_empty())
        })
        .count()
}
