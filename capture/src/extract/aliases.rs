//! Decides which ids name the same thing, from the ids and their certainties alone.
//!
//! Ids that might name the same thing share a [`group_key`]. The result of [`resolve`] depends only
//! on the ids that share the key, which form an alias group, and never on the order in which they
//! arrived. A build therefore merges exactly the same ids as the folds after each write did.

use std::sync::Arc;

use super::entity::{Certainty, Label};
use super::text::{is_unspaced, tail};

/// An id, with the highest certainty that it has been found with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub id: Arc<str>,
    pub certainty: Certainty,
}

/// Returns an id without its project or date, such as `pr:882` for `pr:acme/billing/882`.
pub fn short_id(id: &str) -> Option<String> {
    let (label, key) = Label::of(id)?;
    let (_, short) = key.rsplit_once('/')?;
    matches!(label, Label::File | Label::Pr | Label::Ticket | Label::Meeting)
        .then(|| format!("{}:{short}", label.as_str()))
}

/// Returns the key that `id` shares with every id that could merge with it, confirm it or be short
/// for it.
pub fn group_key(id: &str) -> Option<String> {
    let (label, key) = Label::of(id)?;
    let name = last_part(key);
    let group = match label {
        // Pull requests and issues are numbered in one sequence within a repository.
        Label::Pr => return Some(format!("#{name}")),
        Label::Ticket => {
            return Some(
                name.split_once('-')
                    .map_or(format!("#{name}"), |(project, _)| format!("{project}-")),
            );
        }
        Label::File => {
            let word = name.rsplit('+').next().unwrap_or(name);
            let stem = word.rsplit_once('.').map_or(word, |(stem, _)| stem);
            let last = stem.rfind(is_unspaced).unwrap_or(0);
            word[last..].to_owned()
        }
        Label::Person => skeleton(key.split('-').next().unwrap_or(key)),
        Label::Topic => topic_key(key),
        Label::Meeting | Label::Customer | Label::Project => name.to_owned(),
        _ => return None,
    };
    Some(format!("{}:{}", label.as_str(), tail(&group, 100)))
}

/// Returns the id that `candidate` merges into within its `group`, which may be its own. Returns
/// `None` for a guess that nothing confirms.
pub fn resolve<'f>(candidate: &'f Candidate, group: &'f [Candidate]) -> Option<&'f Arc<str>> {
    let (label, key) = Label::of(&candidate.id)?;
    let own = (candidate.certainty > Certainty::Guess).then_some(&candidate.id);
    let sure = || group.iter().filter(|other| other.certainty > Certainty::Guess);
    match label {
        // Any `BILL` ticket that is not a guess confirms `BILL-142`, but the two are never merged.
        Label::Ticket if last_part(key).contains('-') => sure().next().map(|_| &candidate.id),
        Label::Ticket | Label::Pr if !key.contains('/') => {
            let fits = |other: &&Candidate| own.is_none() || other.id.starts_with(label.as_str());
            only(sure().filter(fits).filter(|other| other.id.contains('/'))).or(own)
        }
        Label::Pr => own.or_else(|| only(sure().filter(|other| key_of(other) == key))),
        Label::File => file(candidate, group).or(own),
        Label::Person => person(key, sure().collect()),
        Label::Topic => sure().min_by_key(|other| spelling(other)).map(|best| &best.id),
        _ => own,
    }
}

fn key_of(candidate: &Candidate) -> &str {
    candidate.id.split_once(':').map_or("", |(_, key)| key)
}

fn last_part(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

fn only<'f>(mut candidates: impl Iterator<Item = &'f Candidate>) -> Option<&'f Arc<str>> {
    candidates.next().filter(|_| candidates.next().is_none()).map(|candidate| &candidate.id)
}

/// Returns a key that sorts the likeliest spelling first. OCR errors tend to add digits and to
/// split one letter into two, so fewer digits and a shorter id are better.
fn spelling(candidate: &Candidate) -> (usize, usize, &str) {
    (candidate.id.bytes().filter(u8::is_ascii_digit).count(), candidate.id.len(), &candidate.id)
}

/// Resolves a file without a project to the file of that name in a project, if there is exactly
/// one. Running text does not show where a name with spaces begins, so a mention also resolves to
/// an opened file whose name ends the same way, if there is exactly one.
fn file<'f>(candidate: &'f Candidate, group: &'f [Candidate]) -> Option<&'f Arc<str>> {
    let name = key_of(candidate);
    if name.contains('/') {
        return None;
    }
    let in_projects = |name| {
        group
            .iter()
            .filter(move |other| key_of(other).rsplit_once('/').is_some_and(|(_, own)| own == name))
    };
    if in_projects(name).next().is_some() || candidate.certainty == Certainty::Opened {
        return only(in_projects(name));
    }
    let ends = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|rest| rest.ends_with(|c| c == '+' || is_unspaced(c)))
    };
    let alike = |other: &&Candidate| {
        let other = last_part(key_of(other));
        ends(other, name) || ends(name, other)
    };
    let opened =
        only(group.iter().filter(|other| other.certainty == Certainty::Opened).filter(alike))?;
    only(in_projects(opened.strip_prefix("file:")?)).or(Some(opened))
}

/// Resolves a person. `Maya` resolves to a full name if only one Maya is known. `Maya R. Chen` and
/// the misread `Maya Chcn` resolve to `Maya Chen`. However, `Maya R. Chen` and `Maya T. Chen` are
/// two people, and if both are known, `Maya Chen` merges with neither.
fn person<'f>(key: &str, sure: Vec<&'f Candidate>) -> Option<&'f Arc<str>> {
    let outline =
        |key: &str| key.split('-').filter(|word| word.len() > 1).map(skeleton).collect::<Vec<_>>();
    let initials = |key: &str| key.split('-').filter(|word| word.len() == 1).collect::<String>();
    let best = |key: &str| {
        let (wanted, own) = (outline(key), initials(key));
        let alike = || sure.iter().filter(|other| outline(key_of(other)) == wanted);
        let mut known = alike().map(|other| initials(key_of(other))).chain([own.clone()]);
        let first = known.find(|initials| !initials.is_empty());
        let agree = known.all(|other| other.is_empty() || Some(&other) == first.as_ref());
        alike()
            .filter(|other| agree || initials(key_of(other)) == own)
            .min_by_key(|other| spelling(other))
            .map(|best| &best.id)
    };
    if key.contains('-') && outline(key).len() > 1 {
        return best(key);
    }
    let own = sure.iter().find(|other| key_of(other) == key).map(|own| &own.id);
    let first = |key: &str| key.split('-').next().map(str::to_owned);
    let namesakes =
        sure.iter().map(|other| key_of(other)).filter(|other| first(other) == first(key));
    let mut full = namesakes.filter(|other| outline(other).len() > 1).map(best);
    match full.next() {
        Some(one) if !key.contains('-') && full.all(|other| other == one) => one,
        _ => own,
    }
}

/// Reduces a topic to a key that ignores plurals and word order. The key also ignores OCR errors if
/// the topic has several words. For a single word, that would merge `modern` with `modem`.
fn topic_key(key: &str) -> String {
    let singular = |word: &str| match (word.strip_suffix("ies"), word.strip_suffix('s')) {
        (Some(stem), _) if stem.len() > 2 => format!("{stem}y"),
        (_, Some(stem)) if stem.len() > 3 && !stem.ends_with(['s', 'u', 'i']) => stem.to_owned(),
        _ => word.to_owned(),
    };
    let mut words: Vec<_> = key.split('-').map(singular).collect();
    if words.len() > 1 {
        words.iter_mut().for_each(|word| *word = skeleton(word));
        words.sort();
    }
    words.join("-")
}

fn skeleton(text: &str) -> String {
    String::from_utf8_lossy(&skeleton_bytes(text, |_| true)).into_owned()
}

/// Maps each byte to its form in a skeleton, which is either two bytes or one byte and a zero.
const SKELETON_FORMS: [[u8; 2]; 256] = {
    let (mut alike, mut byte) = ([[0; 2]; 256], 0);
    while byte < alike.len() {
        alike[byte] = match byte as u8 {
            b'm' => *b"rn",
            b'd' => *b"cl",
            b'e' => [b'c', 0],
            byte => [byte, 0],
        };
        byte += 1;
    }
    alike
};

/// Returns the skeleton of `text`, in which letters that OCR confuses are written the same way.
/// Numbers are not rewritten. `keep` may reject spaces or digits, which are then left out. Every
/// line of every frame passes through here, so the loop branches only on digits.
pub fn skeleton_bytes(text: &str, keep: impl Fn(u8) -> bool) -> Vec<u8> {
    let bytes = text.as_bytes();
    let in_word = |at: usize| {
        let around = [at.wrapping_sub(1), at + 1].map(|at| bytes.get(at).copied().unwrap_or(b' '));
        around.iter().any(u8::is_ascii_lowercase) && !around.iter().any(u8::is_ascii_digit)
    };
    let (mut skeleton, mut end) = (vec![0; 2 * bytes.len()], 0);
    for (at, &byte) in bytes.iter().enumerate() {
        let alike = match byte {
            b'0' | b'1' if in_word(at) => [b"ol"[usize::from(byte - b'0')], 0],
            _ => SKELETON_FORMS[usize::from(byte)],
        };
        skeleton[end..end + 2].copy_from_slice(&alike);
        end += usize::from(keep(alike[0])) + usize::from(alike[1] != 0);
    }
    skeleton.truncate(end);
    skeleton
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the id that each of `ids` resolves to. A trailing `?` marks a guess, and `!` marks
    /// an entity that was opened.
    fn check(ids: &str) -> String {
        let candidate = |id: &str| {
            let certainty = [("?", Certainty::Guess), ("!", Certainty::Opened)]
                .iter()
                .find(|(mark, _)| id.ends_with(mark))
                .map_or(Certainty::Named, |found| found.1);
            Candidate { id: id.trim_end_matches(['?', '!']).into(), certainty }
        };
        let all: Vec<_> = ids.split(' ').map(candidate).collect();
        let resolved = all.iter().map(|one| {
            let aliases: Vec<_> = all
                .iter()
                .filter(|other| group_key(&other.id) == group_key(&one.id))
                .cloned()
                .collect();
            resolve(one, &aliases).map_or("-".into(), |id| id.to_string())
        });
        resolved.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn merges_only_what_is_unambiguous() {
        for (ids, expected) in [
            ("file:a.ts file:web/a.ts!", "file:web/a.ts file:web/a.ts"),
            ("file:a.ts file:web/a.ts! file:api/a.ts!", "file:a.ts file:web/a.ts file:api/a.ts"),
            ("file:final.xlsx file:q3+final.xlsx!", "file:q3+final.xlsx file:q3+final.xlsx"),
            ("file:final.xlsx! file:q3+final.xlsx!", "file:final.xlsx! file:q3+final.xlsx!"),
            ("file:做排班.xlsx file:排班.xlsx!", "file:排班.xlsx file:排班.xlsx"),
            ("pr:7 pr:a/b/7! pr:8?", "pr:a/b/7 pr:a/b/7 -"),
            ("pr:7? ticket:a/b/7!", "ticket:a/b/7 ticket:a/b/7"),
            ("ticket:bill-1! ticket:bill-2? ticket:xm-200?", "ticket:bill-1 ticket:bill-2 -"),
            (
                "person:maya person:maya-chen person:maya-r-chen",
                "person:maya-chen person:maya-chen person:maya-chen",
            ),
            (
                "person:maya person:maya-chen person:maya-li",
                "person:maya person:maya-chen person:maya-li",
            ),
            (
                "person:tom-berg person:torn-berg? person:tom-yum?",
                "person:tom-berg person:tom-berg -",
            ),
            (
                "person:john person:john-a-smith person:john-b-smith person:john-smith?",
                "person:john person:john-a-smith person:john-b-smith -",
            ),
            ("person:john-a-smith person:john-b-smith?", "person:john-a-smith -"),
            ("topic:acme-exports topic:acme-export", "topic:acme-export topic:acme-export"),
            ("topic:modern topic:modem", "topic:modern topic:modem"),
        ] {
            assert_eq!(check(ids), expected.replace('!', ""));
        }
    }
}
