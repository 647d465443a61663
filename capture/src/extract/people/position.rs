//! Judges from the surroundings of a phrase whether it is a name. This works in any script.

use std::ops::Range;

use crate::extract::entity::Certainty;
use crate::extract::rules::Kind;
use crate::extract::text::{
    begins_field, has_clock, head, is_unspaced, starts_with_clock, tail, words,
};
use crate::extract::text_type::TextType;
use crate::extract::vocabulary::Vocabulary;

/// Cue words are looked for within this many bytes of a name.
const MAX_CUE_BYTES: usize = 64;

/// A line of text, and the lines next to it.
#[derive(Clone, Copy)]
pub struct Line<'t> {
    pub words: &'t Vocabulary,
    pub kind: Kind,
    pub text_type: TextType,
    pub above: &'t str,
    pub text: &'t str,
    pub below: &'t str,
}

impl<'t> Line<'t> {
    pub fn before(&self, name: &Range<usize>) -> &'t str {
        tail(&self.text[..name.start], MAX_CUE_BYTES)
    }

    pub fn after(&self, name: &Range<usize>) -> &'t str {
        head(&self.text[name.end..], MAX_CUE_BYTES)
    }

    /// Returns the certainty of a phrase that looks like a name. `common` means that a part of it
    /// is in a list of names.
    pub fn rate(&self, name: &Range<usize>, common: bool) -> Certainty {
        let is_published = self.text_type == TextType::Published;
        let takes_part = (self.heads_message(name) && (common || !is_published))
            || (self.kind == Kind::Meeting && self.stands_alone(name))
            || (self.kind == Kind::Mail && self.has_role(name) && self.is_mail_header());
        let is_believed = || match self.text_type {
            TextType::Correspondence => true,
            TextType::Published => self.fills_field(name),
            TextType::Document => {
                self.fills_field(name)
                    || self.keys_record(name)
                    || self.stands_alone(name)
                    || self.has_job(self.after(name))
            }
            _ => self.places(name) || self.words.honorifics.ends(self.before(name)),
        };
        match () {
            () if takes_part => Certainty::Opened,
            () if is_believed() => Certainty::Named,
            () => Certainty::Guess,
        }
    }

    /// Returns whether the line begins with a label such as `From:` or `To:`.
    fn is_mail_header(&self) -> bool {
        head(self.text, MAX_CUE_BYTES).split_once([':', '：']).is_some_and(|(label, _)| {
            let label = label.trim();
            [&self.words.recipients, &self.words.addressing, &self.words.before_person]
                .iter()
                .any(|labels| labels.has(label))
        })
    }

    /// Returns whether the name fills a form field, as in `Assignee Maya Chen`. A document or an
    /// unknown site may be a form.
    fn fills_field(&self, name: &Range<usize>) -> bool {
        let before = self.before(name).trim_end_matches([' ', ':', '：']);
        let role = before.rsplit([' ', '\t']).next().unwrap_or(before);
        !matches!(self.kind, Kind::Reading | Kind::Search | Kind::Terminal)
            && self.words.before_person.has(role)
            && !self.words.credits.has(role)
            && begins_field(&before[..before.len() - role.len()])
    }

    /// Returns whether the name is the key of a record, as in `Maya Chen: two years in sales`. In
    /// Chinese and Japanese, a name with white space on both sides also counts, because it is a
    /// table cell.
    fn keys_record(&self, name: &Range<usize>) -> bool {
        let (before, after) = (self.before(name), self.after(name));
        let is_cell = self.text[name.clone()].starts_with(is_unspaced)
            && before.chars().next_back().is_none_or(char::is_whitespace)
            && after.chars().next().is_none_or(char::is_whitespace)
            && !before.trim_end().ends_with(|c: char| c.is_ascii_digit());
        is_cell || (before.is_empty() && after.starts_with([':', '：']))
    }

    /// Returns whether the phrase is in any position that is typical of a name.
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

    /// Returns whether the name heads a message, as in `Maya Chen 10:12` or `[10:12] Maya Chen`. In
    /// a conversation, `Maya Chen: hello` counts too.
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

    /// Returns whether the name follows a role such as `Assignee`, `reviewed by` or `From:`, or
    /// comes later in a list that a label such as `To:` begins.
    pub fn has_role(&self, name: &Range<usize>) -> bool {
        let before = self.before(name).trim_end();
        let is_role = |label: &str, colon: bool| {
            self.words.before_person.ends(label) || (colon && self.words.addressing.ends(label))
        };
        let listed = before.ends_with([',', ';', '、', '，'])
            || before.ends_with(" and")
            || before.ends_with(" und");
        let label = head(&self.text[..name.start], MAX_CUE_BYTES)
            .split_once([':', '：'])
            .map(|(label, _)| label);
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

    /// Returns whether the name has a line to itself, as a participant in a call or as a signature.
    fn stands_alone(&self, name: &Range<usize>) -> bool {
        let after = self.after(name).trim();
        let alone = !self.before(name).contains(char::is_alphanumeric)
            && (after.is_empty() || after.starts_with(['(', '（']));
        let signed = self.above.len() < 40
            && self.words.sign_offs.ends(self.above.trim_end_matches([',', '!', ' ']));
        alone && (self.kind == Kind::Meeting || signed)
    }

    /// Returns whether `after` begins with a job title, such as `, Senior Associate` or
    /// ` (Partner)`.
    fn has_job(&self, after: &str) -> bool {
        let Some(rest) = after.trim_start().strip_prefix([',', '(', '（', '·', '|']) else {
            return false;
        };
        let title = rest.split([',', ')', '）', '·', '|', '.', ';']).next().unwrap_or(rest).trim();
        title.split(' ').count() <= 3 && self.words.jobs.ends(title)
    }

    /// Returns whether `text` is only the time of a message, such as `10:12`,
    /// `Yesterday at 4:02 PM` or `午後 3:15`.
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
