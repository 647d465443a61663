//! Validates each patch against the graph, as the preceding patches have left it.
//!
//! The model has read untrusted text, so its powers are limited. It may not change evidence, rename
//! or remove an app, a window or a page, or override what the user has decided.

use chronicle_engine::{Direction, Graph, NodeId, Snapshot, Value};

use super::{PATCH_LABELS, PatchOutcome, PromptSources};
use crate::extract::{Entity, Label};
use crate::history::fold::Fold;
use crate::history::fold::aggregate::Id;
use crate::history::fold::log::{AddedEvidence, Op};
use crate::history::fold::patches::{BATCHES, Patch, RELATIONS, Row};
use crate::history::schema::rows::v1::{Cited, Run as PatchBatch};
use crate::history::schema::{Evidence, Names, integer};
use crate::history::views::lookup::{normalize_id, only_entity};
use crate::history::{Error, History, Pattern, Result, find};
use crate::privacy::Rules;

const MAX_NAME_CHARS: usize = 80;
const MAX_TEXT_CHARS: usize = 240;
/// A shorter quote could occur anywhere, so it proves nothing.
const MIN_QUOTE_BYTES: usize = 8;
/// An added entity is linked to at most this many pieces of evidence.
const MAX_OCCURRENCES: usize = 100;

/// A model may rename only entities with these labels. The others take their exact names from
/// titles and URLs.
const RENAMEABLE: [&str; 5] = ["person", "project", "customer", "topic", "meeting"];

/// A patch that has passed validation, with the graph edit that it needs, if any.
struct ValidPatch {
    ids: Vec<Id>,
    op: Option<Op>,
    cited: Option<Cited>,
}

impl History {
    /// Validates the patches in order and applies the valid ones, all in one transaction. Their
    /// text is masked first.
    pub fn patch(
        &self,
        shown: &PromptSources,
        patches: Vec<Patch>,
        rules: &Rules,
    ) -> Result<Vec<PatchOutcome>> {
        self.transact(|tx| {
            shown.epoch.check(tx)?;
            let evidence = nodes(tx, shown)?;
            let mut batch = PatchBatch {
                session: shown.session,
                evidence: evidence.iter().map(|node| node.0).collect(),
                ids: shown.entities.iter().map(|id| id.as_str().into()).collect(),
                patches: Vec::new(),
            };
            let mut outcomes = Vec::new();
            for mut patch in patches {
                let mut fold = Fold::new(tx)?;
                let validated =
                    Validator { fold: &mut fold, evidence: &evidence, rules }.validate(&mut patch);
                outcomes.push(match validated {
                    Ok(Some(valid)) => {
                        batch.ids.extend(valid.ids.iter().cloned());
                        let number = fold.accept(patch.clone(), valid)?;
                        fold.finish()?;
                        batch.patches.push(number);
                        PatchOutcome::Accepted(number, patch)
                    }
                    Ok(None) => PatchOutcome::Redundant,
                    Err(Error::NoEntity(id)) => {
                        PatchOutcome::Rejected(format!("there is no `{id}`"))
                    }
                    Err(error @ (Error::Refused(_) | Error::Ambiguous { .. })) => {
                        PatchOutcome::Rejected(error.to_string())
                    }
                    Err(error) => return Err(error),
                });
            }
            batch.ids.sort();
            batch.ids.dedup();
            if let Some(first) = batch.patches.first() {
                BATCHES.put(tx, first.to_be_bytes(), &batch)?;
            }
            Ok(outcomes)
        })
    }
}

fn nodes(graph: &Snapshot, shown: &PromptSources) -> Result<Vec<NodeId>> {
    let (names, mut nodes) = (Names::of(graph)?, Vec::new());
    for (kind, ids) in [(Evidence::Frame, &shown.frames), (Evidence::Utterance, &shown.utterances)]
    {
        for id in ids {
            nodes.extend(graph.find(names.evidence[kind as usize], names.id, &integer(*id))?);
        }
    }
    Ok(nodes)
}

impl Fold<'_> {
    fn accept(&mut self, patch: Patch, ValidPatch { ids, op, cited }: ValidPatch) -> Result<u64> {
        match op {
            Some(op) => drop(self.edit(op)?),
            None => self.meta.last_edit += 1,
        }
        self.changed_claims.extend(ids.iter().cloned());
        let (number, row) = (self.meta.last_edit, Row { patch, ids, cited, undone: false });
        row.save(self.tx, number)?;
        row.index(self.tx, number, true)?;
        Ok(number)
    }
}

fn refuse<T>(why: String) -> Result<T> {
    Err(Error::Refused(why))
}

/// Returns the text on one line, with single spaces between its words.
fn collapse_whitespace(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn label_of(id: &str) -> &'static str {
    Label::of(id).map_or("", |(label, _)| label.as_str())
}

/// Returns the id for an entity with this label and name. It fails if a model may not use either.
fn new_id(label: &str, name: &str) -> Result<Id> {
    let id = normalize_id(&format!("{label}:{name}"));
    match Label::of(&id).filter(|_| PATCH_LABELS.contains(&label)) {
        None => refuse(format!("the label must be one of {}", PATCH_LABELS.join(", "))),
        Some((label, key)) if key.contains(char::is_alphanumeric) && !key.contains(' ') => {
            Ok(Entity::keyed(label, key, name).id)
        }
        Some(_) => refuse(format!("\"{name}\" is no name for a {label}")),
    }
}

/// Validates patches without writing anything.
struct Validator<'a, 't> {
    fold: &'a mut Fold<'t>,
    evidence: &'a [NodeId],
    rules: &'a Rules,
}

impl Validator<'_, '_> {
    /// Validates a patch and normalises it to its stored form. Returns `None` if the patch would
    /// change nothing.
    fn validate(&mut self, patch: &mut Patch) -> Result<Option<ValidPatch>> {
        let valid = match patch {
            Patch::AddEntity { label, name } => self.add(label, name),
            Patch::RetypeNode { id, label } => self.retype(id, label),
            Patch::RenameNode { id, name } => self.rename(id, name),
            Patch::MergeNodes { from, into } => self.merge(from, into),
            Patch::DropNode { id } => self.drop(id),
            Patch::AddRelation { from, relation, to, confidence, quote } => {
                self.relate([from, to], relation, *confidence, quote)
            }
            Patch::AddTrait { id, key, value } => {
                self.text(key, "key", MAX_NAME_CHARS / 2)?;
                self.text(value, "value", MAX_NAME_CHARS)?;
                *key = key.to_lowercase();
                let (id, node) = self.entity(id, &[])?;
                let (known, new) = (self.get(node, "traits")?, format!("{key}: {value}").into());
                Ok(claim(id).filter(|_| !known.as_list().unwrap_or_default().contains(&new)))
            }
            Patch::SetActivity { task, activity } => {
                self.text(activity, "activity", MAX_TEXT_CHARS)?;
                let (id, node) = self.entity(task, &["task"])?;
                let known = self.get(node, "activity")?;
                Ok(claim(id).filter(|_| known.as_str() != Some(activity)))
            }
        }?;
        if let Some(id) = valid.as_ref().and_then(|valid| valid.ids.first()) {
            let is_same = |row: &Row| row.patch.to_string() == patch.to_string();
            if Row::naming(self.fold.tx, id)?.iter().any(|(_, row)| row.undone && is_same(row)) {
                return refuse("the user has taken this back before".into());
            }
        }
        Ok(valid)
    }

    fn add(&mut self, label: &str, name: &mut String) -> Result<Option<ValidPatch>> {
        self.text(name, "name", MAX_NAME_CHARS)?;
        let id = new_id(label, name)?;
        if !find(self.fold.tx, &id)?.is_empty() {
            return Ok(None);
        } else if self.fold.resolver.log.names(&id) {
            return refuse(format!("{id} was dropped"));
        }
        let Some(pattern) = Pattern::new(name) else { return Ok(None) };
        let mut entries = Vec::new();
        for &shown in self.evidence {
            if !pattern.is_in(&self.texts(shown)?.join("\n")) {
                continue;
            }
            for node in self.with_its_screen(shown)? {
                let key = self.fold.shard_key(&|key| self.fold.tx.property(node.into(), key))?;
                if entries.len() < MAX_OCCURRENCES
                    && !entries.contains(&(key, node.0))
                    && pattern.is_in(&self.texts(node)?.join("\n"))
                {
                    entries.push((key, node.0));
                }
            }
        }
        if entries.is_empty() {
            return refuse(format!("\"{name}\" does not occur in the evidence"));
        }
        Ok(edit(Op::Add { id, name: name.as_str().into(), evidence: AddedEvidence(entries) }))
    }

    fn retype(&mut self, id: &mut String, label: &str) -> Result<Option<ValidPatch>> {
        let (id, node) = self.entity(id, &PATCH_LABELS)?;
        if label_of(&id) == label {
            return Ok(None);
        }
        self.require_no_user_edit(&id)?;
        // Use the name as it appeared on screen, because a name from an earlier patch must
        // disappear when that patch is removed.
        let representative =
            self.fold.resolver.entry(self.fold.tx, &id)?.total.representative.clone();
        let name = match representative {
            Some((_, representative)) => representative.name.clone(),
            None => self.get(node, "name")?.as_str().unwrap_or_default().into(),
        };
        let into = new_id(label, &name)?;
        if !find(self.fold.tx, &into)?.is_empty() || self.fold.resolver.log.names(&into) {
            return refuse(format!("{into} is taken: merge the two if they are one thing"));
        }
        Ok(edit(Op::Retype { id, into, name }))
    }

    fn rename(&mut self, id: &mut String, name: &mut String) -> Result<Option<ValidPatch>> {
        self.text(name, "name", MAX_NAME_CHARS)?;
        let (id, node) = self.entity(id, &RENAMEABLE)?;
        if self.get(node, "name")?.as_str() == Some(name) {
            return Ok(None);
        }
        self.require_no_user_edit(&id)?;
        Ok(edit(Op::Rename { id, name: name.as_str().into() }))
    }

    fn merge(&mut self, from: &mut String, into: &mut String) -> Result<Option<ValidPatch>> {
        let (from, gone) = self.entity(from, &[])?;
        let (into, kept) = self.entity(into, &[&PATCH_LABELS[..], &["pr", "meeting"]].concat())?;
        if from == into {
            return Ok(None);
        }
        require(&from, &PATCH_LABELS)?;
        self.require_no_user_edit(&from)?;
        let [a, b] = [self.get(gone, "name")?, self.get(kept, "name")?]
            .map(|name| name.as_str().unwrap_or_default().replace(|c: char| !c.is_numeric(), ""));
        if !a.is_empty() && !b.is_empty() && a != b {
            return refuse("their names differ in a number, so they are two things".into());
        }
        Ok(edit(Op::Merge { from, into }))
    }

    fn drop(&mut self, id: &mut String) -> Result<Option<ValidPatch>> {
        if self.fold.resolver.log.apply(normalize_id(id)).is_none() {
            return Ok(None);
        }
        let (id, _) = self.entity(id, &PATCH_LABELS)?;
        self.require_no_user_edit(&id)?;
        Ok(edit(Op::Drop { id }))
    }

    fn relate(
        &mut self,
        [from, to]: [&mut String; 2],
        relation: &str,
        confidence: f64,
        quote: &mut String,
    ) -> Result<Option<ValidPatch>> {
        let ((from, start), (to, end)) = (self.entity(from, &[])?, self.entity(to, &[])?);
        self.text(quote, "quote", MAX_TEXT_CHARS)?;
        if !RELATIONS.contains(&relation) {
            return refuse(format!("the relation must be one of {}", RELATIONS.join(", ")));
        } else if !(0.0..=1.0).contains(&confidence) {
            return refuse("the confidence must be from 0 to 1".into());
        } else if from == to {
            return refuse("a relation needs two entities".into());
        } else if quote.len() < MIN_QUOTE_BYTES {
            return refuse("the quote is too short to show anything".into());
        }
        if let Some(kind) = self.fold.tx.catalog().find(relation)
            && self.has_edge(start, kind, end)?
        {
            return Ok(None);
        }
        let names = self.fold.names;
        for &node in self.evidence {
            if (self.has_edge(start, names.seen_in, node)?
                || self.has_edge(end, names.seen_in, node)?)
                && self.texts(node)?.iter().any(|text| collapse_whitespace(text).contains(&**quote))
            {
                let is_frame =
                    self.fold.tx.has_label(node, names.evidence[Evidence::Frame as usize])?;
                let frame = self.get(node, "id")?.as_int().filter(|_| is_frame).map(|id| id as u64);
                let secs = self.get(node, "secs")?.as_float().unwrap_or(0.0);
                let cited = Some(Cited { node: node.0, frame, secs });
                return Ok(Some(ValidPatch { ids: vec![from, to], op: None, cited }));
            }
        }
        refuse("the quote does not occur, word for word, in the evidence of either entity".into())
    }

    /// Expands `id` to the full id of an entity, and returns it with its node. The entity must have
    /// one of `labels`, unless that list is empty.
    fn entity(&mut self, id: &mut String, labels: &[&str]) -> Result<(Id, NodeId)> {
        let full = only_entity(self.fold.tx, id)?;
        let node = self.fold.resolver.entry(self.fold.tx, &full)?.node;
        let node = node.filter(|_| label_of(&full) != "screen");
        let node = node.ok_or_else(|| Error::NoEntity(id.clone()))?;
        require(&full, labels)?;
        *id = full.to_string();
        Ok((full, NodeId(node)))
    }

    fn text(&self, text: &mut String, what: &str, most: usize) -> Result<()> {
        *text = collapse_whitespace(&self.rules.mask_text(text));
        match (1..=most).contains(&text.chars().count()) {
            true => Ok(()),
            false => refuse(format!("the {what} must have 1 to {most} characters")),
        }
    }

    fn require_no_user_edit(&self, id: &Id) -> Result<()> {
        for edit in self.fold.resolver.log.edits() {
            if edit.op.ids().any(|other| other == id) && Row::load(self.fold.tx, edit.id)?.is_none()
            {
                return refuse(format!("the user has decided what {id} is"));
            }
        }
        Ok(())
    }

    fn get(&self, node: NodeId, key: &str) -> Result<Value> {
        Ok(self.fold.tx.get(node.into(), key)?)
    }

    fn has_edge(&self, from: NodeId, kind: chronicle_engine::Name, to: NodeId) -> Result<bool> {
        let mut edges = Vec::new();
        self.fold.tx.between(from, kind, to, &mut edges)?;
        Ok(!edges.is_empty())
    }

    /// Returns the title, URL and content of a piece of evidence, in the form that a model is
    /// shown.
    fn texts(&self, node: NodeId) -> Result<[String; 3]> {
        let text =
            |key| Ok::<_, Error>(self.get(node, key)?.as_str().unwrap_or_default().to_owned());
        let speaker = Some(text("speaker")?).filter(|it| !it.is_empty()).map(|it| it + ": ");
        Ok([text("title")?, text("url")?, speaker.unwrap_or_default() + &text("content")?])
    }

    /// Returns a piece of evidence and, if it is a frame, the other frames of its screen.
    fn with_its_screen(&mut self, node: NodeId) -> Result<Vec<NodeId>> {
        let mut edges = Vec::new();
        if let Value::Str(screen) = self.get(node, "screen")?
            && let Some(screen) = self.fold.resolver.entry(self.fold.tx, &screen)?.node
        {
            let seen_in = Some(self.fold.names.seen_in);
            self.fold.tx.expand(NodeId(screen), Direction::Out, seen_in, &mut edges)?;
        }
        Ok([node]
            .into_iter()
            .chain(edges.iter().rev().take(MAX_OCCURRENCES).map(|it| it.to))
            .collect())
    }
}

fn require(id: &str, labels: &[&str]) -> Result<()> {
    match labels.is_empty() || labels.contains(&label_of(id)) {
        true => Ok(()),
        false => refuse(format!("{id} is no {}", labels.join(" or "))),
    }
}

fn claim(id: Id) -> Option<ValidPatch> {
    Some(ValidPatch { ids: vec![id], op: None, cited: None })
}

fn edit(op: Op) -> Option<ValidPatch> {
    Some(ValidPatch { ids: op.ids().cloned().collect(), op: Some(op), cited: None })
}
