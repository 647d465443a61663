//! Chooses the completions for Tab from the text before the cursor.

use std::sync::Arc;

use chronicle_grammar::{TokenKind, keywords, tokenize};
use reedline::{Completer, CompletionResult, Span, Suggestion};

use super::COMMANDS;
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

    /// Returns where the last word of `before` starts, and the candidates for completing it.
    fn candidates(&self, before: &str) -> (usize, Vec<String>) {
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
        let (start, mut words) = self.candidates(&input[..cursor]);
        let typed = input[start..cursor].to_lowercase();
        words.retain(|word| word.trim_start_matches('`').to_lowercase().starts_with(&typed));
        words.sort();
        words.dedup();
        let suggestion =
            |value| Suggestion { value, span: Span::new(start, cursor), ..Default::default() };
        CompletionResult::fresh(words.into_iter().map(suggestion).collect::<Vec<_>>())
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
