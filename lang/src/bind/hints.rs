//! Binds the `USING` hints of a `MATCH`.

use chronicle_grammar::ast::{self, Name};
use rustc_hash::FxHashMap;

use super::{Binder, invalid};
use crate::Result;
use crate::expr::Slot;
use crate::logical::{Hint, Pattern};

impl Binder<'_> {
    /// Adds the hints to `pattern`. `imported` holds the slots of the variables from outer rows.
    pub(super) fn hints(
        &self,
        hints: &[ast::Hint],
        imported: &FxHashMap<&str, Slot>,
        pattern: &mut Pattern,
    ) -> Result<()> {
        let slot_of = |name: &Name| {
            self.context.budget.tick(pattern.nodes.len())?;
            let found =
                self.locate(&name.text).ok_or_else(|| self.unknown(&name.text, name.span))?;
            let slot =
                if found.0 == 0 { Some(found.1) } else { imported.get(&*name.text).copied() };
            let nodes = pattern.nodes.iter().map(|node| node.slot);
            let edges = pattern.edges.iter().filter(|it| it.length.is_none()).map(|it| it.slot);
            nodes.chain(edges).find(|it| Some(*it) == slot).ok_or_else(|| {
                let message = format!(
                    "`{}` is not a node or a single relationship at which this MATCH can start",
                    name.text
                );
                invalid(name.span, message)
            })
        };
        let mut bound = Vec::new();
        for hint in hints {
            match hint {
                ast::Hint::Index { variable, label, properties } => {
                    let keys = properties.iter().map(|key| self.key(&key.text)).collect();
                    bound.push(Hint::Index(slot_of(variable)?, self.key(&label.text), keys));
                }
                ast::Hint::Scan { variable } => bound.push(Hint::Scan(slot_of(variable)?)),
                ast::Hint::Join(names) => names.iter().try_for_each(|it| slot_of(it).map(drop))?,
            }
        }
        pattern.hints = bound;
        Ok(())
    }
}
