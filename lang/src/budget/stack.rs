//! Keeps a deeply nested query from overflowing the stack.

/// Runs one step of a recursion whose depth depends on the query. It grows the stack first if
/// little is left.
#[inline]
pub(crate) fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(192 << 10, 2 << 20, step)
}
