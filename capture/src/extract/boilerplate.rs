//! Learns boilerplate, which is the lines that recur on most of the different screens of one app or
//! site.
//!
//! Dropping a line of real content does more harm than keeping a menu, so every rule here keeps a
//! line when in doubt. A detector holds only hashes of lines, never their text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kind;
use super::aliases::skeleton_bytes;
use super::prompt::prompt;
use super::rules::Rules;
use super::text::{has_clock, is_unspaced, line_hash, words};

/// A detector remembers at most this many different screens.
const MAX_EXAMPLES: usize = 16;
/// A detector remembers at most this many lines of a screen, half from the top and half from the
/// bottom.
const MAX_LINES: usize = 400;
/// Once a detector has this many screens, further ones hardly change what counts as boilerplate.
const ENOUGH_EXAMPLES: usize = 4;
/// A screen is taken as an example again after this long, so that the detector learns when an app
/// is redesigned.
const REFRESH_MILLIS: i64 = 86_400_000;
/// A line wider than this many columns is more likely to be content than a label.
const LABEL_WIDTH: usize = 45;

/// Two different screens share at most this many wide lines, which allows for a banner and a
/// footer.
const MAX_SHARED_WIDE: usize = 12;
/// A longer line is a paragraph and never boilerplate, however often it recurs.
const MAX_BOILERPLATE_BYTES: usize = 400;

/// A line's hash, with the lowest bit set if the line is wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line(pub u32);

impl Line {
    /// Hashes a line, ignoring counters and common OCR errors. `Inbox (3)` and `Inbox (12)` get the
    /// same hash, but the numbers in `BILL-3` and `Maya 10:12` still count.
    fn new(text: &str) -> Line {
        let text = text.trim();
        let width: usize = text.chars().map(|c| 1 + usize::from(is_unspaced(c))).sum();
        let counts = width <= LABEL_WIDTH
            && text.contains(char::is_alphabetic)
            && !has_clock(text)
            && !text.contains(['-', '#', '=', '$'])
            && text.split(|c: char| !c.is_ascii_digit()).all(|number| number.len() <= 3);
        let hash =
            line_hash(skeleton_bytes(text, |byte| !(counts && byte.is_ascii_digit())).into_iter());
        Line(hash & !1 | u32::from(width > LABEL_WIDTH))
    }

    fn is_wide(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Hashes the lines of `text` that are not blank, so that a detector can compare them.
pub fn lines(text: &str) -> Vec<Line> {
    LineCache::default().lines(text)
}

/// Caches what has been computed for each line of a series of frames. This pays because most lines
/// of a frame were also in the previous one.
#[derive(Default)]
pub struct LineCache<'t> {
    lines: FxHashMap<&'t str, Line>,
    wordings: FxHashMap<&'t str, Wording>,
}

impl<'t> LineCache<'t> {
    /// Does the same as [`lines`], but hashes each distinct line only once.
    pub fn lines(&mut self, text: &'t str) -> Vec<Line> {
        non_blank_lines(text)
            .map(|line| *self.lines.entry(line).or_insert_with(|| Line::new(line)))
            .collect()
    }

    fn wording(&mut self, rules: &Rules, line: &'t str) -> Wording {
        *self.wordings.entry(line).or_insert_with(|| Wording::of(rules, line))
    }
}

fn non_blank_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

#[derive(Clone, Debug)]
pub struct Example {
    /// The hash of the title, site or app that this example represents. It is `None` if the title
    /// does not identify the content.
    pub key: Option<u32>,
    pub millis: i64,
    pub lines: Vec<Line>,
}

/// A few different screens of one app, one site or the whole desktop.
#[derive(Clone, Debug, Default)]
pub struct Detector {
    pub examples: Vec<Example>,
    /// The number of examples that contain each line.
    pub counts: FxHashMap<Line, u8>,
}

impl Detector {
    /// Returns whether the detector has seen so few screens that its results may still change.
    pub fn has_few_examples(&self) -> bool {
        self.examples.len() < ENOUGH_EXAMPLES
    }

    /// Adds a screen as an example if it differs enough from the others. The detector keeps one
    /// example for each `key`. Returns whether the detector changed.
    pub fn learn(&mut self, key: Option<&str>, millis: i64, lines: &[Line]) -> bool {
        let key = key.map(|key| line_hash(key.bytes()));
        let earlier = self.examples.iter().position(|example| key.is_some() && example.key == key);
        if lines.len() < 3
            || earlier.is_some_and(|at| millis - self.examples[at].millis < REFRESH_MILLIS)
        {
            return false;
        }
        let mut lines = lines.to_vec();
        if lines.len() > MAX_LINES {
            lines.drain(MAX_LINES / 2..lines.len() - MAX_LINES / 2);
        }
        let places: FxHashMap<Line, usize> =
            lines.iter().enumerate().map(|(at, line)| (*line, at)).collect();
        let mut others =
            self.examples.iter().enumerate().rev().filter(|(at, _)| Some(*at) != earlier);
        if !others.all(|(_, other)| differs(&lines, &places, &other.lines, key.is_none())) {
            return false;
        }
        if let Some(at) = earlier.or((self.examples.len() == MAX_EXAMPLES).then_some(0)) {
            for line in self.examples.remove(at).lines.into_iter().collect::<FxHashSet<_>>() {
                match self.counts.get_mut(&line) {
                    Some(count) if *count > 1 => *count -= 1,
                    _ => _ = self.counts.remove(&line),
                }
            }
        }
        places.keys().for_each(|line| *self.counts.entry(*line).or_default() += 1);
        self.examples.push(Example { key, millis, lines });
        true
    }

    fn recurs(&self, line: Line) -> bool {
        let (count, of) =
            (usize::from(self.counts.get(&line).copied().unwrap_or(0)), self.examples.len());
        match line.is_wide() {
            true => count >= 3 && count * 10 >= of * 7,
            false => (count >= 2 && count * 10 >= of * 7) || (count >= 4 && count * 2 >= of),
        }
    }
}

/// Returns whether two examples are different screens, rather than one screen that was scrolled or
/// edited. If there is no title to tell them apart, the lines that they share must be labels that
/// stay in place.
fn differs(new: &[Line], places: &FxHashMap<Line, usize>, old: &[Line], untitled: bool) -> bool {
    let (mut shared, mut in_place, mut wide) = (0, 0, 0);
    for (at, line) in old.iter().enumerate() {
        if let Some(&now) = places.get(line) {
            shared += 1;
            in_place += usize::from(now == at || new.len() - now == old.len() - at);
            wide += usize::from(line.is_wide());
        }
    }
    let own = (old.len() - shared).min(places.len().saturating_sub(shared));
    if untitled {
        own >= 3 && wide <= 3 && (shared - in_place) * 5 <= shared
    } else {
        // Two versions of one text have different titles, but they share more prose than a footer
        // could hold.
        let own_wide = places.keys().filter(|line| line.is_wide()).count().saturating_sub(wide);
        own >= 1 && (wide <= 2 || wide <= own_wide.min(MAX_SHARED_WIDE))
    }
}

/// Returns `text` without its boilerplate and blank lines. `lines` must be the hashed lines of
/// `text`.
pub fn strip<'t>(
    rules: &Rules,
    text: &'t str,
    lines: &[Line],
    detectors: &[&Detector],
    kind: Kind,
    cache: &mut LineCache<'t>,
) -> String {
    let texts: Vec<&str> = non_blank_lines(text).collect();
    let recurs = |(line, text): (&Line, &&str)| {
        text.len() <= MAX_BOILERPLATE_BYTES
            && detectors.iter().any(|detector| detector.recurs(*line))
    };
    let mut boilerplate: Vec<bool> = lines.iter().zip(&texts).map(recurs).collect();
    // Boilerplate comes in blocks. A single recurring line in the middle of content is more likely
    // to be a name or a closing brace, so it is kept.
    let mut start = 0;
    for run in boilerplate.chunk_by_mut(|a, b| a == b) {
        let end = start + run.len();
        let labels = texts[start..end]
            .iter()
            .filter(|text| text.contains(char::is_alphabetic))
            .take(2)
            .count();
        if labels < if start == 0 || end == texts.len() { 1 } else { 2 } {
            run.fill(false);
        }
        start = end;
    }
    mark_menus(&mut boilerplate, |at| cache.wording(rules, texts[at]));
    // People run the same commands all day and get the same output, so everything from the first
    // prompt to the last is kept.
    let is_prompt = |text: &&str| prompt(text).is_some();
    if kind == Kind::Terminal
        && boilerplate.contains(&true)
        && let Some(first) = texts.iter().position(is_prompt)
    {
        boilerplate[first..=texts.iter().rposition(is_prompt).unwrap_or(first)].fill(false);
    }
    let kept: Vec<&str> = texts
        .iter()
        .zip(boilerplate)
        .filter(|(_, boilerplate)| !boilerplate)
        .map(|(text, _)| text.trim_end())
        .collect();
    kept.join("\n")
}

/// Describes how much the words of a line look like those of an app's interface.
#[derive(Clone, Copy)]
struct Wording {
    is_menu_bar: bool,
    is_label: bool,
    /// Whether the line is too long, or punctuated too much like a sentence, to be part of a menu.
    is_prose: bool,
}

impl Wording {
    fn of(rules: &Rules, text: &str) -> Wording {
        const MAX_WORDS: usize = 16;
        const PROSE: Wording = Wording { is_menu_bar: false, is_label: false, is_prose: true };
        if text.ends_with(['.', ';', '。', ':', '{', ')']) && !text.ends_with("...") {
            return PROSE;
        }
        let (mut known, mut total) = (0, 0);
        for word in words(text)
            .take(MAX_WORDS)
            .map(|word| &text[word])
            .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
        {
            let is_known = rules.words.interface.has(word);
            total += usize::from(is_known || !rules.words.stop.has(word));
            known += usize::from(is_known);
            if 3 * (total - known) > MAX_WORDS {
                return PROSE;
            }
        }
        Wording {
            is_menu_bar: known >= 5 && known * 4 >= total * 3 && !text.contains([',', ':']),
            is_label: known > 0 && known * 3 >= total * 2,
            is_prose: total > 3,
        }
    }
}

/// Marks the lines that the word lists recognise as boilerplate: a menu bar, or a column of labels
/// of which most are known. This works even for an app or a site that has been seen only once.
fn mark_menus(boilerplate: &mut [bool], mut wording: impl FnMut(usize) -> Wording) {
    /// A menu may have this many unknown labels in a row.
    const MAX_UNKNOWN: usize = 2;
    const MIN_KNOWN: usize = 4;
    let mut menu: Vec<usize> = Vec::new();
    let close = |menu: &mut Vec<usize>, boilerplate: &mut [bool]| {
        if let [first, .., last] = menu[..]
            && menu.len() >= MIN_KNOWN
        {
            boilerplate[first..=last].fill(true);
        }
        menu.clear();
    };
    for at in 0..boilerplate.len() {
        if boilerplate[at] {
            continue;
        }
        let Wording { is_menu_bar, is_label, is_prose } = wording(at);
        boilerplate[at] = is_menu_bar;
        if is_label {
            menu.push(at);
        } else if is_prose || menu.last().is_some_and(|last| at - last > MAX_UNKNOWN) {
            close(&mut menu, boilerplate);
        }
    }
    close(&mut menu, boilerplate);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Learns `screens`, each of which is a title and a text. Returns the last text without its
    /// boilerplate.
    fn check(screens: &[(Option<&str>, String)]) -> String {
        check_in(Kind::Other, screens)
    }

    fn check_in(kind: Kind, screens: &[(Option<&str>, String)]) -> String {
        let mut detector = Detector::default();
        for (title, text) in screens {
            detector.learn(*title, 0, &lines(text));
        }
        let (_, text) = screens.last().unwrap();
        strip(Rules::built_in(), text, &lines(text), &[&detector], kind, &mut LineCache::default())
    }

    #[test]
    fn drops_a_sidebar_and_its_counter_but_not_a_name_that_recurs() {
        let screen = |n| {
            (
                Some(["a", "b", "c"][n]),
                format!("Akten\nFristen ({n})\nthing {n}001\nMaya Chen\nmore {n}002"),
            )
        };
        assert_eq!(check(&[screen(0), screen(1), screen(2)]), "thing 2001\nMaya Chen\nmore 2002");
    }

    #[test]
    fn keeps_what_stays_while_one_document_is_edited() {
        let screens: Vec<_> =
            (0..9).map(|n| (Some("a"), format!("Lease\nParties\nRent\nedit {n}000"))).collect();
        assert_eq!(check(&screens), screens[8].1);
    }

    #[test]
    fn keeps_the_text_that_several_versions_share() {
        let clause = |n| {
            format!("Clause {n}001: the tenant pays the rent on the first day of each month.\n")
        };
        let version = |title| (Some(title), (0..4).map(clause).collect::<String>() + title);
        let screens = ["a", "b", "c", "d"].map(version);
        assert_eq!(check(&screens), screens[3].1);
    }

    #[test]
    fn keeps_a_terminal_that_scrolls() {
        let screen = |top: u32| {
            (None, (top..top + 30).map(|n| format!("row-{n}")).collect::<Vec<_>>().join("\n"))
        };
        let screens: Vec<_> = (0..8).map(|step| screen(step * 4)).collect();
        assert_eq!(check(&screens), screens[7].1);
    }

    #[test]
    fn keeps_a_command_that_is_run_again_and_again_but_not_the_tabs_above_it() {
        let work =
            |n| format!("a@b:~$ make\nEntering lib\nlost {n}001\nlost {n}002\nlost {n}003\na@b:~$");
        let screens: Vec<_> =
            (0..5).map(|n| (None, format!("Tab one\nTab two\n{}", work(n)))).collect();
        assert_eq!(check_in(Kind::Terminal, &screens), work(4));
    }

    #[test]
    fn learns_from_conversations_that_share_one_title() {
        let screen = |who| (None, format!("星标\n群聊\n{who} 10:01\n{who}的问题\n{who}的回答"));
        assert_eq!(check(&[screen("甲"), screen("乙")]), "乙 10:01\n乙的问题\n乙的回答");
    }

    #[test]
    fn knows_a_common_menu_at_first_sight() {
        let text = "Mute\nStop Video\nParticipants\nAI Companion\nChat\nLeave\nMaya Chen";
        assert_eq!(check(&[(None, text.into())]), "Maya Chen");
    }
}
