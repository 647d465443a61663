//! Defines the entities that extraction finds. An entity's id does not depend on how its name was
//! spelled.

use std::sync::Arc;

use super::text::{normalize, shorten, slug};

/// Longer names are truncated. No title that is meant for a person to read is longer.
const MAX_NAME_CHARS: usize = 200;

/// The label of a derived node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    App,
    Window,
    Site,
    Page,
    Screen,
    Search,
    Topic,
    File,
    Ticket,
    Pr,
    Symbol,
    Person,
    Project,
    Customer,
    Meeting,
    Task,
}

impl Label {
    pub const ALL: [Label; 16] = {
        use Label::*;
        [
            App, Window, Site, Page, Screen, Search, Topic, File, Ticket, Pr, Symbol, Person,
            Project, Customer, Meeting, Task,
        ]
    };

    pub fn as_str(self) -> &'static str {
        const NAMES: [&str; 16] = [
            "app", "window", "site", "page", "screen", "search", "topic", "file", "ticket", "pr",
            "symbol", "person", "project", "customer", "meeting", "task",
        ];
        NAMES[self as usize]
    }

    /// Returns the details that nodes with this label have.
    pub fn details(self) -> &'static [Detail] {
        match self {
            Label::App => &[Detail::Kind],
            Label::Window => &[Detail::App, Detail::Kind],
            Label::Page => &[Detail::Url, Detail::Kind],
            Label::Screen => &[Detail::App, Detail::Url, Detail::Kind],
            Label::File | Label::Ticket | Label::Pr => &[Detail::Project],
            Label::Task => &[Detail::Kind, Detail::Subject],
            _ => &[],
        }
    }

    /// Returns whether this label distinguishes entities that the user touched (see
    /// [`Certainty::Opened`]) from those that were only mentioned.
    pub fn has_touched_property(self) -> bool {
        use Label::*;
        matches!(self, File | Ticket | Pr | Symbol | Person | Project | Customer)
    }

    /// Splits an id into its label and the rest.
    pub fn of(id: &str) -> Option<(Label, &str)> {
        let (prefix, rest) = id.split_once(':')?;
        Some((Label::ALL.into_iter().find(|label| label.as_str() == prefix)?, rest))
    }
}

/// How certain one occurrence of an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Certainty {
    /// The text only has the right shape, or the mention is in published text such as a manual. The
    /// entity stays out of the graph until another occurrence confirms it.
    Guess,
    /// The text names the entity.
    Named,
    /// The user touched the entity: they had it open, ran a command on it, or talked with this
    /// person.
    Opened,
}

/// A property that only some labels have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Detail {
    App,
    Kind,
    Url,
    Project,
    Subject,
}

impl Detail {
    pub const ALL: [Detail; 5] =
        [Detail::App, Detail::Kind, Detail::Url, Detail::Project, Detail::Subject];

    pub fn as_str(self) -> &'static str {
        ["app", "kind", "url", "project", "subject"][self as usize]
    }
}

/// One occurrence of an entity.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entity {
    pub label: Label,
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub details: Vec<(Detail, Arc<str>)>,
    pub certainty: Certainty,
}

impl Entity {
    /// Creates an entity whose id is made from its name.
    pub fn new(label: Label, name: &str) -> Entity {
        Entity::keyed(label, &slug(name), name)
    }

    /// Creates an entity with the id `label:key`.
    pub fn keyed(label: Label, key: &str, name: &str) -> Entity {
        Entity {
            label,
            id: format!("{}:{}", label.as_str(), shorten(key)).into(),
            name: name[..name.char_indices().nth(MAX_NAME_CHARS).map_or(name.len(), |(at, _)| at)]
                .into(),
            details: Vec::new(),
            certainty: Certainty::Named,
        }
    }

    /// Creates a file. Its id keeps punctuation, because `a-b.ts` and `a_b.ts` are different files.
    pub fn file(name: &str, project: Option<&str>) -> Entity {
        let key = normalize(name).split_whitespace().collect::<Vec<_>>().join("+");
        match project {
            Some(project) => Entity::keyed(Label::File, &format!("{}/{key}", slug(project)), name)
                .with(Detail::Project, project),
            None => Entity::keyed(Label::File, &key, name),
        }
    }

    /// Creates a pull request or a ticket whose number is unique only `within` its repository or
    /// site.
    pub fn numbered(label: Label, prefix: &str, number: &str, within: Option<&str>) -> Entity {
        let name = format!("{prefix}{number}");
        match within {
            Some(within) => Entity::keyed(label, &format!("{}/{number}", normalize(within)), &name)
                .with(Detail::Project, within),
            None => Entity::keyed(label, number, &name),
        }
    }

    pub fn with(mut self, detail: Detail, value: &str) -> Entity {
        self.details.push((detail, value.into()));
        self
    }

    pub fn rated(self, certainty: Certainty) -> Entity {
        Entity { certainty, ..self }
    }

    pub fn detail(&self, detail: Detail) -> Option<&Arc<str>> {
        self.details.iter().find(|(key, _)| *key == detail).map(|(_, value)| value)
    }
}
