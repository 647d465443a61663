//! Builds the operands of an expression.

use super::cursor::{Cursor, Node};
use super::{Builder, dotted_name, literals, name, variable};
use crate::ast::{
    Clause, ComparisonOp, Expr, ExprKind, MapItem, Name, Pattern, Quantifier, Query, SingleQuery,
    SubqueryKind,
};
use crate::error::Result;
use crate::rules::Rule;

impl Builder {
    pub(super) fn atom(&mut self, node: &Node) -> Result<Expr> {
        let kind = match node.rule() {
            Rule::NULL => ExprKind::Null,
            Rule::TRUE => ExprKind::Bool(true),
            Rule::FALSE => ExprKind::Bool(false),
            Rule::number => literals::number(node, false)?,
            Rule::string => ExprKind::Str(literals::string(node)?),
            Rule::parameter => ExprKind::Parameter(name(node).text),
            Rule::variable => ExprKind::Variable(name(node).text),
            Rule::map => ExprKind::Map(self.each(node, Rule::entry, Self::entry)?),
            Rule::list => self.list(node)?,
            Rule::function => self.function(node)?,
            Rule::trim => self.trim(node)?,
            Rule::count_star => ExprKind::CountStar,
            Rule::case => self.case(node)?,
            Rule::quantified => self.quantified(node)?,
            Rule::reduce => self.reduce(node)?,
            Rule::subquery => self.subquery(node)?,
            Rule::map_projection => {
                let subject = variable(&name(&node.get(Rule::variable)?));
                ExprKind::MapProjection(
                    subject.into(),
                    self.each(node, Rule::selector, Self::selector)?,
                )
            }
            Rule::pattern_test | Rule::shortest => ExprKind::Pattern(self.pattern(node)?.into()),
            Rule::node_or_group if node.has(Rule::step) => {
                ExprKind::Pattern(self.pattern(node)?.into())
            }
            Rule::group | Rule::node_or_group => return self.group(node),
            _ => return Err(node.misplaced()),
        };
        self.above(kind, node.span())
    }

    fn group(&mut self, node: &Node) -> Result<Expr> {
        if node.has(Rule::filter) {
            return Err(node.error("a pattern in an expression needs a relationship"));
        }
        Ok(Expr { span: node.span(), ..self.expr(&node.get(Rule::expr)?)? })
    }

    fn next_expr(&mut self, children: &mut Cursor) -> Result<Box<Expr>> {
        self.expr(&children.seek(Rule::expr)?).map(Box::new)
    }

    fn entry(&mut self, node: &Node) -> Result<(Name, Expr)> {
        Ok((name(&node.get(Rule::name)?), self.expr(&node.get(Rule::expr)?)?))
    }

    fn selector(&mut self, node: &Node) -> Result<MapItem> {
        let first = node.children().step()?;
        Ok(match (first.rule(), node.find(Rule::expr)) {
            (Rule::star, _) => MapItem::AllProperties,
            (Rule::name, _) => MapItem::Property(name(&first)),
            (_, Some(value)) => MapItem::Entry(name(&first), self.expr(&value)?),
            (_, None) => MapItem::Entry(name(&first), variable(&name(&first))),
        })
    }

    /// Builds a list, a list comprehension or a pattern comprehension.
    fn list(&mut self, node: &Node) -> Result<ExprKind> {
        let Some(first) = node.find(Rule::expr).filter(|_| !node.has(Rule::comma)) else {
            return Ok(ExprKind::List(self.each(node, Rule::expr, Self::expr)?));
        };
        let filter = self.part(node, Rule::filter)?.map(Box::new);
        let map = self.part(node, Rule::mapping)?.map(Box::new);
        let mut run = first.children();
        if let (Some(item), Some(operator)) = (run.next(), run.next())
            && item.rule() == Rule::variable
            && operator.text().eq_ignore_ascii_case("in")
        {
            let list = self.rest_of_expr(&mut run)?.into();
            return Ok(ExprKind::ListComprehension { variable: name(&item), list, filter, map });
        }
        let head = self.expr(&first)?;
        if filter.is_none() && map.is_none() {
            return Ok(ExprKind::List(vec![head]));
        }
        let pattern = named_pattern(head).ok_or_else(|| {
            first.error("a comprehension starts with `variable IN list` or with a pattern")
        })?;
        let map = map.ok_or_else(|| {
            node.error("a pattern comprehension must say what to collect")
                .hint("end it with ` | expression`, with spaces around the bar")
        })?;
        Ok(ExprKind::PatternComprehension { pattern, filter, map })
    }

    fn function(&mut self, node: &Node) -> Result<ExprKind> {
        let mut name = dotted_name(node)?;
        name.text.make_ascii_lowercase();
        let mut arguments = self.each(node, Rule::expr, Self::expr)?;
        // In `normalize(text, NFC)`, the normal form is a bare word, which was parsed as a
        // variable.
        if let ("normalize", [_, form]) = (name.text.as_str(), arguments.as_mut_slice())
            && let ExprKind::Variable(word) = &form.kind
            && ["NFC", "NFD", "NFKC", "NFKD"].iter().any(|known| known.eq_ignore_ascii_case(word))
        {
            form.kind = ExprKind::Str(word.clone());
        }
        Ok(ExprKind::Function { name, distinct: node.has(Rule::DISTINCT), arguments })
    }

    /// Rewrites the long form of `trim` as a plain call. For example, `trim(LEADING 'x' FROM text)`
    /// becomes `ltrim(text, 'x')`.
    fn trim(&mut self, node: &Node) -> Result<ExprKind> {
        let mut children = node.children();
        let span = children.step()?.span();
        let function = match children.step()?.rule() {
            Rule::LEADING => "ltrim",
            Rule::TRAILING => "rtrim",
            _ => "btrim",
        };
        let mut arguments = self.each(node, Rule::expr, Self::expr)?;
        arguments.reverse();
        Ok(ExprKind::Function {
            name: Name { text: function.into(), span },
            distinct: false,
            arguments,
        })
    }

    fn quantified(&mut self, node: &Node) -> Result<ExprKind> {
        let mut children = node.children();
        Ok(ExprKind::Quantified {
            quantifier: match children.step()?.rule() {
                Rule::ALL => Quantifier::All,
                Rule::ANY_ => Quantifier::Any,
                Rule::NONE => Quantifier::None,
                _ => Quantifier::Single,
            },
            variable: name(&children.seek(Rule::variable)?),
            list: self.next_expr(&mut children)?,
            filter: self.next_expr(&mut children.seek(Rule::filter)?.children())?,
        })
    }

    fn reduce(&mut self, node: &Node) -> Result<ExprKind> {
        let mut children = node.children();
        Ok(ExprKind::Reduce {
            accumulator: name(&children.seek(Rule::variable)?),
            initial: self.next_expr(&mut children)?,
            variable: name(&children.seek(Rule::variable)?),
            list: self.next_expr(&mut children)?,
            step: self.next_expr(&mut children.seek(Rule::mapping)?.children())?,
        })
    }

    fn subquery(&mut self, node: &Node) -> Result<ExprKind> {
        let kind = match node.children().step()?.rule() {
            Rule::EXISTS => SubqueryKind::Exists,
            Rule::COUNT => SubqueryKind::Count,
            _ => SubqueryKind::Collect,
        };
        let query = match node.find(Rule::query) {
            Some(query) => self.query(&query)?,
            None if kind == SubqueryKind::Collect => {
                return Err(node
                    .error("COLLECT needs a query that returns one column")
                    .hint("write `COLLECT { MATCH ... RETURN ... }`"));
            }
            None => {
                let span = node.span();
                let clauses = vec![Clause { kind: self.match_clause(node)?, span }];
                self.add_level(span)?;
                Query { parts: vec![SingleQuery { view: None, clauses, span }], all: false, span }
            }
        };
        Ok(ExprKind::Subquery(kind, query.into()))
    }
}

/// Extracts the pattern from `(a)-->(b)` or `p = (a)-->(b)`, which was parsed as an expression.
fn named_pattern(head: Expr) -> Option<Box<Pattern>> {
    match head.kind {
        ExprKind::Pattern(pattern) => Some(pattern),
        ExprKind::Comparison(path, rest) => match (path.kind, <[_; 1]>::try_from(rest).ok()?) {
            (
                ExprKind::Variable(text),
                [(ComparisonOp::Equal, Expr { kind: ExprKind::Pattern(mut pattern), .. })],
            ) => {
                pattern.variable = Some(Name { text, span: path.span });
                Some(pattern)
            }
            _ => None,
        },
        _ => None,
    }
}
