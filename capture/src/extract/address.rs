//! Reads the site, the page and the search terms from a URL.

use url::Url;

use super::rules::Rule;
use super::text::{head, normalize};
use super::vocabulary::Vocabulary;
use crate::privacy::MASKS;

const MAX_URL_BYTES: usize = 4096;

/// A URL that names a page.
pub struct Address {
    url: Url,
    /// The host without `www.`. It is empty for a local file.
    pub host: String,
    /// The decoded path, query and fragment. The tables' URL patterns are matched against this.
    pub rest: String,
}

impl Address {
    /// Parses a URL. The scheme may be missing, as it is in a browser's address bar.
    pub fn parse(url: &str) -> Option<Address> {
        let url = head(url.trim(), MAX_URL_BYTES);
        let schemeless =
            !url.contains("://") && !url.starts_with("about:") && !url.starts_with("data:");
        let url = if schemeless { Url::parse(&format!("https://{url}")) } else { Url::parse(url) }
            .ok()?;
        if !matches!(url.scheme(), "http" | "https" | "file") {
            return None;
        }
        let host = url.host_str().unwrap_or_default();
        let host = host.strip_prefix("www.").unwrap_or(host).to_owned();
        let rest = decode(&url[url::Position::BeforePath..]);
        Some(Address { url, host, rest })
    }

    /// Returns the host with its port, if any. The port tells one local server from another.
    pub fn site(&self) -> String {
        self.url.port().map_or_else(|| self.host.clone(), |port| format!("{}:{port}", self.host))
    }

    /// Returns the last segment of the path, decoded.
    pub fn leaf(&self) -> String {
        decode(self.url.path().rsplit('/').next().unwrap_or_default())
    }

    /// Returns the part of the URL that identifies the page within its site. Tracking parameters
    /// and anchors within the page are left out.
    pub fn page(&self, words: &Vocabulary) -> String {
        let mut page = decode(self.url.path().trim_end_matches('/'));
        let identifies =
            |key: &str| !key.starts_with("utm_") && !words.tracking_parameters.has(key);
        for (at, (key, value)) in
            self.url.query_pairs().filter(|(key, _)| identifies(key)).enumerate()
        {
            page += &format!("{}{key}={value}", if at == 0 { '?' } else { '&' });
        }
        if let Some(route) = self.url.fragment().filter(|fragment| fragment.contains('/')) {
            page += &format!("#{}", decode(route));
        }
        page
    }

    /// Returns the search terms, if any. On a site that the tables do not list, a parameter counts
    /// if two of these hold: it has a usual name for a search, the URL looks like a page of
    /// results, and the title repeats its value.
    pub fn search(&self, title: &str, rules: &[&Rule], words: &Vocabulary) -> Option<String> {
        let route = self.url.fragment().unwrap_or_default();
        let routed = url::form_urlencoded::parse(
            route.split_once('?').map_or(route, |(_, query)| query).as_bytes(),
        );
        let pairs: Vec<_> = self
            .url
            .query_pairs()
            .chain(routed)
            .filter(|(_, value)| is_search_text(value))
            .collect();
        let listed = rules
            .iter()
            .flat_map(|rule| &rule.search)
            .find_map(|name| pairs.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));

        let (title, shows_results) = (
            normalize(title),
            is_about_search(&self.host)
                || is_about_search(self.url.path())
                || is_about_search(route),
        );
        let repeats = |value: &str| value.len() > 3 && title.contains(&normalize(value));
        let likely = pairs.iter().filter(|(key, value)| match words.search_parameters.has(key) {
            true => shows_results || repeats(value),
            false => repeats(value) && (shows_results || is_about_search(key)),
        });
        let found = listed
            .or(likely.max_by_key(|(_, value)| value.len()))
            .map(|(_, value)| value.to_string());

        let in_path = self
            .url
            .path()
            .split_once("/search/")
            .map(|(_, rest)| decode(rest.split('/').next().unwrap_or(rest)).replace('+', " "));
        let in_path =
            in_path.filter(|text| is_search_text(text) && (text.contains(' ') || !text.is_ascii()));
        found.or(in_path).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

fn is_about_search(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace("research", "");
    ["search", "suche", "recherche", "busca", "ricerca", "zoek", "query", "results"]
        .iter()
        .any(|stem| text.contains(stem))
}

/// Returns whether a person could have typed `value` as a search. That rules out URLs, list
/// filters, masking placeholders and bytes that could not be decoded.
fn is_search_text(value: &str) -> bool {
    value.contains(char::is_alphanumeric)
        && !value.contains("://")
        && !value.starts_with("is:")
        && !value.contains(char::REPLACEMENT_CHARACTER)
        && !MASKS.contains(&value)
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
