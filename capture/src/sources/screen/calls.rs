//! Recognises calls. During a call, a lack of input does not mean that the user is away.

use std::sync::LazyLock;

use regex::RegexBuilder;
use serde::Deserialize;

#[derive(Deserialize)]
struct CallsFile {
    call: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    app: Option<Pattern>,
    title: Option<Pattern>,
    url: Option<Pattern>,
    /// A window whose title matches this is not a call, even if the other patterns match.
    except: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(regex::Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Pattern, regex::Error> {
        RegexBuilder::new(&source).case_insensitive(true).build().map(Pattern)
    }
}

pub(crate) fn is_call(app: &str, title: &str, url: Option<&str>) -> bool {
    static BUILT_IN: LazyLock<CallsFile> = LazyLock::new(|| {
        toml::from_str(include_str!("calls.toml")).expect("the built-in table is valid")
    });
    // Some apps put no-break spaces into their titles.
    let title = &title.replace('\u{a0}', " ");
    let finds = |pattern: &Option<Pattern>, text: &str| {
        pattern.as_ref().map(|pattern| pattern.0.is_match(text))
    };
    BUILT_IN.call.iter().any(|call| {
        let found =
            [finds(&call.app, app), finds(&call.title, title), finds(&call.url, url.unwrap_or(""))];
        !found.contains(&Some(false)) && finds(&call.except, title) != Some(true)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_told_from_the_rest_of_its_app() {
        for (title, expected) in [
            ("Zoom Meeting", true),
            ("Meet\u{a0}– Weekly sync", true),
            ("Meet - Weekly sync - Google Chrome", true),
            ("Weekly sync | Microsoft Teams", true),
            ("Zoom Cloud Meetings", false),
            ("Chat | Dana Lee | Microsoft Teams", false),
            ("Notes on the Zoom Meeting", false),
        ] {
            assert_eq!(is_call("", title, None), expected, "{title}");
        }
    }
}
