//! Declares all operations, in one file for each subject.
//!
//! May use: `operation`, `command`, `service`, `failure`, `reply`, `permit`.

mod access;
mod changes;
mod clients;
mod connector;
mod contexts;
mod cypher;
mod encryption;
mod local_models;
mod models;
mod past;
mod pipes;
mod reads;
mod recording;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::operation::Declaration;

/// Returns every operation, in the order in which MCP lists its tools.
pub fn operations() -> &'static [Operation] {
    static ALL: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table(Vec::new());
        reads::declare(&mut table);
        cypher::declare(&mut table);
        recording::declare(&mut table);
        changes::declare(&mut table);
        models::declare(&mut table);
        local_models::declare(&mut table);
        connector::declare(&mut table);
        contexts::declare(&mut table);
        pipes::declare(&mut table);
        past::declare(&mut table);
        clients::declare(&mut table);
        encryption::declare(&mut table);
        access::declare(&mut table);
        table
    });
    &ALL.0
}

/// Returns the operation that MCP offers under this name.
pub fn tool(name: &str) -> Option<&'static Operation> {
    operations().iter().find(|operation| operation.is_tool && operation.name == name)
}

struct Table(Vec<Operation>);

impl Table {
    fn add<A, T>(&mut self, declaration: Declaration<A, T>) {
        self.0.push(declaration.operation);
    }
}

#[derive(Deserialize, JsonSchema)]
struct NoArgs {}

#[derive(Serialize, JsonSchema)]
struct DeleteResult {
    /// Gives the id or name of what was deleted.
    deleted: String,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_declaration_names_only_arguments_that_it_has_and_describes_them_all() {
        let mut names = BTreeSet::new();
        for operation in operations() {
            assert!(names.insert(operation.name), "{} is declared twice", operation.name);
            let path = operation.route.map_or("", |(_, path)| path);
            let in_path =
                path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
            let mut named: Vec<String> = in_path.chain(operation.body).map(Into::into).collect();
            for (command, _) in &operation.commands {
                named.extend(command.positionals().into_iter().map(|it| it.name));
                named.extend(command.presets.iter().map(|(name, _)| name.to_string()));
                named.extend(command.flags.iter().map(|(name, _)| name.to_string()));
                named.extend(command.one_of.iter().map(ToString::to_string));
            }
            for param in operation.params() {
                assert!(!param.about.is_empty(), "{}: {}", operation.name, param.name);
                named.retain(|name| *name != param.name);
            }
            assert!(named.is_empty(), "{} has no {named:?}", operation.name);
        }
    }
}
