//! Tracks which variables are visible, which slots they have, and what is known about their types.

use chronicle_grammar::ast::{self, ExprKind, Name, Span};
use indexmap::IndexMap;

use super::{Binder, invalid};
use crate::expr::{Expr, Slot};
use crate::functions::Types;
use crate::{Error, Result};

/// The types that a value may have. For a list, it also holds the types that the items may have.
#[derive(Clone, Copy)]
pub(super) struct Ty {
    pub types: Types,
    pub items: Types,
}

impl Ty {
    pub const ANY: Self = Self::of(Types::ANY);

    pub const fn of(types: Types) -> Self {
        Self { types, items: Types::ANY }
    }

    pub const fn list_of(items: Types) -> Self {
        Self { types: Types::LIST, items }
    }

    /// Returns whether the value may have one of the `wanted` types. Null fits every type.
    pub fn may_be(self, wanted: Types) -> bool {
        self.types == Types::NULL || self.types.overlaps(wanted)
    }

    pub fn is_only(self, types: Types) -> bool {
        self.types != Types::NULL && self.types.or(types) == types
    }

    pub fn require(self, wanted: Types, span: Span) -> Result<()> {
        match self.may_be(wanted) {
            true => Ok(()),
            false => Err(invalid(span, format!("expected {wanted}, but this is {}", self.types))),
        }
    }
}

/// Says which variables of the enclosing scopes are visible.
#[derive(Clone)]
pub(super) enum Visible {
    All,
    Only(Vec<String>),
    None,
}

/// The variables of one row.
#[derive(Clone)]
pub(super) struct Scope {
    pub variables: IndexMap<String, (Slot, Ty)>,
    pub width: usize,
    pub visible: Visible,
    /// The expressions that a projection has already computed into slots. A repeat of one reads its
    /// slot.
    pub projected: Vec<(ast::Expr, Slot, Ty)>,
    /// Each of these parts of a sort key is bound as the expression beside it.
    pub substitutes: Vec<(ast::Expr, ast::Expr)>,
    /// The variables from before the last projection, and the hint that explains why they are no
    /// longer visible.
    pub lost: Option<(Vec<String>, &'static str)>,
    /// Whether `WITH *` includes the outer variables, as it does at the start of `CALL { }`.
    pub imports_star: bool,
    /// The slot that holds the line number of the last `LOAD CSV`. The next slot holds its file.
    pub csv_line: Option<Slot>,
}

impl Scope {
    pub fn new(visible: Visible) -> Self {
        Self {
            variables: IndexMap::new(),
            width: 0,
            visible,
            projected: Vec::new(),
            substitutes: Vec::new(),
            lost: None,
            imports_star: false,
            csv_line: None,
        }
    }

    pub fn add_slot(&mut self) -> Slot {
        self.width += 1;
        self.width - 1
    }

    pub fn add_csv_slots(&mut self) {
        self.csv_line = Some(self.width);
        self.width += 2;
    }

    /// Gives a variable a new slot, hiding any other of that name.
    pub fn add(&mut self, name: &str, ty: Ty) -> Slot {
        let slot = self.add_slot();
        self.variables.insert(name.into(), (slot, ty));
        slot
    }

    fn shows_outer(&self, name: &str) -> bool {
        match &self.visible {
            Visible::All => true,
            Visible::Only(names) => names.iter().any(|other| other == name),
            Visible::None => false,
        }
    }
}

impl Binder<'_> {
    /// Runs `work` in a new nested scope, and returns its result together with that scope.
    pub(super) fn nested<T>(
        &mut self,
        visible: Visible,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Scope)> {
        self.outer.push(std::mem::replace(&mut self.scope, Scope::new(visible)));
        let result = crate::budget::with_stack(|| work(self));
        let around = self.outer.pop().unwrap_or_else(|| Scope::new(Visible::None));
        let inner = std::mem::replace(&mut self.scope, around);
        Ok((result?, inner))
    }

    /// Returns the current scope and then the enclosing ones, innermost first.
    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        std::iter::once(&self.scope).chain(self.outer.iter().rev())
    }

    /// Finds a visible variable. Returns how many scopes out it is, its slot and its type.
    pub(super) fn locate(&self, name: &str) -> Option<(usize, Slot, Ty)> {
        for (depth, scope) in self.scopes().enumerate() {
            if let Some((slot, ty)) = scope.variables.get(name) {
                return Some((depth, *slot, *ty));
            }
            scope.shows_outer(name).then_some(())?;
        }
        None
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Result<(Expr, Ty)> {
        let (depth, slot, ty) = self.locate(name).ok_or_else(|| self.unknown(name, span))?;
        Ok((self.read(depth, slot), ty))
    }

    fn read(&mut self, depth: usize, slot: Slot) -> Expr {
        self.reads.push((self.outer.len() - depth, slot));
        Expr::variable(depth, slot)
    }

    /// Reads the slot at `offset` from the line number of the nearest `LOAD CSV`.
    pub(super) fn read_csv_slot(&mut self, offset: usize) -> Option<Expr> {
        let line = |(depth, scope): (usize, &Scope)| Some((depth, scope.csv_line?));
        let (depth, slot) = self.scopes().enumerate().find_map(line)?;
        Some(self.read(depth, slot + offset))
    }

    /// Returns a read of the slot that holds `expr`, if a projection has already computed it. From
    /// a nested scope, only a variable or `variable.key` is recognised, and only if that scope has
    /// no variable of the same name.
    pub(super) fn projected(&mut self, expr: &ast::Expr) -> Result<Option<(Expr, Ty)>> {
        self.context.budget.tick(self.scope.substitutes.len())?;
        let is_this = |part: &ast::Expr| part.span.range() == expr.span.range() && part == expr;
        if let Some((_, other)) = self.scope.substitutes.iter().find(|(part, _)| is_this(part)) {
            return self.expr(&other.clone()).map(Some);
        }
        let root = match &expr.kind {
            ExprKind::Variable(name) if self.locate(name).is_some() => return Ok(None),
            ExprKind::Variable(name) => Some(name),
            ExprKind::Property(of, _) if let ExprKind::Variable(name) = &of.kind => Some(name),
            _ => None,
        };
        let mut found = None;
        for (depth, scope) in self.scopes().enumerate() {
            self.context.budget.tick(1 + scope.projected.len())?;
            let known = scope.projected.iter().find(|(known, ..)| known == expr);
            found = known.map(|(_, slot, ty)| (depth, *slot, *ty));
            let looks_out =
                |name: &String| !scope.variables.contains_key(name) && scope.shows_outer(name);
            if found.is_some() || !root.is_some_and(looks_out) {
                break;
            }
        }
        Ok(found.map(|(depth, slot, ty)| (self.read(depth, slot), ty)))
    }

    /// Adds a variable to this row, and fails if the row already has one of that name.
    pub(super) fn declare(&mut self, name: &Name, ty: Ty) -> Result<Slot> {
        if self.scope.variables.contains_key(&name.text) {
            return Err(already_bound(name));
        }
        Ok(self.scope.add(&name.text, ty))
    }

    /// Returns the names of the visible variables, sorted and without duplicates.
    pub(super) fn names_in_sight(&self) -> Vec<String> {
        let names = self.scopes().flat_map(|scope| scope.variables.keys());
        let mut names: Vec<String> =
            names.filter(|name| self.locate(name).is_some()).cloned().collect();
        names.sort();
        names.dedup();
        names
    }

    pub(super) fn why_lost(&self, name: &str) -> Option<&'static str> {
        let mut lost = self.scopes().filter_map(|scope| scope.lost.as_ref());
        lost.find(|(names, _)| names.iter().any(|other| other == name)).map(|(_, why)| *why)
    }

    pub(super) fn unknown(&self, name: &str, span: Span) -> Error {
        let error = invalid(span, format!("unknown variable `{name}`"));
        if let Some(why) = self.why_lost(name) {
            invalid(span, format!("variable `{name}` cannot be used here")).with_hint(why)
        } else if self.scopes().any(|scope| scope.variables.contains_key(name)) {
            error.with_hint(format!("import it into the subquery: CALL ({name}) {{ ... }}"))
        } else {
            error.suggesting(name, self.names_in_sight().iter().map(String::as_str))
        }
    }
}

pub(super) fn already_bound(name: &Name) -> Error {
    invalid(name.span, format!("variable `{}` is already bound", name.text))
}
