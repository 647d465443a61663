//! Corrects the graph, by editing its entities or building it again.

use anyhow::Result;
use chronicle_capture::history::{self, Edit, Op};
use chronicle_engine::Graph;
use chronicle_lang::{Options, quoting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::SessionArgs;
use super::changes::{ChangeResult, refusal};
use super::{Core, counted};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct BuildArgs {
    /// Read all the evidence again; slow on a long history.
    #[serde(default)]
    full: bool,
    #[serde(flatten)]
    scope: SessionArgs,
}

#[derive(Deserialize, JsonSchema)]
pub struct MergeArgs {
    /// The id of the entity to merge away.
    from: String,
    /// The id of the entity that stays.
    into: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RenameArgs {
    /// An entity's id.
    id: String,
    /// The new name.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct UndoArgs {
    /// What the list of merges shows under `undo`: an edit's number, or the id of an entity that
    /// was merged away.
    edit: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct GraphEdit {
    edit: u64,
}

impl Core {
    pub fn build(&self, arguments: &BuildArgs) -> Result<ChangeResult<history::BuildReport>> {
        self.session(arguments.scope.session)?;
        self.require_right_to_write()?;
        let built = self.without_profile().writer()?.build(arguments.full, arguments.scope.session);
        let mut details = built.map_err(refusal)?;
        if let Some(share) = self.share()? {
            (details.nodes, details.edges) = (share.node_count(None)?, share.edge_count(None)?);
            (details.shards, details.changed) = (share.shard_count(arguments.scope.session)?, 0);
        }
        let history::BuildReport { nodes, edges, changed, .. } = details;
        let shards = counted(details.shards, "shard");
        let message =
            format!("Folded {shards}: {nodes} nodes and {edges} edges, {changed} changed.");
        Ok(ChangeResult { details, message })
    }

    pub fn merge(&self, arguments: &MergeArgs) -> Result<ChangeResult<GraphEdit>> {
        self.writer()?.merge(&arguments.from, &arguments.into).map(edited).map_err(refusal)
    }

    pub fn rename(&self, arguments: &RenameArgs) -> Result<ChangeResult<GraphEdit>> {
        let name = self.rules()?.mask_text(&arguments.name);
        self.writer()?.rename(&arguments.id, &name).map(edited).map_err(refusal)
    }

    /// Removes an entity from the graph, and returns the number of that edit.
    pub fn remove_entity(&self, id: &str) -> Result<Option<u64>> {
        self.require_right_to_write()?;
        let options = Options { read_only: false, ..self.options.clone() };
        let parameters = [("id".into(), id.into())].into();
        if self.built_in_db.query_with("CALL remove_entity", &parameters, &options)?.rows.is_empty()
        {
            let why = format!("there is no entity {}", quoting::code(id, 200));
            return Err(Refusal::NotFound(why).into());
        }
        let edits = history::edits(&self.history.store().snapshot()?)?;
        Ok(edits.iter().rfind(|edit| edit.op == Op::Drop { id: id.into() }).map(|edit| edit.id))
    }

    pub fn undo(&self, arguments: &UndoArgs) -> Result<ChangeResult<GraphEdit>> {
        if let Ok(edit) = arguments.edit.trim().trim_start_matches('#').parse()
            && let Some(patch) = self.writer()?.undo_patch(edit)?
        {
            let message = format!("Undid the model's edit {edit}: {patch}.");
            return Ok(ChangeResult { details: GraphEdit { edit }, message });
        }
        let edit = self.writer()?.undo(&arguments.edit).map_err(refusal)?;
        let is_new = history::edits(&self.history.store().snapshot()?)?.contains(&edit);
        let message = format!("Undid edit {}: {edit}.", edit.id);
        // Undoing an automatic merge creates a new edit, which is then the one to report.
        Ok(if is_new {
            edited(edit)
        } else {
            ChangeResult { details: GraphEdit { edit: edit.id }, message }
        })
    }
}

fn edited(edit: Edit) -> ChangeResult<GraphEdit> {
    let id = edit.id;
    let message = format!("Edit {id}: {edit}. To take it back: chronicle graph undo {id}");
    ChangeResult { details: GraphEdit { edit: id }, message }
}
