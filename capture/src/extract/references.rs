//! Finds tickets and pull requests in running text.
//!
//! `BILL-142` and `XM-200` have the same shape. Such a code counts as a ticket only in a tracker,
//! or if the words around it say so. Otherwise it is a guess, which a certain occurrence of any
//! `BILL` ticket confirms.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::entity::{Certainty, Entity, Label};
use super::rules::Kind;
use super::text::is_spaced;
use super::vocabulary::Vocabulary;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
          (?<linked>[\w.-]+/[\w.-]+) (?: /(?:-/)?(?<path>pull|pull-requests|merge_requests|issues)/ | \#) (?<at>\d{1,7})
        | (?<word>PR|MR|(?i:pull[\ -]request|merge[\ -]request)) \ ?[\#!]? (?<pr>\d{1,7})
        | (?<key>[A-Z][A-Z0-9]{1,11}) - (?<serial>\d{1,7})
        | (?<record>(?:INC|CHG|PRB|RITM|REQ|SCTASK|CS)\d{7})
        | (?<sign>[\#!]) (?<number>\d{1,8})";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Adds the tickets and pull requests that `line` mentions. `kind` and `repo` describe the screen
/// that shows it.
pub fn find(
    words: &Vocabulary,
    line: &str,
    kind: Kind,
    repo: Option<&str>,
    found: &mut Vec<Entity>,
) {
    if !may_refer(line.as_bytes()) {
        return;
    }
    for captures in REFERENCE.captures_iter(line) {
        let span = captures.get_match().range();
        let (before, after) = (&line[..span.start], &line[span.end..]);
        let decimal = after
            .strip_prefix(['.', ',', '-'])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        if !(before.ends_with(is_spaced)
            || before.ends_with(['-', '_', '&'])
            || after.starts_with(is_spaced)
            || decimal)
        {
            found.extend(read(words, &captures, before, kind, repo));
        }
    }
}

/// Returns whether `line` has a digit after something that can precede a number in [`REFERENCE`].
/// This check is far faster than the regular expression.
fn may_refer(line: &[u8]) -> bool {
    (1..line.len()).any(|at| {
        line[at].is_ascii_digit()
            && match line[..at] {
                [.., b'#' | b'!' | b'A'..=b'Z'] | [.., b'l' | b's', b'/'] => true,
                [.., b'A'..=b'Z' | b'0'..=b'9', b'-'] => {
                    line[..at].iter().any(u8::is_ascii_uppercase)
                }
                [.., b'R' | b'T', b' '] | [.., b's', b't', b' '] | [.., b's', b't'] => true,
                _ => false,
            }
    })
}

fn read(
    words: &Vocabulary,
    captures: &Captures,
    before: &str,
    kind: Kind,
    repo: Option<&str>,
) -> Option<Entity> {
    let group = |name| captures.name(name).map(|found| found.as_str());
    let pr = |merge: bool, number, repo| {
        Entity::numbered(Label::Pr, if merge { "MR " } else { "PR " }, number, repo)
    };
    if let Some(number) = group("at") {
        return Some(match group("path") {
            Some("issues") => Entity::numbered(Label::Ticket, "#", number, group("linked")),
            Some(path) => pr(path == "merge_requests", number, group("linked")),
            None => pr(false, number, group("linked")).rated(Certainty::Guess),
        });
    }
    if let Some(number) = group("pr") {
        return Some(pr(group("word")?.starts_with(['M', 'm']), number, repo));
    }
    if let Some(record) = group("record") {
        return Some(Entity::new(Label::Ticket, record));
    }
    if let Some(number) = group("number") {
        return Some(match group("sign")? {
            "!" if number.len() > 1
                && (before.is_empty() || before.ends_with([' ', '(', '（'])) =>
            {
                pr(true, number, repo)
            }
            "!" => return None,
            _ if words.before_ticket.ends(before) && number.len() > 1 => {
                Entity::numbered(Label::Ticket, "#", number, repo)
            }
            _ => pr(false, number, repo).rated(Certainty::Guess),
        });
    }
    let (key, serial) = (group("key")?, group("serial")?);
    let ticket = Entity::new(Label::Ticket, captures.get_match().as_str());
    if words.ticket_keys.has(key) {
        return Some(ticket);
    }
    let year = serial.len() == 4 && matches!(&serial[..3], "199" | "200" | "201" | "202" | "203");
    let unlikely = words.not_ticket_keys.has(key.trim_end_matches(|c: char| c.is_ascii_digit()))
        || key.contains(|c: char| c.is_ascii_digit())
        || serial.starts_with('0')
        || words.before_code.ends(before);
    let usual = key.len() > 2 && (2..=4).contains(&serial.len());
    let among_colleagues = matches!(kind, Kind::Chat | Kind::Meeting | Kind::Review);
    // Trackers begin their page titles and mail subjects with the ticket in brackets, as in
    // `[OPS-402] Printer`.
    let tagged = before.ends_with(['[', '【']);
    let likely = !year
        && serial.len() > 1
        && (kind == Kind::Tickets || (usual && (among_colleagues || tagged)));
    let sure =
        !unlikely && (likely || words.before_ticket.ends(before) || before.ends_with("/browse/"));
    Some(ticket.rated(if sure { Certainty::Named } else { Certainty::Guess }))
}
