//! Builds a path pattern from its nodes, relationships, parentheses and selector.

use super::cursor::Node;
use super::patterns::quantifier;
use super::{Builder, name};
use crate::ast::{Expr, ExprKind, Link, NodePattern, Pattern, Selector, Shortest, Span};
use crate::error::{Result, SyntaxError};
use crate::rules::Rule;

impl Builder {
    /// Builds a pattern from any rule that holds one chain of nodes and relationships, even inside
    /// parentheses or `shortestPath`.
    pub(super) fn pattern(&mut self, node: &Node) -> Result<Pattern> {
        let holder = node.find(Rule::shortest).unwrap_or_else(|| node.clone());
        let chain =
            self.chain(holder.find(Rule::chain).unwrap_or_else(|| holder.clone()), false)?;
        let shortest = match holder.rule() {
            Rule::shortest if holder.has(Rule::SHORTESTPATH) => Some(Shortest::One),
            Rule::shortest => Some(Shortest::All),
            _ => None,
        };
        let selector = node.find(Rule::choice).map(|choice| self.path_selector(&choice));
        let variable = node.find(Rule::variable).as_ref().map(name);
        let (selector, span) = (selector.transpose()?.flatten().map(Box::new), node.span());
        Ok(Pattern { variable, shortest, selector, span, ..chain })
    }

    /// Returns `None` for `ALL`, which keeps every path.
    fn path_selector(&mut self, node: &Node) -> Result<Option<Selector>> {
        if node.has(Rule::ALL) && !node.has(Rule::SHORTEST) {
            return Ok(None);
        }
        let written = node.find(Rule::lower).map(|digits| match digits.text().parse() {
            Ok(0) => Err(digits.error("a selector must keep at least one path")),
            count => count.map_err(|_| digits.error("this number is too large")),
        });
        let kind = ExprKind::Int(written.transpose()?.unwrap_or(1));
        let count = self.properties(node)?.unwrap_or(Expr { kind, span: node.span() });
        let groups = [Rule::ALL, Rule::GROUP, Rule::GROUPS].into_iter().any(|it| node.has(it));
        Ok(Some(Selector { count, groups }))
    }

    fn chain(&mut self, mut chain: Node, in_group: bool) -> Result<Pattern> {
        let (mut inner_variables, mut filters) = (Vec::new(), Vec::new());
        while let Some(inner) = chain.find(Rule::subpath).filter(|it| !it.has(Rule::quantifier)) {
            if chain.children().count() > 1 {
                return Err(not_joined(&inner));
            }
            inner_variables.extend(inner.find(Rule::variable).as_ref().map(name));
            filters.extend(self.part(&inner, Rule::filter)?);
            chain = inner.get(Rule::chain)?;
        }
        let span = chain.span();
        let mut start = match chain.rule() {
            Rule::node_or_group => self.node_read_as_group(&chain)?,
            _ => anonymous(span),
        };
        // `is_open` says whether the last node so far is an anonymous one that a written one replaces.
        let (mut steps, mut is_open) = (Vec::new(), true);
        for piece in chain.children() {
            match piece.rule() {
                Rule::node if !is_open => return Err(not_joined(&piece)),
                Rule::node => {
                    *steps.last_mut().map_or(&mut start, |(_, node)| node) = self.node(&piece)?
                }
                Rule::step => {
                    let relationship = self.relationship(&piece.get(Rule::relationship)?)?;
                    if in_group && relationship.length.is_some() {
                        return Err(nested(relationship.span));
                    }
                    let node = self.node(&piece.get(Rule::node)?)?;
                    steps.push((Link::Relationship(relationship.into()), node));
                }
                Rule::subpath if in_group => return Err(nested(piece.span())),
                Rule::subpath => steps.push((self.path_group(&piece)?, anonymous(piece.span()))),
                _ => {}
            }
            is_open = piece.rule() == Rule::subpath;
        }
        let (variable, shortest, selector) = (None, None, None);
        Ok(Pattern { variable, shortest, selector, start, steps, inner_variables, filters, span })
    }

    fn path_group(&mut self, node: &Node) -> Result<Link> {
        let length = quantifier(&node.find(Rule::quantifier).ok_or_else(|| not_joined(node))?)?;
        let mut pattern = self.chain(node.get(Rule::chain)?, true)?;
        if node.has(Rule::variable) || !pattern.inner_variables.is_empty() {
            return Err(node
                .error("a quantified path pattern cannot name its path")
                .hint("name the whole path, before the first parenthesis"));
        } else if pattern.steps.is_empty() {
            return Err(node.error("a quantified path pattern needs a relationship"));
        }
        pattern.filters.extend(self.part(node, Rule::filter)?);
        Ok(Link::Group(Box::new(Pattern { span: node.span(), ..pattern }), length))
    }
}

fn anonymous(span: Span) -> NodePattern {
    NodePattern { variable: None, labels: None, properties: None, filter: None, span }
}

fn not_joined(piece: &Node) -> SyntaxError {
    piece
        .error("only a quantified path pattern can stand directly beside another pattern")
        .hint("put a comma or a relationship between them")
}

fn nested(span: Span) -> SyntaxError {
    SyntaxError::new(span, "a quantified path pattern cannot hold another quantifier")
}
