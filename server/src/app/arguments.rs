//! Defines the arguments that many operations share. The doc comments on their fields are shown to
//! users and models.

use std::ops::Range;

use chronicle_lang::{Value, quoting, time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::caller::Refusal;

/// A page holds at most this many rows.
pub const MAX_LIMIT: u32 = 1000;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct SessionArgs {
    /// Only this recording, by its id.
    pub session: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ContextArgs {
    /// Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
    pub context: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Period {
    /// From when: "2h ago", "yesterday", a date or an RFC 3339 time.
    #[schemars(extend("value_name" = "TIME"))]
    pub since: Option<String>,
    /// Up to when, written like `since`. A day includes all of itself.
    #[schemars(extend("value_name" = "TIME"))]
    pub until: Option<String>,
}

impl Period {
    pub fn is_given(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// Returns the start and the end, each as a datetime or null.
    pub fn bounds(&self) -> Result<(Value, Value), Refusal> {
        let now = time::now();
        let read = |text: Option<&str>, bound| {
            let moment = text.map(|text| time::moment(text, bound, &now).ok_or(text)).transpose();
            moment.map_err(|text| {
                Refusal::Invalid(format!(
                    "{} is not a time: write `2h ago`, `yesterday`, `2026-03-02` or `2026-03-02 14:30`",
                    quoting::code(text, 80)
                ))
            })
        };
        let from = read(self.since.as_deref(), time::Bound::Start)?;
        let to = read(self.until.as_deref(), time::Bound::End)?;
        if from.zip(to).is_some_and(|(from, to)| from > to) {
            return Err(Refusal::Invalid("`since` is later than `until`".into()));
        }
        Ok((from.map(time::value).into(), to.map(time::value).into()))
    }
}

/// A recording and a period, which together choose a scope.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ScopeArgs {
    /// Only this recording, by its id.
    pub session: Option<u64>,
    #[serde(flatten)]
    pub period: Period,
}

impl ScopeArgs {
    pub fn is_given(&self) -> bool {
        self.session.is_some() || self.period.is_given()
    }
}

/// The page that the caller asks for. `DEFAULT` is the limit when none is given, and `TOOL_MAX` is
/// the highest that a model may ask for.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Paging<const DEFAULT: u32 = 20, const TOOL_MAX: u32 = 100> {
    /// How many to return.
    #[serde(default = "constant::<DEFAULT>")]
    #[schemars(range(min = 1, max = MAX_LIMIT), extend("tool_maximum" = TOOL_MAX))]
    pub limit: u32,
    /// How many to skip; a reply names the next offset.
    #[serde(default)]
    #[schemars(range(max = u32::MAX), extend("tool_maximum" = 1_000_000))]
    pub offset: u32,
}

impl<const DEFAULT: u32, const TOOL_MAX: u32> From<Paging<DEFAULT, TOOL_MAX>> for Range<usize> {
    fn from(Paging { limit, offset }: Paging<DEFAULT, TOOL_MAX>) -> Self {
        offset as usize..(offset as usize).saturating_add(limit as usize)
    }
}

/// Gives `serde` a number as a default, as in `#[serde(default = "constant::<20>")]`.
pub fn constant<const N: u32>() -> u32 {
    N
}
