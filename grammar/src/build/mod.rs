//! Turns pest's output into the syntax tree, and refuses a tree that is too tall.
//!
//! `cursor` reads that output without panicking. Each other file builds one part of the tree.
//!
//! May use: `error`, `rules`, `limits`, `ast`.

mod atoms;
mod case;
mod clauses;
mod cursor;
mod indexes;
mod literals;
mod load;
mod operators;
mod paths;
mod patterns;
mod show;
mod statements;
mod types;

pub(crate) use cursor::Node;

use crate::ast::{Expr, ExprKind, Name, Span};
use crate::limits::{MAX_HEIGHT, MAX_NESTING};

use crate::error::{Result, SyntaxError};
use crate::rules::Rule;

#[derive(Default)]
pub(crate) struct Builder {
    /// The number of calls to `subtree` that are in progress.
    depth: usize,
    /// The height of the tallest part built so far in the current subtree.
    height: usize,
}

impl Builder {
    /// Builds a subtree and measures its height separately from its siblings. It grows the stack if
    /// little is left.
    fn subtree<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Depth needs its own limit, because parentheses recurse without adding height.
        if self.depth > MAX_HEIGHT + MAX_NESTING {
            return Err(SyntaxError::too_deep(span));
        }
        let sibling_height = std::mem::take(&mut self.height);
        self.depth += 1;
        let built = stacker::maybe_grow(256 << 10, 2 << 20, || build(self));
        self.depth -= 1;
        self.height = self.height.max(sibling_height);
        built
    }

    /// Adds one level to the height of the current subtree, and fails if that is too tall.
    fn add_level(&mut self, span: Span) -> Result<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT { Err(SyntaxError::too_deep(span)) } else { Ok(()) }
    }

    /// Makes an expression, and counts it as one level above its parts.
    fn above(&mut self, kind: ExprKind, span: Span) -> Result<Expr> {
        self.add_level(span)?;
        Ok(Expr { kind, span })
    }

    /// Builds each child of `node` that matches `rule`.
    fn each<'t, T>(
        &mut self,
        node: &Node<'t>,
        rule: Rule,
        build: impl Fn(&mut Self, &Node<'t>) -> Result<T>,
    ) -> Result<Vec<T>> {
        node.all(rule).map(|child| build(self, &child)).collect()
    }

    /// Builds the expression in an optional part such as `WHERE ...` or `LIMIT ...`.
    fn part(&mut self, node: &Node, rule: Rule) -> Result<Option<Expr>> {
        node.find(rule).map(|part| self.expr(&part.get(Rule::expr)?)).transpose()
    }
}

/// Returns a name, variable or parameter without its `$` and backticks.
fn name(node: &Node) -> Name {
    let text = node.text().trim_start_matches('$');
    let text = match text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(quoted) => quoted.replace("``", "`"),
        None => text.to_owned(),
    };
    Name { text, span: node.span() }
}

/// Returns the dotted name, such as `a.b.c`, among the children of `node`.
fn dotted_name(node: &Node) -> Result<Name> {
    let dotted = node.get(Rule::dotted_name)?;
    let parts: Vec<_> = dotted.children().map(|part| name(&part).text).collect();
    Ok(Name { text: parts.join("."), span: dotted.span() })
}

fn variable(name: &Name) -> Expr {
    Expr { kind: ExprKind::Variable(name.text.clone()), span: name.span }
}
