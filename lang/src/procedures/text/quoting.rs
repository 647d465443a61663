//! Putting untrusted text into Markdown so that it stays text.
//!
//! Whatever goes in, what comes out is one line, with nothing that a terminal obeys and nothing
//! that a model can read but a person cannot see.

/// `text` on one line of at most `max_bytes`, ending in `…` if it was cut.
pub fn plain(text: &str, max_bytes: usize) -> String {
    let mut line = String::with_capacity(text.len().min(max_bytes));
    for c in text.chars().filter(|c| !is_invisible(*c)) {
        if !(c.is_whitespace() || c.is_control()) {
            line.push(c);
        } else if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
        if line.len() > max_bytes && line.trim_end().len() > max_bytes {
            let Some(room) = max_bytes.checked_sub('…'.len_utf8()) else { return String::new() };
            line.truncate(line.floor_char_boundary(room));
            return line + "…";
        }
    }
    line.truncate(line.trim_end().len());
    line
}

/// A block quote of one line.
pub fn quote(text: &str, max_bytes: usize) -> String {
    format!("> {}", plain(text, max_bytes))
}

/// Each line that is not blank as a block quote of at most `max_bytes`, indented as it was.
pub fn block(text: &str, max_bytes: usize) -> Option<String> {
    const MAX_INDENT: usize = 24;
    let lines = text.lines().filter_map(|line| {
        let indent = line.chars().map_while(|c| [(' ', 1), ('\t', 4)].iter().find(|it| it.0 == c));
        let indent = indent.map(|(_, width)| width).sum::<usize>().min(MAX_INDENT);
        let line = plain(line, max_bytes);
        (!line.is_empty()).then(|| format!("> {:indent$}{line}", ""))
    });
    lines.reduce(|all, line| all + "\n" + &line)
}

/// A code span. Backticks, which could end it, become apostrophes.
pub fn code(text: &str, max_bytes: usize) -> String {
    let text = plain(text, max_bytes).replace('`', "'");
    // Two backticks with nothing between would open a span that swallows what follows.
    format!("`{}`", if text.is_empty() { " " } else { &text })
}

/// Zero-width marks, direction overrides, and the tags and selectors that can spell hidden text.
/// The two joiners stay: Persian and Indic words need them.
fn is_invisible(c: char) -> bool {
    matches!(u32::from(c),
        0xAD | 0x61C | 0x200B | 0x200E | 0x200F | 0x202A..=0x202E | 0x2060..=0x206F | 0xFE00..=0xFE0F
        | 0xFEFF | 0xFFF9..=0xFFFC | 0xE0000..=0xE01EF)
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
