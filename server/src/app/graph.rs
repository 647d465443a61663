//! Reads the knowledge graph: its summary, its entities and its merges.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::{Paging, SessionArgs};
use super::documents::minute;
use super::page::{self, Page, Row};
use super::{Core, columns};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct FindArgs {
    /// Words of the name or of a former one, or their beginnings.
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
    /// The newest evidence that shows or names it.
    evidence: Vec<Quote>,
    pub neighbours: Page<columns::Neighbour>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(rename = "EntityQuote")]
struct Quote {
    #[serde(rename = "type")]
    #[schemars(extend("enum" = ["frame", "utterance", "event", "memory"]))]
    kind: String,
    id: u64,
    time: String,
    app: Option<String>,
    /// The title of the window, or the name of the meeting.
    title: Option<String>,
    speaker: Option<String>,
    /// A line that shows one of the entity's names, or what it said.
    quote: Option<String>,
}

/// An entity's description quotes this many pieces of evidence.
const QUOTES: u32 = 3;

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
        let [id, scope] = parameters.clone();
        let quotes = self.rows("entity_evidence", [id, scope, ("limit", QUOTES.into())])?;
        let evidence = serde_json::from_value(quotes.into())?;
        let neighbours = self.page("entity_neighbours", parameters, arguments.paging)?;
        Ok(Entity { details, evidence, neighbours })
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
    /// Formats the entity's name, details and evidence, without its neighbours.
    pub fn heading(&self) -> String {
        let mut lines = vec![format!("# {}", page::quoted(&self.details, "name"))];
        for column in [
            "id",
            "secs",
            "estimated_secs",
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
        let former = self.details.get("former_names").and_then(Value::as_array);
        let former = former.into_iter().flatten().filter_map(Value::as_str);
        let former: Vec<_> = former.map(|name| quoting::code(name, 200)).collect();
        if !former.is_empty() {
            lines.push(format!("- former names: {}", former.join(", ")));
        }
        if !self.evidence.is_empty() {
            lines.push("\n## Evidence".into());
        }
        lines.extend(self.evidence.iter().map(|quote| format!("- {quote}")));
        lines.join("\n")
    }
}

impl Display for Quote {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} · {}", self.kind, self.id, minute(&self.time))?;
        let parts = [&self.title, &self.speaker, &self.quote].into_iter().flatten();
        parts
            .filter(|part| !part.is_empty())
            .try_for_each(|part| write!(f, " · {}", quoting::code(part, 240)))
    }
}

impl Display for Entity {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n## Neighbours\n{}", self.heading(), self.neighbours)
    }
}
