//! Turns the frames of one document into its passages, and into what the user did in it. Its
//! functions are pure: none touches the store or the clock.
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
use commands::Run;
use comparison::Comparison;
use edits::Edit;
use matching::Match;

/// A frame, as its document reads it.
pub struct View<'t> {
    /// Its text without boilerplate.
    pub content: &'t str,
    /// The same of the document's frame before, or nothing.
    pub before: &'t str,
    pub layout: Layout,
    /// Whether the text was read from pixels, and so may be misread.
    pub ocr: bool,
    /// Whether the title says that there are unsaved changes.
    pub unsaved: bool,
    /// The same of the frame before.
    pub was_unsaved: bool,
}

/// What one frame added to its document.
#[derive(Default)]
pub struct Findings {
    /// The passages in view, by their place in [`Outline::passages`].
    pub seen: Vec<(usize, Visibility)>,
    /// The passages whose text this frame shows in a newer version.
    pub replaced: Vec<usize>,
    pub edit: Option<Edit>,
    pub runs: Vec<Run>,
    pub sent: Vec<Text>,
    /// Whether the frame was read as messages.
    pub is_chat: bool,
}

impl Outline {
    /// Takes in the document's next frame.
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
        let frame =
            outline::Frame { old: &old, new: &new, comparison, gone, layout, ocr: view.ocr };
        self.place(&frame, matches, &mut findings);
        findings
    }

    /// Takes in a cue of a transcript that began at `second`.
    pub fn read_cue(&mut self, speaker: Option<&str>, said: &str, second: f64) -> Findings {
        let pieces = pieces::split(said, Layout::Prose);
        let ranges = cutting::cut(&pieces, 0..pieces.len(), Layout::Prose, &[]);
        let mut findings = Findings::default();
        for (number, range) in ranges.into_iter().enumerate() {
            let text = Text { speaker: speaker.map(String::from), ..cutting::text(&pieces[range]) };
            // Times are whole milliseconds, so the parts of one cue fit before the next.
            findings
                .seen
                .push((self.add_spoken(text, second + number as f64 * 1e-6), Visibility::Written));
        }
        findings
    }
}

/// How many lines of `content` that say something are in `other` too.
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
