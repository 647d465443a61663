//! Keeps a deeply nested query from overflowing the stack.

/// Runs a step of a recursion whose depth the query decides, on more stack if little is left.
#[inline]
pub(crate) fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(192 << 10, 2 << 20, step)
}
