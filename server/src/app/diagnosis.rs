//! Reports what this machine can capture, and how to fix the rest.

use std::fmt::{self, Display, Formatter};

use chronicle_capture::home::Home;
use chronicle_capture::recorder::{self, Check, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::models::{self, meaning::Meaning};

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    checks: Vec<Check>,
}

pub fn doctor(home: &Home) -> Diagnosis {
    let mut checks = recorder::doctor(home);
    checks.push(super::encryption::check(home));
    checks.push(models::check(home));
    checks.push(Meaning::new(home).check());
    Diagnosis { checks }
}

pub fn self_test(home: &Home) -> Diagnosis {
    Diagnosis { checks: recorder::self_test(home) }
}

impl Diagnosis {
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.status == Status::Failed)
    }
}

impl Display for Diagnosis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            let status = match check.status {
                Status::Ok => "ok",
                Status::Warning => "warning",
                Status::Failed => "FAILED",
            };
            writeln!(f, "{status:8}{:18}{}", check.name, check.detail)?;
            if let Some(fix) = &check.fix {
                writeln!(f, "{:26}fix: {fix}", "")?;
            }
        }
        Ok(())
    }
}
