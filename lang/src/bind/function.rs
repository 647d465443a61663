//! Binds function calls, and finds the aggregates in an expression.

use std::ops::RangeInclusive;

use chronicle_engine::{Temporal, Value};
use chronicle_grammar::ast::{self, ExprKind, MapItem, Name, Span};

use super::expr::{HAS_PROPERTIES, Typed, as_constant};
use super::{Binder, Ty, invalid};
use crate::expr::{Callee, Expr};
use crate::functions::{self, AggregateFunction, GraphFunction, Types};
use crate::logical::AggregateCall;
use crate::{Error, Result};

pub(super) fn misplaced_aggregate(span: Span) -> Error {
    invalid(span, "an aggregate cannot stand here")
        .with_hint("compute it in WITH or RETURN, and use its alias")
}

fn check_count(name: &Name, given: usize, allowed: RangeInclusive<usize>) -> Result<()> {
    let wanted = match (*allowed.start(), *allowed.end()) {
        _ if allowed.contains(&given) => return Ok(()),
        (1, 1) => "1 argument".into(),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Err(invalid(name.span, format!("this function takes {wanted}, not {given}")))
}

/// Evaluates a call with constant arguments during binding, if its result is small and is the same
/// on every run. Dates and times are left out, because only they can depend on the clock. If the
/// call fails, this returns `None`, so that the error appears only when a row reaches it.
fn constant_call(function: &functions::Function, arguments: &[Expr]) -> Option<Value> {
    let values: Vec<Value> = arguments.iter().map(as_constant).collect::<Option<_>>()?;
    let env = functions::Env { now: jiff::Timestamp::UNIX_EPOCH, max_bytes: 1024 };
    let is_small = |value: &Value| value.as_str().is_none_or(|text| text.len() <= env.max_bytes);
    if values.is_empty() || !function.deterministic || !values.iter().all(is_small) {
        return None;
    }
    let value = function.call(&values, &env).ok()?;
    matches!(value.as_temporal(), None | Some(Temporal::Duration(_))).then_some(value)
}

impl Binder<'_> {
    pub(super) fn function(
        &mut self,
        name: &Name,
        distinct: bool,
        arguments: &[ast::Expr],
    ) -> Result<Typed> {
        if AggregateFunction::named(&name.text).is_some() {
            return Err(misplaced_aggregate(name.span));
        } else if distinct {
            return Err(invalid(name.span, "only an aggregate takes DISTINCT"));
        }
        if let Some(function) = self.context.host.function(&name.text) {
            let formals = &function.signature.parameters;
            let required = formals.iter().take_while(|formal| formal.default.is_none()).count();
            check_count(name, arguments.len(), required..=formals.len())?;
            let defaults =
                formals[arguments.len()..].iter().filter_map(|formal| formal.default.as_ref());
            let bound = arguments.iter().chain(defaults).map(|argument| Ok(self.expr(argument)?.0));
            Ok((
                Expr::Call(
                    Callee::Host(function.clone()),
                    bound.collect::<Result<_>>()?,
                    name.span,
                ),
                Ty::ANY,
            ))
        } else if let Some(function) = GraphFunction::named(&name.text) {
            let count = 1 + usize::from(function == GraphFunction::Property);
            check_count(name, arguments.len(), count..=count)?;
            let (takes, gives) = match function {
                GraphFunction::Property => {
                    let of = self.typed(&arguments[0], HAS_PROPERTIES)?.0;
                    let key = self.typed(&arguments[1], Types::STRING)?.0;
                    return Ok((Expr::Index(Box::new([of, key])), Ty::ANY));
                }
                GraphFunction::Labels => (Types::NODE, Ty::list_of(Types::STRING)),
                GraphFunction::Type => (Types::RELATIONSHIP, Ty::of(Types::STRING)),
                GraphFunction::Keys => (HAS_PROPERTIES, Ty::list_of(Types::STRING)),
                GraphFunction::Properties => (HAS_PROPERTIES, Ty::of(Types::MAP)),
            };
            Ok((
                Expr::Call(
                    Callee::Graph(function),
                    vec![self.typed(&arguments[0], takes)?.0],
                    name.span,
                ),
                gives,
            ))
        } else if let ("size", [only]) = (&*name.text, arguments)
            && let ExprKind::Pattern(pattern) = &only.kind
            && pattern.shortest.is_none()
        {
            Ok((self.pattern_count(pattern)?, Ty::of(Types::INTEGER)))
        } else if let Some(function) = functions::find(&name.text) {
            if !function.accepts(arguments.len()) {
                return Err(
                    invalid(name.span, "wrong number of arguments").with_hint(function.signature())
                );
            }
            let bound = arguments.iter().enumerate().map(|(at, argument)| {
                let (bound, ty) = self.expr(argument)?;
                let fits = ty.require(function.param(at), argument.span);
                fits.map(|()| bound).map_err(|error| error.with_hint(function.signature()))
            });
            let bound: Vec<Expr> = bound.collect::<Result<_>>()?;
            self.random_calls += usize::from(!function.deterministic);
            let call = match function.name {
                "coalesce" => Expr::Coalesce(bound),
                _ if let Some(value) = constant_call(function, &bound) => Expr::Const(value),
                _ => Expr::Call(Callee::Pure(function), bound, name.span),
            };
            Ok((call, Ty::of(function.returns)))
        } else if let Some(read) = self.csv_function(&name.text) {
            check_count(name, arguments.len(), 0..=0).map(|()| read)
        } else if name.text == "exists" {
            check_count(name, arguments.len(), 1..=1)?;
            let exists = match &arguments[0].kind {
                ExprKind::Pattern(pattern) => self.pattern_exists(pattern)?,
                _ => Expr::Not(Box::new(Expr::IsNull(Box::new(self.expr(&arguments[0])?.0)))),
            };
            Ok((exists, Ty::of(Types::BOOLEAN)))
        } else {
            let known = functions::all()
                .map(|f| f.name)
                .chain(functions::special_functions().map(|row| row[0]));
            let hosts = self.context.host.all_functions();
            let hosts = hosts.iter().map(|function| function.name());
            Err(invalid(name.span, format!("unknown function `{}`", self.quote(name.span)))
                .with_hint("SHOW FUNCTIONS lists them")
                .suggesting(&name.text, hosts.chain(known.collect::<Vec<_>>())))
        }
    }

    /// Binds one of the calls that [`find_aggregates`] found.
    pub(super) fn aggregate(&mut self, call: &ast::Expr) -> Result<(AggregateCall, Ty)> {
        let ExprKind::Function { name, distinct, arguments } = &call.kind else {
            return Ok((
                AggregateCall::new(AggregateFunction::Count, false, Vec::new()),
                Ty::of(Types::INTEGER),
            ));
        };
        let function = AggregateFunction::named(&name.text).unwrap_or(AggregateFunction::Count);
        let count = 1 + usize::from(matches!(
            function,
            AggregateFunction::PercentileCont | AggregateFunction::PercentileDisc
        ));
        check_count(name, arguments.len(), count..=count)?;
        let wanted = match function {
            AggregateFunction::Count
            | AggregateFunction::Collect
            | AggregateFunction::Min
            | AggregateFunction::Max => Types::ANY,
            AggregateFunction::Sum | AggregateFunction::Avg => Types::NUMBER.or(Types::DURATION),
            _ => Types::NUMBER,
        };
        let bound = arguments.iter().map(|argument| self.typed(argument, wanted));
        let (arguments, types): (Vec<Expr>, Vec<Ty>) = bound.collect::<Result<_>>()?;
        if arguments.iter().any(Expr::is_random) {
            return Err(invalid(call.span, "an aggregate cannot take a random value")
                .with_hint("draw it in a WITH before"));
        }
        let ty = match function {
            AggregateFunction::Count => Ty::of(Types::INTEGER),
            AggregateFunction::Collect => Ty::list_of(types[0].types),
            AggregateFunction::Min | AggregateFunction::Max => types[0],
            _ => Ty::of(wanted),
        };
        Ok((AggregateCall::new(function, *distinct, arguments), ty))
    }
}

pub(super) fn is_aggregate(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ExprKind::Function { name, .. } => AggregateFunction::named(&name.text).is_some(),
        other => *other == ExprKind::CountStar,
    }
}

/// Returns the outermost aggregates that are evaluated on the expression's own row.
pub(super) fn find_aggregates(expr: &ast::Expr) -> Vec<&ast::Expr> {
    find(expr, is_aggregate)
}

/// Returns the outermost subexpressions that satisfy `wanted`. It looks only at those evaluated on
/// the expression's own row, so it skips the bodies of comprehensions and subqueries.
pub(super) fn find(expr: &ast::Expr, wanted: impl Fn(&ast::Expr) -> bool) -> Vec<&ast::Expr> {
    let (mut pending, mut found) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            _ if wanted(expr) => found.push(expr),
            ExprKind::List(all)
            | ExprKind::Logic(_, all)
            | ExprKind::Function { arguments: all, .. } => {
                pending.extend(all);
            }
            ExprKind::Map(entries) => pending.extend(entries.iter().map(|(_, value)| value)),
            ExprKind::Property(one, _)
            | ExprKind::HasLabels(one, _)
            | ExprKind::Not(one)
            | ExprKind::Negate(one)
            | ExprKind::IsNull { operand: one, .. }
            | ExprKind::IsNormalized { operand: one, .. }
            | ExprKind::IsType { operand: one, .. }
            | ExprKind::ListComprehension { list: one, .. }
            | ExprKind::Quantified { list: one, .. } => pending.push(one),
            ExprKind::Index(a, b)
            | ExprKind::Predicate(_, a, b)
            | ExprKind::Reduce { initial: a, list: b, .. } => {
                pending.extend([&**a, b]);
            }
            ExprKind::Slice { list, from, to } => {
                pending
                    .extend([Some(&**list), from.as_deref(), to.as_deref()].into_iter().flatten());
            }
            ExprKind::Comparison(first, rest) => {
                pending.extend(rest.iter().map(|r| &r.1).chain([&**first]))
            }
            ExprKind::Arithmetic(first, rest) => {
                pending.extend(rest.iter().map(|r| &r.1).chain([&**first]))
            }
            ExprKind::Case { subject, branches, otherwise } => {
                pending.extend(branches.iter().flat_map(|(when, then)| [when, then]));
                pending.extend(subject.as_deref().into_iter().chain(otherwise.as_deref()));
            }
            ExprKind::MapProjection(_, items) => {
                pending.extend(items.iter().filter_map(|item| match item {
                    MapItem::Entry(_, value) => Some(value),
                    _ => None,
                }))
            }
            _ => {}
        }
    }
    found
}
