//! Decides whether a window may be recorded. It uses only the app, title and URL, so that no
//! content has to be read first.

use std::sync::LazyLock;

use chronicle_engine::encoding::is_invisible;
use regex::Regex;
use serde::Deserialize;

use crate::home::settings::Settings;

/// Holds what is known about a window before its content is read.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Window<'a> {
    pub app: &'a str,
    /// The bundle id, executable or window class. It is empty if it is unknown.
    pub app_id: &'a str,
    pub title: &'a str,
    /// The title that screen readers receive, if it could be read.
    pub accessible_title: Option<&'a str>,
    pub url: Option<&'a str>,
    /// Whether the system reports the window as private, or `None` if it does not say.
    pub private: Option<bool>,
}

/// Says how much of a live window may be recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    Record,
    /// Only the app and the duration are recorded. This applies to a browser window that may be
    /// private or may show an excluded site.
    AppOnly,
    Skip,
}

/// Groups browsers by how they indicate that a window is private.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Browser {
    Chromium,
    Firefox,
    Unmarked,
}

#[derive(Deserialize)]
struct WindowsFile {
    apps: Vec<Name>,
    exact_apps: Vec<Name>,
    lock_screens: Vec<Name>,
    sites: Vec<String>,
    browsers: Browsers,
    private: Markers,
}

#[derive(Deserialize)]
struct Browsers {
    chromium: Vec<Name>,
    firefox: Vec<Name>,
    unmarked: Vec<Name>,
}

#[derive(Deserialize)]
struct Markers {
    chromium: Vec<String>,
    firefox: Vec<String>,
}

static BUILT_IN: LazyLock<WindowsFile> = LazyLock::new(|| {
    toml::from_str(include_str!("windows.toml")).expect("the built-in table is valid")
});

/// An app's name as lower-case words with a space on either side, so that `contains` matches whole
/// words.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
struct Name(String);

impl From<String> for Name {
    fn from(name: String) -> Name {
        Name::new(&name)
    }
}

impl Name {
    fn new(name: &str) -> Name {
        let lower = plain(name);
        let stem = lower.trim_end_matches(".exe").trim_end_matches(".app");
        let words: Vec<_> =
            stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Name(format!(" {} ", words.join(" ")))
    }

    fn holds_any(&self, names: &[Name]) -> bool {
        names.iter().any(|name| !name.0.trim().is_empty() && self.0.contains(&name.0))
    }
}

/// The built-in exclusions and the user's own.
#[derive(Debug, Clone, Default)]
pub(super) struct Exclusions {
    apps: Vec<Name>,
    sites: Vec<String>,
    titles: Vec<String>,
    record_unverified: bool,
}

impl Exclusions {
    pub fn new(settings: &Settings) -> Exclusions {
        let filled = |text: &String| !text.is_empty();
        Exclusions {
            apps: settings.excluded_apps.iter().map(|app| Name::new(app)).collect(),
            sites: settings
                .excluded_sites
                .iter()
                .map(|site| address(site))
                .filter(filled)
                .collect(),
            titles: settings
                .excluded_titles
                .iter()
                .map(|title| plain(title))
                .filter(filled)
                .collect(),
            record_unverified: settings.record_unverified_browsers,
        }
    }

    /// Whether the available information is enough to exclude the window.
    pub fn excludes(&self, window: &Window) -> bool {
        let excluded_app = [window.app, window.app_id].map(Name::new).iter().any(|name| {
            name.holds_any(&BUILT_IN.apps)
                || name.holds_any(&BUILT_IN.lock_screens)
                || name.holds_any(&self.apps)
                || BUILT_IN.exact_apps.contains(name)
        });
        let title = plain(window.title);
        let browser = browser(window.app, window.app_id);
        let in_browser = browser.is_some() || window.url.is_some();
        excluded_app
            || window.private == Some(true)
            || self.titles.iter().any(|words| title.contains(words))
            || window.url.is_some_and(|url| self.excludes_site(url))
            // A page that is still loading has its URL as its title.
            || (in_browser && title.split(' ').next().is_some_and(|word| self.excludes_site(word)))
            || marked_private(&title, in_browser)
            || window.accessible_title.is_some_and(|title| marked_private(&plain(title), in_browser))
    }

    /// Decides how much of a live window may be recorded. Unlike [`Exclusions::excludes`], it
    /// treats missing information as a reason to record less.
    pub fn decision(&self, window: &Window) -> Decision {
        if self.excludes(window) {
            return Decision::Skip;
        }
        let known_public = match browser(window.app, window.app_id) {
            None => return Decision::Record,
            Some(_) if window.private == Some(false) => true,
            Some(Browser::Chromium) => window.accessible_title.is_some(),
            Some(Browser::Firefox) => !window.title.is_empty(),
            Some(Browser::Unmarked) => false,
        };
        // Without a URL, an excluded site cannot be ruled out, and a password manager's site can be
        // recognised only by its title.
        let known_site = window.url.is_some()
            || (self.sites.is_empty() && !Name::new(window.title).holds_any(&BUILT_IN.apps));
        if self.record_unverified || (known_public && known_site) {
            Decision::Record
        } else {
            Decision::AppOnly
        }
    }

    fn excludes_site(&self, url: &str) -> bool {
        let url = address(url);
        let (host, path) = url.split_at(url.find(['/', '?', '#']).unwrap_or(url.len()));
        let without_port = host.rsplit_once(':').map_or(host, |(name, _)| name);
        BUILT_IN.sites.iter().chain(&self.sites).any(|site| {
            let (site_host, site_path) = site.split_at(site.find('/').unwrap_or(site.len()));
            let on_host = [host, without_port].iter().any(|host| {
                host.trim_end_matches('.')
                    .strip_suffix(site_host)
                    .is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
            });
            on_host
                && path
                    .strip_prefix(site_path)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
        })
    }
}

/// Returns the kind of browser that an app is, or `None` if it is not a browser.
pub(crate) fn browser(app: &str, app_id: &str) -> Option<Browser> {
    let browsers = &BUILT_IN.browsers;
    let names = [app, app_id].map(Name::new);
    [
        (&browsers.chromium, Browser::Chromium),
        (&browsers.firefox, Browser::Firefox),
        (&browsers.unmarked, Browser::Unmarked),
    ]
    .into_iter()
    .find(|(family, _)| names.iter().any(|name| name.holds_any(family)))
    .map(|(_, browser)| browser)
}

/// Whether the screen is locked when this app is in front.
pub(crate) fn is_lock_screen(app: &str, app_id: &str) -> bool {
    [app, app_id].iter().any(|name| Name::new(name).holds_any(&BUILT_IN.lock_screens))
}

/// Converts text to lower case with single spaces, and removes the invisible characters that apps
/// put in titles.
fn plain(text: &str) -> String {
    text.replace(is_invisible, "").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Normalises a URL to `host[:port]/path`, however a user or a browser spells it. Schemes other
/// than HTTP and HTTPS are kept.
fn address(url: &str) -> String {
    let url = plain(url);
    let url = url.trim_start_matches("view-source:").trim_start_matches("blob:");
    let rest = url
        .trim_start_matches("https://")
        .trim_start_matches("http://")
        .trim_start_matches(['*', '.']);
    let (host, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = host.rsplit('@').next().unwrap_or(host).trim_start_matches("www.");
    // Browsers report international names in their ASCII form.
    let host = url::Host::parse(host).map_or_else(|_| host.to_owned(), |host| host.to_string());
    format!("{host}{}", path.trim_end_matches(['/', '*']))
}

/// Whether a title has the marker of a private window. It looks only where browsers put their
/// markers, so that a page about private browsing is still recorded.
fn marked_private(title: &str, in_browser: bool) -> bool {
    static BRAND_THEN_BRACKET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[-–—:] )(?:google chrome|chromium|brave|microsoft edge) ?[(（]([^()（）]+)[)）](?: \([0-9]+\))?$")
            .expect("a valid pattern")
    });
    let is_marker = |words: &str| BUILT_IN.private.chromium.iter().any(|marker| marker == words);
    let bracketed = title.strip_suffix([')', '）']).and_then(|rest| rest.rsplit_once(['(', '（']));
    // In a browser, any bracketed text directly after the browser's name counts as the marker,
    // whatever its language.
    BRAND_THEN_BRACKET.captures(title).is_some_and(|found| in_browser || is_marker(&found[1]))
        || (in_browser && bracketed.is_some_and(|(_, words)| is_marker(words)))
        || (in_browser
            && (title.contains("[inprivate]") || title.ends_with("- inprivate - microsoft edge")))
        || marked_like_firefox(title, in_browser)
}

/// Whether a title has the marker of Firefox or Safari. Firefox puts it after the last dash, before
/// or after its own name. Safari puts it after a comma.
fn marked_like_firefox(title: &str, in_browser: bool) -> bool {
    let start = [" — ", " – ", " - ", ", "]
        .iter()
        .filter_map(|dash| title.rfind(dash).map(|at| at + dash.len()))
        .max();
    let (page, last) = title.split_at(start.unwrap_or(0));
    let squeezed = last.replace([' ', '(', ')'], "");
    let branded = last.contains("firefox")
        || (in_browser && Name::new(last).holds_any(&BUILT_IN.browsers.firefox));
    let marked =
        BUILT_IN.private.firefox.iter().map(|marker| marker.replace(' ', "")).any(|marker| {
            if branded {
                squeezed.contains(&marker)
            } else {
                in_browser && start.is_some() && squeezed == marker
            }
        });
    // Any other text next to Firefox's full name is taken to be the marker in a language that the
    // table lacks.
    let beside_name =
        last.split_once("mozilla firefox").map(|(before, after)| format!("{before}{after}"));
    let unknown_mark = beside_name.is_some_and(|words| {
        !["", "esr", "beta", "nightly", "developer edition"].contains(&words.trim())
    });
    marked || (in_browser && page.ends_with(" — ") && unknown_mark)
}
