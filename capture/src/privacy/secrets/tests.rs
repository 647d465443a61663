//! Tests each kind of label, layout, command and number. Every secret here is made up.

use super::*;

/// Returns the text with each secret between `«` and `»`.
fn marked(text: &str) -> String {
    let mut is_secret = vec![false; text.len() + 1];
    find(text, false).into_iter().for_each(|secret| is_secret[secret.range].fill(true));
    let (mut marked, mut inside) = (String::new(), false);
    for (at, c) in text.char_indices().map(|(at, c)| (at, Some(c))).chain([(text.len(), None)]) {
        marked.extend((is_secret[at] != inside).then_some(if inside { '»' } else { '«' }));
        marked.extend(c);
        inside = is_secret[at];
    }
    marked
}

fn cases() -> impl Iterator<Item = String> {
    let lines = include_str!("cases.txt").lines();
    let cases = lines.filter(|line| !line.is_empty() && !line.starts_with("# "));
    cases.map(|line| line.replace('⏎', "\n").replace('⇥', "\t"))
}

#[test]
fn exactly_the_secrets_are_found() {
    let results = cases().map(|case| (marked(&case.replace(['«', '»'], "")), case));
    let wrong: Vec<_> = results.filter(|(found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn nothing_more_is_found_once_the_secrets_are_masked() {
    for case in cases() {
        for mask in [PASSWORD, KEY] {
            let parts = case.split(['«', '»']).enumerate();
            let text: String =
                parts.map(|(at, part)| if at % 2 == 1 { mask } else { part }).collect();
            assert_eq!(marked(&text), text);
        }
    }
}

#[test]
fn any_jumble_of_labels_and_values_gives_valid_ranges() {
    let cases: Vec<Vec<char>> = cases().map(|case| case.chars().collect()).collect();
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..random.usize(1..5) {
            let case = &cases[random.usize(..cases.len())];
            let start = if random.bool() { 0 } else { random.usize(..case.len()) };
            let piece =
                case[start..].iter().take(random.usize(1..60)).filter(|c| !"«»".contains(**c));
            text += &piece.collect::<String>().repeat(if random.u8(..20) == 0 { 30 } else { 1 });
        }
        for Secret { range, .. } in find(&text, random.bool()) {
            assert!(text.get(range).is_some_and(|secret| !secret.is_empty()), "{text:?}");
        }
    }
}
