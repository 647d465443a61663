//! Chooses the completions for Tab from the text before the cursor.

use std::sync::Arc;

use chronicle_grammar::{TokenKind, keywords, tokenize};
use reedline::{Completer, CompletionResult, Span, Suggestion};

use super::COMMANDS;
use super::schema::SAMPLE;
use crate::doors::query::Target;
use crate::terminal;

pub(super) struct Completions(pub Arc<Target>);

impl Completions {
    /// Runs a query that lists names. It runs on every Tab, so that names added by other processes
    /// appear too.
    fn names(&self, query: &str) -> Vec<String> {
        let rows =
            self.0.db().query(query, &Default::default()).map(|rows| rows.rows).unwrap_or_default();
        let names = rows.iter().filter_map(|row| row.first()?.as_str());
        names
            .filter(|name| terminal::safe(name) == *name && !name.contains('\n'))
            .map(String::from)
            .collect()
    }

    fn quoted_names(&self, query: &str) -> Vec<String> {
        let plain = |name: &str| name.chars().all(is_word) && !name.starts_with(char::is_numeric);
        let quoted = |name: String| {
            if plain(&name) { name } else { format!("`{}`", name.replace('`', "``")) }
        };
        self.names(query).into_iter().map(quoted).collect()
    }

    /// Returns the keys that start with `typed` in a sample of what `pattern` matches, or `None`
    /// if there are no such keys.
    fn keys_of(&self, pattern: Option<String>, typed: &str) -> Option<Vec<String>> {
        let query = format!(
            "MATCH {} WITH x LIMIT {SAMPLE} UNWIND keys(x) AS key RETURN DISTINCT key",
            pattern?
        );
        Some(self.quoted_names(&query)).filter(|keys| keys.iter().any(|key| fits(key, typed)))
    }

    /// Returns where the word before the cursor starts, and the candidates for completing it.
    fn candidates(&self, input: &str, cursor: usize) -> (usize, Vec<String>) {
        let before = &input[..cursor];
        let word = before.trim_end_matches(is_word).len();
        let dotted =
            before.trim_end_matches(|character| is_word(character) || character == '.').len();
        if before[..word].trim() == ":" {
            return (word, COMMANDS.map(String::from).into());
        }
        let previous = before[..dotted].split_whitespace().next_back().unwrap_or("");
        if previous.eq_ignore_ascii_case("call") || previous.eq_ignore_ascii_case("query") {
            let callable = ["SHOW QUERIES YIELD name", "SHOW PROCEDURES YIELD name"];
            return (dotted, callable.iter().flat_map(|query| self.names(query)).collect());
        }

        if let Some(keys) = self.keys_of(owner(input, word), &before[word..]) {
            return (word, keys);
        }
        // Tokenizing a dummy word at the cursor shows which kind of name is expected there.
        let probe = format!("{}x", &before[..word]);
        let in_brackets = before.rfind('[') > before.rfind([']', '(']);
        let words = match tokenize(&probe).last().map(|token| token.kind) {
            Some(TokenKind::Label) if in_brackets => {
                self.quoted_names("CALL db.relationshipTypes()")
            }
            Some(TokenKind::Label) => self.quoted_names("CALL db.labels()"),
            Some(TokenKind::Property) => self.quoted_names("CALL db.propertyKeys()"),
            Some(TokenKind::Name) if before[..word].trim_end().ends_with('{') => {
                [self.quoted_names("CALL db.propertyKeys()"), keywords().to_vec()].concat()
            }
            Some(TokenKind::Name) => {
                [keywords().to_vec(), self.names("SHOW FUNCTIONS YIELD name")].concat()
            }
            _ => Vec::new(),
        };
        (word, words)
    }
}

impl Completer for Completions {
    fn complete(&mut self, input: &str, cursor: usize) -> CompletionResult {
        let (start, mut words) = self.candidates(input, cursor);
        words.retain(|word| fits(word, &input[start..cursor]));
        words.sort();
        words.dedup();
        let suggestion =
            |value| Suggestion { value, span: Span::new(start, cursor), ..Default::default() };
        CompletionResult::fresh(words.into_iter().map(suggestion).collect::<Vec<_>>())
    }
}

fn fits(word: &str, typed: &str) -> bool {
    word.trim_start_matches('`').to_lowercase().starts_with(&typed.to_lowercase())
}

/// If a property's key starts at byte `at`, as in `n.` or `(n:Label {`, returns a pattern in which
/// `x` has the labels or the type that the input gives to the property's owner.
fn owner(input: &str, at: usize) -> Option<String> {
    let tokens: Vec<_> = tokenize(input).filter(|token| token.kind != TokenKind::Comment).collect();
    let words: Vec<&str> = tokens.iter().map(|token| &input[token.span.range()]).collect();
    let before = &words[..tokens.partition_point(|token| token.span.end <= at)];
    let opens = |at: &usize| matches!(words[*at], "(" | "[");
    let pattern = |open: usize| {
        let is_label = |at: &usize| {
            tokens[*at].kind == TokenKind::Label || matches!(words[*at], ":" | "|" | "&" | "!")
        };
        let first = (open + 1..words.len().min(open + 3)).find(|at| words[*at] == ":")?;
        let labels: String =
            (first..words.len()).take_while(is_label).map(|at| words[at]).collect();
        Some(if words[open] == "(" {
            format!("(x{labels})")
        } else {
            format!("()-[x{labels}]->()")
        })
    };
    match before {
        // The nearest pattern before the cursor comes first, and then those after it.
        [.., variable, "."] => ((0..before.len()).rev().chain(before.len()..words.len()))
            .filter(|at| opens(at) && words.get(at + 1) == Some(variable))
            .find_map(pattern),
        [.., "{" | ","] => {
            let brace = before.iter().rposition(|word| ["{", "}"].contains(word))?;
            let open = before[..brace].iter().rposition(|word| "([])".contains(word))?;
            (before[brace] == "{" && opens(&open)).then(|| pattern(open))?
        }
        _ => None,
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_owner_of_a_key_has_the_labels_of_its_pattern() {
        for (input, expected) in [
            ("MATCH (a:A)-[r:R|S]->(b:B:`C d`) RETURN a.^", Some("(x:A)")),
            ("MATCH (a:A)-[r:R|S]->(b:B:`C d`) RETURN b.^na", Some("(x:B:`C d`)")),
            ("MATCH (a:A)-[r:R|S]->(b) WHERE r.^ > 1", Some("()-[x:R|S]->()")),
            ("MATCH (a:A) MATCH (a)-->(b) RETURN count(a), a.^", Some("(x:A)")),
            ("MATCH (a:A) RETURN a; MATCH (a:B) RETURN a.^", Some("(x:B)")),
            ("MATCH (:A {k: [1], ^", Some("(x:A)")),
            ("MATCH (a:A {k: 1}) RETURN a, ^", None),
            ("MATCH (a:A) RETURN {^", None),
            ("MATCH (a:A), (b) RETURN b.^", None),
            ("^", None),
        ] {
            let found = owner(&input.replace('^', ""), input.find('^').unwrap());
            assert_eq!(found.as_deref(), expected, "{input}");
        }
    }
}
