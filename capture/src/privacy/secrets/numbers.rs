//! Finds the numbers that a checksum gives away: payment cards and IBANs.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{CARD, CUSTOM, Secret};

/// These are the zeros of ASCII, and of the full-width, Arabic, Persian and Devanagari digits.
const ZEROS: [char; 5] = ['0', '０', '٠', '۰', '०'];
const DIGIT: &str = "[0-9０-９٠-٩۰-۹०-९]";
const SEPARATOR: &str = r"[\s\u{200b}\u{2060}\u{ad}‐-―−－ー·•.-]";

/// Cards are printed in groups of these sizes.
const GROUPINGS: [&[usize]; 7] = [
    &[4, 4, 4, 4],
    &[4, 4, 4, 4, 3],
    &[4, 6, 5],
    &[4, 6, 4],
    &[4, 4, 4, 3],
    &[4, 4, 4, 2],
    &[4, 4, 4, 1],
];

/// Each country that has IBANs, followed by their length.
const IBAN_LENGTHS: &str = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 \
    CY28 CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 \
    HN28 HR21 HU28 IE22 IL23 IQ23 IR26 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 \
    MA28 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 \
    RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 \
    YE30";

fn digit(c: char) -> Option<u32> {
    ZEROS.iter().find_map(|zero| (c as u32).checked_sub(*zero as u32).filter(|value| *value < 10))
}

pub(super) fn find(text: &str, secrets: &mut Vec<Secret>) {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("{DIGIT}{{4}}(?:{SEPARATOR}{{0,3}}{DIGIT}){{9,}}"))
            .expect("a valid pattern")
    });
    static IBAN_START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u:\b)[A-Za-z]{2}[0-9]{2}").expect("a valid pattern"));
    for start in IBAN_START.find_iter(text) {
        let range = iban_length(&text[start.start()..]).map(|it| start.start()..start.start() + it);
        secrets.extend(range.map(|range| Secret { range, mask: CUSTOM }));
    }
    for run in RUN.find_iter(text) {
        let (groups, mut at) = (digit_groups(text, run.range()), 0);
        while at < groups.len() {
            let count = card_at(text, &groups, at);
            if let Some(count) = count {
                let range = groups[at].0.start..groups[at + count - 1].0.end;
                secrets.push(Secret { range, mask: CARD });
            }
            at += count.unwrap_or(1);
        }
    }
}

/// Splits a run into its groups, each with its number of digits.
fn digit_groups(text: &str, run: Range<usize>) -> Vec<(Range<usize>, usize)> {
    let mut groups: Vec<(Range<usize>, usize)> = Vec::new();
    for (at, c) in text[run.clone()].char_indices().filter(|(_, c)| digit(*c).is_some()) {
        let range = run.start + at..run.start + at + c.len_utf8();
        match groups.last_mut().filter(|(group, _)| group.end == range.start) {
            Some((group, size)) => (group.end, *size) = (range.end, *size + 1),
            None => groups.push((range, 1)),
        }
    }
    groups
}

/// Returns the number of groups of the card that begins with the group `at`, if one does.
fn card_at(text: &str, groups: &[(Range<usize>, usize)], at: usize) -> Option<usize> {
    let sizes = || groups[at..].iter().map(|(_, size)| *size);
    let whole = (13..=19).contains(&groups[at].1).then_some(1);
    let grouped = GROUPINGS.iter().filter(|it| sizes().take(it.len()).eq(it.iter().copied()));
    whole.into_iter().chain(grouped.map(|it| it.len())).find(|count| {
        let range = groups[at].0.start..groups[at + count - 1].0.end;
        let number = &text[range.clone()];
        // Tables and lists of numbers are laid out with tabs and line breaks too, and one row in
        // ten passes the checksum. So a card that is split in this way must stand nearly alone.
        let near = &groups[at.saturating_sub(2)..groups.len().min(at + count + 2)];
        let is_alone =
            near.iter().filter(|(_, size)| *size == 4).count() <= 5 && groups.len() <= 12;
        let is_in_table = number.contains(['\t', '\n', '.']) || number.contains("   ");
        let gaps = groups[at..at + count].windows(2).map(|it| &text[it[0].0.end..it[1].0.start]);
        let is_regular = gaps.clone().zip(gaps.skip(1)).all(|(a, b)| a == b) && *count <= 4;
        (!is_in_table || (is_alone && is_regular))
            && !is_part_of_more(&text[..range.start], number, &text[range.end..])
            && has_issuer(number)
            && has_luhn_sum(number)
    })
}

/// Whether the digits belong to a word, a decimal fraction, or a longer id such as a UUID.
fn is_part_of_more(before: &str, number: &str, after: &str) -> bool {
    let joins = |mut bytes: Box<dyn Iterator<Item = u8> + '_>| match (bytes.next(), bytes.next()) {
        (Some(next), _) if next.is_ascii_alphanumeric() || next == b'_' => true,
        _ if number.contains(char::is_whitespace) => false,
        (Some(b'.'), Some(next)) => next.is_ascii_digit(),
        (Some(b'-'), Some(next)) => next.is_ascii_hexdigit(),
        _ => false,
    };
    joins(Box::new(before.bytes().rev())) || joins(Box::new(after.bytes()))
}

/// Whether a card can begin like this. None begins like a year.
fn has_issuer(number: &str) -> bool {
    let start = number.chars().filter_map(digit).take(2).fold(0, |start, next| start * 10 + next);
    (22..70).contains(&start)
}

pub(super) fn has_luhn_sum(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(digit).enumerate();
    let values = digits.map(|(at, it)| if at % 2 == 1 { it * 2 % 10 + it / 5 } else { it });
    values.sum::<u32>() % 10 == 0
}

/// Returns the length in bytes of the IBAN with which `text` begins, if its check digits are right.
fn iban_length(text: &str) -> Option<usize> {
    let country = text[..2].to_ascii_uppercase();
    let length: usize = IBAN_LENGTHS.split_once(&country)?.1[..2].parse().ok()?;
    let (mut values, mut gap) = (Vec::with_capacity(length), 0);
    for (at, c) in text.char_indices() {
        match c.to_digit(36).or_else(|| digit(c)) {
            Some(value) => values.push(value),
            None if gap < 2 && (c.is_whitespace() || "-‐‑–.\u{200b}".contains(c)) => {
                gap += 1;
                continue;
            }
            None => return None,
        }
        gap = 0;
        if values.len() == length {
            let end = at + c.len_utf8();
            let is_number = values.iter().filter(|value| **value < 10).count() * 2 > length;
            values.rotate_left(4);
            let rest = values
                .iter()
                .fold(0, |rest, it| (rest * if *it < 10 { 10 } else { 100 } + it) % 97);
            let ends = !text[end..].starts_with(|c: char| c.is_ascii_alphanumeric());
            return (rest == 1 && is_number && ends).then_some(end);
        }
    }
    None
}
