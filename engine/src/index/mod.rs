pub(crate) mod life_cycle;
pub(crate) mod outbox;
pub(crate) mod range;
pub mod text;
