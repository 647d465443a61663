//! Finds the variables that nothing can read, before the rest of the statement is bound.

use chronicle_grammar::ast::{Name, Span};
use chronicle_grammar::{TokenKind, tokenize};
use rustc_hash::FxHashMap;

use super::Binder;

pub(super) struct Mentions<'t> {
    /// The offsets at which each word is first and last written.
    words: FxHashMap<&'t str, (usize, usize)>,
    /// The offset of the last `*` that projects every variable.
    last_star: usize,
}

impl<'t> Mentions<'t> {
    fn new(text: &'t str) -> Self {
        let (mut mentions, mut previous) = (Self { words: FxHashMap::default(), last_star: 0 }, "");
        for token in tokenize(text).filter(|token| token.kind != TokenKind::Comment) {
            let (word, at) = (&text[token.span.range()], token.span.start);
            let projects = |it: &&str| it.eq_ignore_ascii_case(previous);
            if word == "*" && ["RETURN", "WITH", "DISTINCT"].iter().any(projects) {
                mentions.last_star = at;
            }
            mentions.words.entry(word.trim_matches('`')).or_insert((at, at)).1 = at;
            previous = word;
        }
        mentions
    }
}

impl Binder<'_> {
    /// Returns whether the text outside `span` may refer to this variable.
    pub(super) fn is_mentioned_outside(&self, name: &Name, span: Span) -> bool {
        let mentions = self.mentions.get_or_init(|| Mentions::new(self.text));
        let found = mentions.words.get(&*name.text);
        mentions.last_star >= span.end
            || found.is_none_or(|(first, last)| *first < span.start || *last >= span.end)
    }
}
