//! `CASE`, whose extended form (`WHEN > 3`, `WHEN 1, 2`) is rewritten into the two plain ones.

use super::{Builder, operators, variable};
use crate::ast::{ComparisonOp, Expr, ExprKind, LogicOp, Name};
use crate::cursor::Node;
use crate::error::Result;
use crate::parser::Rule;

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

        // `[it IN [subject] | CASE WHEN it > 3 ... END][0]` computes the subject once.
        let span = node.span();
        let it = Name { text: " subject".into(), span: subject.span };
        let branches = self.each(node, Rule::branch, |this, branch| {
            let mut tests =
                this.each(branch, Rule::case_test, |this, test| this.case_test(&it, test))?;
            let test = match tests.len() {
                1 => tests.remove(0),
                _ => Expr { kind: ExprKind::Logic(LogicOp::Or, tests), span: branch.span() },
            };
            Ok((test, this.expr(&branch.get(Rule::expr)?)?))
        })?;
        self.height += 2;
        let map = self.above(ExprKind::Case { subject: None, branches, otherwise }, span)?;
        let list = Expr { kind: ExprKind::List(vec![*subject]), span }.into();
        let once =
            ExprKind::ListComprehension { variable: it, list, filter: None, map: Some(map.into()) };
        Ok(ExprKind::Index(
            self.above(once, span)?.into(),
            Expr { kind: ExprKind::Int(0), span }.into(),
        ))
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
