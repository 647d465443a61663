//! Something that keeps capture from working, always with its remedy.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. To fix it, {fix}")]
pub(crate) struct CaptureError {
    pub cause: String,
    /// An imperative.
    pub fix: String,
}

impl CaptureError {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> CaptureError {
        CaptureError { cause: cause.into(), fix: fix.into() }
    }
}

impl From<CaptureError> for crate::Error {
    fn from(failure: CaptureError) -> crate::Error {
        crate::Error::Recording(failure.to_string())
    }
}
