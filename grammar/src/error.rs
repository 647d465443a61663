//! Defines the error that says why a text is not valid Cypher.
//!
//! May use: `limits`, `ast`.

use crate::ast::Span;

/// A parse error. It points to the place in the text, and suggests a fix where it can.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    /// This is true if the text is too long or nested too deeply. It may otherwise be valid.
    pub limit: bool,
}

pub(crate) type Result<T> = std::result::Result<T, SyntaxError>;

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None, limit: false }
    }

    pub(crate) fn limit(span: Span, message: impl Into<String>) -> Self {
        Self { limit: true, ..Self::new(span, message) }
    }

    pub(crate) fn too_deep(span: Span) -> Self {
        Self::limit(
            span,
            format!("the query is nested more than {} levels deep", crate::limits::MAX_HEIGHT),
        )
        .hint("split it into steps with WITH")
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// Quotes a piece of the query for a message. The result is short, has one line, and has its
/// control characters escaped.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN: usize = 30;
    let mut quoted = String::from("`");
    for c in text.chars().take(SHOWN) {
        if c.is_control() { quoted.extend(c.escape_default()) } else { quoted.push(c) }
    }
    quoted + if text.chars().nth(SHOWN).is_some() { "...`" } else { "`" }
}
