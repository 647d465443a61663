//! Tells whether a window shows a tab that is private or excluded. Only the browser's watcher knows
//! that of a tab, so the window is recognised by its title, whatever its app is called.

use super::Event;
use super::spool::Events;
use super::sweep::Sweep;
use crate::privacy::Rules;
use crate::record::Frame;
use crate::sources::import::Error;

/// The watchers never switch at the same moment, and a browser's may be a heartbeat or more late.
/// So a tab counts for this long before and after its event.
const MARGIN_MILLIS: i64 = 5 * 60_000;

/// Nobody opens more tabs than this within the margins.
const MAX_OPEN: usize = 512;

pub struct HiddenTabs<'s>(Sweep<'s>);

impl<'s> HiddenTabs<'s> {
    pub fn new(rules: &'s Rules, tabs: Events<'s>) -> Result<Self, Error> {
        let is_hidden = |tab: &Event| {
            let (window, url) = (tab.title.clone(), Some(tab.url.clone()));
            tab.private || rules.excludes(&Frame { window, url, ..Frame::default() })
        };
        let widen = |tab: Event| Event {
            start: tab.start - MARGIN_MILLIS,
            end: tab.end + MARGIN_MILLIS,
            ..tab
        };
        let hidden = tabs.filter(move |tab| tab.as_ref().map_or(true, is_hidden));
        Ok(Self(Sweep::new(Box::new(hidden.map(move |tab| tab.map(widen))), MAX_OPEN)?))
    }

    /// Whether one of the tabs between `from` and `to` gives a window this title. The periods of
    /// successive calls must not go back in time.
    pub fn include(&mut self, title: &str, mut from: i64, to: i64) -> Result<bool, Error> {
        while from < to {
            from = self.0.advance(from)?;
            if self.0.open.iter().any(|tab| is_title_of(title, &tab.title)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether a window's title is a tab's, which the browser may have cut short or added to.
pub fn is_title_of(window: &str, tab: &str) -> bool {
    let (window, tab) = (window.trim(), tab.trim());
    let is_apart = |next: Option<char>| next.is_none_or(|c| !c.is_alphanumeric());
    let whole = window.split_once(tab).is_some_and(|(before, after)| {
        is_apart(before.trim_end().chars().next_back())
            && (is_apart(after.trim_start().chars().next()) || after.starts_with(" and "))
    });
    let start = window.split_once('…').or(window.split_once("...")).map(|(start, _)| start);
    !tab.is_empty() && (whole || start.is_some_and(|it| it.len() >= 8 && tab.starts_with(it)))
}
