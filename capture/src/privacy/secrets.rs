//! Finds secrets in text. Each kind of secret has a regular expression for its shape, and a check
//! that rejects harmless look-alikes. The checks matter because code, hashes and ticket numbers are
//! what people read a history for.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub(super) const EMAIL: &str = "[email]";
pub(super) const KEY: &str = "[key]";
pub(super) const TOKEN: &str = "[token]";
pub(super) const PASSWORD: &str = "[password]";
pub(super) const PRIVATE_KEY: &str = "[private key]";
pub(super) const CARD: &str = "[card]";
pub(super) const CUSTOM: &str = "[masked]";

/// The position of a secret in a text, and the placeholder that replaces it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    pub range: Range<usize>,
    pub mask: &'static str,
}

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
const QUOTED: &str = r#""([^"\n]+)"|'([^'\n]+)'"#;
const BARE: &str = r#"([!#-&(-_a-~]+)"#;
const PASSWORD_NAME: &str = r"(?:(?i-u:password|passwd|passphrase|passcode|passwort|_pass|_pwd|\bpwd)|密码|密碼|口令|パスワード|[Пп]ароль)";
const KEY_NAME: &str = r"(?:(?i-u:secret|token|credentials?|(?:api|access|account|private|secret|signing|encryption|license|master)[-_ ]?key)|_KEY|密钥|令牌)";
const ASSIGN: &str = r#"(?:["']\]?)?[ \t]*(?::=|=>|[:=：])[ \t]*"#;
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
        kind(TOKEN, &format!(r"{IN_QUERY}(?i-u:key|code|session|sid){QUERY_VALUE}"), |found| {
            found.value.len() >= 12 && !is_wordy(found.value) && !is_placeholder(found.value)
        }),
        kind(PASSWORD, &format!("{PASSWORD_NAME}{ASSIGN}(?:{QUOTED})"), |found| {
            !is_placeholder(found.value)
        }),
        kind(PASSWORD, &format!("(?:{PASSWORD_NAME}{ASSIGN}|--password +){BARE}"), |found| {
            !is_placeholder(found.value) && (!is_code(found.value) || is_setting(found))
        }),
        kind(PASSWORD, &format!("<[A-Za-z]*{PASSWORD_NAME}>([^<\n]+)</"), |found| {
            !is_placeholder(found.value)
        }),
        kind(PASSWORD, r"\bmachine [!-~]+\s+login [!-~]+\s+password ([!-~]+)", |found| {
            !is_placeholder(found.value)
        }),
        kind(PASSWORD, &format!("{PASSWORD_NAME}(?: is:? +|是 *|为 *){BARE}"), |found| {
            found.value.len() >= 6 && has_digit(found.value)
        }),
        kind(KEY, &format!("{KEY_NAME}{ASSIGN}(?:{QUOTED}|([!$%(-_a-~]+))"), |found| {
            is_assigned_key(found.value)
        }),
        kind(
            KEY,
            &format!(r"--[a-z-]*{KEY_NAME} +{BARE}|<[A-Za-z]*{KEY_NAME}>([^<\n]+)</"),
            |found| is_assigned_key(found.value),
        ),
        // A variable's name may continue after the keyword, as in `SECRET_KEY_BASE`.
        kind(
            KEY,
            &format!(r"(?:SECRET|TOKEN|PASSWORD|API_KEY)_[A-Z0-9_]+{ASSIGN}(?:{QUOTED}|{BARE})"),
            |found| is_assigned_key(found.value),
        ),
        kind(KEY, r"[A-Za-z0-9+/_-]{32,}={0,2}", is_bare_key),
        kind(CARD, r"\b[2-6][0-9]{12,18}\b", is_card),
        kind(CARD, r"\b[2-6][0-9]{3}(?:[ \u{a0}-]{1,2}[0-9]{4}){3}\b", is_card),
        kind(
            CARD,
            r"\b[2-6][0-9]{3}[ \u{a0}-](?:[0-9]{6}[ \u{a0}-][0-9]{4,5}|(?:[0-9]{4}[ \u{a0}-]){2,3}[0-9]{1,3})\b",
            is_card,
        ),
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

/// Returns every secret that the built-in patterns find in `text`. The results may overlap.
/// `from_ocr` says that OCR produced the text.
pub(super) fn find(text: &str, from_ocr: bool) -> Vec<Secret> {
    let mut secrets = Vec::new();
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
    secrets
}

/// Returns how many bytes after a key still belong to it, having been separated by a stray space or
/// a line wrap.
fn continuation_bytes(after: &str) -> usize {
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

/// Whether a whole copied text looks like a generated password. Such a text has no context that
/// would identify it as one.
pub(super) fn is_lone_password(text: &str) -> bool {
    let text = text.trim();
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    (8..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_graphic())
        && !text.contains("://")
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && ((text.contains(['!', '@', '$', '%', '^', '&', '*', '?']) && !text.contains(['(', '/']))
            || (text.len() >= 12 && is_random(text)))
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Counts how often neighbouring characters differ in class, where the classes are upper-case
/// letters, lower-case letters and digits.
fn class_changes(text: &str) -> usize {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let bytes = text.as_bytes();
    bytes
        .windows(2)
        .filter(|pair| {
            pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1])
        })
        .count()
}

/// Whether the text looks randomly generated. Random base64 changes class at six characters in ten,
/// and identifiers at three or fewer. Hexadecimal text, as in hashes and UUIDs, does not count,
/// because it has only one letter case.
fn is_random(text: &str) -> bool {
    has_digit(text)
        && text.bytes().any(|byte| byte.is_ascii_uppercase())
        && text.bytes().any(|byte| byte.is_ascii_lowercase())
        && class_changes(text) * 100 >= text.len() * 42
}

/// Whether the text looks like words joined into a name, rather than generated characters.
fn is_wordy(text: &str) -> bool {
    !has_digit(text)
        && class_changes(text) * 3 < text.len()
        && text.split(|c: char| !c.is_ascii_alphabetic()).all(|word| word.len() < 20)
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

/// Whether the value is a variable, a template's placeholder, a row of dots or stars, or one of
/// Chronicle's own placeholders.
fn is_placeholder(value: &str) -> bool {
    let variable =
        value.strip_prefix('$').is_some_and(|name| name.starts_with(['{', '(']) || is_wordy(name));
    variable
        || value.starts_with(['{', '<'])
        || super::MASKS.iter().any(|mask| value.starts_with(mask.split(' ').next().unwrap_or(mask)))
        || !value.contains(char::is_alphanumeric)
}

/// Whether the text after `password =` or `token:` looks like program code rather than a configured
/// value.
fn is_code(value: &str) -> bool {
    const WORDS: [&str; 20] = [
        "string",
        "str",
        "text",
        "varchar",
        "bytes",
        "bool",
        "boolean",
        "null",
        "none",
        "nil",
        "undefined",
        "true",
        "false",
        "required",
        "optional",
        "await",
        "new",
        "yes",
        "no",
        "the",
    ];
    let lower = value.to_ascii_lowercase();
    let name = lower.trim_matches([',', ';', ')', '&', '=', '?', '.']);
    let head = name.split(['(', '[', '<']).next().unwrap_or(name);
    let identifier = head.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte));
    let derived = head.len() < name.len() || head.contains('.') || value.ends_with([',', ';', ')']);
    value.starts_with(['=', '/'])
        || WORDS.contains(&name)
        || (identifier && (derived || head.contains("password")))
}

/// Whether the value is a plain word after `PASSWORD=` or in a connection string. Such a word is a
/// password even though it looks like an identifier.
fn is_setting(found: &Found) -> bool {
    let word = found.value.trim_end_matches(';');
    let in_list = found.before.ends_with("assword=") && word.len() < found.value.len();
    (in_list || found.before.ends_with("PASSWORD="))
        && word.len() >= 6
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_assigned_key(value: &str) -> bool {
    value.len() >= 8
        && !value.contains(' ')
        && !value.contains("://")
        && !is_placeholder(value)
        && !is_code(value)
        && !is_wordy(value)
        && (value.len() >= 16 || value.contains(|c: char| c.is_ascii_alphabetic()))
}

fn is_card(found: &Found) -> bool {
    // Digits that are part of a decimal fraction or of a longer id with dashes, such as a UUID, are
    // not a card number.
    let joined = |text: &[u8]| {
        matches!(text, [b'.', next] if next.is_ascii_digit())
            || matches!(text, [b'-', next] if next.is_ascii_hexdigit())
    };
    let before: Vec<u8> = found.before.bytes().rev().take(2).collect();
    let after: Vec<u8> = found.after.bytes().take(2).collect();
    let in_a_card_row = found.value.contains(' ');
    (in_a_card_row || !(joined(&before) || joined(&after))) && has_luhn_sum(found.value)
}

fn has_luhn_sum(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    digits
        .enumerate()
        .map(|(at, digit)| if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit })
        .sum::<u32>()
        % 10
        == 0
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
