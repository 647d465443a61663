//! Reads the knowledge graph: its summary, its entities and its merges.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Paging, SessionArgs};
use super::page::{self, Page, Row};
use super::{Core, columns};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct FindArgs {
    /// Words of the name, or their beginnings.
    query: String,
    /// Only one kind, such as file, person or ticket.
    label: Option<String>,
    #[serde(flatten)]
    scope: SessionArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub struct EntityArgs {
    /// An id from another reply, such as topic:acme-export, or short like pr:882.
    pub id: String,
    #[serde(flatten)]
    pub scope: SessionArgs,
    #[serde(flatten)]
    pub paging: Paging<25>,
}

#[derive(Deserialize, JsonSchema)]
pub struct MergesArgs {
    /// How alike two names must be to be proposed, from 0 to 1. The default is 0.85.
    #[schemars(range(min = 0, max = 1), extend("value_name" = "X"))]
    threshold: Option<f64>,
    #[serde(flatten)]
    scope: SessionArgs,
    #[serde(flatten)]
    paging: Paging,
}

/// Summarises the knowledge graph.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "GraphSummary")]
pub struct Summary {
    #[schemars(with = "Vec<columns::LabelCount>")]
    counts: Vec<Row>,
    #[schemars(with = "Vec<columns::DescribedTask>")]
    activities: Vec<Row>,
    #[schemars(with = "Vec<columns::Relation>")]
    relations: Vec<Row>,
    #[schemars(with = "Vec<columns::TimeSpent>")]
    entities: Vec<Row>,
    #[schemars(with = "Vec<columns::AppTransition>")]
    transitions: Vec<Row>,
}

/// Describes one entity and lists its neighbours.
#[derive(Serialize, JsonSchema)]
pub struct Entity {
    #[serde(flatten)]
    #[schemars(with = "columns::EntityDetails")]
    pub details: Row,
    pub neighbours: Page<columns::Neighbour>,
}

impl Core {
    pub fn summary(&self, session: Option<u64>) -> Result<Summary> {
        let scope = self.session_scope(session)?;
        let rows = |query| self.rows(query, [("scope", scope.clone())]);
        Ok(Summary {
            counts: rows("graph_counts")?,
            activities: rows("main_activities")?,
            relations: rows("main_relations")?,
            entities: rows("main_entities")?,
            transitions: rows("main_transitions")?,
        })
    }

    pub fn find(&self, arguments: &FindArgs) -> Result<Page<columns::FoundEntity>> {
        let parameters = [
            ("query", arguments.query.as_str().into()),
            ("label", arguments.label.as_deref().map(str::to_lowercase).into()),
            ("scope", self.session_scope(arguments.scope.session)?),
        ];
        self.page("find_entities", parameters, arguments.paging)
    }

    pub fn entity(&self, arguments: &EntityArgs) -> Result<Entity> {
        let scope = self.session_scope(arguments.scope.session)?;
        let parameters = [("id", arguments.id.as_str().into()), ("scope", scope)];
        let id = quoting::code(&arguments.id, 200);
        let details = match <[Row; 1]>::try_from(self.rows("get_entity", parameters.clone())?) {
            Ok([details]) => details,
            Err(none) if none.is_empty() => {
                let message = format!("there is no entity {id}; look for its id by name first");
                return Err(Refusal::NotFound(message).into());
            }
            Err(several) => {
                let ids: Vec<_> =
                    several.iter().take(10).map(|row| page::quoted(row, "id")).collect();
                return Err(Refusal::Invalid(format!("{id} could be {}", ids.join(" or "))).into());
            }
        };
        let neighbours = self.page("entity_neighbours", parameters, arguments.paging)?;
        Ok(Entity { details, neighbours })
    }

    pub fn merges(&self, arguments: &MergesArgs) -> Result<Page<columns::MergeEntry>> {
        let scope = self.session_scope(arguments.scope.session)?;
        let parameters = [("threshold", arguments.threshold.into()), ("scope", scope)];
        self.page("list_merges", parameters, arguments.paging)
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
                page::cell(row, "nodes"),
                quoting::plain(&page::cell(row, "label"), 40)
            )
        };
        writeln!(f, "Nodes: {}", self.counts.iter().map(count).collect::<Vec<_>>().join(", "))?;
        if !self.activities.is_empty() {
            writeln!(f, "\n## Activities")?;
        }
        for row in &self.activities {
            let [start, secs, activity] =
                ["start", "secs", "activity"].map(|column| page::quoted(row, column));
            writeln!(f, "- {start} ({secs}) {activity}")?;
        }
        if !self.relations.is_empty() {
            writeln!(f, "\n## Relations")?;
        }
        for row in &self.relations {
            let [from, to] = ["from_name", "to_name"].map(|column| page::quoted(row, column));
            write!(f, "- {from} {} {to}", page::cell(row, "type"))?;
            for column in ["confidence", "quote", "frames"] {
                if !page::cell(row, column).is_empty() {
                    write!(f, ", {column} {}", page::quoted(row, column))?;
                }
            }
            writeln!(f)?;
        }
        writeln!(f, "\n## Main entities")?;
        for row in &self.entities {
            let [name, id, secs] = ["name", "id", "secs"].map(|column| page::quoted(row, column));
            writeln!(f, "- {name} ({id}) {secs}")?;
        }
        writeln!(f, "\n## Main transitions")?;
        for row in &self.transitions {
            let [from, to, switches] =
                ["from", "to", "switches"].map(|column| page::quoted(row, column));
            writeln!(f, "- {from} → {to} ×{switches}")?;
        }
        Ok(())
    }
}

impl Entity {
    /// Formats the entity's name and details, without its neighbours.
    pub fn heading(&self) -> String {
        let mut lines = vec![format!("# {}", page::quoted(&self.details, "name"))];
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
            if !page::cell(&self.details, column).is_empty() {
                lines.push(format!(
                    "- {}: {}",
                    page::heading(column),
                    page::quoted(&self.details, column)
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
