//! Something that keeps capture from working, always with its remedy.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. To fix it, {fix}")]
pub(crate) struct Fault {
    pub cause: String,
    /// An imperative.
    pub fix: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault { cause: cause.into(), fix: fix.into() }
    }
}

impl From<Fault> for crate::Error {
    fn from(fault: Fault) -> crate::Error {
        crate::Error::Recording(fault.to_string())
    }
}
