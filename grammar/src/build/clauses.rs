//! Builds queries and their clauses.

use super::cursor::Node;
use super::{Builder, dotted_name, name};
use crate::ast::{
    Call, Clause, ClauseKind, Expr, ExprKind, Hint, Imports, Name, Projection, ProjectionItem,
    Query, RemoveItem, SetItem, Shown, SingleQuery, SortItem, Use, YieldItem, Yields,
};
use crate::error::{Result, SyntaxError};
use crate::rules::Rule;

impl Builder {
    pub(super) fn query(&mut self, node: &Node) -> Result<Query> {
        let all = node.find(Rule::union).is_some_and(|union| union.has(Rule::ALL));
        if let Some(odd) = node.all(Rule::union).find(|union| union.has(Rule::ALL) != all) {
            return Err(odd
                .error("UNION and UNION ALL cannot be mixed")
                .hint("put one of them inside `CALL { }`"));
        }
        let span = node.span();
        self.subtree(span, |this| {
            let parts = this.each(node, Rule::single_query, Self::single_query)?;
            this.add_level(span)?;
            Ok(Query { parts, all, span })
        })
    }

    fn single_query(&mut self, node: &Node) -> Result<SingleQuery> {
        let view = node.find(Rule::use_view).map(|view| self.use_view(&view)).transpose()?;
        let clauses = self.each(node, Rule::clause, Self::clause)?;
        let yields_all = |clause: &&Clause| matches!(&clause.kind, ClauseKind::Call(call) if call.yields == Yields::All);
        if let Some(call) = clauses.iter().find(yields_all).filter(|_| clauses.len() > 1) {
            return Err(SyntaxError::new(
                call.span,
                "`YIELD *` is only for a CALL that stands alone",
            )
            .hint("name the columns to yield"));
        }
        Ok(SingleQuery { view, clauses, span: node.span() })
    }

    fn use_view(&mut self, node: &Node) -> Result<Use> {
        let arguments = self.arguments(node)?.unwrap_or_default();
        Ok(Use { name: dotted_name(node)?, arguments, span: node.span() })
    }

    fn arguments(&mut self, node: &Node) -> Result<Option<Vec<Expr>>> {
        node.find(Rule::arguments).map(|list| self.each(&list, Rule::expr, Self::expr)).transpose()
    }

    fn clause(&mut self, node: &Node) -> Result<Clause> {
        let node = &node.children().step()?;
        let kind = match node.rule() {
            Rule::match_clause => self.match_clause(node)?,
            Rule::unwind_clause => ClauseKind::Unwind {
                list: self.expr(&node.get(Rule::expr)?)?,
                variable: name(&node.get(Rule::variable)?),
            },
            Rule::with_clause => ClauseKind::With {
                projection: self.projection(&node.get(Rule::projection)?)?,
                filter: self.part(node, Rule::filter)?,
            },
            Rule::paging_clause => {
                ClauseKind::With { projection: self.projection(node)?, filter: None }
            }
            Rule::return_clause => {
                ClauseKind::Return(self.projection(&node.get(Rule::projection)?)?)
            }
            Rule::create_clause => {
                ClauseKind::Create(self.each(node, Rule::pattern, Self::pattern)?)
            }
            Rule::merge_clause => self.merge(node)?,
            Rule::set_clause => ClauseKind::Set(self.each(node, Rule::set_item, Self::set_item)?),
            Rule::remove_clause => {
                ClauseKind::Remove(self.each(node, Rule::target, Self::remove_item)?)
            }
            Rule::delete_clause => ClauseKind::Delete {
                detach: node.has(Rule::DETACH),
                targets: self.each(node, Rule::expr, Self::expr)?,
            },
            Rule::foreach_clause => self.subtree(node.span(), |this| this.foreach(node))?,
            Rule::call_clause => self.call(node)?,
            Rule::subquery_clause => self.call_subquery(node)?,
            Rule::FINISH => ClauseKind::Finish,
            Rule::load_clause => self.load_csv(node)?,
            _ => return Err(node.misplaced()),
        };
        Ok(Clause { kind, span: node.span() })
    }

    pub(super) fn match_clause(&mut self, node: &Node) -> Result<ClauseKind> {
        Ok(ClauseKind::Match {
            optional: node.has(Rule::OPTIONAL),
            patterns: self.each(node, Rule::pattern, Self::pattern)?,
            hints: self.each(node, Rule::hint, |_, node| hint(node))?,
            filter: self.part(node, Rule::filter)?,
        })
    }

    /// Builds a projection. One that has no items, such as `LIMIT 3` on its own, projects `*`.
    pub(super) fn projection(&mut self, node: &Node) -> Result<Projection> {
        let order =
            node.find(Rule::order).map(|order| self.each(&order, Rule::sort_item, Self::sort_item));
        Ok(Projection {
            distinct: node.has(Rule::DISTINCT),
            star: node.has(Rule::star) || !node.has(Rule::item),
            items: self.each(node, Rule::item, Self::item)?,
            order: order.transpose()?.unwrap_or_default(),
            skip: self.part(node, Rule::offset)?,
            limit: self.part(node, Rule::limit)?,
        })
    }

    fn item(&mut self, node: &Node) -> Result<ProjectionItem> {
        let source = node.get(Rule::expr)?;
        let expr = self.expr(&source)?;
        let alias = node.find(Rule::variable);
        let name = match (&alias, &expr.kind) {
            (Some(alias), _) => name(alias),
            (None, ExprKind::Variable(text)) => Name { text: text.clone(), span: expr.span },
            (None, _) => Name { text: source.text().to_owned(), span: expr.span },
        };
        Ok(ProjectionItem { expr, name, aliased: alias.is_some() })
    }

    fn sort_item(&mut self, node: &Node) -> Result<SortItem> {
        let descending = node.has(Rule::DESC) || node.has(Rule::DESCENDING);
        Ok(SortItem { expr: self.expr(&node.get(Rule::expr)?)?, descending })
    }

    fn merge(&mut self, node: &Node) -> Result<ClauseKind> {
        let pattern = self.pattern(&node.get(Rule::pattern)?)?;
        let (mut on_create, mut on_match) = (Vec::new(), Vec::new());
        for action in node.all(Rule::merge_action) {
            let items =
                self.each(&action.get(Rule::set_clause)?, Rule::set_item, Self::set_item)?;
            if action.has(Rule::CREATE) { &mut on_create } else { &mut on_match }.extend(items);
        }
        Ok(ClauseKind::Merge { pattern, on_create, on_match })
    }

    fn set_item(&mut self, node: &Node) -> Result<SetItem> {
        let target = self.expr(&node.get(Rule::target)?)?;
        let value = node.find(Rule::expr).map(|value| self.expr(&value)).transpose()?;
        let merge = node.find(Rule::assign).is_some_and(|assign| assign.text() == "+=");
        let invalid = || {
            node.error("SET cannot do this")
                .hint("write `n.key = value`, `n = map`, `n += map` or `n:Label`")
        };
        match (target, value) {
            (Expr { kind: ExprKind::Variable(text), span }, Some(value)) => {
                Ok(SetItem::Properties { variable: Name { text, span }, value, merge })
            }
            (target, value) => match (place(target), value) {
                (Some(RemoveItem::Property { .. }), Some(_)) if merge => {
                    Err(invalid().hint("`+=` merges maps; to add, write `n.key = n.key + value`"))
                }
                (Some(RemoveItem::Property { target, key }), Some(value)) => {
                    Ok(SetItem::Property { target, key, value })
                }
                (Some(RemoveItem::Labels { variable, labels }), None) => {
                    Ok(SetItem::Labels { variable, labels })
                }
                _ => Err(invalid()),
            },
        }
    }

    fn remove_item(&mut self, node: &Node) -> Result<RemoveItem> {
        place(self.expr(node)?).ok_or_else(|| {
            node.error("REMOVE takes `n.key` or `n:Label`")
                .hint("DELETE removes nodes and relationships")
        })
    }

    fn foreach(&mut self, node: &Node) -> Result<ClauseKind> {
        use ClauseKind::{Create, Delete, Foreach, Merge, Remove, Set};
        let list = self.expr(&node.get(Rule::expr)?)?;
        let body = self.each(node, Rule::clause, Self::clause)?;
        let updates = |clause: &Clause| {
            matches!(
                clause.kind,
                Create(_) | Merge { .. } | Set(_) | Remove(_) | Delete { .. } | Foreach { .. }
            )
        };
        if let Some(read) = body.iter().find(|clause| !updates(clause)) {
            return Err(SyntaxError::new(read.span, "FOREACH can only hold clauses that write")
                .hint("use UNWIND, or `CALL { }`"));
        }
        self.add_level(node.span())?;
        Ok(Foreach { variable: name(&node.get(Rule::variable)?), list, body })
    }

    fn call(&mut self, node: &Node) -> Result<ClauseKind> {
        Ok(ClauseKind::Call(Call {
            optional: node.has(Rule::OPTIONAL),
            name: dotted_name(node)?,
            arguments: self.arguments(node)?,
            yields: yields(node)?,
            filter: self.part(node, Rule::filter)?,
            shown: Shown::All,
        }))
    }

    fn call_subquery(&mut self, node: &Node) -> Result<ClauseKind> {
        let imports = match node.find(Rule::imports) {
            None => Imports::LeadingWith,
            Some(list) if list.has(Rule::star) => Imports::All,
            Some(list) => Imports::Named(list.all(Rule::variable).map(|v| name(&v)).collect()),
        };
        let query = self.query(&node.get(Rule::query)?)?;
        let batching = node.find(Rule::batching).map(|it| self.batching(&it).map(Box::new));
        let (optional, batching) = (node.has(Rule::OPTIONAL), batching.transpose()?);
        Ok(ClauseKind::Subquery { optional, imports, query, batching })
    }
}

fn hint(node: &Node) -> Result<Hint> {
    if node.has(Rule::JOIN) {
        return Ok(Hint::Join(node.all(Rule::variable).map(|it| name(&it)).collect()));
    }
    let (variable, label) = (name(&node.get(Rule::variable)?), name(&node.get(Rule::name)?));
    let properties = node.all(Rule::name).skip(1).map(|it| name(&it)).collect();
    Ok(match node.has(Rule::SCAN) {
        true => Hint::Scan { variable },
        false => Hint::Index { variable, label, properties },
    })
}

pub(super) fn yields(node: &Node) -> Result<Yields> {
    let Some(list) = node.find(Rule::yields) else { return Ok(Yields::Nothing) };
    if list.has(Rule::star) {
        return Ok(Yields::All);
    }
    let items = list.all(Rule::yield_item).map(|item| {
        let column = item.get(Rule::name)?;
        let variable = name(item.find(Rule::variable).as_ref().unwrap_or(&column));
        Ok(YieldItem { column: name(&column), variable })
    });
    items.collect::<Result<_>>().map(Yields::Items)
}

/// Returns the property or the labels that `target` names, if they can be set or removed.
fn place(target: Expr) -> Option<RemoveItem> {
    Some(match target.kind {
        ExprKind::Property(target, Name { text, span }) => {
            RemoveItem::Property { target: *target, key: Expr { kind: ExprKind::Str(text), span } }
        }
        ExprKind::Index(target, key) => RemoveItem::Property { target: *target, key: *key },
        ExprKind::HasLabels(target, labels) => {
            let ExprKind::Variable(text) = target.kind else { return None };
            let labels = labels.conjunction()?;
            RemoveItem::Labels { variable: Name { text, span: target.span }, labels }
        }
        _ => return None,
    })
}
