//! Finds the secrets that their own form gives away. Each kind has a regular expression for its
//! shape, and a check that rejects harmless look-alikes.

use std::sync::LazyLock;

use regex::Regex;

use super::numbers::has_luhn_sum;
use super::values::{class_changes, has_digit, is_placeholder, is_random, is_wordy};
use super::{CARD, EMAIL, KEY, PASSWORD, PRIVATE_KEY, Secret, TOKEN};

/// A match with the text on either side of it.
struct Found<'a> {
    before: &'a str,
    value: &'a str,
    after: &'a str,
}

struct Kind {
    mask: &'static str,
    /// The secret is the first capture group that matched, or the whole match if there is none.
    shape: Regex,
    check: fn(&Found) -> bool,
}

/// Compiles a kind of secret. In `shape`, `\b` means the ASCII word boundary. That is fast, and it
/// also matches next to Chinese text, which has no spaces between words.
fn kind(mask: &'static str, shape: &str, check: fn(&Found) -> bool) -> Kind {
    Kind {
        mask,
        shape: Regex::new(&shape.replace(r"\b", r"(?-u:\b)")).expect("a valid pattern"),
        check,
    }
}

/// The letters and digits that an email address may contain. Only alphabets that put spaces between
/// words are included, so that a match does not run into the surrounding text.
const LETTER: &str = r"A-Za-z0-9\u{c0}-\u{24f}\u{370}-\u{52f}";
const PEM_EDGE: &str = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?[-—]*";
const IN_QUERY: &str = r"(?:[?&#;]|%3[Ff]|%26)";
const QUERY_VALUE: &str = r##"(?:=|%3[Dd])([!$-%(-;=?-~]+)"##;

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    vec![
        kind(PRIVATE_KEY, &format!(r"[-—]+ ?BEGIN {PEM_EDGE}(?s:.*?)END {PEM_EDGE}"), |_| true),
        kind(
            PRIVATE_KEY,
            &format!(r"[-—]+ ?BEGIN {PEM_EDGE}(?:(?:[ \t\r\n]|\\n)+[A-Za-z0-9+/=]{{16,}})+"),
            |_| true,
        ),
        kind(
            PRIVATE_KEY,
            &format!(
                r"(?m:^)(?:[A-Za-z0-9+/=]{{16,}}\r?\n)+(?:[A-Za-z0-9+/=]+\r?\n)?[-—]+END {PEM_EDGE}"
            ),
            |_| true,
        ),
        kind(TOKEN, r"eyJ[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_=-]+){1,4}", |_| true),
        kind(PASSWORD, r"://[^ \t\r\n/:@]*:([^ \t\r\n/]+)@", |found| !is_placeholder(found.value)),
        kind(PASSWORD, r"(?: -u| --user)[ =][!-9;-~]+:([!-~]+)", |found| {
            !is_placeholder(found.value) && found.value.parse::<u32>().is_err()
        }),
        kind(
            KEY,
            r"\b(?:sk-|[srp]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|npm_|pypi-|hf_|gsk_|xai-|pplx-|r8_|SG\.|shp(?:at|ss|ca)_|do[por]_v1_|lin_api_|chronicle_profile_|ntn_|dapi|hvs\.|ATATT|AGE-SECRET-KEY-)[A-Za-z0-9_-]{10,}(?:\.[A-Za-z0-9_-]{16,})*",
            |found| has_key_body(found.value),
        ),
        // This is Chronicle's own recovery key, which may be wrapped, or have its dashes misread.
        kind(KEY, r"\b[0-9a-fA-F]{8}(?: ?[-—–]\s?[0-9a-fA-F]{8}){3,7}\b", |_| true),
        kind(KEY, r"\b(?:AKIA|ASIA|LTAI)[A-Za-z0-9]{16,20}\b", |_| true),
        kind(
            TOKEN,
            r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks|/bot/v2/hook|api\.telegram\.org)/([A-Za-z0-9/:_-]{20,})",
            |_| true,
        ),
        kind(
            TOKEN,
            r"\b(?i-u:bearer|authorization: *(?:basic|token)) +([A-Za-z0-9._~+/=-]{8,})",
            |found| !is_wordy(found.value),
        ),
        kind(TOKEN, r"\b(?i-u:cookie): *([!-~]+=[!-~]{8,}(?: [!-~]+=[!-~]+)*)", |_| true),
        kind(
            PASSWORD,
            &format!(r"{IN_QUERY}(?i-u:[a-z_]*(?:password|passwd|pwd)|pass){QUERY_VALUE}"),
            |found| !is_placeholder(found.value),
        ),
        kind(
            TOKEN,
            &format!(
                r"{IN_QUERY}(?i-u:[a-z_-]*(?:token|secret|signature|credential|api[-_]?key|access[-_]?key|session_?id|sessid)|sig|jwt|auth|otp|samlresponse){QUERY_VALUE}"
            ),
            |found| !is_placeholder(found.value),
        ),
        // These parameters often hold a country, a ticket or a sort order instead, so their values
        // are checked more strictly.
        kind(
            TOKEN,
            &format!(r"{IN_QUERY}(?i-u:key|(?:oob|auth_?)?code|session|sid){QUERY_VALUE}"),
            |found| {
                found.value.len() >= 12 && !is_wordy(found.value) && !is_placeholder(found.value)
            },
        ),
        // A link to an encrypted file has its key in the fragment. A heading there has a long word.
        kind(KEY, r"://[!-~&&[^#]]{1,300}#([A-Za-z0-9_-]{20,})", |found| {
            is_random(found.value)
                && found.value.split(|c: char| !c.is_ascii_lowercase()).all(|run| run.len() < 7)
        }),
        // The link in a mail that resets a password or signs in has its token in the path.
        kind(
            TOKEN,
            r"/(?i-u:(?:password[-_/])?reset(?:[-_]?password)?|magic[-_]?link|(?:verify|confirm)(?:[-_]email)?)/(?:[A-Za-z0-9_-]{1,16}/)?([A-Za-z0-9_-]{20,})",
            |found| class_changes(found.value) >= 4,
        ),
        kind(PASSWORD, r"\bmachine [!-~]+\s+login [!-~]+\s+password ([!-~]+)", |found| {
            !is_placeholder(found.value)
        }),
        // This is a line of PostgreSQL's `.pgpass`.
        kind(PASSWORD, r":(?:543[0-9]|6432):[A-Za-z0-9_*-]+:[A-Za-z0-9_*-]+:([!-~]+)", |found| {
            !is_placeholder(found.value)
        }),
        kind(KEY, r"[A-Za-z0-9+/_-]{32,}={0,2}", is_bare_key),
        kind(
            EMAIL,
            &format!(
                r"[{LETTER}_][{LETTER}._+'-]*(?:@|＠|(?:%2[Bb][{LETTER}._-]*)?%(?:25)?40)(?:[{LETTER}-]+\.)+[A-Za-z\u{{430}}-\u{{44f}}]{{2,}}"
            ),
            is_email,
        ),
    ]
});

/// These looser patterns also apply to text from OCR, which inserts spaces into words and confuses
/// similar characters.
static OCR_KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    vec![
        kind(
            EMAIL,
            r"[A-Za-z0-9._+-]+(?:\(?[@©®] ?| @ )[A-Za-z0-9-]+(?: ?[.,] ?[a-z][a-z0-9-]+)+",
            is_email,
        ),
        kind(EMAIL, r"[A-Za-z0-9._+-]+ @[a-z0-9-]+\.(?:com|org|net|edu|io|example)\b", is_email),
        kind(KEY, r"[!-~]{20,}", |found| {
            !found.value.contains(['.', '(']) && is_random(found.value)
        }),
        kind(
            KEY,
            r"\b(?:[sS]k ?[-—–]|gh[pousr] ?_|xox[a-z] ?-|AKIA|eyJ) ?(?:[a-z0-9]{2,5} ?- ?){0,2}[!-~]{4,}",
            |found| has_digit(found.value),
        ),
        // One misread digit would fail the checksum, so a number with a letter that resembles a
        // digit is masked without it.
        kind(CARD, r"\b[3-6][0-9OIl]{3}(?: [0-9OIl]{4}){3}\b", |found| {
            has_luhn_sum(found.value) || found.value.contains(['O', 'I', 'l'])
        }),
    ]
});

pub(super) fn find(text: &str, from_ocr: bool, secrets: &mut Vec<Secret>) {
    let loose: &[Kind] = if from_ocr { &OCR_KINDS } else { &[] };
    for kind in KINDS.iter().chain(loose) {
        let mut from = 0;
        while let Some(groups) = kind.shape.captures_at(text, from) {
            let whole = groups.get_match();
            let range = groups.iter().skip(1).flatten().next().unwrap_or(whole).range();
            let found = Found {
                before: &text[..range.start],
                value: &text[range.clone()],
                after: &text[range.end..],
            };
            from = whole.end();
            if (kind.check)(&found) {
                let torn = from_ocr && [KEY, TOKEN, PRIVATE_KEY].contains(&kind.mask);
                let end = range.end + if torn { continuation_bytes(found.after) } else { 0 };
                from = from.max(end);
                secrets.push(Secret { range: range.start..end, mask: kind.mask });
            } else if kind.mask == CARD {
                // A card number may start at the next group of digits, so the search resumes inside
                // this match.
                from = whole.start() + 1;
            }
        }
    }
}

/// Returns how many bytes after a key still belong to it, having been separated by a stray space or
/// a line wrap.
pub(super) fn continuation_bytes(after: &str) -> usize {
    let mut taken = after.find(|c: char| !c.is_ascii_graphic()).unwrap_or(after.len());
    while let Some(rest) = after[taken..].strip_prefix([' ', '\n']) {
        let word = &rest[..rest.find(|c: char| !c.is_ascii_graphic()).unwrap_or(rest.len())];
        let mixed = (has_digit(word) && word.contains(|c: char| c.is_ascii_alphabetic()))
            || (word.len() > 5 && class_changes(word) * 4 > word.len());
        let ticket = word.split_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        if word.len() < 3 || !mixed || ticket {
            break;
        }
        taken += 1 + word.len();
    }
    taken
}

/// Whether a match that begins with a vendor's prefix continues like a key. For example,
/// `sk-learn-is-a-library` and `npm_config_registry` are only words.
fn has_key_body(value: &str) -> bool {
    let longest = value.split(['-', '_', '.']).max_by_key(|part| part.len()).unwrap_or_default();
    longest.len() >= 16 || (longest.len() >= 8 && has_digit(longest)) || is_random(value)
}

/// Whether a long string with no name or prefix looks like a key. A random string inside a URL does
/// not count, because it is more likely the id of a document.
fn is_bare_key(found: &Found) -> bool {
    let word = found.before.bytes().rev().take(300).take_while(u8::is_ascii_graphic).count();
    let in_address = found.before[found.before.len() - word..].contains('/')
        || found.before.ends_with('.')
        || found.value.starts_with("//");
    is_random(found.value) && !in_address && !found.value.starts_with("sha")
}

/// Whether a match is really an email address. It rejects shell prompts, git remotes,
/// `logo@2x.png`, systemd units and the `password@host` in a URL.
fn is_email(found: &Found) -> bool {
    let prompt = [":~", ": ~", ":/", ": /"].iter().any(|start| found.after.starts_with(start));
    let remote = found.value.starts_with("git@");
    let file = [".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif", ".service", ".socket"]
        .iter()
        .any(|end| found.value.ends_with(end));
    let word = found
        .before
        .bytes()
        .rev()
        .take(300)
        .take_while(|byte| byte.is_ascii_graphic() && *byte != b'/')
        .count();
    let (start, user) = found.before.split_at(found.before.len() - word);
    let after_password = start.ends_with("://") && user.contains(':') && !user.contains('?');
    !(prompt || remote || file || after_password)
}
