//! A problem that keeps capture from working, together with its fix.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. To fix it, {fix}")]
pub(crate) struct CaptureError {
    pub cause: String,
    /// The fix, written as an instruction that can follow "To fix it,".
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
