//! Puts untrusted text into Markdown so that it cannot act as markup.
//!
//! Each quoted line stays one line. It contains no control characters that a terminal would act on,
//! and no invisible characters that a model could read but a person could not see.

use chronicle_engine::encoding::is_invisible;

use crate::Result;
use crate::budget::Meter;

/// Returns `text` on one line of at most `max_bytes`, ending in `…` if it was cut.
pub fn plain(text: &str, max_bytes: usize) -> String {
    unlimited(metered_plain, text, max_bytes)
}

/// Returns a block quote of one line.
pub fn quote(text: &str, max_bytes: usize) -> String {
    unlimited(metered_quote, text, max_bytes)
}

/// Returns each line that is not blank as a block quote, cut to `max_bytes` and with its
/// indentation kept. Returns `None` if all the lines are blank.
pub fn block(text: &str, max_bytes: usize) -> Option<String> {
    unlimited(metered_block, text, max_bytes)
}

/// Returns a code span. Backticks, which could end it, become apostrophes.
pub fn code(text: &str, max_bytes: usize) -> String {
    unlimited(metered_code, text, max_bytes)
}

/// Runs one of the functions below outside a query. They fail only at a limit, so with an unlimited
/// meter they always succeed.
fn unlimited<T: Default>(
    metered: fn(&str, usize, &Meter) -> Result<T>,
    text: &str,
    max_bytes: usize,
) -> T {
    Meter::unlimited(|meter| metered(text, max_bytes, meter)).unwrap_or_default()
}

pub(super) fn metered_plain(text: &str, max_bytes: usize, meter: &Meter) -> Result<String> {
    const CHARS_PER_TICK: usize = 64;
    meter.require_room(text.len().min(max_bytes))?;
    let mut line = String::with_capacity(text.len().min(max_bytes));
    for (at, c) in text.chars().enumerate() {
        if at % CHARS_PER_TICK == 0 {
            meter.tick(1)?;
        }
        if is_invisible(c) {
            continue;
        } else if !(c.is_whitespace() || c.is_control()) {
            line.push(c);
        } else if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
        if line.len() > max_bytes && line.trim_end().len() > max_bytes {
            let Some(room) = max_bytes.checked_sub('…'.len_utf8()) else {
                return Ok(String::new());
            };
            line.truncate(line.floor_char_boundary(room));
            return Ok(line + "…");
        }
    }
    line.truncate(line.trim_end().len());
    Ok(line)
}

pub(super) fn metered_quote(text: &str, max_bytes: usize, meter: &Meter) -> Result<String> {
    Ok(format!("> {}", metered_plain(text, max_bytes, meter)?))
}

pub(super) fn metered_block(text: &str, max_bytes: usize, meter: &Meter) -> Result<Option<String>> {
    const MAX_INDENT: usize = 24;
    let mut block = String::new();
    for line in text.lines() {
        let indent = line.chars().map_while(|c| [(' ', 1), ('\t', 4)].iter().find(|it| it.0 == c));
        let indent = indent.map(|(_, width)| width).sum::<usize>().min(MAX_INDENT);
        let line = metered_plain(line, max_bytes, meter)?;
        if !line.is_empty() {
            let quoted = format!("> {:indent$}{line}\n", "");
            meter.charge(quoted.len())?;
            block += &quoted;
        }
    }
    // This removes the final line break, and gives `None` if the block is empty.
    Ok(block.pop().map(|_| block))
}

pub(super) fn metered_code(text: &str, max_bytes: usize, meter: &Meter) -> Result<String> {
    let text = metered_plain(text, max_bytes, meter)?.replace('`', "'");
    // Empty text becomes a space, because two adjacent backticks would open a span that includes
    // the text after it.
    Ok(format!("`{}`", if text.is_empty() { " " } else { &text }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(quote(" a\r\n## b\u{2028}c\u{1b}[2J\u{202e}\u{e0041} ", 99), "> a ## b c [2J");
        assert_eq!(block("a\n\n\t## b\r# c\r\n", 99).unwrap(), "> a\n>     ## b # c");
        assert_eq!(code("a` b\n", 99), "`a' b`");
        assert_eq!(code("", 99), "` `");
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        for max in 0..20 {
            assert!(plain("导出方案 and more", max).len() <= max);
        }
        assert_eq!(plain("导出方案", 11), "导出…");
        assert_eq!(plain("导出方案 ", 12), "导出方案");
    }
}
