//! Finds the secrets that only a label gives away. The looser the link between a label and a value,
//! the more the value itself must look like a secret.

use std::sync::LazyLock;

use regex::Regex;

use super::labels::{self, Class, Label};
use super::links::{self, Link};
use super::text::{
    BARE_BYTES, Value, after, ends_line, first, is_among, last, lines_below, range_of,
    rest_of_line, skip_gap, start_of_line,
};
use super::values::{
    has_digit, is_assigned_key, is_chosen, is_code, is_generated, is_long_word, is_placeholder,
    is_prose, is_uuid,
};
use super::{Secret, groups};

/// Pages put these buttons and hints between a label and its value, or after the value.
const BUTTONS: &str = "copy copied show hide reveal regenerate reset rotate revoke delete edit \
    required optional kopieren anzeigen copier afficher copiar mostrar 复制 显示 コピー 表示";
/// A key that is described by one of these words is no secret.
const OPEN_KEYS: &str = "public pub publishable cache sort partition foreign idempotency host row \
    object gpg pgp rsa dsa eddsa ecdsa unique index dedup lookup project issue registry";
/// A pass that is described by one of these words is a ticket, and no password.
const OTHER_PASSES: &str = "boarding bus rail train travel season day ski parking festival";
/// A line that has one of these words labels something else.
const OTHER_LABELS: &str = "id name commit sha hash fingerprint version user username public";
/// After these labels, a sentence can be told from a passphrase.
const ENGLISH_LABELS: &str = "password passphrase";
/// This many lines of explanation may stand between a heading and its key.
const MAX_LINES_BETWEEN: usize = 3;

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    // These are the ends of the last value and of the last table, and the start of that table.
    let (mut value_end, mut table) = (0, 0..0);
    for label in labels::find(text) {
        let at = range_of(text, label.word).start;
        if at < value_end {
            continue;
        }
        let secret = |value| Secret { range: range_of(text, value), mask: label.mask() };
        let mut found = match label.class {
            Class::Codes => groups::codes(label.after),
            Class::Code => {
                if label.name == label.word {
                    secrets.extend(groups::sent_code(label.before, label.after).map(secret));
                }
                continue;
            }
            Class::Phrase => Vec::from_iter(groups::phrase(label.after)),
            _ => values(&label),
        };
        if let Some(value) = found.last() {
            value_end = range_of(text, value).end;
        } else if !table.contains(&at) {
            found = column(&label);
            if let Some((top, bottom)) = found.first().zip(found.last()) {
                table = range_of(text, top).start..range_of(text, bottom).end;
            }
        }
        secrets.extend(found.into_iter().map(secret));
    }
}

fn values<'t>(label: &Label<'t>) -> Vec<&'t str> {
    // After `user/password:`, the user's name comes first.
    let unmasked = |password: &&str| !is_placeholder(password);
    let is_pair = last(label.before, 2).contains('/') && label.head.is_empty();
    if let Some(password) = is_pair.then(|| login(label.after, true)).flatten() {
        return Vec::from_iter(Some(password).filter(unmasked));
    }
    for (link, rest) in links::find(label) {
        let found = match link {
            Link::Below => below(label, rest),
            _ => Vec::from_iter(secret(label, link, rest)),
        };
        if !found.is_empty() {
            return found;
        }
    }
    let is_one_time = label.class == Class::Password && last(label.before, 5).ends_with("time ");
    if label.class == Class::Pin || is_one_time {
        return Vec::from_iter(groups::pin_before(label.before));
    }
    let is_creds = first(label.word, 4).eq_ignore_ascii_case("cred");
    let has_login = matches!(label.class, Class::Secret | Class::Token) && !label.is_qualified;
    Vec::from_iter(has_login.then(|| login(label.after, is_creds)).flatten().filter(unmasked))
}

/// Returns the password of a login that follows a label, or its placeholder, as in
/// `auth=("dana", "x")` and `creds: dana / x`. If the label `is_sure` to announce a login, the slash
/// needs no spaces.
fn login(text: &str, is_sure: bool) -> Option<&str> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r#"^(?: ?=? ?\(["'][^"'\n]+["'], ?["']([^"'\n]+)["']\)|(?::| are| is) [!-.0-~]+ ?/ ?([!-~]+))"#;
        Regex::new(pair).expect("a valid pattern")
    });
    let login = LOGIN.captures(first(text, 200))?;
    let password = login.iter().skip(1).flatten().next()?.as_str();
    let may_be_path = login.get(2).is_some() && !login[0].contains(" / ");
    let is_login = !may_be_path || (is_sure && !password.contains('/'));
    (is_login && (is_chosen(password) || is_placeholder(password))).then_some(password)
}

/// Returns the secret with which `text` begins, if it does.
fn secret<'t>(label: &Label, link: Link, text: &'t str) -> Option<&'t str> {
    if label.is_qualified && link != Link::Assigned {
        return None;
    }
    let mut value = Value::read(text);
    let unquoted = &text[range_of(text, value.text).start..];
    match label.class {
        Class::Pin => return groups::pin(unquoted, label.word).filter(|_| !label.is_qualified),
        Class::Id => return groups::id(unquoted).filter(|_| !label.is_qualified),
        Class::Secret | Class::Token | Class::Key if is_among(OPEN_KEYS, label.qualifier()) => {
            return None;
        }
        Class::ShortPassword if is_among(OTHER_PASSES, label.qualifier()) => return None,
        _ => {}
    }
    if let Some(key) = groups::spaced_key(unquoted).filter(|_| link != Link::Adjacent) {
        return Some(key);
    }
    let is_password = matches!(label.class, Class::Password | Class::ShortPassword);
    if link == Link::Element {
        let (inside, rest) = rest_of_line(text).split_once('<')?;
        value = Value { text: inside, is_quoted: true, after: after(text, inside) };
        rest.strip_prefix('/')?;
    } else if !value.is_quoted {
        let mut word = value.text;
        if !is_password && !word.starts_with('#') {
            // In a URL, the next parameter follows.
            let next = word.split_once('&').filter(|(_, next)| next.contains('='));
            word = next.map_or(word, |(own, _)| own);
        }
        if matches!(link, Link::Stated | Link::Adjacent) {
            word = word.trim_end_matches(['.', ',', ';', ':', ')', '?']);
        }
        value = Value { text: word, after: after(text, word), ..value };
    }
    let is_secret = !is_placeholder(value.text)
        && if is_password {
            holds_password(label, link, value)
        } else {
            holds_key(label, link, value)
        };
    if is_field(label, link)
        && let Some(words) = groups::spaced_password(text)
        && (is_secret || (is_among(ENGLISH_LABELS, label.word) && groups::is_passphrase(words)))
    {
        return Some(words);
    }
    let is_cut = !value.is_quoted && value.text.len() + 4 > BARE_BYTES;
    is_secret.then(|| if is_cut { Value::bare(unquoted, usize::MAX).text } else { value.text })
}

/// Whether a password's label begins a line of a note or a form, as in `Wi-Fi password: x`. There
/// a password needs no quotes to hold spaces.
fn is_field(label: &Label, link: Link) -> bool {
    let is_heading = |before: &str| {
        before.split_whitespace().count() < 4
            && before.chars().all(|c| c.is_alphabetic() || " \t-*•".contains(c))
    };
    label.class == Class::Password
        && link == Link::Assigned
        && label.name == label.word
        && skip_gap(label.after).starts_with(':')
        && is_heading(start_of_line(label.before))
}

fn holds_password(label: &Label, link: Link, value: Value) -> bool {
    let Value { text, is_quoted, after } = value;
    if label.is_qualified {
        return is_generated(text) || (label.is_variable() && is_assigned_key(text));
    }
    let is_sure = label.class == Class::Password || label.head.ends_with('_');
    let is_last_word = is_long_word(text) && ends_line(after);
    match link {
        Link::Assigned | Link::Element | Link::Flag if is_sure => match is_quoted {
            true => !text.starts_with([' ', ',', ')']),
            false if link == Link::Flag && is_about_flag(value) => false,
            false if !text.is_ascii() => has_digit(text) || is_last_word,
            false => is_setting(label, value, 6) || !(is_code(text) || is_prose(text, after)),
        },
        Link::Assigned | Link::Element | Link::Flag => {
            is_chosen(text) || is_last_word || is_setting(label, value, 6)
        }
        Link::Argument => is_argument(label, value),
        Link::Cell | Link::Below => {
            let is_heading = label.name.starts_with(|c: char| !c.is_lowercase())
                || label.after.starts_with(':')
                || !label.qualifier().is_empty();
            let is_number = text.len() >= 6 && text.bytes().all(|byte| byte.is_ascii_digit());
            is_chosen(text) || (is_sure && (is_number || (is_heading && is_last_word)))
        }
        Link::Stated => is_chosen(text) || (is_sure && is_quoted && is_long_word(text)),
        Link::Adjacent => {
            // SQL and build files put the password in quotes, with nothing before it.
            let is_statement = label.is_variable() || ends_line(after) || after.starts_with(';');
            let is_directive = label.is_variable() && !label.head.is_empty() || text.len() >= 15;
            (is_chosen(text) && text.len() >= 8 && (is_sure || label.word.len() == 2))
                || (is_sure && is_quoted && is_statement && text.len() >= 3 && !text.contains(' '))
                || (is_sure && is_directive && is_last_word)
        }
    }
}

/// Whether what follows an option is another option, or a sentence about the option.
fn is_about_flag(Value { text, after, .. }: Value) -> bool {
    let is_short_word = text.len() < 6 && !is_chosen(text) && !has_digit(text);
    text.starts_with(['-', '(', '[', '\\'])
        || is_among(
            "option options argument parameter switch instead",
            text.trim_end_matches([',', '.']),
        )
        || (is_short_word && !ends_line(after))
}

fn holds_key(label: &Label, link: Link, value: Value) -> bool {
    let text = value.text;
    let is_constant = label.word == "KEY" && label.head.ends_with('_');
    if label.class == Class::Key && !is_constant {
        // A bare `key` with a UUID is nearly always the id of a row.
        let is_named =
            !label.qualifier().is_empty() && !label.qualifier().eq_ignore_ascii_case("primary");
        return is_generated(text)
            && (text.len() >= 24 || !text.contains(char::is_lowercase))
            && (is_named || !is_uuid(text))
            && link != Link::Adjacent;
    }
    if label.is_qualified {
        return (is_generated(text) && text.len() >= 20)
            || (label.is_variable() && is_assigned_key(text));
    }
    let is_sure = label.class == Class::Secret;
    match link {
        Link::Assigned | Link::Element | Link::Flag => {
            let is_whole = value.is_quoted || ends_line(value.after);
            let repeats_name = text.to_lowercase().contains(&label.word.to_lowercase());
            is_assigned_key(text)
                || is_setting(label, value, if is_sure { 6 } else { 12 })
                || (is_sure
                    && is_whole
                    && is_long_word(text)
                    && !repeats_name
                    && !text.contains('-'))
        }
        Link::Argument => is_generated(text) || (is_sure && is_argument(label, value)),
        Link::Cell | Link::Below => {
            is_generated(text) || (is_sure && text.len() >= 8 && is_chosen(text))
        }
        Link::Stated | Link::Adjacent => is_generated(text),
    }
}

/// Whether the value is a word of at least `letters` letters in a file of variables or in a
/// connection string. There a word is a secret, even though it looks like an identifier.
fn is_setting(label: &Label, value: Value, letters: usize) -> bool {
    let word = value.text.split(';').next().unwrap_or_default();
    let is_tight = label.after.starts_with('=') && !label.after.starts_with("= ");
    let in_list = is_tight && word.len() < value.text.len() && label.word.ends_with("assword");
    let in_yaml = label.after.starts_with(':')
        && !label.head.is_empty()
        && !word.contains(char::is_uppercase);
    let is_name = word.contains('_') && !word.contains(char::is_lowercase);
    (in_list || (label.is_variable() && (is_tight || in_yaml)))
        && word.len() >= letters
        && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
        && !is_name
        && !is_among("required optional enabled disabled undefined string", word)
}

/// Whether the value is the last argument of a call that sets the label's name, rather than the
/// next of several names.
fn is_argument(label: &Label, value: Value) -> bool {
    let is_name =
        labels::find(value.text).next().is_some() || !value.text.contains(char::is_lowercase);
    let is_setting = label.is_variable() && !label.head.is_empty() && !is_name;
    value.is_quoted
        && skip_gap(value.after).starts_with(')')
        && (is_chosen(value.text) || (is_setting && !value.text.contains(' ')))
}

/// Returns the secrets that stand on lines of their own below a label.
fn below<'t>(label: &Label, text: &'t str) -> Vec<&'t str> {
    let before = start_of_line(label.before);
    let is_heading =
        before.split_whitespace().count() < 4 && !before.contains(['=', '(', '"', ',']);
    let has_colon = label.after[..label.after.len() - text.len()].contains([':', '：', '=']);
    // On a line of its own, `pass` is Python and `PASS` the result of a test.
    let is_heading = is_heading && label.name != "pass" && label.name != "PASS";
    if !is_heading && !has_colon {
        return Vec::new();
    }
    let (mut found, mut skipped) = (Vec::new(), 0);
    for line in lines_below(text) {
        let is_button = |word: &str| {
            is_among(BUTTONS, word) || !word.contains(|c: char| c.is_alphanumeric() || c.is_ascii())
        };
        let start = skip_gap(&text[range_of(text, line).start..]);
        let is_alone = |value: &&str| {
            let rest = rest_of_line(after(text, value));
            let ends_cell = rest.starts_with('\t') && !before.contains('\t');
            ends_cell || rest.split_whitespace().next().is_none_or(is_button)
        };
        // Past an explanation, or past the first value, only a generated key is certain enough.
        let is_near = skipped == 0 && found.is_empty();
        let value = secret(label, Link::Below, start).filter(is_alone);
        if let Some(value) = value.filter(|value| is_near || is_generated(value)) {
            found.push(value);
            continue;
        }
        let mut words = line.split_whitespace();
        let explains = label.class == Class::Secret
            && is_heading
            && !line.contains(['=', '{', '[', '\t'])
            && !words.clone().any(|word| has_digit(word) || is_among(OTHER_LABELS, word));
        let is_buttons = words.all(is_button) && line.contains(char::is_alphabetic);
        skipped += usize::from(!is_buttons);
        let is_far = range_of(text, line).start > 600 || skipped > MAX_LINES_BETWEEN;
        if !found.is_empty() || is_far || !(is_buttons || explains) {
            break;
        }
    }
    found
}

/// Returns the secrets in the column of a table or a CSV file whose header ends with the label.
fn column<'t>(label: &Label<'t>) -> Vec<&'t str> {
    const DIVIDERS: [char; 5] = ['\t', '|', '│', ',', ';'];
    let next = first(label.after, 80).trim_start_matches([' ', '"', '\r']).chars().next();
    if !next.is_some_and(|next| next == '\n' || DIVIDERS.contains(&next)) {
        return Vec::new();
    }
    let (before, rest) = (start_of_line(label.before), rest_of_line(label.after));
    let own = next.filter(|next| *next != '\n');
    let Some(divider) = own.or_else(|| DIVIDERS.into_iter().find(|it| before.contains(*it))) else {
        return Vec::new();
    };
    // A list in code or prose has commas too, but also spaces around them, or brackets.
    let header = [before, label.name, rest].concat();
    let is_title =
        |cell: &str| cell.chars().all(|c| c.is_alphanumeric() || " _-#/\"\r".contains(c));
    let is_list = [',', ';'].contains(&divider)
        && header
            .split(divider)
            .any(|cell| cell.is_empty() || cell.starts_with(' ') || !is_title(cell));
    if is_list || header.split(divider).filter(|cell| !cell.trim().is_empty()).count() < 2 {
        return Vec::new();
    }
    let count = |text: &str| text.matches(divider).count();
    let (position, dividers) = (count(before), count(before) + count(rest));
    let (mut found, mut misses) = (Vec::new(), 0);
    for row in lines_below(label.after) {
        let cell =
            row.split(divider).nth(position).filter(|_| count(row) == dividers).map(str::trim);
        let fills = |value: &&str| cell.is_some_and(|cell| cell.len() <= value.len() + 2);
        match cell.and_then(|cell| secret(label, Link::Cell, cell)).filter(fills) {
            Some(value) => {
                found.push(value);
                misses = 0;
            }
            // A rule below the header, or a few rows with no secret, do not end the table.
            None if misses < 3 => misses += 1,
            None => break,
        }
    }
    found
}
