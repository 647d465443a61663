//! Creates, drops and checks the constraints on the existence and the types of properties.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::index::life_cycle::{self, Definition};
use crate::index::range;
use crate::index::source::NodeSource;
use crate::layout::transaction::Transaction;
use crate::{Constraint, Error, IndexKind, Requirement, Result, WriteTx};

#[doc(hidden)]
impl WriteTx {
    /// Adds a constraint, and fails if the graph breaks it. From then on, a transaction that leaves
    /// it broken cannot commit.
    pub fn create_constraint(&mut self, constraint: Constraint) -> Result<()> {
        let tx = &mut self.snapshot.tx;
        let Constraint { name, on_edges, label, keys, requirement } = &constraint;
        life_cycle::require_free_name(&tx.catalog, name)?;
        verify_all(tx, &constraint)?;
        if *requirement == Requirement::Key {
            let definition =
                Definition { kind: IndexKind::Unique, on_edges: *on_edges, vector: None };
            life_cycle::create(tx, name, definition, &[*label], keys)?;
        }
        Arc::make_mut(&mut tx.catalog).constraints_mut().push(constraint);
        Ok(())
    }

    /// Drops a constraint of any kind, together with its index.
    pub fn drop_constraint(&mut self, name: &str) -> Result<()> {
        let catalog = &mut self.snapshot.tx.catalog;
        if catalog.index(name).is_some_and(|index| index.kind.is_unique()) {
            return self.drop_index(name);
        } else if catalog.constraint(name).is_none() {
            return Err(Error::Schema(format!("there is no constraint named `{name}`").into()));
        }
        Arc::make_mut(catalog).constraints_mut().retain(|other| other.name != name);
        Ok(())
    }

    /// Fails if the transaction could not commit now, because it leaves a constraint broken.
    pub fn verify_constraints(&self) -> Result<()> {
        self.tx.verify_constraints()
    }

    /// Runs writes that no constraint may stop. Each constraint that they leave broken is dropped,
    /// and its index stays as a range index. Returns the names of those constraints too.
    pub fn overruling_constraints<T, E: From<Error>>(
        &mut self,
        writes: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<(T, BTreeSet<String>), E> {
        self.snapshot.tx.repeats = Some(BTreeSet::new());
        let outcome = writes(self);
        let tx = &mut self.snapshot.tx;
        let repeats = tx.repeats.take().unwrap_or_default();
        Ok((outcome?, drop_broken(tx, repeats)?))
    }
}

fn drop_broken(
    tx: &mut Transaction,
    repeats: BTreeSet<(String, Vec<u8>)>,
) -> Result<BTreeSet<String>> {
    let mut broken = BTreeSet::new();
    for (name, values) in repeats {
        if !broken.contains(&name) && range::holders(tx, &values)?.len() > 1 {
            broken.insert(name);
        }
    }
    let offenders = std::mem::take(&mut tx.offenders);
    for constraint in tx.catalog.constraints() {
        match offenders.iter().try_for_each(|of| constraint.verify(tx, *of)) {
            Err(Error::Constraint(_)) => _ = broken.insert(constraint.name.clone()),
            outcome => outcome?,
        }
    }
    if !broken.is_empty() {
        let catalog = Arc::make_mut(&mut tx.catalog);
        catalog.constraints_mut().retain(|constraint| !broken.contains(&constraint.name));
        for index in catalog.indexes_mut().iter_mut().filter(|it| broken.contains(&it.name)) {
            index.kind = IndexKind::Range;
        }
    }
    Ok(broken)
}

fn verify_all(tx: &Transaction, constraint: &Constraint) -> Result<()> {
    if constraint.on_edges {
        let edges = tx.edges_of_types(&[constraint.label])?;
        return edges.into_iter().try_for_each(|edge| constraint.verify(tx, edge.into()));
    }
    let mut nodes = Vec::new();
    tx.nodes_with(constraint.label, &mut nodes)?;
    nodes.into_iter().try_for_each(|node| constraint.verify(tx, node.into()))
}

/// Verifies that the graph keeps every constraint.
pub(super) fn check(tx: &Transaction) -> Result<()> {
    match tx.catalog.constraints().iter().try_for_each(|it| verify_all(tx, it)) {
        Err(Error::Constraint(fault)) => Err(Error::Damaged(fault)),
        outcome => outcome,
    }
}
