//! Chooses the languages that a user needs. They go by tesseract's names, and the systems' engines
//! are given their BCP 47 tags.

/// Each pair is an ISO 639-1 code and tesseract's name for that language.
const NAMES: &str = "af:afr am:amh ar:ara bg:bul bn:ben ca:cat cs:ces da:dan de:deu el:ell es:spa et:est fa:fas fi:fin \
    fr:fra gu:guj he:heb hi:hin hr:hrv hu:hun id:ind it:ita ja:jpn kn:kan ko:kor lt:lit lv:lav ml:mal mr:mar ms:msa \
    nb:nor nl:nld nn:nor no:nor pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sr:srp sv:swe sw:swa ta:tam te:tel th:tha \
    tr:tur uk:ukr ur:urd vi:vie";

/// Returns the languages in the `ocr_languages` setting or, if it is empty, those of the user's
/// locales.
pub(super) fn wanted(setting: &[String]) -> Vec<String> {
    if setting.is_empty() {
        for_locales(sys_locale::get_locales())
    } else {
        setting
            .iter()
            .flat_map(|item| item.split(['+', ',']))
            .map(|name| name.trim().to_owned())
            .collect()
    }
}

/// Returns tesseract's code for a language that is given by a code, a name or a locale, such as
/// `deu`, `German` or `de-AT`.
pub(super) fn code(typed: &str) -> Option<&'static str> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let (wanted, lines) = (letters(typed), include_str!("languages.txt").lines().skip(1));
    let mut named = lines.filter(|line| line.split(',').any(|name| letters(name) == wanted));
    let locale = typed.to_lowercase();
    let is_english = locale.split(['-', '_']).next() == Some("en");
    let code = named.next().and_then(|line| line.split(',').next());
    code.or_else(|| name(&locale)).or(is_english.then_some("eng"))
}

/// Returns at most two languages of the locales, because each costs time and memory. English is
/// always added, for code and addresses.
fn for_locales(locales: impl Iterator<Item = String>) -> Vec<String> {
    let mut names = Vec::new();
    for name in locales.filter_map(|locale| name(&locale.to_lowercase())) {
        if names.len() < 2 && !names.contains(&name) {
            names.push(name);
        }
    }
    names.into_iter().chain(["eng"]).map(String::from).collect()
}

fn name(locale: &str) -> Option<&'static str> {
    let parts: Vec<_> = locale.split(['-', '_', '.']).collect();
    if parts[0] == "zh" {
        let traditional = !parts.contains(&"hans")
            && ["hant", "tw", "hk", "mo"].iter().any(|part| parts.contains(part));
        return Some(if traditional { "chi_tra" } else { "chi_sim" });
    }
    NAMES
        .split(' ')
        .filter_map(|pair| pair.split_once(':'))
        .find(|(code, _)| *code == parts[0])
        .map(|(_, name)| name)
}

/// Returns the tag of a language, such as `de` for `deu`, or `None` if only tesseract knows it.
pub(super) fn tag(name: &str) -> Option<String> {
    let others = [("zh-Hans", "chi_sim"), ("zh-Hant", "chi_tra"), ("en", "eng")];
    let mut pairs = NAMES.split(' ').filter_map(|pair| pair.split_once(':')).chain(others);
    pairs.find(|(_, known)| *known == name).map(|(tag, _)| tag.into())
}

pub(super) fn tags(names: &[String]) -> Vec<String> {
    names.iter().filter_map(|name| tag(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_may_be_given_by_any_of_its_names() {
        for typed in ["deu", "DEU", "German", "deutsch", "ger", "de", "de_AT"] {
            assert_eq!(code(typed), Some("deu"), "{typed}");
        }
        let codes = ["Chinese (Traditional)", "chi-sim", "en-GB", "Germna", "eng_best"].map(code);
        assert_eq!(codes, [Some("chi_tra"), Some("chi_sim"), Some("eng"), None, None]);
    }

    #[test]
    fn languages_follow_the_locale() {
        for (locales, expected) in [
            ("C", "eng"),
            ("en-US", "eng"),
            ("zh_CN.UTF-8 zh-Hans-HK", "chi_sim+eng"),
            ("zh-TW en de-AT fr", "chi_tra+deu+eng"),
        ] {
            assert_eq!(for_locales(locales.split(' ').map(String::from)).join("+"), expected);
        }
        assert_eq!(wanted(&["jpn+eng".into()]), ["jpn", "eng"]);
        assert_eq!(tags(&wanted(&["chi_tra+equ+deu+eng".into()])), ["zh-Hant", "de", "en"]);
    }
}
