//! Lists the indexes that a history needs, and restores those that have been dropped.

use chronicle_engine::{Graph, IndexKind, Name, WriteTx};

use super::EVIDENCE;
use crate::extract::Label;
use crate::history::Result;

/// This index has the vectors of the passages. It exists once a model has been used, and the user
/// may drop it.
pub const VECTOR_INDEX: &str = "history_meaning";

pub struct Definition {
    name: String,
    kind: IndexKind,
    labels: Vec<&'static str>,
    keys: Vec<&'static str>,
}

impl Definition {
    fn new(name: &str, kind: IndexKind, labels: &[&'static str], keys: &[&'static str]) -> Self {
        Definition { name: name.into(), kind, labels: labels.into(), keys: keys.into() }
    }

    fn names(&self, tx: &mut WriteTx) -> [Vec<Name>; 2] {
        [&self.labels, &self.keys].map(|texts| texts.iter().map(|text| tx.name(text)).collect())
    }

    pub fn create(&self, tx: &mut WriteTx) -> Result<()> {
        let [labels, keys] = self.names(tx);
        Ok(tx.create_index(&self.name, self.kind, &labels, &keys)?)
    }
}

pub fn of_version_1() -> Vec<Definition> {
    let (labels, screen) = (Label::ALL.map(|label| label.as_str()), Label::Screen.as_str());
    let all = labels.into_iter().chain(EVIDENCE).chain(["session"]);
    let timed = [Label::Screen, Label::Task, Label::Meeting].map(|label| (label.as_str(), "last"));
    let ranges = (all.map(|label| (label, "id")))
        .chain(EVIDENCE.map(|label| (label, "ts")))
        .chain(labels.map(|label| (label, "heat")))
        .chain(timed)
        .map(|(label, key)| {
            Definition::new(&format!("{label}_{key}"), IndexKind::Range, &[label], &[key])
        });
    let named: Vec<_> = labels.into_iter().filter(|label| *label != screen).collect();
    let text = |name, labels, keys| Definition::new(name, IndexKind::FullText, labels, keys);
    let texts = [
        text("evidence", &EVIDENCE, &["title", "url", "content", "speaker"]),
        text("notes", &["utterance", "memory"], &["text"]),
        text("screens", std::slice::from_ref(&screen), &["name", "url", "text"]),
        text("entities", &named, &["name"]),
    ];
    ranges.chain(texts).collect()
}

/// These names have a prefix, because users tend to name their own indexes in the style of version
/// 1 and the names could collide.
pub fn of_version_2() -> Vec<Definition> {
    use IndexKind::{FullText, Range};
    vec![
        Definition::new("history_document_id", Range, &["document"], &["id"]),
        Definition::new("history_passage_order", Range, &["passage"], &["document", "position"]),
        Definition::new("history_passage_first", Range, &["passage"], &["first"]),
        Definition::new("history_action_ts", Range, &["action"], &["ts"]),
        Definition::new("history_documents", FullText, &["document"], &["name", "url"]),
        Definition::new("history_passages", FullText, &["passage"], &["text", "speaker"]),
    ]
}

fn all() -> impl Iterator<Item = Definition> {
    of_version_1().into_iter().chain(of_version_2())
}

/// Whether a history needs the index with this name.
pub fn needs_index(name: &str) -> bool {
    all().any(|index| index.name == name)
}

/// Creates each index that is missing, or whose name another index has taken since it was dropped.
/// Returns how many it created.
pub fn restore(tx: &mut WriteTx) -> Result<usize> {
    let mut restored = 0;
    for index in all() {
        let [labels, keys] = index.names(tx);
        match tx.catalog().index(&index.name) {
            // A user's unique constraint is kept, because it serves as a range index too.
            Some(found)
                if (&found.labels, &found.keys) == (&labels, &keys)
                    && !found.is_on_edges()
                    && found.kind.can_seek() == index.kind.can_seek() =>
            {
                continue;
            }
            Some(_) => tx.drop_index(&index.name)?,
            None => {}
        }
        index.create(tx)?;
        restored += 1;
    }
    Ok(restored)
}
