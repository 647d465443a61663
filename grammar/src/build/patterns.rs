//! Builds the nodes, relationships and label expressions of a pattern.

use super::cursor::Node;
use super::{Builder, name};
use crate::ast::{
    Direction, Expr, ExprKind, Labels, Length, MapItem, Name, NodePattern, RelationshipPattern,
};
use crate::error::Result;
use crate::rules::Rule;

impl Builder {
    pub(super) fn node(&mut self, node: &Node) -> Result<NodePattern> {
        Ok(NodePattern {
            variable: node.find(Rule::variable).as_ref().map(name),
            labels: node.find(Rule::labels).map(|labels| self.labels(&labels)).transpose()?,
            properties: self.properties(node)?,
            filter: self.part(node, Rule::filter)?,
            span: node.span(),
        })
    }

    /// Builds a node pattern that the grammar parsed as an expression. It parses `({a: 1})` as a
    /// map, and `(n {a: 1})` as a map projection.
    pub(super) fn node_read_as_group(&mut self, group: &Node) -> Result<NodePattern> {
        let inside = group.get(Rule::expr)?;
        let invalid = || inside.error("expected a node, as a relationship follows");
        let Expr { kind, span } = self.expr(&inside)?;
        let (variable, entries) = match kind {
            ExprKind::Map(entries) => (None, entries),
            ExprKind::MapProjection(subject, items) => {
                let ExprKind::Variable(text) = subject.kind else { return Err(invalid()) };
                let entries = items.into_iter().map(|item| match item {
                    MapItem::Entry(key, value) if key.span.start != value.span.start => {
                        Ok((key, value))
                    }
                    _ => Err(invalid()),
                });
                (Some(Name { text, span: subject.span }), entries.collect::<Result<_>>()?)
            }
            _ => return Err(invalid()),
        };
        Ok(NodePattern {
            variable,
            labels: None,
            properties: Some(Expr { kind: ExprKind::Map(entries), span }),
            filter: self.part(group, Rule::filter)?,
            span: group.span().to(group.get(Rule::close_paren)?.span()),
        })
    }

    pub(super) fn relationship(&mut self, node: &Node) -> Result<RelationshipPattern> {
        let types = node.find(Rule::labels);
        if let Some(types) = types.as_ref().filter(|types| types.all(Rule::label_or).count() > 1) {
            return Err(types
                .error("a relationship has only one type")
                .hint("write `:A|B` for either"));
        }
        let length = match (node.find(Rule::length), node.find(Rule::quantifier)) {
            (Some(_), Some(again)) => {
                return Err(again.error("this relationship already has a length"));
            }
            (Some(range), None) => Some(length(&range, 1, Rule::dots)?),
            (None, Some(range)) => Some(quantifier(&range)?),
            (None, None) => None,
        };
        Ok(RelationshipPattern {
            variable: node.find(Rule::variable).as_ref().map(name),
            types: types.map(|types| self.labels(&types)).transpose()?,
            direction: match (node.has(Rule::left_arrow), node.has(Rule::right_arrow)) {
                (false, true) => Direction::Right,
                (true, false) => Direction::Left,
                _ => Direction::Either,
            },
            length,
            properties: self.properties(node)?,
            filter: self.part(node, Rule::filter)?,
            span: node.span(),
        })
    }

    pub(super) fn properties(&mut self, node: &Node) -> Result<Option<Expr>> {
        let found =
            node.children().find(|child| matches!(child.rule(), Rule::map | Rule::parameter));
        found.map(|found| self.subtree(found.span(), |this| this.atom(&found))).transpose()
    }

    pub(super) fn labels(&mut self, node: &Node) -> Result<Labels> {
        self.subtree(node.span(), |this| {
            let parts = node
                .children()
                .filter(|part| !matches!(part.rule(), Rule::bang | Rule::close_paren | Rule::IS));
            let parts = parts.map(|part| match part.rule() {
                Rule::name if part.text() == "``" => Err(part.error("a label cannot be empty")),
                Rule::name => Ok(Labels::Name(name(&part))),
                Rule::wildcard => Ok(Labels::Wildcard),
                Rule::dynamic => {
                    let names = this.expr(&part.get(Rule::expr)?)?.into();
                    Ok(Labels::Dynamic { any: part.has(Rule::ANY_), names })
                }
                _ => this.labels(&part),
            });
            let mut parts = parts.collect::<Result<Vec<_>>>()?;
            let labels = match node.rule() {
                Rule::label_or | Rule::test_or if parts.len() != 1 => Labels::Or(parts),
                _ if parts.len() != 1 => Labels::And(parts),
                _ if node.all(Rule::bang).count() % 2 == 1 => Labels::Not(parts.remove(0).into()),
                _ => return Ok(parts.remove(0)),
            };
            this.add_level(node.span())?;
            Ok(labels)
        })
    }
}

pub(super) fn quantifier(node: &Node) -> Result<Length> {
    length(node, node.has(Rule::plus).into(), Rule::comma)
}

/// Reads the bounds of a length. A single number without the `separator` is both the minimum and
/// the maximum.
fn length(node: &Node, default_min: u64, separator: Rule) -> Result<Length> {
    let bound = |rule| {
        let digits = node.find(rule);
        digits
            .map(|n| n.text().parse().map_err(|_| n.error("this length is too large")))
            .transpose()
    };
    let (min, max) = (bound(Rule::lower)?, bound(Rule::upper)?);
    Ok(Length { min: min.unwrap_or(default_min), max: if node.has(separator) { max } else { min } })
}
