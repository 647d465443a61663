//! Checks that texts which repeat one another are stored and indexed about once, and that searches
//! still find exactly the right ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fastrand::Rng;

use crate::storage::table::Keyspace;
use crate::text::{Occur, Phrase, TextQuery};
use crate::{Graph, IndexKind, Name, NodeId, Result, Store, Value};

const VIEW: Name = Name(0);
const TITLE: Name = Name(1);
const TEXT: Name = Name(2);

fn open(folder: &Path) -> Result<Store> {
    let store = Store::open(folder)?;
    store.write(|tx| {
        let [view, title, text] = ["view", "title", "text"].map(|name| tx.name(name));
        tx.create_index("views", IndexKind::FullText, &[view], &[title, text])
    })?;
    Ok(store)
}

/// Simulates a user who scrolls and edits a few documents of random words.
struct Documents {
    rng: Rng,
    vocabulary: usize,
    pages: Vec<(Vec<String>, usize)>,
}

impl Documents {
    const LINES_IN_VIEW: usize = 60;

    fn new(vocabulary: usize) -> Self {
        let mut documents = Self { rng: Rng::with_seed(7), vocabulary, pages: Vec::new() };
        documents.pages =
            (0..5).map(|_| ((0..300).map(|_| documents.line()).collect(), 0)).collect();
        documents
    }

    fn word(&mut self) -> String {
        format!("w{:03}", self.rng.usize(..self.vocabulary))
    }

    fn line(&mut self) -> String {
        (0..self.rng.usize(..14)).map(|_| self.word() + " ").collect::<String>() + "."
    }

    /// Returns the title and the text of the next view. Some of the texts are short.
    fn view(&mut self) -> [String; 2] {
        let (typed, title) = (self.line(), self.word());
        let (lines, top) = &mut self.pages[self.rng.usize(..5)];
        match self.rng.u8(..8) {
            0 => return [title, typed],
            1..3 => lines[*top + self.rng.usize(..Self::LINES_IN_VIEW)] = typed,
            3 => lines.insert(*top + self.rng.usize(..Self::LINES_IN_VIEW), typed),
            _ => *top = (*top + self.rng.usize(..8)).saturating_sub(2) % 240,
        }
        [title, lines[*top..*top + Self::LINES_IN_VIEW].join("\n")]
    }
}

fn properties([title, text]: &[String; 2]) -> [(Name, Value); 2] {
    [(TITLE, title.as_str().into()), (TEXT, text.as_str().into())]
}

fn words(text: &str) -> Vec<&str> {
    text.split([' ', '.', '\n']).filter(|word| !word.is_empty()).collect()
}

/// Finds the views that hold a phrase, by reading every word of their titles and texts.
fn holders(views: &[(NodeId, [Vec<&str>; 2])], phrase: &Phrase) -> BTreeSet<NodeId> {
    let wanted = words(&phrase.text);
    let last = wanted.len() - 1;
    let is_it = |found: &[&str]| {
        (found[last] == wanted[last] || phrase.prefix && found[last].starts_with(wanted[last]))
            && found[..last] == wanted[..last]
    };
    let holds = |text: &Vec<&str>| text.windows(wanted.len()).any(is_it);
    views.iter().filter(|(_, view)| view.iter().any(holds)).map(|(node, _)| *node).collect()
}

#[test]
fn search_agrees_with_reading_every_view() -> Result<()> {
    let (folder, mut documents) = (tempfile::tempdir()?, Documents::new(300));
    let (store, mut views) = (open(folder.path())?, BTreeMap::<NodeId, [String; 2]>::new());
    // The small rounds stay in the outbox. After eight large ones, tantivy merges its segments.
    for changes in [150, 20, 50, 50, 50, 50, 50, 10, 50, 50, 50, 30] {
        store.write(|tx| -> Result<()> {
            for _ in 0..changes {
                let view = documents.view();
                match views.keys().nth(documents.rng.usize(..=views.len() * 12)).copied() {
                    Some(node) if documents.rng.bool() => {
                        _ = (tx.delete_node(node)?, views.remove(&node))
                    }
                    Some(node) => {
                        tx.set_properties(node.into(), &properties(&view))?;
                        views.insert(node, view);
                    }
                    None => _ = views.insert(tx.create_node(&[VIEW], &properties(&view))?, view),
                }
            }
            Ok(())
        })?;
        let graph = store.snapshot()?;
        let split = views.iter().map(|(node, view)| (*node, view.each_ref().map(|it| words(it))));
        let split = Vec::from_iter(split);
        for _ in 0..12 {
            // Each phrase is a run of one view's words, and may span the end of the title and the
            // start of the text.
            let source = views.values().nth(documents.rng.usize(..views.len())).unwrap().join(" ");
            let source = words(&source);
            let mut phrase = |occur| {
                let start = documents.rng.usize(..source.len()).saturating_sub(20);
                let end = source.len().min(start + [1, 2, 3, 25][documents.rng.usize(..4)]);
                let (mut text, prefix) = (source[start..end].join(" "), documents.rng.u8(..4) == 0);
                text.truncate(text.len() - usize::from(prefix));
                Phrase { prefix, ..Phrase::new(occur, text) }
            };
            let phrases = [phrase(Occur::Must), phrase(Occur::Must), phrase(Occur::MustNot)];
            let [first, second, barred] = phrases.each_ref().map(|phrase| holders(&split, phrase));
            for (phrases, expected) in [
                (&phrases[..1], first.clone()),
                (&phrases[..2], &first & &second),
                (&phrases[1..], &second - &barred),
            ] {
                let hits =
                    graph
                        .search("views", &TextQuery(phrases.to_vec()), usize::MAX, &|_| Ok(true))?;
                let mut found: Vec<NodeId> = hits.iter().map(|hit| hit.node).collect();
                found.sort();
                assert_eq!(found, Vec::from_iter(expected), "{phrases:?}");
            }
        }
        for (node, [_, text]) in &views {
            assert_eq!(graph.property((*node).into(), TEXT)?.as_str(), Some(&**text));
        }
    }
    store.check()
}

#[test]
fn a_view_is_counted_and_ranked_by_its_own_words() -> Result<()> {
    let (folder, mut documents) = (tempfile::tempdir()?, Documents::new(300));
    let (store, page) = (open(folder.path())?, documents.pages.remove(0).0[..80].join("\n"));
    let endings = ["rare\nrare\nrare", "other", "rare", &format!("rare\n{page}")];
    store.write(|tx| {
        let view = |ending| properties(&["title".into(), format!("{page}\n{ending}")]);
        endings.iter().try_for_each(|ending| tx.create_node(&[VIEW], &view(ending)).map(drop))
    })?;
    for _ in ["from the outbox", "from the index"] {
        let (graph, query) = (store.snapshot()?, TextQuery::words(Occur::Should, "rare"));
        let hits = graph.search("views", &query, 9, &|_| Ok(true))?;
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.node.0)), [0, 2, 3]);
        assert_eq!(graph.frequency("views", &query)?, (3, 4));
        store.rebuild_text()?;
    }
    Ok(())
}

#[test]
fn repeated_lines_take_little_space() -> Result<()> {
    let (folder, mut documents) = (tempfile::tempdir()?, Documents::new(1000));
    let (store, views) = (open(folder.path())?, Vec::from_iter((0..800).map(|_| documents.view())));
    for views in views.chunks(200) {
        store.write(|tx| {
            views.iter().try_for_each(|view| tx.create_node(&[VIEW], &properties(view)).map(drop))
        })?;
    }
    let (mut stored, mut indexed, keyspace) = (0, 0, Keyspace::LongValues as u8);
    store.snapshot()?.tx.table.scan(&[keyspace], &[keyspace + 1], false, |_, block| {
        stored += block.len();
        Ok(true)
    })?;
    for index in std::fs::read_dir(folder.path().join("text"))? {
        for file in std::fs::read_dir(index?.path()).into_iter().flatten() {
            indexed += file?.metadata()?.len() as usize;
        }
    }
    let shown: usize = BTreeSet::from_iter(&views).iter().map(|[_, text]| text.len()).sum();
    assert!(stored * 15 < shown && indexed * 5 < shown, "{stored} and {indexed} for {shown}");
    Ok(())
}
