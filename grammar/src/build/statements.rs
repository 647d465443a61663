//! Builds signatures and whole statements, including the definitions of stored queries.

use super::cursor::Node;
use super::{Builder, dotted_name, literals, name, types};
use crate::ast::{
    Mode, Name, Parameter, QueryDefinition, Signature, Statement, StatementKind, Type,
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
                StatementKind::CreateIndex(self.index(node)?.into())
            }
            _ if let Some(name) = self.properties(node)? => StatementKind::DropByParameter {
                is_constraint: node.has(Rule::CONSTRAINT),
                name,
                if_exists: node.has(Rule::IF),
            },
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
}

fn declared_type(node: &Node) -> Result<Type> {
    node.find(Rule::type_union).as_ref().map_or(Ok(Type::Any), types::union)
}

pub(super) fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(&name.text)) {
        Some(name) => {
            Err(SyntaxError::new(name.span, format!("{} is named twice", quote(&name.text))))
        }
        None => Ok(()),
    }
}
