//! Recognises the prompt at the start of a line in a terminal.

use std::sync::LazyLock;

use regex::Regex;

use super::text::head;

/// Matches the prompts of shells and database clients. The name of an environment, such as
/// `(venv)`, may come first.
static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^\s*(?:\([^)]{1,40}\) ?)?(?:",
        r"\[?[\w.-]+ ?@ ?[\w.-]+(?:[: ] ?(?<host>[^$#%>\]]{0,120}?))?\]? ?[$#%>]",
        r"|(?:PS )?(?<windows>[A-Z]:\\[^>]{0,120})>",
        r"|(?:[\w.-]+:)?(?<path>[~/][^ $#%]{0,120})(?: \([^)]{1,40}\))? ?[$#%❯]",
        r"|[a-z]{0,2}sh-[0-9.]+[$#]|\w+=[#>]|(?:mysql|sqlite|MariaDB \[\w+\])>",
        r"|➜ +(?<arrow>\S+)(?: git:\S+)?(?: ✗)?|[$❯]",
        r")(?: +(?<command>.*))?$",
    ))
    .expect("the pattern is valid")
});

pub struct Prompt<'t> {
    pub directory: Option<&'t str>,
    pub command: &'t str,
}

/// Returns the prompt that `line` begins with, if any.
pub fn prompt(line: &str) -> Option<Prompt<'_>> {
    if !head(line, 200).contains(['$', '#', '%', '>', '❯', '➜']) || !PROMPT.is_match(line) {
        return None;
    }
    let found = PROMPT.captures(line)?;
    let directory = ["host", "windows", "path", "arrow"].iter().find_map(|group| found.name(group));
    Some(Prompt {
        directory: directory.map(|it| it.as_str().trim()),
        command: found.name("command").map_or("", |it| it.as_str().trim()),
    })
}
