//! Holds the parser that pest generates from `cypher.pest`, and lists the keywords among its rules.
//!
//! May use: nothing else in this crate.

use std::sync::LazyLock;

#[derive(pest_derive::Parser)]
#[grammar = "cypher.pest"]
pub(crate) struct Cypher;

/// Returns every keyword, in upper case and sorted. No keyword is reserved.
pub fn keywords() -> &'static [String] {
    static KEYWORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let mut words: Vec<_> =
            Rule::all_rules().iter().filter_map(|rule| keyword(*rule)).collect();
        words.sort();
        words
    });
    &KEYWORDS
}

/// Returns the word that `rule` matches, if it is the rule for a keyword.
pub(crate) fn keyword(rule: Rule) -> Option<String> {
    let name = format!("{rule:?}");
    let is_keyword = name.starts_with(|c: char| c.is_ascii_uppercase())
        && !matches!(rule, Rule::EOI | Rule::WHITESPACE | Rule::COMMENT);
    is_keyword.then(|| name.trim_end_matches('_').to_owned())
}
