//! Warnings for labels, types and keys that the graph does not have.

use chronicle_engine::{Graph, Name, Snapshot};
use chronicle_grammar::ast::{self, Labels};

use super::Binder;
use crate::Warning;
use crate::error::did_you_mean;
use crate::plan::{Key, LabelTest};

/// More would bury the result.
const MAX_NAME_USES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Label,
    Type,
    Key,
}

/// A name that a query reads. It is checked at each run, since the plan is cached.
pub(crate) struct NameUse {
    role: Role,
    name: ast::Name,
}

impl NameUse {
    pub fn warning(&self, graph: &Snapshot) -> Option<Warning> {
        let is_used = |name: Name| match self.role {
            Role::Label => graph.node_count(Some(name)).is_ok_and(|count| count > 0),
            Role::Type => graph.edge_count(Some(name)).is_ok_and(|count| count > 0),
            Role::Key => graph.is_key(name),
        };
        let text = &self.name.text;
        if graph.catalog().find(text).is_some_and(is_used) {
            return None;
        }
        let message = match self.role {
            Role::Label => format!("no node has the label `{text}`"),
            Role::Type => format!("no relationship has the type `{text}`"),
            Role::Key => format!("nothing has the property `{text}`"),
        };
        let used = graph.catalog().names().filter(|(name, _)| is_used(*name));
        let hint = did_you_mean(text, used.map(|(_, text)| text));
        Some(Warning { message, span: self.name.span.range(), hint })
    }
}

impl Binder<'_> {
    /// The key for a name that is read; with a role, one to warn about if it is not in use.
    pub(super) fn use_name(&mut self, role: Option<Role>, name: &ast::Name) -> Key {
        if let Some(role) = role
            && self.name_uses.len() < MAX_NAME_USES
            && !self.name_uses.iter().any(|other| other.role == role && other.name == *name)
        {
            self.name_uses.push(NameUse { role, name: name.clone() });
        }
        self.key(&name.text)
    }

    pub(super) fn label_test(&mut self, role: Option<Role>, labels: &Labels) -> LabelTest {
        let mut all =
            |tests: &[Labels]| tests.iter().map(|test| self.label_test(role, test)).collect();
        match labels {
            Labels::And(tests) => LabelTest::And(all(tests)),
            Labels::Or(tests) => LabelTest::Or(all(tests)),
            Labels::Not(inner) => LabelTest::Not(Box::new(self.label_test(role, inner))),
            Labels::Name(name) => LabelTest::Is(self.use_name(role, name)),
            Labels::Wildcard => LabelTest::Any,
        }
    }
}
