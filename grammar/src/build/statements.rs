//! Builds signatures and whole statements, including `SHOW` and the definitions of indexes and
//! stored queries.

use super::cursor::Node;
use super::{Builder, clauses, dotted_name, literals, name, types, variable};
use crate::ast::{
    Call, Clause, ClauseKind, Expr, ExprKind, IndexDefinition, IndexKind, Labels, Mode, Name,
    Parameter, Projection, ProjectionItem, Query, QueryDefinition, Signature, SingleQuery,
    Statement, StatementKind, Type, YieldItem, Yields,
};
use crate::error::{Result, SyntaxError, quote};
use crate::rules::Rule;

impl Builder {
    pub fn statement(&mut self, node: &Node, mode: Mode) -> Result<Statement> {
        let node = &node.children().step()?;
        let kind = match node.rule() {
            Rule::query => StatementKind::Query(self.query(node)?),
            Rule::show => StatementKind::Query(self.show(node)?),
            Rule::create_query => StatementKind::CreateQuery(self.query_definition(node)?),
            Rule::create_index | Rule::create_constraint => {
                StatementKind::CreateIndex(self.index(node)?)
            }
            _ => {
                let (name, if_exists) = (dotted_name(node)?, node.has(Rule::IF));
                if node.has(Rule::INDEX) {
                    StatementKind::DropIndex { name, if_exists }
                } else if node.has(Rule::CONSTRAINT) {
                    StatementKind::DropConstraint { name, if_exists }
                } else {
                    StatementKind::DropQuery { name, if_exists }
                }
            }
        };
        Ok(Statement { mode, kind, span: node.span() })
    }

    pub fn signature(&mut self, node: &Node) -> Result<Signature> {
        let columns = node.find(Rule::columns).map(|columns| self.declarations(&columns));
        Ok(Signature {
            name: dotted_name(node)?,
            parameters: self.declarations(node)?,
            columns: columns.transpose()?.unwrap_or_default(),
            returns: declared_type(node)?,
        })
    }

    fn declarations(&mut self, node: &Node) -> Result<Vec<Parameter>> {
        let Some(list) = node.find(Rule::declarations) else { return Ok(Vec::new()) };
        let parameters = self.each(&list, Rule::declaration, |this, node| {
            Ok(Parameter {
                name: name(&node.children().step()?),
                declared: declared_type(node)?,
                default: node.find(Rule::expr).map(|default| this.expr(&default)).transpose()?,
            })
        })?;
        refuse_repeats(parameters.iter().map(|parameter| &parameter.name))?;
        Ok(parameters)
    }

    fn query_definition(&mut self, node: &Node) -> Result<QueryDefinition> {
        let or_replace = node.has(Rule::REPLACE);
        if let Some(condition) = node.find(Rule::if_not_exists).filter(|_| or_replace) {
            return Err(condition.error("OR REPLACE and IF NOT EXISTS contradict each other"));
        }
        Ok(QueryDefinition {
            name: dotted_name(node)?,
            or_replace,
            if_not_exists: node.has(Rule::if_not_exists),
            parameters: self.declarations(node)?,
            description: node.find(Rule::string).as_ref().map(literals::string).transpose()?,
            tool: node.has(Rule::TOOL),
            body: self.query(&node.get(Rule::query)?)?,
        })
    }

    fn index(&mut self, node: &Node) -> Result<IndexDefinition> {
        let kind = match node.rule() {
            Rule::create_constraint => IndexKind::Unique,
            _ if node.has(Rule::FULLTEXT) => IndexKind::FullText,
            _ if node.has(Rule::VECTOR) => IndexKind::Vector,
            _ if node.has(Rule::TEXT) => IndexKind::Text,
            _ => IndexKind::Range,
        };
        let chain = node.get(Rule::chain)?;
        let (subject, labels, on_relationships) = self.indexed(&chain)?;
        if labels.len() > 1 && kind != IndexKind::FullText {
            return Err(chain.error("only a full-text index covers several labels"));
        }
        let properties = self.each(node, Rule::key, |_, key| {
            let owner = key.get(Rule::variable)?;
            if name(&owner) != subject {
                let hint = format!("did you mean {}?", quote(&subject.text));
                return Err(owner
                    .error(format!("unknown variable {}", quote(owner.text())))
                    .hint(hint));
            }
            Ok(name(&key.get(Rule::name)?))
        })?;
        refuse_repeats(&properties)?;
        let options = node.find(Rule::options).map(|options| self.properties(&options));
        Ok(IndexDefinition {
            kind,
            name: node.find(Rule::name).as_ref().map(name),
            name_parameter: self.properties(node)?,
            if_not_exists: node.has(Rule::if_not_exists),
            on_relationships,
            labels,
            properties,
            options: options.transpose()?.flatten(),
        })
    }

    /// Returns the variable and the labels of `(n:A|B)` or `()-[r:A|B]-()`. The flag is true for
    /// the relationship form.
    fn indexed(&mut self, chain: &Node) -> Result<(Name, Vec<Name>, bool)> {
        let invalid = || chain.error("expected `(n:Label)` or `()-[r:TYPE]-()`");
        let mut pattern = self.pattern(chain)?;
        let start = pattern.start;
        let (variable, labels, extra, on_relationships) = match pattern.steps.pop() {
            None => (start.variable, start.labels, start.properties.or(start.filter), false),
            Some((r, end))
                if pattern.steps.is_empty()
                    && r.length.is_none()
                    && start.labels.is_none()
                    && end.labels.is_none() =>
            {
                (r.variable, r.types, r.properties.or(r.filter), true)
            }
            Some(_) => return Err(invalid()),
        };
        let options = match labels.filter(|_| extra.is_none()).ok_or_else(invalid)? {
            Labels::Or(options) => options,
            one => vec![one],
        };
        let names = options.into_iter().map(|label| match label {
            Labels::Name(name) => Ok(name),
            _ => Err(invalid()),
        });
        Ok((variable.ok_or_else(invalid)?, names.collect::<Result<_>>()?, on_relationships))
    }

    /// Rewrites `SHOW x YIELD ...` as `CALL db.x() YIELD ...`, so that the executor needs no code
    /// for `SHOW`.
    fn show(&mut self, node: &Node) -> Result<Query> {
        let span = node.span();
        let procedure = node.children().find_map(|word| match word.rule() {
            Rule::INDEXES | Rule::INDEX => Some("db.indexes"),
            Rule::CONSTRAINTS | Rule::CONSTRAINT => Some("db.constraints"),
            Rule::QUERIES | Rule::QUERY => Some("db.queries"),
            Rule::PROCEDURES => Some("db.procedures"),
            Rule::FUNCTIONS => Some("db.functions"),
            _ => None,
        });
        let named = node.has(Rule::QUERY).then(|| dotted_name(node)).transpose()?;
        let named = named.or(node.has(Rule::VECTOR).then(|| Name { text: "VECTOR".into(), span }));
        let argument = named.map(|Name { text, span }| Expr { kind: ExprKind::Str(text), span });
        let mut call = Call {
            optional: false,
            name: Name { text: procedure.ok_or_else(|| node.misplaced())?.into(), span },
            arguments: Some(argument.into_iter().collect()),
            yields: match clauses::yields(node)? {
                Yields::Nothing => default_columns(node),
                yields => yields,
            },
            filter: self.part(node, Rule::filter)?,
        };
        let paging = self.projection(node)?;
        let paged = !paging.order.is_empty() || paging.skip.is_some() || paging.limit.is_some();
        let mut after = Vec::new();
        if paged {
            after.push(ClauseKind::With { projection: paging, filter: call.filter.take() });
        }
        if let Some(clause) = node.find(Rule::return_clause) {
            after.push(ClauseKind::Return(self.projection(&clause.get(Rule::projection)?)?));
        } else if paged {
            after.push(ClauseKind::Return(all_yielded(&call.yields)));
        }
        let clauses =
            [ClauseKind::Call(call)].into_iter().chain(after).map(|kind| Clause { kind, span });
        let only = SingleQuery { view: None, clauses: clauses.collect(), span };
        Ok(Query { parts: vec![only], all: false, span })
    }
}

/// Returns the columns that `SHOW` gives without `YIELD`. That is all of them, except for stored
/// queries and indexes, whose full rows are too wide for a terminal.
fn default_columns(show: &Node) -> Yields {
    let columns: &[&str] = match (show.has(Rule::QUERIES), show.has(Rule::QUERY)) {
        (true, _) => &["name", "signature", "description", "builtin"],
        (_, true) => &["source"],
        _ if show.has(Rule::INDEXES) || show.has(Rule::INDEX) => &[
            "name",
            "state",
            "type",
            "entityType",
            "labelsOrTypes",
            "properties",
            "owningConstraint",
        ],
        _ => return Yields::All,
    };
    let names = columns.iter().map(|text| Name { text: (*text).into(), span: show.span() });
    Yields::Items(names.map(|name| YieldItem { column: name.clone(), variable: name }).collect())
}

/// Builds a projection of the yielded columns, in the same order.
fn all_yielded(yields: &Yields) -> Projection {
    let yielded = if let Yields::Items(items) = yields { items.as_slice() } else { &[] };
    let items = yielded.iter().map(|item| ProjectionItem {
        expr: variable(&item.variable),
        name: item.variable.clone(),
        aliased: false,
    });
    let (star, order) = (yielded.is_empty(), Vec::new());
    Projection { distinct: false, star, items: items.collect(), order, skip: None, limit: None }
}

fn declared_type(node: &Node) -> Result<Type> {
    node.find(Rule::type_union).as_ref().map_or(Ok(Type::Any), types::union)
}

fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(&name.text)) {
        Some(name) => {
            Err(SyntaxError::new(name.span, format!("{} is named twice", quote(&name.text))))
        }
        None => Ok(()),
    }
}
