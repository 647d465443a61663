//! Finds where the value of a label begins, in the layouts of configuration files, code, forms and
//! prose.

use std::sync::LazyLock;

use chronicle_engine::text::is_unspaced;
use regex::Regex;

use super::labels::{Class, DESCRIPTIVE, Label};
use super::text::{after, ends_line, first, is_among, last, rest_of_line, skip_gap};

/// In a sentence, these words lead from a label to its value.
const VERBS: &str = "is was to are ist lautet es est é è är er jest это - – — =";
/// A sentence may have this many words between a label and its value.
const MAX_WORDS: usize = 7;

/// Says how a value is tied to its label. The earlier variants leave less doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// `password: x`, `PASSWORD=x`, or a pair such as `name: PASSWORD` and `value: x`.
    Assigned,
    /// `<password>x</password>`
    Element,
    /// `--password x`
    Flag,
    /// `define('DB_PASSWORD', 'x')`
    Argument,
    /// The value follows a tab, a bar or several spaces, or is in the label's column.
    Cell,
    /// The value is on one of the next lines.
    Below,
    /// `the password for staging is x`, `setPassword("x")`
    Stated,
    /// `password x`
    Adjacent,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Returns each place at which the label's value may begin, the likeliest first.
pub(super) fn find<'t>(label: &Label<'t>) -> Vec<(Link, &'t str)> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i-u)^["']?(?:</(?:name|key)>\s*<(?:value|string)>|[\s,;{]+(?:--value[ =]|["']?(?:parameter)?(?:value|default)["']? *[:=] *))"#,
        )
    });
    // A remark in brackets, a word such as `number` or a form's asterisk may end a label.
    static LABEL_END: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:\\?["'`]\]?|\*\*)?(?: ?[(（][^()（）\n"'=]{1,40}[)）]| (?i-u:number|no|nr|num|nummer|value)(?-u:\b)\.?| ?(?:#|№|n[º°]|号码|號碼|号|番号|번호)| [12](?-u:\b)| \*){0,2}"#,
        )
    });
    let skip =
        |pattern: &Regex, text: &'t str| Some(&text[pattern.find(first(text, 200))?.end()..]);
    if let Some(value) = skip(&PAIR, label.after) {
        let is_element = label.after[..label.after.len() - value.len()].ends_with('>');
        return vec![(if is_element { Link::Element } else { Link::Assigned }, value)];
    }
    let is_quoted = label.after.starts_with(['"', '\'']);
    let end = skip(&LABEL_END, label.after).unwrap_or(label.after);
    let rest = skip_gap(end);
    let gap = &end[..end.len() - rest.len()];
    let signs = ["::", "===", "==", ":=", "=>", "?=", "=", ":", "：", "＝"];
    match signs.into_iter().find_map(|sign| Some((sign, rest.strip_prefix(sign)?))) {
        Some(("::", _)) => vec![],
        Some(("==" | "===", value)) => vec![(Link::Stated, skip_gap(value))],
        Some((_, value)) => vec![assigned(value)],
        None if ends_line(rest) => vec![(Link::Below, rest)],
        None if gap.is_empty() && rest.starts_with('>') => vec![(Link::Element, &rest[1..])],
        None if is_quoted && rest.starts_with(',') => {
            let is_first = last(label.before, 4).trim_end_matches(['"', '\'', ' ']).ends_with('(');
            Vec::from_iter(is_first.then(|| (Link::Argument, skip_gap(&rest[1..]))))
        }
        None if rest.starts_with("(\"") || rest.starts_with("('") => {
            vec![(Link::Stated, &rest[1..])]
        }
        None if rest.starts_with(['|', '│']) => {
            vec![(Link::Cell, skip_gap(rest.strip_prefix(['|', '│']).unwrap_or(rest)))]
        }
        None if gap.contains(['\t', '　']) || gap.len() > 2 || gap == "  " => {
            vec![(Link::Cell, rest)]
        }
        None if gap.is_empty()
            && !label.word.ends_with(is_unspaced)
            && end.len() == label.after.len() =>
        {
            vec![]
        }
        None if label.is_flag() => vec![(Link::Flag, rest)],
        None => [(Link::Adjacent, rest)].into_iter().chain(stated(label, rest)).collect(),
    }
}

/// Finds the value after a colon or an equals sign.
fn assigned(text: &str) -> (Link, &str) {
    // This is the end of Markdown's bold text, a declared type, or the start of a block in YAML.
    static BETWEEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^(?:\*\* | *&?(?:'static )?(?i-u:str|string|bytes|SecretStr) *= *| [>|][-+]?(?m:$))"#,
        )
    });
    let text = skip_gap(&text[BETWEEN.find(first(text, 40)).map_or(0, |it| it.end())..]);
    (if ends_line(text) { Link::Below } else { Link::Assigned }, text)
}

/// Finds the values that the rest of a sentence may lead to.
fn stated<'t>(label: &Label, text: &'t str) -> Vec<(Link, &'t str)> {
    let lead = |rest: &'t str| {
        let rest = skip_gap(rest.strip_prefix([':', '：']).unwrap_or(rest));
        (if ends_line(rest) { Link::Below } else { Link::Stated }, rest)
    };
    if let Some(rest) = text.strip_prefix(['是', '为', '為', 'は', '는', '은']) {
        return vec![lead(rest)];
    }
    // With these labels, a number later in the sentence is too often something else.
    let most =
        if matches!(label.class, Class::Key | Class::Token | Class::Id) { 3 } else { MAX_WORDS };
    let mut places = Vec::new();
    for word in first(rest_of_line(text), 120).split_whitespace().take(most) {
        if is_among(DESCRIPTIVE, word.trim_end_matches(':')) {
            break;
        }
        let is_verb = is_among(VERBS, word);
        if is_verb || word.ends_with([':', '：']) {
            places
                .extend(Some(lead(after(text, word))).filter(|it| !is_verb || it.0 != Link::Below));
        }
        if word.ends_with(['.', ',', ';', '?', ':', '：']) {
            break;
        }
    }
    places
}
