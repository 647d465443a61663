//! Builds a tree from a flat sequence of operands and operators, according to their precedence.

use super::cursor::{Cursor, Node};
use super::{Builder, literals, name, types};
use crate::ast::{
    ArithmeticOp, ComparisonOp, Expr, ExprKind, LogicOp, NormalForm, PredicateOp, Span,
};
use crate::error::Result;
use crate::rules::Rule;

/// The levels are listed from the one that binds loosest to the one that binds tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    Xor,
    And,
    Not,
    Comparison,
    /// This level also includes `IS NULL` and `IS :: TYPE`.
    Predicate,
    Sum,
    Product,
    Power,
    Sign,
    /// This level holds `.key`, `[index]` and `:Label`.
    Postfix,
}

#[derive(Clone, Copy)]
enum Infix {
    Logic(LogicOp),
    Comparison(ComparisonOp),
    Predicate(PredicateOp),
    Arithmetic(ArithmeticOp),
}

/// Lists each infix operator by its symbol or its first word.
const OPERATORS: [(&str, Precedence, Infix); 22] = [
    ("OR", Precedence::Or, Infix::Logic(LogicOp::Or)),
    ("XOR", Precedence::Xor, Infix::Logic(LogicOp::Xor)),
    ("AND", Precedence::And, Infix::Logic(LogicOp::And)),
    ("=", Precedence::Comparison, Infix::Comparison(ComparisonOp::Equal)),
    ("<>", Precedence::Comparison, Infix::Comparison(ComparisonOp::NotEqual)),
    ("!=", Precedence::Comparison, Infix::Comparison(ComparisonOp::NotEqual)),
    ("<", Precedence::Comparison, Infix::Comparison(ComparisonOp::Less)),
    ("<=", Precedence::Comparison, Infix::Comparison(ComparisonOp::LessOrEqual)),
    (">", Precedence::Comparison, Infix::Comparison(ComparisonOp::Greater)),
    (">=", Precedence::Comparison, Infix::Comparison(ComparisonOp::GreaterOrEqual)),
    ("IN", Precedence::Predicate, Infix::Predicate(PredicateOp::In)),
    ("STARTS", Precedence::Predicate, Infix::Predicate(PredicateOp::StartsWith)),
    ("ENDS", Precedence::Predicate, Infix::Predicate(PredicateOp::EndsWith)),
    ("CONTAINS", Precedence::Predicate, Infix::Predicate(PredicateOp::Contains)),
    ("=~", Precedence::Predicate, Infix::Predicate(PredicateOp::Matches)),
    ("+", Precedence::Sum, Infix::Arithmetic(ArithmeticOp::Add)),
    ("-", Precedence::Sum, Infix::Arithmetic(ArithmeticOp::Subtract)),
    ("||", Precedence::Sum, Infix::Arithmetic(ArithmeticOp::Concatenate)),
    ("*", Precedence::Product, Infix::Arithmetic(ArithmeticOp::Multiply)),
    ("/", Precedence::Product, Infix::Arithmetic(ArithmeticOp::Divide)),
    ("%", Precedence::Product, Infix::Arithmetic(ArithmeticOp::Modulo)),
    ("^", Precedence::Power, Infix::Arithmetic(ArithmeticOp::Power)),
];

fn infix(node: &Node) -> Result<(Precedence, Infix)> {
    let text = node.text();
    let word =
        text.split(|c: char| !c.is_ascii_alphabetic()).next().filter(|word| !word.is_empty());
    let found = OPERATORS.iter().find(|entry| entry.0.eq_ignore_ascii_case(word.unwrap_or(text)));
    found.map(|entry| (entry.1, entry.2)).ok_or_else(|| node.misplaced())
}

/// Returns the precedence of an infix or postfix operator.
fn precedence(node: &Node) -> Result<Precedence> {
    Ok(match node.rule() {
        Rule::operator => infix(node)?.0,
        Rule::null_test | Rule::type_test | Rule::form_test => Precedence::Predicate,
        _ => Precedence::Postfix,
    })
}

/// Builds `left operator right` as a new node with two operands.
pub(super) fn binary(left: Expr, operator: &Node, right: Expr) -> Result<ExprKind> {
    Ok(match infix(operator)?.1 {
        Infix::Logic(op) => ExprKind::Logic(op, vec![left, right]),
        Infix::Comparison(op) => ExprKind::Comparison(left.into(), vec![(op, right)]),
        Infix::Predicate(op) => ExprKind::Predicate(op, left.into(), right.into()),
        Infix::Arithmetic(op) => ExprKind::Arithmetic(left.into(), vec![(op, right)]),
    })
}

impl Builder {
    pub fn expr(&mut self, node: &Node) -> Result<Expr> {
        self.rest_of_expr(&mut node.children())
    }

    pub(super) fn rest_of_expr(&mut self, run: &mut Cursor) -> Result<Expr> {
        self.tighter_than(Precedence::Lowest, run)
    }

    /// Builds an expression from `run`, and stops at the first operator that binds no tighter than
    /// `floor`.
    fn tighter_than(&mut self, floor: Precedence, run: &mut Cursor) -> Result<Expr> {
        let first = run.step()?;
        self.subtree(first.span(), |this| {
            let mut left = this.operand(&first, run)?;
            // If this loop has made `left` a chain of operators, this holds the chain's precedence.
            let mut chain = None;
            while let Some(next) = run.peek() {
                let level = precedence(&next)?;
                if level <= floor {
                    break;
                }
                run.next();
                let start = left.span;
                left = if next.rule() != Rule::operator {
                    let kind = this.postfix(left, &next)?;
                    this.above(kind, start.to(next.span()))?
                } else if chain == Some(level) {
                    this.extend_chain(left, &next, run)?
                } else {
                    let right = this.tighter_than(level, run)?;
                    let span = start.to(right.span);
                    this.above(binary(left, &next, right)?, span)?
                };
                chain = Some(level).filter(|level| *level != Precedence::Predicate);
            }
            Ok(left)
        })
    }

    /// Adds one more operand to a chain. That does not add a level to the tree.
    fn extend_chain(&mut self, mut chain: Expr, operator: &Node, run: &mut Cursor) -> Result<Expr> {
        let (level, op) = infix(operator)?;
        self.height -= 1;
        let right = self.tighter_than(level, run)?;
        chain.span = chain.span.to(right.span);
        match (&mut chain.kind, op) {
            (ExprKind::Logic(_, operands), _) => operands.push(right),
            (ExprKind::Comparison(_, rest), Infix::Comparison(op)) => rest.push((op, right)),
            (ExprKind::Arithmetic(_, rest), Infix::Arithmetic(op)) => rest.push((op, right)),
            _ => return Err(operator.misplaced()),
        }
        self.add_level(chain.span)?;
        Ok(chain)
    }

    fn operand(&mut self, first: &Node, run: &mut Cursor) -> Result<Expr> {
        let start = first.span();
        let prefixed = |kind: fn(Box<Expr>) -> ExprKind, operand: Expr| -> (ExprKind, Span) {
            let span = start.to(operand.span);
            (kind(operand.into()), span)
        };
        let (kind, span) = match (first.rule(), run.peek()) {
            (Rule::NOT, _) => prefixed(ExprKind::Not, self.tighter_than(Precedence::Not, run)?),
            (Rule::sign, _) if first.text() == "+" => {
                return self.tighter_than(Precedence::Sign, run);
            }
            (Rule::sign, Some(number)) if number.rule() == Rule::number => {
                run.next();
                (literals::number(&number, true)?, start.to(number.span()))
            }
            (Rule::sign, _) => {
                prefixed(ExprKind::Negate, self.tighter_than(Precedence::Sign, run)?)
            }
            _ => return self.atom(first),
        };
        self.above(kind, span)
    }

    pub(super) fn postfix(&mut self, operand: Expr, node: &Node) -> Result<ExprKind> {
        let (operand, negated) = (Box::new(operand), node.has(Rule::NOT));
        Ok(match node.rule() {
            Rule::property => ExprKind::Property(operand, name(&node.get(Rule::name)?)),
            Rule::label_test => ExprKind::HasLabels(operand, self.labels(node)?),
            Rule::null_test => ExprKind::IsNull { operand, negated },
            Rule::type_test => ExprKind::IsType {
                operand,
                expected: types::union(&node.get(Rule::type_union)?)?,
                negated,
            },
            Rule::form_test => {
                let written = node.find(Rule::normal_form).map(|it| it.text().to_ascii_uppercase());
                let form = match written.as_deref() {
                    Some("NFD") => NormalForm::Nfd,
                    Some("NFKC") => NormalForm::Nfkc,
                    Some("NFKD") => NormalForm::Nfkd,
                    _ => NormalForm::Nfc,
                };
                ExprKind::IsNormalized { operand, form, negated }
            }
            _ if node.has(Rule::dots) => {
                let (mut bounds, mut side) = ([None, None], 0);
                for child in node.children() {
                    match child.rule() {
                        Rule::expr => bounds[side] = Some(Box::new(self.expr(&child)?)),
                        _ => side = 1,
                    }
                }
                let [from, to] = bounds;
                ExprKind::Slice { list: operand, from, to }
            }
            _ => ExprKind::Index(operand, self.expr(&node.get(Rule::expr)?)?.into()),
        })
    }
}
