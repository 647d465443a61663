//! Builds `CASE`. Its extended form (`WHEN > 3`, `WHEN 1, 2`) is rewritten into the two plain
//! forms.

use super::cursor::Node;
use super::{Builder, operators, variable};
use crate::ast::{ComparisonOp, Expr, ExprKind, LogicOp, Name};
use crate::error::Result;
use crate::rules::Rule;

/// The rewrite adds this many levels to the tree above each test.
const ADDED_HEIGHT: usize = 5;

impl Builder {
    pub(super) fn case(&mut self, node: &Node) -> Result<ExprKind> {
        let (mut subject, mut otherwise, mut after_else) = (None, None, false);
        for child in node.children() {
            match child.rule() {
                Rule::ELSE => after_else = true,
                Rule::expr if after_else => otherwise = Some(Box::new(self.expr(&child)?)),
                Rule::expr => subject = Some(Box::new(self.expr(&child)?)),
                _ => {}
            }
        }
        let Some(extended) = node.all(Rule::branch).find(is_extended) else {
            let branches = self.each(node, Rule::branch, |this, branch| {
                let test = this.expr(&branch.get(Rule::case_test)?.get(Rule::expr)?)?;
                Ok((test, this.expr(&branch.get(Rule::expr)?)?))
            })?;
            return Ok(ExprKind::Case { subject, branches, otherwise });
        };
        let subject = subject.ok_or_else(|| {
            extended
                .error("this WHEN has nothing to compare with")
                .hint("write `CASE value WHEN ...`")
        })?;

        // The result is `CASE [it IN [subject] | CASE WHEN it > 3 THEN 0 ... END][0] WHEN 0 THEN
        // ... END`. This computes the subject once. It also keeps the branches' results outside the
        // comprehension, so that they may contain aggregates.
        let span = node.span();
        let at = |kind| Expr { kind, span };
        let it = Name { text: " subject".into(), span: subject.span };
        let (mut choices, mut branches) = (Vec::new(), Vec::new());
        for (branch, number) in node.all(Rule::branch).zip(0..) {
            let mut tests =
                self.each(&branch, Rule::case_test, |this, test| this.case_test(&it, test))?;
            let test = match tests.len() {
                1 => tests.remove(0),
                _ => at(ExprKind::Logic(LogicOp::Or, tests)),
            };
            choices.push((test, at(ExprKind::Int(number))));
            branches.push((at(ExprKind::Int(number)), self.expr(&branch.get(Rule::expr)?)?));
        }
        let chosen = at(ExprKind::ListComprehension {
            variable: it,
            list: at(ExprKind::List(vec![*subject])).into(),
            filter: None,
            map: Some(
                at(ExprKind::Case { subject: None, branches: choices, otherwise: None }).into(),
            ),
        });
        self.height += ADDED_HEIGHT;
        let subject = at(ExprKind::Index(chosen.into(), at(ExprKind::Int(0)).into()));
        Ok(ExprKind::Case { subject: Some(subject.into()), branches, otherwise })
    }

    fn case_test(&mut self, subject: &Name, node: &Node) -> Result<Expr> {
        let (subject, first) = (variable(subject), node.children().step()?);
        let kind = match first.rule() {
            Rule::expr => ExprKind::Comparison(
                subject.into(),
                vec![(ComparisonOp::Equal, self.expr(&first)?)],
            ),
            Rule::operator => {
                operators::binary(subject, &first, self.expr(&node.get(Rule::expr)?)?)?
            }
            _ => self.postfix(subject, &first)?,
        };
        Ok(Expr { kind, span: node.span() })
    }
}

fn is_extended(branch: &Node) -> bool {
    let plain = |test: Node| test.children().all(|part| part.rule() == Rule::expr);
    branch.has(Rule::comma) || !branch.all(Rule::case_test).all(plain)
}
