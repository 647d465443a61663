//! Reads pest's output by rule, and returns an error where a part is missing.

use pest::iterators::{Pair, Pairs};

use crate::ast::Span;
use crate::error::{Result, SyntaxError};
use crate::rules::Rule;

/// One matched rule.
#[derive(Clone)]
pub(crate) struct Node<'t>(Pair<'t, Rule>);

/// Iterates over a node's children in order.
pub(crate) struct Cursor<'t> {
    pairs: Pairs<'t, Rule>,
    end: usize,
}

impl<'t> Node<'t> {
    pub fn new(pair: Pair<'t, Rule>) -> Self {
        Self(pair)
    }

    pub fn rule(&self) -> Rule {
        self.0.as_rule()
    }

    /// Returns a span that ends with the last token. The span from pest may also include the white
    /// space and comments after it.
    pub fn span(&self) -> Span {
        let mut last = self.0.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        Span { start: self.0.as_span().start(), end: last.as_span().end() }
    }

    pub fn text(&self) -> &'t str {
        &self.0.get_input()[self.span().range()]
    }

    pub fn children(&self) -> Cursor<'t> {
        Cursor { pairs: self.0.clone().into_inner(), end: self.0.as_span().end() }
    }

    pub fn all(&self, rule: Rule) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.children().filter(move |child| child.rule() == rule)
    }

    pub fn find(&self, rule: Rule) -> Option<Node<'t>> {
        self.all(rule).next()
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }

    /// Returns the first child that matches `rule`. Use it where the grammar guarantees one.
    pub fn get(&self, rule: Rule) -> Result<Node<'t>> {
        self.children().seek(rule)
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.span(), message)
    }

    /// Returns the error for a rule that the grammar does not allow here.
    pub fn misplaced(&self) -> SyntaxError {
        self.error("this cannot stand here")
    }
}

impl<'t> Cursor<'t> {
    pub fn peek(&self) -> Option<Node<'t>> {
        self.pairs.peek().map(Node)
    }

    /// Returns the next child. Use it where the grammar guarantees one.
    pub fn step(&mut self) -> Result<Node<'t>> {
        self.next().ok_or_else(|| self.ended())
    }

    /// Skips to the next child that matches `rule` and returns it. Use it where the grammar
    /// guarantees one.
    pub fn seek(&mut self, rule: Rule) -> Result<Node<'t>> {
        self.find(|child| child.rule() == rule).ok_or_else(|| self.ended())
    }

    fn ended(&self) -> SyntaxError {
        SyntaxError::new(Span { start: self.end, end: self.end }, "something is missing here")
    }
}

impl<'t> Iterator for Cursor<'t> {
    type Item = Node<'t>;

    fn next(&mut self) -> Option<Node<'t>> {
        self.pairs.next().map(Node)
    }
}
