//! Binds expressions, and refuses those whose types can never be right.

use std::sync::Arc;

use chronicle_engine::Value;
use chronicle_grammar::ast::{
    self, ArithmeticOp, ComparisonOp, ExprKind, LogicOp, MapItem, Name, PredicateOp, Span, Type,
};

use super::names::Role;
use super::{Binder, Ty, invalid};
use crate::expr::{Callee, Condition, Expr};
use crate::functions::Types;
use crate::{Category, Error, ErrorKind, Result, Warning};

pub(super) type Typed = (Expr, Ty);

pub(super) const ENTITY: Types = Types::NODE.or(Types::RELATIONSHIP);
pub(super) const HAS_PROPERTIES: Types = ENTITY.or(Types::MAP);

fn constant(value: impl Into<Value>) -> Typed {
    let value = value.into();
    let ty = Ty::of(Types::of(&value));
    (Expr::Const(value), ty)
}

fn boolean(expr: Expr) -> Typed {
    (expr, Ty::of(Types::BOOLEAN))
}

fn negated_if(negated: bool, expr: Expr) -> Typed {
    boolean(if negated { Expr::Not(Box::new(expr)) } else { expr })
}

impl Binder<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Typed> {
        match self.projected(expr)? {
            Some(found) => Ok(found),
            None => crate::budget::with_stack(|| self.translate(expr)),
        }
    }

    /// Binds an expression, and fails if it cannot have any of the `wanted` types.
    pub(super) fn typed(&mut self, expr: &ast::Expr, wanted: Types) -> Result<Typed> {
        let (bound, ty) = self.expr(expr)?;
        ty.require(wanted, expr.span).map(|()| (bound, ty))
    }

    /// Binds an expression that is used as a condition. Only in that position does a plain pattern
    /// test whether it has a match.
    pub(super) fn truth(&mut self, expr: &ast::Expr) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Pattern(pattern) if pattern.shortest.is_none() => {
                self.pattern_exists(pattern)
            }
            _ => Ok(self.typed(expr, Types::BOOLEAN)?.0),
        }
    }

    /// Splits a `WHERE` at each `AND`, so that each part can be checked as early as possible.
    pub(super) fn conditions(&mut self, filter: Option<&ast::Expr>) -> Result<Vec<Condition>> {
        let (mut pending, mut conditions) = (Vec::from_iter(filter), Vec::new());
        while let Some(part) = pending.pop() {
            match &part.kind {
                ExprKind::Logic(LogicOp::And, parts) => pending.extend(parts.iter().rev()),
                _ => conditions
                    .push(Condition { expr: self.truth(part)?, text: self.quote(part.span) }),
            }
        }
        Ok(conditions)
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Result<Box<Expr>> {
        Ok(Box::new(self.expr(expr)?.0))
    }

    fn translate(&mut self, expr: &ast::Expr) -> Result<Typed> {
        Ok(match &expr.kind {
            ExprKind::Null => constant(Value::Null),
            ExprKind::Bool(value) => constant(*value),
            ExprKind::Int(value) => constant(*value),
            ExprKind::Float(value) => constant(*value),
            ExprKind::Str(value) => constant(value.as_str()),
            ExprKind::List(items) => self.list(items)?,
            ExprKind::Map(entries) => self.map(entries)?,
            ExprKind::MapProjection(of, items) => self.map_projection(of, items)?,
            ExprKind::Parameter(name) => (self.parameter(name, expr.span)?, Ty::ANY),
            ExprKind::Variable(name) => self.variable(name, expr.span)?,
            ExprKind::Property(of, key) => (self.property(of, key)?, Ty::ANY),
            ExprKind::Index(of, at) => {
                (Expr::Index(Box::new([self.expr(of)?.0, self.expr(at)?.0])), Ty::ANY)
            }
            ExprKind::Slice { list, from, to } => {
                let (list, ty) = self.typed(list, Types::LIST)?;
                let mut bound = |bound: &Option<Box<ast::Expr>>, open: i64| match bound {
                    Some(bound) => self.expr(bound).map(|(bound, _)| bound),
                    None => Ok(Expr::Const(open.into())),
                };
                (
                    Expr::Slice(Box::new([list, bound(from, 0)?, bound(to, i64::MAX)?])),
                    Ty::list_of(ty.items),
                )
            }
            ExprKind::HasLabels(of, labels) => {
                let (of, ty) = self.typed(of, ENTITY)?;
                let role = ty.is_only(Types::NODE).then_some(Role::Label);
                boolean(self.has_labels(of, role, labels, expr.span)?)
            }
            ExprKind::Not(operand) => negated_if(true, self.truth(operand)?),
            ExprKind::Negate(operand) => {
                let (operand, ty) = self.typed(operand, Types::NUMBER.or(Types::DURATION))?;
                (Expr::Negate(Box::new(operand)), ty)
            }
            ExprKind::Logic(op, operands) => boolean(Expr::Logic(
                *op,
                operands.iter().map(|e| self.truth(e)).collect::<Result<_>>()?,
            )),
            ExprKind::Comparison(first, rest) => {
                let first = self.boxed(first)?;
                if let [(ComparisonOp::Equal, other)] = &rest[..]
                    && as_constant(&first).is_none()
                {
                    self.warn_if_null(other);
                }
                let rest = rest.iter().map(|(op, operand)| Ok((*op, self.expr(operand)?.0)));
                boolean(Expr::Comparison(first, rest.collect::<Result<_>>()?))
            }
            ExprKind::Arithmetic(first, rest) => self.arithmetic(first, rest)?,
            ExprKind::Predicate(op, left, right) => {
                let wanted = if *op == PredicateOp::In { Types::LIST } else { Types::ANY };
                boolean(Expr::Predicate(
                    *op,
                    Box::new([self.expr(left)?.0, self.typed(right, wanted)?.0]),
                ))
            }
            ExprKind::IsNull { operand, negated } => {
                negated_if(*negated, Expr::IsNull(self.boxed(operand)?))
            }
            ExprKind::IsType { operand, expected, negated } => {
                negated_if(*negated, Expr::IsType(self.boxed(operand)?, Type::clone(expected)))
            }
            ExprKind::IsNormalized { operand, form, negated } => {
                let arguments = vec![self.expr(operand)?.0];
                negated_if(*negated, Expr::Call(Callee::IsNormalized(*form), arguments, expr.span))
            }
            ExprKind::Function { name, distinct, arguments } => {
                self.function(name, *distinct, arguments)?
            }
            ExprKind::CountStar => return Err(super::function::misplaced_aggregate(expr.span)),
            ExprKind::Case { subject, branches, otherwise } => {
                (self.case(subject.as_deref(), branches, otherwise.as_deref())?, Ty::ANY)
            }
            ExprKind::ListComprehension { variable, list, filter, map } => {
                self.comprehension(variable, list, filter.as_deref(), map.as_deref())?
            }
            ExprKind::Quantified { quantifier, variable, list, filter } => {
                let (list, filter) =
                    self.over_items(None, variable, list, |binder| binder.truth(filter))?;
                boolean(Expr::Quantified {
                    quantifier: *quantifier,
                    list,
                    filter: Box::new(filter),
                })
            }
            ExprKind::Reduce { accumulator, initial, variable, list, step } => {
                let initial = self.boxed(initial)?;
                let (list, step) =
                    self.over_items(Some(accumulator), variable, list, |b| b.boxed(step))?;
                (Expr::Reduce { initial, list, step }, Ty::ANY)
            }
            ExprKind::Pattern(pattern) => self.shortest_paths(pattern)?,
            ExprKind::PatternComprehension { pattern, filter, map } => {
                self.pattern_comprehension(pattern, filter.as_deref(), map)?
            }
            ExprKind::Subquery(kind, query) => self.subquery(*kind, query)?,
        })
    }

    pub(super) fn parameter(&mut self, name: &str, span: Span) -> Result<Expr> {
        if self.is_stored && !self.parameters.contains_key(name) {
            return Err(invalid(span, format!("this stored query has no parameter `${name}`"))
                .with_hint("declare it after the query's name")
                .suggesting(name, self.parameters.keys().map(String::as_str)));
        }
        let entry = self.parameters.entry(name.into());
        let at = entry.index();
        entry.or_insert(span);
        Ok(Expr::Parameter(at))
    }

    fn list(&mut self, items: &[ast::Expr]) -> Result<Typed> {
        let items = items.iter().map(|item| self.expr(item)).collect::<Result<Vec<_>>>()?;
        let types = items.iter().fold(Types::NULL, |types, (_, ty)| types.or(ty.types));
        let values: Option<Value> = items.iter().map(|(item, _)| as_constant(item)).collect();
        let list = values
            .map_or_else(|| Expr::List(items.into_iter().map(|i| i.0).collect()), Expr::Const);
        Ok((list, Ty::list_of(types)))
    }

    fn map(&mut self, entries: &[(Name, ast::Expr)]) -> Result<Typed> {
        let entries =
            entries.iter().map(|(key, value)| Ok((key.text.as_str().into(), self.expr(value)?.0)));
        let entries: Vec<(Arc<str>, Expr)> = entries.collect::<Result<_>>()?;
        let values: Option<Vec<_>> =
            entries.iter().map(|(k, v)| Some((k.clone(), as_constant(v)?))).collect();
        let map = values
            .map(Value::map)
            .map_or(Expr::Map { base: None, all: false, entries }, Expr::Const);
        Ok((map, Ty::of(Types::MAP)))
    }

    fn map_projection(&mut self, of: &ast::Expr, items: &[MapItem]) -> Result<Typed> {
        let (base, mut entries) = (self.typed(of, HAS_PROPERTIES)?.0, Vec::new());
        for item in items {
            match item {
                MapItem::AllProperties => {}
                MapItem::Property(key) => {
                    entries.push((key.text.as_str().into(), self.property(of, key)?))
                }
                MapItem::Entry(key, value) => {
                    entries.push((key.text.as_str().into(), self.expr(value)?.0))
                }
            }
        }
        let all = items.contains(&MapItem::AllProperties);
        Ok((Expr::Map { base: Some(Box::new(base)), all, entries }, Ty::of(Types::MAP)))
    }

    fn property(&mut self, of: &ast::Expr, key: &Name) -> Result<Expr> {
        let (bound, ty) = self.expr(of)?;
        if !ty.may_be(HAS_PROPERTIES.or(Types::TEMPORAL).or(Types::POINT)) {
            let kind =
                if ty.is_only(Types::PATH) { ErrorKind::SyntaxError } else { ErrorKind::TypeError };
            return Err(Error::new(kind, format!("a {} has no properties", ty.types)).at(of.span));
        }
        Ok(Expr::Property(
            Box::new(bound),
            self.use_name(ty.is_only(ENTITY).then_some(Role::Key), key),
        ))
    }

    fn arithmetic(
        &mut self,
        first: &ast::Expr,
        rest: &[(ArithmeticOp, ast::Expr)],
    ) -> Result<Typed> {
        let (bound, mut ty) = self.expr(first)?;
        let (mut span, mut operands) = (first.span, Vec::new());
        for (op, operand) in rest {
            let wanted = match op {
                ArithmeticOp::Add => Types::ANY,
                ArithmeticOp::Concatenate => Types::STRING.or(Types::LIST),
                ArithmeticOp::Subtract => Types::NUMBER.or(Types::TEMPORAL).or(Types::DURATION),
                ArithmeticOp::Multiply | ArithmeticOp::Divide => Types::NUMBER.or(Types::DURATION),
                ArithmeticOp::Modulo | ArithmeticOp::Power => Types::NUMBER,
            };
            ty.require(wanted, span)?;
            let (right, right_ty) = self.typed(operand, wanted)?;
            let both = |types: &Types| ty.is_only(*types) && right_ty.is_only(*types);
            ty = [Types::NUMBER, Types::STRING, Types::LIST]
                .into_iter()
                .find(both)
                .map_or(Ty::ANY, Ty::of);
            span = span.to(operand.span);
            operands.push((*op, right));
        }
        Ok((Expr::Arithmetic(Box::new(bound), operands, span), ty))
    }

    /// Warns if a value is tested for being equal to `other`, and that is the literal `null`.
    fn warn_if_null(&mut self, other: &ast::Expr) {
        if other.kind == ExprKind::Null {
            self.warnings.push(Warning {
                category: Category::Generic,
                message: "this never matches, because no value is equal to null".into(),
                span: other.span.range(),
                hint: Some("write `IS NULL`".into()),
            });
        }
    }

    fn case(
        &mut self,
        subject: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let subject = subject.map(|subject| self.boxed(subject)).transpose()?;
        let branches = branches.iter().map(|(when, then)| {
            if subject.is_some() {
                self.warn_if_null(when);
            }
            let when = if subject.is_some() { self.expr(when)?.0 } else { self.truth(when)? };
            Ok((when, self.expr(then)?.0))
        });
        let branches = branches.collect::<Result<_>>()?;
        let otherwise =
            otherwise.map_or(Ok(Box::new(Expr::Const(Value::Null))), |e| self.boxed(e))?;
        Ok(Expr::Case { subject, branches, otherwise })
    }
}

pub(super) fn as_constant(expr: &Expr) -> Option<Value> {
    if let Expr::Const(value) = expr { Some(value.clone()) } else { None }
}
