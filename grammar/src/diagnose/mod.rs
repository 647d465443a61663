//! Turns a parse failure from pest into a readable error message.
//!
//! `hints` recognises syntax from SQL and from other versions of Cypher.
//!
//! May use: `tokens`, `error`, `rules`, `ast`.

mod hints;

use pest::error::{Error, ErrorVariant, InputLocation};

use crate::ast::Span;
use crate::error::{SyntaxError, quote};
use crate::rules::{Rule, keyword, keywords};
use crate::tokens::{Scanner, Token, TokenKind};

const EXPRESSION: &str = "an expression";
const OPERATOR: &str = "an operator";
const CLAUSE: &str = "a clause such as MATCH or RETURN";

/// A message lists at most this many alternatives.
const MAX_EXPECTED: usize = 4;

/// These words end an expression. None is reserved, so if the expression is missing, pest parses
/// the word as a variable and fails one token later.
const AFTER_EXPRESSION: [&str; 16] = [
    "RETURN", "WITH", "MATCH", "WHERE", "ORDER", "LIMIT", "SKIP", "SET", "DELETE", "UNWIND", "AS",
    "THEN", "ELSE", "AND", "OR", "UNION",
];

/// The tokens around the place where parsing stopped, without comments.
pub(crate) struct ErrorSite<'t> {
    text: &'t str,
    tokens: Vec<Token>,
    /// The index of the token that was refused. It equals `tokens.len()` if the text ended too
    /// early.
    at: usize,
}

impl<'t> ErrorSite<'t> {
    fn token(&self, offset: isize) -> Option<&Token> {
        self.tokens.get(self.at.checked_add_signed(offset)?)
    }

    /// Returns the text of the token at `offset` from the refused one, or an empty string if there
    /// is none.
    pub fn word(&self, offset: isize) -> &'t str {
        self.token(offset).map_or("", |token| &self.text[token.span.range()])
    }

    pub fn is(&self, offset: isize, word: &str) -> bool {
        self.word(offset).eq_ignore_ascii_case(word)
    }

    fn span(&self, offset: isize) -> Span {
        let end = self.tokens.last().map_or(0, |last| last.span.end);
        self.token(offset).map_or(Span { start: end, end }, |token| token.span)
    }
}

pub(crate) fn diagnose(text: &str, error: &Error<Rule>) -> SyntaxError {
    let (InputLocation::Pos(stop) | InputLocation::Span((stop, _))) = error.location;
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return SyntaxError::too_deep(Span { start: stop, end: stop });
    };
    let tokens: Vec<_> =
        Scanner::new(text).filter(|token| token.kind != TokenKind::Comment).collect();
    let site =
        ErrorSite { text, at: tokens.partition_point(|token| token.span.end <= stop), tokens };
    if site.tokens.is_empty() {
        return SyntaxError::new(Span::default(), "the query is empty");
    }
    let known_hint = hints::recognise(&site);
    if let Some(error) = missing_expression(&site).filter(|_| known_hint.is_none()) {
        return error;
    }
    let found = match site.word(0) {
        "" => "unexpected end of the query".to_owned(),
        word => format!("unexpected {}", quote(word)),
    };
    let message = match expected(positives) {
        Some(expected) => format!("{found}, expected {expected}"),
        None => found,
    };
    let error = SyntaxError::new(site.span(0), message);
    if let Some(hint) = known_hint {
        return error.hint(hint);
    }
    if let Some((offset, meant)) = misspelling(&site, positives) {
        let message = format!("unexpected {}", quote(site.word(offset)));
        return SyntaxError::new(site.span(offset), message)
            .hint(format!("did you mean `{meant}`?"));
    }
    SyntaxError { hint: unbalanced(&site), ..error }
}

/// Returns the error for a string, quoted name or comment that is never closed.
pub(crate) fn unclosed(token: Token) -> SyntaxError {
    let (what, hint) = match token.kind {
        TokenKind::String => ("string", r"close it, and write a quote inside it as `\'`"),
        TokenKind::Comment => ("comment", "close it with `*/`"),
        _ => ("quoted name", "close it with a backtick"),
    };
    let opening = Span { start: token.span.start, end: token.span.start + 1 };
    SyntaxError::new(opening, format!("this {what} is never closed")).hint(hint)
}

fn missing_expression(site: &ErrorSite) -> Option<SyntaxError> {
    let ends_one = |offset| AFTER_EXPRESSION.iter().any(|word| site.is(offset, word));
    let wants_one = ends_one(-2) && !site.is(-2, "AS") && !site.is(-3, ".")
        || [",", "=", "<>", "<", ">", "<=", ">=", "+", "-", "/", "NOT", "IN", "BY", "WHEN"]
            .iter()
            .any(|word| site.is(-2, word));
    (ends_one(-1) && wants_one && !site.word(0).is_empty()).then(|| {
        let message = format!("expected an expression before {}", quote(site.word(-1)));
        let hint = site.is(-2, ",").then(|| "remove the comma".to_owned());
        SyntaxError { hint, ..SyntaxError::new(site.span(-1), message) }
    })
}

/// Describes the few most useful alternatives that could have come next.
fn expected(rules: &[Rule]) -> Option<String> {
    let mut phrases: Vec<(u8, String)> = rules.iter().filter_map(|rule| describe(*rule)).collect();
    phrases.sort();
    phrases.dedup();
    let has = |wanted: &str| phrases.iter().any(|(_, phrase)| phrase == wanted);
    let (expression, operator, clause) = (has(EXPRESSION), has(OPERATOR), has(CLAUSE));
    phrases.retain(|(_, phrase)| !(expression && phrase == "a name" || operator && phrase == "IS"));
    if phrases.len() > MAX_EXPECTED || clause {
        phrases.retain(|(rank, _)| *rank < 4);
    }
    let phrases: Vec<_> =
        phrases.into_iter().map(|(_, phrase)| phrase).take(MAX_EXPECTED).collect();
    let (last, rest) = phrases.split_last()?;
    Some(if rest.is_empty() { last.clone() } else { format!("{} or {last}", rest.join(", ")) })
}

/// Returns a rank and a phrase for a rule. A phrase with a lower rank comes earlier in a message.
fn describe(rule: Rule) -> Option<(u8, String)> {
    let (rank, phrase) = match rule {
        Rule::expr
        | Rule::item
        | Rule::projection
        | Rule::sort_item
        | Rule::case_test
        | Rule::number => (0, EXPRESSION),
        Rule::pattern | Rule::chain | Rule::node | Rule::subpath => (0, "a pattern such as `(n)`"),
        Rule::name | Rule::variable | Rule::dotted_name | Rule::selector | Rule::declaration => {
            (0, "a name")
        }
        Rule::label_atom | Rule::label_and | Rule::label_or => (0, "a label"),
        Rule::target | Rule::set_item => (0, "a property or label"),
        Rule::type_name => (0, "a type"),
        Rule::close_paren => (1, "`)`"),
        Rule::close_bracket => (1, "`]`"),
        Rule::close_brace => (1, "`}`"),
        Rule::open_paren => (1, "`(`"),
        Rule::open_bracket => (1, "`[`"),
        Rule::open_brace => (1, "`{`"),
        Rule::colon => (1, "`:`"),
        Rule::equals | Rule::assign => (1, "`=`"),
        Rule::dash => (1, "`-`"),
        Rule::END | Rule::THEN => return Some((1, keyword(rule)?)),
        Rule::comma => (2, "`,`"),
        Rule::operator => (2, OPERATOR),
        Rule::statement | Rule::query | Rule::single_query | Rule::clause => (3, CLAUSE),
        Rule::bar => (4, "`|`"),
        Rule::string => (4, "a string"),
        _ => return Some((4, keyword(rule)?)),
    };
    Some((rank, phrase.to_owned()))
}

/// Checks whether the refused word or the one before it is a misspelt keyword. Returns that word's
/// offset and the keyword.
fn misspelling(site: &ErrorSite, expected: &[Rule]) -> Option<(isize, &'static str)> {
    let expected: Vec<_> = expected.iter().filter_map(|rule| keyword(*rule)).collect();
    [0, -1].into_iter().find_map(|offset| {
        let word = site.word(offset).to_ascii_uppercase();
        let is_name = site.token(offset)?.kind == TokenKind::Name;
        let is_key = [".", ":", "AS"].iter().any(|before| site.is(offset - 1, before));
        if !is_name || is_key || !(3..20).contains(&word.len()) || keywords().contains(&word) {
            return None;
        }
        // A word that parsed is most likely a variable, unless another name follows it directly.
        if offset < 0 && (word.len() < 4 || site.token(0)?.kind == TokenKind::Symbol) {
            return None;
        }
        let allowed = if word.len() > 5 { 2 } else { 1 };
        let scored =
            keywords().iter().map(|k| (strsim::osa_distance(&word, k), !expected.contains(k), k));
        let (distance, _, nearest) = scored.min()?;
        (distance <= allowed).then_some((offset, nearest.as_str()))
    })
}

/// Describes a bracket that is never closed or that closes nothing, if there is one.
fn unbalanced(site: &ErrorSite) -> Option<String> {
    let mut open: Vec<&Token> = Vec::new();
    let mut stray = None;
    for token in &site.tokens {
        let partner = match &site.text[token.span.range()] {
            "(" | "[" | "{" => {
                open.push(token);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        if open.pop_if(|last| &site.text[last.span.range()] == partner).is_none() {
            stray = Some(token);
            break;
        }
    }
    let (token, fault) = match open.last() {
        Some(token) => (*token, "is never closed"),
        None => (stray?, "closes nothing"),
    };
    let before = &site.text[..token.span.start];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    Some(format!(
        "the `{}` at line {line}, column {column} {fault}",
        &site.text[token.span.range()]
    ))
}
