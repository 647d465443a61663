//! Parses a text. It checks the limits, runs pest on a stack that is large enough, and builds the
//! tree.
//!
//! May use: `diagnose`, `build`, `tokens`, `error`, `rules`, `limits`, `ast`.

use pest::Parser;

use crate::ast::{Expr, Mode, Signature, Span, Statement};
use crate::build::{Builder, Node};
use crate::diagnose::{diagnose, unclosed};
use crate::error::{Result, SyntaxError};
use crate::limits::{MAX_HEIGHT, MAX_LENGTH, MAX_NESTING, MAX_TOKENS};
use crate::rules::{Cypher, Rule};
use crate::tokens::Scanner;

/// The stack that pest's generated code needs for one level of nesting, in bytes. It leaves a
/// margin even in a debug build.
const STACK_PER_LEVEL: usize = 64 << 10;

/// Parses one statement, with or without a final `;`.
pub fn parse(text: &str) -> Result<Statement> {
    let mut mode = Mode::Run;
    let mut nodes = run(Rule::whole_statement, text)?.into_iter();
    loop {
        let node = nodes.next().ok_or_else(|| missing(text))?;
        match node.rule() {
            Rule::EXPLAIN | Rule::PROFILE if mode != Mode::Run => {
                return Err(node.error("a statement takes EXPLAIN or PROFILE, once"));
            }
            Rule::settings => check_version(&node)?,
            Rule::EXPLAIN => mode = Mode::Explain,
            Rule::PROFILE => mode = Mode::Profile,
            _ => return Builder::default().statement(&node, mode),
        }
    }
}

fn check_version(settings: &Node) -> Result<()> {
    match settings.find(Rule::version) {
        Some(version) if !matches!(version.text().split('.').next(), Some("5" | "25")) => {
            Err(version.error("this version of Cypher is not supported").hint("write `CYPHER 5`"))
        }
        _ => Ok(()),
    }
}

/// Parses one expression, such as a parameter's value typed at a prompt.
pub fn parse_expression(text: &str) -> Result<Expr> {
    Builder::default()
        .expr(run(Rule::whole_expression, text)?.first().ok_or_else(|| missing(text))?)
}

/// Parses a signature such as `ns.name(a :: STRING, n :: INTEGER = 3) :: (column, other)`. The part
/// after the parameters is optional. For a function, that part is a type instead of columns.
pub fn parse_signature(text: &str) -> Result<Signature> {
    let nodes = run(Rule::whole_signature, text)?;
    Builder::default().signature(nodes.first().ok_or_else(|| missing(text))?)
}

fn run(rule: Rule, text: &str) -> Result<Vec<Node<'_>>> {
    let stack = (levels(text)? + 4) * STACK_PER_LEVEL;
    match stacker::maybe_grow(stack, stack, || Cypher::parse(rule, text)) {
        Ok(pairs) => Ok(pairs.map(Node::new).collect()),
        Err(error) => Err(diagnose(text, &error)),
    }
}

/// Checks the limits and looks for unclosed tokens in one pass, and estimates how deep pest will
/// recurse. If the estimate is too low, pest's own stack guard returns an error.
fn levels(text: &str) -> Result<usize> {
    if text.len() > MAX_LENGTH {
        let message = format!("the query is longer than {} MiB", MAX_LENGTH >> 20);
        return Err(SyntaxError::limit(Span::default(), message).hint("pass data as parameters"));
    }
    let (mut open, mut deepest, mut cases) = (0_usize, 0, 0);
    for (count, token) in Scanner::new(text).enumerate() {
        if count == MAX_TOKENS {
            let message = format!("the query has more than {MAX_TOKENS} words and symbols");
            return Err(SyntaxError::limit(token.span, message).hint("pass data as parameters"));
        }
        match &text[token.span.range()] {
            _ if !token.closed => return Err(unclosed(token)),
            "(" | "[" | "{" => open += 1,
            ")" | "]" | "}" => open = open.saturating_sub(1),
            word => cases += usize::from(word.eq_ignore_ascii_case("case")),
        }
        if open > MAX_NESTING {
            let message = format!("brackets are nested more than {MAX_NESTING} deep");
            return Err(SyntaxError::limit(token.span, message)
                .hint("split the query into steps with WITH"));
        }
        deepest = deepest.max(open);
    }
    Ok(deepest + cases.min(MAX_HEIGHT))
}

fn missing(text: &str) -> SyntaxError {
    SyntaxError::new(Span { start: 0, end: text.len() }, "nothing to parse")
}
