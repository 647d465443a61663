//! Upgrades a history that an earlier version wrote to the current schema.
//!
//! A migration runs in steps. Each step is a transaction that also records the progress, so a
//! killed process loses at most one step, and the next process that opens the history resumes
//! there.
//!
//! The first step raises the schema version, so that older programs refuse the store from then on.
//! They would otherwise add and forget evidence without updating the data that the migration
//! derives from it.

use chronicle_engine::{Graph, NodeId, Snapshot, WriteTx};

use super::schema::ownership::is_derived;
use super::schema::side_table::SideTable;
use super::schema::{Evidence, Names};
use super::version::VERSION;
use super::{History, Result, documents, schema};

/// The `tracing` target for progress messages, which a program shows whatever its log level.
pub const PROGRESS: &str = "chronicle_progress";

/// While a migration is running, this holds the position at which its next step begins and the
/// number of items that it has processed.
const IN_PROGRESS: SideTable<(u64, u64)> = SideTable::new("migration");

const NODES_PER_STEP: usize = 2000;

struct Migration {
    /// Describes the migration. The text is shown after "Upgrading the history:".
    about: &'static str,
    /// Creates the names and indexes of the new version.
    begin: fn(&mut WriteTx) -> Result<()>,
    /// Counts the items that the migration has to process.
    size: fn(&Snapshot) -> Result<u64>,
    step: MigrationStep,
}

/// Processes a batch of items from the given position. Returns the next position and the number of
/// items processed, or `None` if no item was left.
type MigrationStep = fn(&History, &mut WriteTx, u64) -> Result<Option<(u64, u64)>>;

/// The first entry upgrades version 1 to version 2, and so on. A new history runs the `begin` of
/// every entry.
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
    /// Installs the schema or upgrades it. It costs two seeks if the schema is current.
    pub(super) fn migrate(&self) -> Result<()> {
        let is_current = |graph: &Snapshot| -> Result<bool> {
            Ok(schema::version(graph)? == Some(VERSION) && !IN_PROGRESS.has_rows(graph)?)
        };
        let mut shown = None;
        while !is_current(&self.store.snapshot()?)? {
            let progress = self.transact(|tx| self.advance(tx))?;
            if let Some((about, percent)) =
                progress.filter(|(_, percent)| shown != Some(percent / 5))
            {
                shown = Some(percent / 5);
                tracing::info!(target: PROGRESS, "Upgrading the history: {about}, {percent}%");
            }
        }
        Ok(())
    }

    /// Runs the next step, unless another process has just finished the migration. Returns the
    /// description of the migration and the percentage that is done.
    fn advance(&self, tx: &mut WriteTx) -> Result<Option<(&'static str, u64)>> {
        let Some(version) = schema::version(tx)? else {
            schema::install(tx)?;
            MIGRATIONS.iter().try_for_each(|migration| (migration.begin)(tx))?;
            return schema::set_version(tx, VERSION).map(|()| None);
        };
        let Some((place, done)) = IN_PROGRESS.get(tx, [])? else {
            let Some(next) = MIGRATIONS.get(version.saturating_sub(1) as usize) else {
                return Ok(None);
            };
            (next.begin)(tx)?;
            // An earlier release may have let text expire, or deleted it, without noting that.
            tx.note_leftovers();
            schema::set_version(tx, version + 1)?;
            IN_PROGRESS.put(tx, [], &(0, 0))?;
            return Ok(Some((next.about, 0)));
        };
        let migration = MIGRATIONS.get((version as usize).wrapping_sub(2));
        let migration =
            migration.ok_or_else(|| IN_PROGRESS.damaged("it belongs to no migration"))?;
        let Some((next, more)) = (migration.step)(self, tx, place)? else {
            return IN_PROGRESS.remove(tx, []).map(|()| Some((migration.about, 100)));
        };
        IN_PROGRESS.put(tx, [], &(next, done + more))?;
        Ok(Some((migration.about, (100 * (done + more) / (migration.size)(tx)?.max(1)).min(100))))
    }
}

/// Reads the next batch of frames and utterances into documents, in the order in which they were
/// stored.
fn read_documents(history: &History, tx: &mut WriteTx, from: u64) -> Result<Option<(u64, u64)>> {
    let (names, mut nodes, mut recorded) = (Names::of(&**tx)?, Vec::new(), Vec::new());
    for evidence in [Evidence::Frame, Evidence::Utterance] {
        tx.scan(Some(names.evidence[evidence as usize]), NodeId(from), NODES_PER_STEP, &mut nodes)?;
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes.truncate(NODES_PER_STEP);
    for &node in &nodes {
        recorded.extend(is_derived(tx, &names, node)?.then_some(node));
    }
    documents::add(tx, history.rules(), &recorded)?;
    Ok(nodes.last().map(|last| (last.0 + 1, nodes.len() as u64)))
}
