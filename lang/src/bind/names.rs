//! Binds labels, types and keys, and notes each use so that an unknown one can get a warning.

use chronicle_grammar::ast::{self, Labels};

use super::Binder;

use crate::expr::{Key, LabelTest};

/// At most this many names are checked, because more warnings would distract from the result.
const MAX_NAME_USES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Label,
    Type,
    Key,
}

/// A name that a query reads. It is checked against the graph on every run, because the plan is
/// cached.
pub(crate) struct NameUse {
    pub role: Role,
    pub name: ast::Name,
}

impl Binder<'_> {
    /// Returns the key for a name that the query reads. If `role` is given, it also records the
    /// use, so that the query gets a warning if the graph lacks the name.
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
