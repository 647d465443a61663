//! Reading the knowledge graph: its outline, its entities, its tasks and its merges.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::page::Row;
use super::{Core, Page, Refusal, quoting};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SummaryArgs {
    pub session: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FindArgs {
    /// An id, or the starts of words in a name.
    pub query: String,
    pub label: Option<String>,
    pub session: Option<u64>,
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EntityArgs {
    /// A full id, or a short one such as `pr:882`.
    pub id: String,
    pub session: Option<u64>,
    /// These page through the neighbours.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TasksArgs {
    pub session: Option<u64>,
    /// A date, a time, or words such as "2h ago".
    pub since: Option<String>,
    pub until: Option<String>,
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergesArgs {
    pub session: Option<u64>,
    /// How alike two names must be to be proposed, from 0 to 1.
    pub threshold: Option<f64>,
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

/// The graph at a glance.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub counts: Vec<Row>,
    pub activities: Vec<Row>,
    pub relations: Vec<Row>,
    pub entities: Vec<Row>,
    pub transitions: Vec<Row>,
}

/// One entity and what it is related to.
#[derive(Debug, Serialize)]
pub struct Entity {
    #[serde(flatten)]
    pub facts: Row,
    pub neighbours: Page,
}

impl Core {
    pub fn summary(&self, arguments: &SummaryArgs) -> Result<Summary> {
        let scope = self.scope(arguments.session, None, None)?;
        let rows = |query| self.rows(query, [("scope", scope.clone())]);
        Ok(Summary {
            counts: rows("graph_counts")?,
            activities: rows("main_activities")?,
            relations: rows("main_relations")?,
            entities: rows("main_entities")?,
            transitions: rows("main_transitions")?,
        })
    }

    pub fn find(&self, arguments: &FindArgs) -> Result<Page> {
        let parameters = [
            ("query", arguments.query.as_str().into()),
            ("label", arguments.label.as_deref().map(str::to_lowercase).into()),
            ("scope", self.scope(arguments.session, None, None)?),
        ];
        self.page("find_entities", parameters, arguments.limit, arguments.offset)
    }

    pub fn entity(&self, arguments: &EntityArgs) -> Result<Entity> {
        let scope = self.scope(arguments.session, None, None)?;
        let parameters = [("id", arguments.id.as_str().into()), ("scope", scope)];
        let id = quoting::code(&arguments.id, 200);
        let facts = match <[Row; 1]>::try_from(self.rows("get_entity", parameters.clone())?) {
            Ok([facts]) => facts,
            Err(none) if none.is_empty() => {
                let message = format!("there is no entity {id}; look for its id by name first");
                return Err(Refusal::NotFound(message).into());
            }
            Err(several) => {
                let ids: Vec<_> =
                    several.iter().take(10).map(|row| Page::quoted(row, "id")).collect();
                return Err(Refusal::Invalid(format!("{id} could be {}", ids.join(" or "))).into());
            }
        };
        let neighbours =
            self.page("entity_neighbours", parameters, arguments.limit, arguments.offset)?;
        Ok(Entity { facts, neighbours })
    }

    pub fn tasks(&self, arguments: &TasksArgs) -> Result<Page> {
        let TasksArgs { session, since, until, limit, offset } = arguments;
        let scope = self.scope(*session, since.as_deref(), until.as_deref())?;
        self.page("list_tasks", [("scope", scope)], *limit, *offset)
    }

    pub fn merges(&self, arguments: &MergesArgs) -> Result<Page> {
        if arguments.threshold.is_some_and(|threshold| !(0.0..=1.0).contains(&threshold)) {
            return Err(Refusal::Invalid("the threshold must be from 0 to 1".into()).into());
        }
        let scope = self.scope(arguments.session, None, None)?;
        let parameters = [("threshold", arguments.threshold.into()), ("scope", scope)];
        self.page("list_merges", parameters, arguments.limit, arguments.offset)
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.counts.is_empty() {
            return writeln!(f, "The graph is empty: nothing has been recorded.");
        }
        let count = |row| {
            format!(
                "{} {}",
                Page::cell(row, "nodes"),
                quoting::plain(&Page::cell(row, "label"), 40)
            )
        };
        writeln!(f, "Nodes: {}", self.counts.iter().map(count).collect::<Vec<_>>().join(", "))?;
        if !self.activities.is_empty() {
            writeln!(f, "\n## Activities")?;
        }
        for row in &self.activities {
            let [start, secs, activity] =
                ["start", "secs", "activity"].map(|column| Page::quoted(row, column));
            writeln!(f, "- {start} ({secs}) {activity}")?;
        }
        if !self.relations.is_empty() {
            writeln!(f, "\n## Relations")?;
        }
        for row in &self.relations {
            let [from, to] = ["from_name", "to_name"].map(|column| Page::quoted(row, column));
            write!(f, "- {from} {} {to}", Page::cell(row, "type"))?;
            for column in ["confidence", "quote", "frames"] {
                if !Page::cell(row, column).is_empty() {
                    write!(f, ", {column} {}", Page::quoted(row, column))?;
                }
            }
            writeln!(f)?;
        }
        writeln!(f, "\n## Main entities")?;
        for row in &self.entities {
            let [name, id, secs] = ["name", "id", "secs"].map(|column| Page::quoted(row, column));
            writeln!(f, "- {name} ({id}) {secs}")?;
        }
        writeln!(f, "\n## Main transitions")?;
        for row in &self.transitions {
            let [from, to, switches] =
                ["from", "to", "switches"].map(|column| Page::quoted(row, column));
            writeln!(f, "- {from} → {to} ×{switches}")?;
        }
        Ok(())
    }
}

impl Entity {
    /// All but the neighbours.
    pub fn heading(&self) -> String {
        let mut lines = vec![format!("# {}", Page::quoted(&self.facts, "name"))];
        for column in [
            "id",
            "secs",
            "first_seen",
            "last_seen",
            "url",
            "aliases",
            "activity",
            "traits",
            "source",
            "frames",
        ] {
            if !Page::cell(&self.facts, column).is_empty() {
                lines.push(format!(
                    "- {}: {}",
                    Page::heading(column),
                    Page::quoted(&self.facts, column)
                ));
            }
        }
        lines.join("\n")
    }
}

impl Display for Entity {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n## Neighbours\n{}", self.heading(), self.neighbours)
    }
}
