//! Defines one line of the report of `chronicle doctor`. Each probe adds lines about its own
//! system.

use schemars::JsonSchema;
use serde::Serialize;

use super::CaptureError;

/// One finding of `chronicle doctor`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "CheckStatus")]
pub enum Status {
    Ok,
    /// Recording works, but captures less than it could.
    Warning,
    /// Nothing can be recorded.
    Failed,
}

impl Check {
    /// Creates a check of something without which nothing can be recorded.
    pub(crate) fn required(name: &'static str, found: Result<String, CaptureError>) -> Check {
        match found {
            Ok(detail) => Check { name, status: Status::Ok, detail, fix: None },
            Err(CaptureError { cause, fix }) => {
                Check { name, status: Status::Failed, detail: cause, fix: Some(fix) }
            }
        }
    }

    pub(crate) fn optional(name: &'static str, found: Result<String, CaptureError>) -> Check {
        Check {
            status: if found.is_ok() { Status::Ok } else { Status::Warning },
            ..Check::required(name, found)
        }
    }
}
