//! What the surroundings of a phrase say about it, in any script.

use std::ops::Range;

use crate::extract::rules::Kind;
use crate::extract::text::{has_clock, head, starts_with_clock, tail, words};
use crate::extract::vocabulary::Vocabulary;

/// No cue stands further from its name than this many bytes.
const REACH: usize = 64;

/// A line of text, and the lines next to it.
#[derive(Clone, Copy)]
pub struct Line<'t> {
    pub words: &'t Vocabulary,
    pub kind: Kind,
    pub above: &'t str,
    pub text: &'t str,
    pub below: &'t str,
}

impl<'t> Line<'t> {
    pub fn before(&self, name: &Range<usize>) -> &'t str {
        tail(&self.text[..name.start], REACH)
    }

    pub fn after(&self, name: &Range<usize>) -> &'t str {
        head(&self.text[name.end..], REACH)
    }

    /// Whether the phrase stands where a name does.
    pub fn places(&self, name: &Range<usize>) -> bool {
        let (before, after) = (self.before(name), self.after(name));
        self.heads_message(name)
            || self.has_role(name)
            || self.stands_alone(name)
            || before.ends_with('@')
            || after.trim_start().starts_with("<[email]")
            || self.words.after_person.begins(after)
            || self.has_job(after)
    }

    /// `Maya Chen 10:12`, `[10:12] Maya Chen` or, in a conversation, `Maya Chen: hello`.
    pub fn heads_message(&self, name: &Range<usize>) -> bool {
        let (before, after) = (self.before(name), self.after(name));
        let converses = matches!(self.kind, Kind::Chat | Kind::Meeting);
        let speaks = after.starts_with([':', '：']);
        if before.contains(char::is_alphanumeric) {
            return converses
                && self.is_timestamp(before)
                && (speaks || after.is_empty() && before.contains(']'));
        }
        let stamped = self.is_timestamp(after)
            || (converses && after.is_empty() && self.is_timestamp(self.below));
        (stamped && self.kind != Kind::Calendar) || (converses && speaks)
    }

    /// After `Assignee`, `reviewed by` or `From:`, or later in the list that `To:` begins.
    pub fn has_role(&self, name: &Range<usize>) -> bool {
        let before = self.before(name).trim_end();
        let is_role = |label: &str, colon: bool| {
            self.words.before_person.ends(label) || (colon && self.words.addressing.ends(label))
        };
        let listed = before.ends_with([',', ';', '、', '，'])
            || before.ends_with(" and")
            || before.ends_with(" und");
        let label =
            head(&self.text[..name.start], REACH).split_once([':', '：']).map(|(label, _)| label);
        let ends_item = self.after(name).chars().next().is_none_or(|c| !c.is_alphanumeric());
        is_role(before, before.ends_with([':', '：']))
            || self.words.jobs.ends(before)
            || before
                .strip_suffix(" by")
                .or(before.strip_suffix(" von"))
                .is_some_and(|verb| self.words.before_by.ends(verb))
            || (listed
                && ends_item
                && label.is_some_and(|label| self.words.recipients.has(label.trim())))
    }

    /// A line to itself: a participant of a call, or a signature.
    fn stands_alone(&self, name: &Range<usize>) -> bool {
        let after = self.after(name).trim();
        let alone = !self.before(name).contains(char::is_alphanumeric)
            && (after.is_empty() || after.starts_with(['(', '（']));
        let signed = self.above.len() < 40
            && self.words.sign_offs.ends(self.above.trim_end_matches([',', '!', ' ']));
        alone && (self.kind == Kind::Meeting || signed)
    }

    /// `, Senior Associate` or ` (Partner)`.
    fn has_job(&self, after: &str) -> bool {
        let Some(rest) = after.trim_start().strip_prefix([',', '(', '（', '·', '|']) else {
            return false;
        };
        let title = rest.split([',', ')', '）', '·', '|', '.', ';']).next().unwrap_or(rest).trim();
        title.split(' ').count() <= 3 && self.words.jobs.ends(title)
    }

    /// Whether `text` is nothing but a message's time: `10:12`, `Yesterday at 4:02 PM`, `午後 3:15`.
    fn is_timestamp(&self, text: &str) -> bool {
        let text = text.trim_start_matches([' ', '-', '–']);
        let of_time = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit()) || self.words.days.has(word)
        };
        let ranged = text.contains(['–', '~'])
            || (starts_with_clock(text) && text.trim_end_matches([' ', '-']).contains('-'));
        text.len() < 40
            && has_clock(text)
            && !ranged
            && words(text).all(|word| of_time(&text[word]))
    }
}
