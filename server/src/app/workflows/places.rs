//! Decides whether two frames show the same step of a workflow, even if they show a different
//! ticket or invoice.

use url::Url;

/// Names the window or page of a frame in two ways, both without the parts that change between
/// runs.
#[derive(Debug, PartialEq)]
pub struct Place {
    /// This name leaves out numbers and ids.
    pub narrow: String,
    /// This name also leaves out the names of things. It is used when the narrow name occurs in
    /// only one recording.
    pub wide: String,
}

impl Place {
    pub fn of(app: &str, title: &str, url: Option<&str>) -> Self {
        match url.and_then(|url| Url::parse(url).ok()).filter(Url::has_host) {
            Some(url) => Self::of_page(&url),
            None => Self::of_window(app, title),
        }
    }

    fn of_page(url: &Url) -> Self {
        // Single-page apps keep their route after the `#`.
        let route = url.fragment().and_then(|fragment| fragment.split('?').next()).unwrap_or("");
        let path = url.path().split('/').chain(route.split('/')).filter(|part| !part.is_empty());
        let parts: Vec<_> = path.map(unnumbered).collect();
        let host = url.host_str().unwrap_or_default();
        let wide = match parts.as_slice() {
            [first, _, .., last] => {
                format!("{host}/{first}/*/{}", if parts.len() > 3 { "*" } else { last })
            }
            [first, _] => format!("{host}/{first}/*"),
            _ => format!("{host}/{}", parts.join("/")),
        };
        Self { narrow: format!("{host}/{}", parts.join("/")), wide }
    }

    fn of_window(app: &str, title: &str) -> Self {
        let (app, title) = (app.to_lowercase(), title.to_lowercase());
        let words: Vec<_> = title.split([' ', '.']).map(unnumbered).collect();
        let extension = title.split(' ').find_map(|word| {
            let (_, end) = word.rsplit_once('.')?;
            ((1..=5).contains(&end.len()) && end.starts_with(char::is_alphabetic)).then_some(end)
        });
        Self {
            narrow: format!("{app}\n{}", words.join(" ")),
            wide: format!("{app}\n*.{}", extension.unwrap_or_default()),
        }
    }
}

/// Replaces a word that contains a digit with `*`. Its non-ASCII characters are kept, because
/// Chinese has no spaces and the word may be the whole title.
fn unnumbered(word: &str) -> String {
    match word.contains(|c: char| c.is_ascii_digit()) {
        true => word.chars().filter(|c| !c.is_ascii()).chain(['*']).collect(),
        false => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_never_tell_places_apart_and_names_only_narrowly() {
        let page = |url| Place::of("Chrome", "", Some(url));
        assert_eq!(
            page("https://t.example/browse/BILL-1?x=1"),
            page("https://t.example/browse/OPS-22")
        );
        assert_ne!(
            page("https://t.example/#/inbox").narrow,
            page("https://t.example/#/sent").narrow
        );
        let [acme, globex] =
            ["https://c.example/account/acme", "https://c.example/account/globex"].map(page);
        assert!(acme.narrow != globex.narrow && acme.wide == globex.wide);

        let window = |title| Place::of("Excel", title, None);
        assert_eq!(window("Invoice 1042.xlsx"), window("invoice 977.xlsx"));
        assert_ne!(window("3月对账单").narrow, window("3月工资").narrow);
        assert_eq!(window("Acme.xlsx").wide, window("Globex Ltd.xlsx").wide);
    }
}
