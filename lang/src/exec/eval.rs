//! Evaluates an expression on a row.

use std::sync::Arc;

use chronicle_engine::{Map, Value};
use chronicle_grammar::ast::{ArithmeticOp, ComparisonOp, LogicOp, NormalForm, PredicateOp};

use super::Executor;
use super::entity::{expected, path};
use crate::budget::Meter;
use crate::expr::{Callee, Expr, Key};
use crate::functions::{conforms, operators};
use crate::{Error, ErrorKind, Result};

/// One query caches at most this many compiled regular expressions.
const MAX_PATTERNS: usize = 32;
/// A regular expression in `(?x)` mode may end with a comment. This newline ends such a comment,
/// and is otherwise ignored in that mode.
const NEWLINE: char = '\n';

impl Executor<'_> {
    #[inline]
    pub(super) fn eval(&self, expr: &Expr, row: &[Value]) -> Result<Value> {
        match expr {
            Expr::Slot(slot) => Ok(row[*slot].clone()),
            Expr::Const(value) => Ok(value.clone()),
            Expr::Parameter(at) => Ok(self.bindings.parameters[*at].clone()),
            Expr::Property(of, key) if let Expr::Slot(slot) = **of => {
                self.property(&row[slot], key)
            }
            _ => crate::budget::with_stack(|| self.compute(expr, row)),
        }
    }

    /// Evaluates the expressions, and replaces the contents of `values` with the results.
    pub(super) fn eval_into(
        &self,
        exprs: &[Expr],
        row: &[Value],
        values: &mut Vec<Value>,
    ) -> Result<()> {
        values.clear();
        values.reserve(exprs.len());
        let mut reservation = self.reservation();
        for expr in exprs {
            values.push(self.eval(expr, row)?);
            reservation.grew(0, |size| size.add(&*values))?;
        }
        Ok(())
    }

    /// Evaluates a condition. `None` stands for null.
    #[inline(always)]
    pub(super) fn truth(&self, expr: &Expr, row: &[Value]) -> Result<Option<bool>> {
        match expr {
            Expr::HasLabels(of, test) if let Expr::Slot(slot) = **of => {
                self.has_labels(&row[slot], test)
            }
            Expr::Comparison(first, rest) => match &rest[..] {
                [(op, second)]
                    if let Some(truth) = self.compare_numbers(first, *op, second, row) =>
                {
                    Ok(Some(truth))
                }
                _ => self.comparison(first, rest, row),
            },
            _ => self.boolean(expr, row),
        }
    }

    fn boolean(&self, expr: &Expr, row: &[Value]) -> Result<Option<bool>> {
        match self.eval(expr, row)? {
            Value::Bool(truth) => Ok(Some(truth)),
            Value::Null => Ok(None),
            other => Err(expected("a boolean", &other)),
        }
    }

    #[inline]
    pub(super) fn all_hold<'e>(
        &self,
        conditions: impl IntoIterator<Item = &'e Expr>,
        row: &[Value],
    ) -> Result<bool> {
        for condition in conditions {
            if self.unwatched(|| self.truth(condition, row))? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Evaluates an expression that must be a list. `None` stands for null.
    pub(super) fn list(&self, expr: &Expr, row: &[Value]) -> Result<Option<Arc<[Value]>>> {
        match self.eval(expr, row)? {
            Value::List(items) => Ok(Some(items)),
            Value::Null => Ok(None),
            other => Err(expected("a list", &other)),
        }
    }

    fn compute(&self, expr: &Expr, row: &[Value]) -> Result<Value> {
        let (budget, eval) = (&self.run.budget, |expr| self.eval(expr, row));
        let all = |exprs| {
            let mut values = Vec::new();
            self.eval_into(exprs, row, &mut values).map(|()| values)
        };
        match expr {
            Expr::Slot(_) | Expr::Const(_) | Expr::Parameter(_) => eval(expr),
            Expr::Outer(depth, slot) => {
                let mut rows = std::iter::successors(self.bindings.outer, |(_, next)| next.outer);
                Ok(rows.nth(depth - 1).map_or(Value::Null, |(row, _)| row[*slot].clone()))
            }
            Expr::Property(of, key) => self.property(&eval(of)?, key),
            Expr::HasLabels(of, test) => Ok(self.has_labels(&eval(of)?, test)?.into()),
            Expr::List(items) => budget.built(all(items)?.into()),
            Expr::Map { base, all, entries } => self.map(base.as_deref(), *all, entries, row),
            Expr::Index(pair) => self.index(&eval(&pair[0])?, &eval(&pair[1])?),
            Expr::Slice(parts) => {
                let (list, from, to) = (eval(&parts[0])?, eval(&parts[1])?, eval(&parts[2])?);
                budget.made(operators::slice(&list, Some(&from), Some(&to))?)
            }
            Expr::Not(operand) => Ok(self.truth(operand, row)?.map(|truth| !truth).into()),
            Expr::Negate(operand) => operators::negate(&eval(operand)?),
            Expr::Logic(op, operands) => self.logic(*op, operands, row).map(Value::from),
            Expr::Comparison(first, rest) => self.comparison(first, rest, row).map(Value::from),
            Expr::Arithmetic(first, rest, span) => {
                self.arithmetic(first, rest, row).map_err(|error| error.at(*span))
            }
            Expr::Predicate(op, pair) => self.predicate(*op, &eval(&pair[0])?, &eval(&pair[1])?),
            Expr::IsNull(operand) => Ok(eval(operand)?.is_null().into()),
            Expr::IsType(operand, wanted) => Ok(conforms(&eval(operand)?, wanted).into()),
            Expr::Call(callee, arguments, span) => {
                let value = match &arguments[..] {
                    [only] => self.function(callee, &mut [eval(only)?]),
                    [a, b] => self.function(callee, &mut [eval(a)?, eval(b)?]),
                    _ => self.function(callee, &mut all(arguments)?),
                };
                budget.made(value.map_err(|error| error.at(*span))?)
            }
            Expr::Coalesce(options) => {
                let mut values = options.iter().map(eval);
                values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
            }
            Expr::Case { subject, branches, otherwise } => {
                let subject = subject.as_deref().map(eval).transpose()?;
                for (when, then) in branches {
                    let is_met = match &subject {
                        Some(subject) => operators::equals(subject, &eval(when)?),
                        None => self.truth(when, row)?,
                    };
                    if is_met == Some(true) {
                        return eval(then);
                    }
                }
                eval(otherwise)
            }
            Expr::Comprehension { list, filter, map } => self.comprehension(list, filter, map, row),
            Expr::Quantified { quantifier, list, filter } => {
                self.quantified(*quantifier, list, filter, row).map(Value::from)
            }
            Expr::Reduce { initial, list, step } => self.reduce(initial, list, step, row),
            Expr::Path(parts) => budget.made(path(&all(parts)?)?),
            Expr::Subquery { kind, plan, .. } => self.subquery(*kind, self.run.subplan(*plan), row),
        }
    }

    fn function(&self, callee: &Callee, arguments: &mut [Value]) -> Result<Value> {
        self.run.budget.pass_over(arguments)?;
        match callee {
            Callee::Pure(function) => function.call(arguments, &self.run.env()),
            Callee::Graph(function) => self.graph_function(*function, &arguments[0]),
            Callee::HasLabels(test) => self.has_dynamic_labels(arguments, test).map(Value::from),
            Callee::IsNormalized(form) => {
                Ok(arguments[0].as_str().map(is_normalized(*form)).into())
            }
            Callee::Host(function) => {
                let signature = &function.signature;
                for (value, formal) in arguments.iter_mut().zip(&signature.parameters) {
                    let given = std::mem::take(value);
                    *value = self.conform(
                        given,
                        &formal.declared,
                        &signature.name.text,
                        &formal.name.text,
                    )?;
                }
                (function.body)(&Meter::new(&self.run.budget), arguments)
            }
        }
    }

    fn map(
        &self,
        base: Option<&Expr>,
        all: bool,
        entries: &[(Arc<str>, Expr)],
        row: &[Value],
    ) -> Result<Value> {
        let mut map = match base.map(|base| self.eval(base, row)).transpose()? {
            Some(Value::Null) => return Ok(Value::Null),
            Some(base) if all => self.properties(&base)?,
            _ => Map::new(),
        };
        let mut reservation = self.reservation();
        for (key, value) in entries {
            map.insert(Arc::clone(key), self.eval(value, row)?);
            reservation.grew(0, |size| size.add(map.values()))?;
        }
        self.run.budget.built(map.into())
    }

    fn index(&self, of: &Value, at: &Value) -> Result<Value> {
        match (of, at) {
            (Value::Null, _) | (_, Value::Null) => Ok(Value::Null),
            (Value::List(_), _) => operators::index(of, at),
            (Value::Map(_) | Value::Node(_) | Value::Edge(_), Value::Str(text)) => {
                self.property(of, &Key { text: Arc::clone(text), name: None })
            }
            (Value::Map(_) | Value::Node(_) | Value::Edge(_), _) => {
                Err(expected("a string as the key", at))
            }
            _ => Err(expected("a list or a map before `[`", of)),
        }
    }

    fn logic(&self, op: LogicOp, operands: &[Expr], row: &[Value]) -> Result<Option<bool>> {
        let mut result = Some(op == LogicOp::And);
        for operand in operands {
            match (op, self.truth(operand, row)?) {
                (LogicOp::And, decided @ Some(false)) | (LogicOp::Or, decided @ Some(true)) => {
                    return Ok(decided);
                }
                (_, None) => result = None,
                (LogicOp::Xor, Some(truth)) => result = result.map(|so_far| so_far ^ truth),
                _ => {}
            }
        }
        Ok(result)
    }

    fn comparison(
        &self,
        first: &Expr,
        rest: &[(ComparisonOp, Expr)],
        row: &[Value],
    ) -> Result<Option<bool>> {
        let (mut left, mut result) = (self.eval(first, row)?, Some(true));
        for (op, right) in rest {
            let right = self.eval(right, row)?;
            self.run.budget.touch(std::slice::from_ref(&left))?;
            match operators::compare(*op, &left, &right) {
                Some(false) => return Ok(Some(false)),
                None => result = None,
                Some(true) => {}
            }
            left = right;
        }
        Ok(result)
    }

    fn arithmetic(
        &self,
        first: &Expr,
        rest: &[(ArithmeticOp, Expr)],
        row: &[Value],
    ) -> Result<Value> {
        rest.iter().try_fold(self.eval(first, row)?, |left, (op, right)| {
            match operators::arithmetic(*op, &left, &self.eval(right, row)?, &self.run.env())? {
                // Appending a map can make a list deeper, so its depth is checked.
                list @ Value::List(_) => self.run.budget.built(list),
                other => self.run.budget.made(other),
            }
        })
    }

    fn predicate(&self, op: PredicateOp, left: &Value, right: &Value) -> Result<Value> {
        if op == PredicateOp::In {
            return self.run.lists.contains(left, right, &self.run.budget).map(Value::from);
        }
        let (Value::Str(text), Value::Str(part)) = (left, right) else { return Ok(Value::Null) };
        self.run.budget.tick(text.len() / 256)?;
        Ok(Value::Bool(match op {
            PredicateOp::StartsWith => text.starts_with(&**part),
            PredicateOp::EndsWith => text.ends_with(&**part),
            PredicateOp::Matches => self.matches(text, part)?,
            PredicateOp::Contains | PredicateOp::In => text.contains(&**part),
        }))
    }

    /// Returns whether the regular expression matches the whole text.
    fn matches(&self, text: &str, pattern: &Arc<str>) -> Result<bool> {
        let mut patterns = self.run.patterns.borrow_mut();
        if let Some(known) = patterns.get(pattern) {
            return Ok(known.is_match(text));
        }
        // The pattern is first compiled on its own, so that a stray `)` in it cannot close the
        // group that is wrapped around it.
        let whole = regex::Regex::new(pattern)
            .and_then(|_| regex::Regex::new(&format!(r"\A(?:{pattern}(?x){NEWLINE})\z")));
        let whole = whole.map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::new(ErrorKind::ArgumentError, format!("invalid regular expression: {cause}"))
        })?;
        self.run.budget.check()?;
        if patterns.len() >= MAX_PATTERNS {
            patterns.clear();
        }
        Ok(patterns.entry(Arc::clone(pattern)).or_insert(whole).is_match(text))
    }
}

fn is_normalized(form: NormalForm) -> fn(&str) -> bool {
    match form {
        NormalForm::Nfc => unicode_normalization::is_nfc,
        NormalForm::Nfd => unicode_normalization::is_nfd,
        NormalForm::Nfkc => unicode_normalization::is_nfkc,
        NormalForm::Nfkd => unicode_normalization::is_nfkd,
    }
}
