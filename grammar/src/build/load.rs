//! Builds `LOAD CSV` and `IN TRANSACTIONS`.

use super::cursor::Node;
use super::{Builder, literals, name};
use crate::ast::{Batching, ClauseKind, OnError};
use crate::error::Result;
use crate::rules::Rule;

impl Builder {
    pub(super) fn batching(&mut self, node: &Node) -> Result<Batching> {
        let settings = [Rule::batch_size, Rule::on_error, Rule::report_status];
        if let Some(again) = settings.into_iter().find_map(|rule| node.all(rule).nth(1)) {
            return Err(again.error("this is given twice"));
        }
        let on_error = match node.find(Rule::on_error) {
            Some(choice) if choice.has(Rule::CONTINUE) => OnError::Continue,
            Some(choice) if choice.has(Rule::BREAK) => OnError::Break,
            _ => OnError::Fail,
        };
        let report = node.find(Rule::report_status);
        if let Some(report) = report.as_ref().filter(|_| on_error == OnError::Fail) {
            return Err(report.error("REPORT STATUS needs ON ERROR CONTINUE or ON ERROR BREAK"));
        }
        let concurrency = node.find(Rule::concurrency).and_then(|it| it.find(Rule::expr));
        Ok(Batching {
            concurrency: concurrency.map(|count| self.expr(&count)).transpose()?,
            rows: self.part(node, Rule::batch_size)?,
            on_error,
            status: report.and_then(|report| report.find(Rule::variable)).as_ref().map(name),
            span: node.span(),
        })
    }

    pub(super) fn load_csv(&mut self, node: &Node) -> Result<ClauseKind> {
        let delimiter = node.find(Rule::string).map(|written| {
            let one = literals::string(&written)?.parse::<char>();
            one.map_err(|_| written.error("FIELDTERMINATOR takes exactly one character"))
        });
        Ok(ClauseKind::LoadCsv {
            address: self.expr(&node.get(Rule::expr)?)?,
            has_headers: node.has(Rule::HEADERS),
            variable: name(&node.get(Rule::variable)?),
            delimiter: delimiter.transpose()?,
        })
    }
}
