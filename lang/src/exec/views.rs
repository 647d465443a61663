//! Caches the views that a statement used most recently, because stored queries often ask for the
//! same one.

use std::cell::RefCell;
use std::rc::Rc;

use chronicle_engine::{Value, View};

use crate::Result;
use crate::host::{Context, ViewFactory};

const KEPT: usize = 2;

struct Opened {
    factory: usize,
    arguments: Vec<Value>,
    view: Rc<View>,
}

pub(super) struct Views {
    /// The cached views, newest first. It is `None` for a statement that writes, because its views
    /// would go out of date.
    kept: Option<RefCell<Vec<Opened>>>,
}

impl Views {
    pub fn new(writes: bool) -> Self {
        Self { kept: (!writes).then(RefCell::default) }
    }

    pub fn open(
        &self,
        factory: &ViewFactory,
        context: &Context,
        arguments: &[Value],
    ) -> Result<Option<Rc<View>>> {
        let make = || Ok(factory(context, arguments)?.map(Rc::new));
        let Some(mut kept) = self.kept.as_ref().map(RefCell::borrow_mut) else { return make() };
        let address = std::ptr::from_ref(factory).addr();
        if let Some(same) =
            kept.iter().find(|it| it.factory == address && it.arguments == arguments)
        {
            return Ok(Some(Rc::clone(&same.view)));
        }
        let Some(view) = make()? else { return Ok(None) };
        kept.truncate(KEPT - 1);
        kept.insert(
            0,
            Opened { factory: address, arguments: arguments.into(), view: view.clone() },
        );
        Ok(Some(view))
    }
}
