//! Decides which evidence a profile permits.
//!
//! A frame says which app and site it is from. Other evidence says that in part or not at all, so
//! under a limit on apps or sites it is permitted only if the frames around it vouch for it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value};
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::extract::{Detail, Kind, Location, Rules};
use crate::history::Result;
use crate::history::fold::aggregate::Id;
use crate::history::fold::claims::extracted;
use crate::history::fold::shard::{self, HOUR_MILLIS, ShardEntry, ShardKey, Surroundings};
use crate::history::schema::{Evidence, Link, Names};
use crate::home::profiles::Profile;
use crate::privacy::WindowFilter;
use crate::record::kind;

/// These are the apps of the frames that come from a shell's history.
const SHELLS: [&str; 3] = ["zsh", "bash", "fish"];

const MINUTE_MILLIS: i64 = 60_000;

/// The recorder drops a copy if the focus has moved to another window, but it cannot tell tabs
/// apart, and other tools may report a copy late. So the text may come from a page or a window that
/// was left this long before the event.
const COPY_DELAY_MILLIS: i64 = 10_000;

/// The frames around an event are looked for in this many hours before it.
const EVENT_HOURS: u32 = 12;

/// A meeting lies within one day of segmentation, which is at most this many hours long.
const MEETING_HOURS: u32 = 36;

/// No verdict on a shard depends on one that is more than this many hours older.
pub const CONTEXT_HOURS: u32 = MEETING_HOURS;

/// What a profile hides.
pub struct Limits {
    days: Option<u32>,
    pub windows: Option<WindowFilter>,
    pub screenshots: bool,
    /// The `source` of the memories that were stored through the profile.
    source: String,
}

impl Limits {
    pub fn of(profile: &Profile) -> Limits {
        Limits {
            days: profile.days,
            windows: WindowFilter::of(&with_shells_hidden(profile)),
            screenshots: profile.screenshots,
            source: profile.memory_source(),
        }
    }

    pub fn is_by_app_alone(&self) -> bool {
        self.days.is_none() && !self.windows.as_ref().is_some_and(WindowFilter::limits_sites)
    }

    /// Returns the time before which evidence is hidden. It is rounded up to a whole minute, so
    /// that the share does not change with every query.
    pub fn cutoff(&self, now: Timestamp) -> i64 {
        self.days.map_or(i64::MIN, |days| {
            let exact = now.as_millisecond() - i64::from(days) * 24 * HOUR_MILLIS;
            (exact + MINUTE_MILLIS - 1).div_euclid(MINUTE_MILLIS) * MINUTE_MILLIS
        })
    }
}

/// A shell's history does not say in which terminal a command ran, so a profile that hides any
/// terminal hides those commands too.
fn with_shells_hidden(profile: &Profile) -> Profile {
    let is_terminal = |app: &String| {
        !SHELLS.contains(&app.to_lowercase().as_str())
            && Location::read(Rules::built_in(), app, "", None).kind == Kind::Terminal
    };
    let mut profile = profile.clone();
    if profile.except_apps.iter().any(is_terminal) {
        profile.except_apps.extend(SHELLS.map(String::from));
    }
    profile
}

/// The permitted part of one shard.
#[derive(Default)]
pub struct Permitted {
    /// The entries, without their surroundings and without what a model added to them.
    pub entries: Vec<ShardEntry>,
    /// The nodes of those entries that mark the start or the stop of their session. They quote its
    /// label, so they are shown only if the whole session is.
    pub markers: Vec<NodeId>,
    /// Whether a frame or an utterance was left out.
    pub is_partial: bool,
    /// The hours of the shards on which this result depends.
    pub hours: Range<u32>,
}

/// A shard's entries, each with a flag that says whether it is a frame of a permitted window.
type Judged = Vec<(ShardEntry, bool)>;

/// What an event needs to know of a frame.
struct FrameSpan {
    start: i64,
    end: i64,
    app: Option<Id>,
    is_window_shown: bool,
}

/// Judges the shards of one snapshot, and remembers those that it has read.
pub struct Judge<'j> {
    graph: &'j Snapshot,
    names: Names,
    limits: &'j Limits,
    cutoff: i64,
    /// Every shard that may be needed, in order.
    keys: &'j [ShardKey],
    windows: FxHashMap<[Value; 3], bool>,
    judged: BTreeMap<ShardKey, Rc<Judged>>,
    permitted: BTreeMap<ShardKey, Rc<Permitted>>,
}

impl<'j> Judge<'j> {
    pub fn new(
        graph: &'j Snapshot,
        limits: &'j Limits,
        cutoff: i64,
        keys: &'j [ShardKey],
    ) -> Result<Self> {
        let (windows, judged, permitted) = Default::default();
        let names = Names::of(graph)?;
        Ok(Judge { graph, names, limits, cutoff, keys, windows, judged, permitted })
    }

    /// Returns the keys of the shards in these hours, in order.
    pub fn keys(&self, hours: Range<u32>) -> &'j [ShardKey] {
        let at = |hour| self.keys.partition_point(|key| key.hour < hour);
        &self.keys[at(hours.start)..at(hours.end)]
    }

    /// Frees the memory of the shards before `hour`.
    pub fn release_before(&mut self, hour: u32) {
        self.judged.retain(|key, _| key.hour >= hour);
        self.permitted.retain(|key, _| key.hour >= hour);
    }

    pub fn permitted(&mut self, key: ShardKey) -> Result<Rc<Permitted>> {
        if let Some(known) = self.permitted.get(&key) {
            return Ok(Rc::clone(known));
        }
        let judged = self.judged(key)?;
        let has = |evidence| judged.iter().any(|(entry, _)| entry.evidence == evidence);
        let mut result = Permitted { hours: key.hour..key.hour + 1, ..Permitted::default() };
        let (mut frames, mut meetings) = (Vec::new(), FxHashMap::default());
        if has(Evidence::Event) {
            result.hours.start = key.hour.saturating_sub(EVENT_HOURS);
            frames = self.frames(result.hours.clone())?;
        }
        if has(Evidence::Utterance) && self.limits.windows.is_some() {
            result.hours = key.hour.saturating_sub(MEETING_HOURS)..key.hour + MEETING_HOURS + 1;
            meetings = self.meetings(key.session, result.hours.clone())?;
        }
        let longest = frames.iter().map(|frame| frame.end - frame.start).max().unwrap_or(0);
        for (entry, is_window_shown) in judged.iter() {
            let any_window = self.limits.windows.is_none();
            let get = |key| self.graph.property(NodeId(entry.node).into(), key);
            let is_permitted = entry.start >= self.cutoff
                && match entry.evidence {
                    Evidence::Frame => *is_window_shown,
                    Evidence::Utterance => {
                        let meeting = entry.surroundings.meeting.as_ref();
                        any_window || meeting.is_some_and(|it| meetings.get(&it.id) == Some(&true))
                    }
                    Evidence::Memory => {
                        any_window || get(self.names.source)?.as_str() == Some(&self.limits.source)
                    }
                    Evidence::Event => match get(self.names.kind)?.as_str() {
                        Some(kind::SESSION_START | kind::SESSION_STOP) if key.session != 0 => {
                            result.markers.push(NodeId(entry.node));
                            true
                        }
                        kind => self.permits_event(entry, kind, &frames, longest)?,
                    },
                };
            if is_permitted {
                let mut facts = entry.facts.clone();
                facts.entities.truncate(extracted(&facts.entities).len());
                let surroundings = Surroundings::default();
                result.entries.push(ShardEntry { facts, surroundings, ..*entry });
            } else {
                result.is_partial |=
                    matches!(entry.evidence, Evidence::Frame | Evidence::Utterance);
            }
        }
        Ok(Rc::clone(self.permitted.entry(key).or_insert(Rc::new(result))))
    }

    fn judged(&mut self, key: ShardKey) -> Result<Rc<Judged>> {
        if let Some(known) = self.judged.get(&key) {
            return Ok(Rc::clone(known));
        }
        let entries = shard::load(self.graph, key)?.into_iter();
        let judged = entries.map(|entry| self.shows_window(&entry).map(|shows| (entry, shows)));
        let judged = Rc::new(judged.collect::<Result<_>>()?);
        Ok(Rc::clone(self.judged.entry(key).or_insert(judged)))
    }

    fn shows_window(&mut self, entry: &ShardEntry) -> Result<bool> {
        let (Some(filter), Some(frame)) = (&self.limits.windows, &entry.facts.frame) else {
            return Ok(entry.facts.frame.is_some());
        };
        let (node, names) = (NodeId(entry.node), &self.names);
        let get = |key| self.graph.property(node.into(), key);
        let window = match self.graph.contains(node)? {
            true => [get(names.app)?, get(names.title)?, get(names.url)?],
            // Of a frame that has expired, only the facts are left.
            false => [
                entry.facts.app.as_ref().map(|app| app.name.clone()).into(),
                frame.window_or_page.name.clone().into(),
                frame.window_or_page.detail(Detail::Url).cloned().into(),
            ],
        };
        Ok(*self.windows.entry(window).or_insert_with_key(|[app, title, url]| {
            let title = title.as_str().unwrap_or_default();
            app.as_str().is_some_and(|app| filter.shows(app, title, url.as_str()))
        }))
    }

    /// Returns the frames of every session in these hours, in order of time.
    fn frames(&mut self, hours: Range<u32>) -> Result<Vec<FrameSpan>> {
        let mut frames = Vec::new();
        for key in self.keys(hours) {
            let judged = self.judged(*key)?;
            let own = judged.iter().filter(|(entry, _)| entry.evidence == Evidence::Frame);
            frames.extend(own.map(|(entry, is_window_shown)| FrameSpan {
                start: entry.start,
                end: entry.end(),
                app: entry.facts.app.as_ref().map(|app| app.name.clone()),
                is_window_shown: *is_window_shown,
            }));
        }
        frames.sort_by_key(|frame| frame.start);
        Ok(frames)
    }

    /// Says, for each meeting that has frames, whether all of them are of permitted windows.
    fn meetings(&mut self, session: u64, hours: Range<u32>) -> Result<FxHashMap<Id, bool>> {
        let mut meetings = FxHashMap::default();
        for key in self.keys(hours).iter().filter(|key| key.session == session) {
            for (entry, is_shown) in self.judged(*key)?.iter() {
                if let (Evidence::Frame, Some(it)) = (entry.evidence, &entry.surroundings.meeting) {
                    *meetings.entry(it.id.clone()).or_insert(true) &= is_shown;
                }
            }
        }
        Ok(meetings)
    }

    /// Judges an event that lies within the limit on time. `kind` is `None` if it has expired, and
    /// no frame lasts longer than `longest`.
    fn permits_event(
        &self,
        event: &ShardEntry,
        kind: Option<&str>,
        frames: &[FrameSpan],
        longest: i64,
    ) -> Result<bool> {
        let get = |key| self.graph.property(NodeId(event.node).into(), key);
        let (at, text) = (event.start, get(self.names.text)?);
        let text = text.as_str().unwrap_or_default();
        let begun = |by: i64| &frames[..frames.partition_point(|frame| frame.start <= by)];
        // The recorder's text for a switch begins with the app of the previous frame.
        if let (Some(kind::APP_SWITCH), Some((from, _))) = (kind, text.split_once(" → "))
            && !begun(at - 1).last().is_some_and(|last| {
                last.is_window_shown
                    && last.start >= self.cutoff
                    && last.app.as_deref() == Some(from)
            })
        {
            return Ok(false);
        }
        let Some(filter) = &self.limits.windows else { return Ok(true) };
        let (delay, title, url) = match (kind, event.facts.copied_or_typed) {
            (_, Some(Link::Copied)) => (COPY_DELAY_MILLIS, "", None),
            (Some(kind::WINDOW_FOCUS), _) => (0, text, None),
            (Some(kind::URL_CHANGE), _) => (0, "", Some(text)),
            // These tell when the user was at work in any app.
            (Some(kind::IDLE_START | kind::IDLE_END | kind::GAP_START | kind::GAP_END), _)
            | (None, None) => return Ok(false),
            _ => (0, "", None),
        };
        let near = begun(at).iter().rev().take_while(|frame| frame.start + longest + delay >= at);
        let around: Vec<_> = near.filter(|it| it.end + delay > at || it.start == at).collect();
        if !around.iter().all(|frame| frame.is_window_shown) {
            return Ok(false);
        }
        let stored = get(self.names.app)?;
        Ok(match stored.as_str().or(event.facts.app.as_ref().map(|app| &*app.name)) {
            None => !around.is_empty() && url.is_none_or(|_| filter.shows("", title, url)),
            Some(app) => {
                let is_in_front = around.iter().any(|frame| frame.app.as_deref() == Some(app));
                (is_in_front && url.is_none()) || filter.shows(app, title, url)
            }
        })
    }
}
