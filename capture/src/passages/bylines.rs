//! Recognises bylines. A byline is the name and time that a chat shows with each message.

use std::sync::LazyLock;

use regex::Regex;

use crate::extract::text::has_clock;

/// The time of a byline must be within this many bytes of the start of its line.
const MAX_BYLINE_BYTES: usize = 96;
/// A chat has at least one byline for this many lines, including the lines of its menus.
const MAX_LINES_PER_MESSAGE: usize = 12;

pub struct Byline<'t> {
    pub name: &'t str,
    pub clock: &'t str,
    /// The message, if it begins on the same line.
    pub rest: &'t str,
    /// Whether the time is on a line of its own, under the name.
    pub takes_next_line: bool,
}

/// The first pattern matches `Ana 10:12` and `Ana (10:12): text`. The second matches
/// `[10:12] Ana: text` and `10:12 <Ana> text`. The third matches a time alone.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let name = r"(?<name>[^\s0-9:：\[(<][^\s:：\[(<>]*?(?: [^\s0-9a-z:：\[(<>][^\s:：\[(<>]*?| (?:van|von|de|der|da|del|bin|al)){0,3}?)";
    let day = r"(?:(?i:today|yesterday|heute|gestern|hoy|ayer|hier|今天|昨天|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)|[0-9]{1,4}[-/.][0-9]{1,2}(?:[-/.][0-9]{1,4})?|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [0-9]{1,2}(?:st|nd|rd|th)?(?-u:\b))";
    let time = format!(
        r"[\[(]?(?:{day},? ?(?:at |um )?)?(?:[上下]午|午[前後])? ?(?<clock>[0-9]{{1,2}}:[0-5][0-9])(?::[0-5][0-9])?(?: ?[AaPp][Mm])?[\])]?"
    );
    [
        format!(r"^{name}[\s,·—–-]*{time}(?:$|[:：]\s*|\s{{2,}})"),
        format!(r"^{time}\s*<?{name}(?:[:：>]\s*|$)"),
        format!(r"^{time}$"),
    ]
    .map(|shape| Regex::new(&shape).expect("the pattern is valid"))
});

/// Returns whether a page that the tables do not list is a chat. Its lines must be mostly short
/// messages, and someone must write twice. An agenda or a timetable has times too, but each has a
/// different name beside it.
pub fn is_conversation(content: &str) -> bool {
    let lines: Vec<&str> = content.lines().filter(|line| !line.trim().is_empty()).collect();
    let name = |at: usize| {
        let byline = read(lines[at], lines.get(at + 1).copied())?;
        let below = at + 1 + usize::from(byline.takes_next_line);
        let says = !byline.rest.is_empty() || read(lines.get(below)?, None).is_none();
        says.then_some(byline.name)
    };
    let mut names: Vec<&str> = (0..lines.len()).filter_map(name).collect();
    names.sort_unstable();
    names.len() * MAX_LINES_PER_MESSAGE >= lines.len()
        && names.windows(2).any(|pair| pair[0] == pair[1])
}

/// Returns the byline that `line` begins with, if any. `below` is the next line.
pub fn read<'t>(line: &'t str, below: Option<&'t str>) -> Option<Byline<'t>> {
    let [name_first, time_first, time_alone] = &*PATTERNS;
    let line = line.trim();
    let is_name = |name: &str| {
        name.len() <= 48
            && name.contains(char::is_alphabetic)
            && !name.ends_with(['?', '!', '。', '？', '！'])
    };
    if has_clock(crate::extract::text::head(line, MAX_BYLINE_BYTES)) {
        if time_alone.is_match(line) {
            return None;
        }
        let found = name_first.captures(line).or_else(|| time_first.captures(line))?;
        let (name, clock) = (found.name("name")?.as_str(), found.name("clock")?.as_str());
        let rest = &line[found.get(0)?.end()..];
        return is_name(name).then_some(Byline { name, clock, rest, takes_next_line: false });
    }
    let below = below.filter(|below| below.len() <= MAX_BYLINE_BYTES && has_clock(below))?;
    let capitalised = |word: &str| !word.starts_with(char::is_lowercase);
    let alone =
        line.split(' ').count() <= 3 && line.split(' ').all(capitalised) && !line.ends_with('.');
    if !(alone && is_name(line)) {
        return None;
    }
    let clock = time_alone.captures(below.trim())?.name("clock")?.as_str();
    Some(Byline { name: line, clock, rest: "", takes_next_line: true })
}
