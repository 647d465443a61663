//! Brings a history that an earlier version wrote up to this one.
//!
//! A migration runs in steps, each a transaction that also records how far it got, so a kill loses
//! at most one step and the next process to open the history goes on from there. Its first step
//! raises the version: from then on an older program, which would write evidence and forget it
//! without what the migration derives, is refused.

use chronicle_engine::{Graph, NodeId, Snapshot, WriteTx};

use super::table::Table;
use super::{Evidence, Names, VERSION};
use crate::history::edits::changes::is_derived;
use crate::history::{History, Result, documents, schema};

/// The target under which progress is logged, which a program shows whatever its log level.
pub const PROGRESS: &str = "chronicle_progress";

/// While a migration is under way: where its next step begins, and how many items it has done.
const UNDER_WAY: Table<(u64, u64)> = Table::new("migration");

const NODES_A_STEP: usize = 2000;

struct Migration {
    /// What it does, to follow "Upgrading the history:".
    about: &'static str,
    /// Makes the names and indexes of its version.
    begin: fn(&mut WriteTx) -> Result<()>,
    /// How many items there are to do.
    size: fn(&Snapshot) -> Result<u64>,
    step: Step,
}

/// Does some items from a place on. Gives the next place and their number, or none at the end.
type Step = fn(&History, &mut WriteTx, u64) -> Result<Option<(u64, u64)>>;

/// The first leads from version 1 to 2, and so on. A new history runs them all.
const MIGRATIONS: [Migration; VERSION as usize - 1] = [Migration {
    about: "reading its text into documents and passages",
    begin: schema::add_documents,
    size: |graph| {
        let labels = Names::of(graph)?.evidence;
        let count = |evidence: Evidence| graph.node_count(Some(labels[evidence as usize]));
        Ok(count(Evidence::Frame)? + count(Evidence::Utterance)?)
    },
    step: read_documents,
}];

impl History {
    /// Installs the schema or upgrades it. With nothing to do it costs two seeks.
    pub(in crate::history) fn migrate(&self) -> Result<()> {
        let is_current = |graph: &Snapshot| -> Result<bool> {
            Ok(schema::version(graph)? == Some(VERSION) && !UNDER_WAY.has_rows(graph)?)
        };
        let mut shown = None;
        while !is_current(&self.store.snapshot()?)? {
            let progress = self.store.write(|tx| self.advance(tx))?;
            if let Some((about, percent)) =
                progress.filter(|(_, percent)| shown != Some(percent / 5))
            {
                shown = Some(percent / 5);
                tracing::info!(target: PROGRESS, "Upgrading the history: {about}, {percent}%");
            }
        }
        Ok(())
    }

    /// Takes the next step, unless another process just took the last. Tells how far that is.
    fn advance(&self, tx: &mut WriteTx) -> Result<Option<(&'static str, u64)>> {
        let Some(version) = schema::version(tx)? else {
            schema::install(tx)?;
            MIGRATIONS.iter().try_for_each(|migration| (migration.begin)(tx))?;
            return schema::set_version(tx, VERSION).map(|()| None);
        };
        let Some((place, done)) = UNDER_WAY.get(tx, [])? else {
            let Some(next) = MIGRATIONS.get(version.saturating_sub(1) as usize) else {
                return Ok(None);
            };
            (next.begin)(tx)?;
            schema::set_version(tx, version + 1)?;
            UNDER_WAY.put(tx, [], &(0, 0))?;
            return Ok(Some((next.about, 0)));
        };
        let migration = MIGRATIONS.get((version as usize).wrapping_sub(2));
        let migration = migration.ok_or_else(|| UNDER_WAY.damaged("it belongs to no migration"))?;
        let Some((next, more)) = (migration.step)(self, tx, place)? else {
            return UNDER_WAY.remove(tx, []).map(|()| Some((migration.about, 100)));
        };
        UNDER_WAY.put(tx, [], &(next, done + more))?;
        Ok(Some((migration.about, (100 * (done + more) / (migration.size)(tx)?.max(1)).min(100))))
    }
}

/// Reads the next frames and utterances, in the order in which they were stored.
fn read_documents(history: &History, tx: &mut WriteTx, from: u64) -> Result<Option<(u64, u64)>> {
    let (names, mut nodes, mut recorded) = (Names::of(&**tx)?, Vec::new(), Vec::new());
    for evidence in [Evidence::Frame, Evidence::Utterance] {
        tx.scan(Some(names.evidence[evidence as usize]), NodeId(from), NODES_A_STEP, &mut nodes)?;
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes.truncate(NODES_A_STEP);
    for &node in &nodes {
        recorded.extend(is_derived(tx, &names, node)?.then_some(node));
    }
    documents::add(tx, history.rules(), &recorded)?;
    Ok(nodes.last().map(|last| (last.0 + 1, nodes.len() as u64)))
}
