//! Decides which windows a profile shows. Apps and sites are matched as exclusions are.

use super::apps::{App, Entry};
use super::table::Name;
use super::windows::{address, browser, is_on_any};
use crate::home::profiles::Profile;

/// The limits that a profile sets on apps and sites.
pub(crate) struct WindowFilter {
    apps: Vec<Entry>,
    except_apps: Vec<Entry>,
    sites: Vec<String>,
    except_sites: Vec<String>,
}

impl WindowFilter {
    /// Returns `None` if the profile shows every window.
    pub fn of(profile: &Profile) -> Option<WindowFilter> {
        let names = |apps: &[String]| apps.iter().map(|app| Entry::new(app)).collect();
        let addresses = |sites: &[String]| sites.iter().map(|site| address(site)).collect();
        profile.limits_windows().then(|| WindowFilter {
            apps: names(&profile.apps),
            except_apps: names(&profile.except_apps),
            sites: addresses(&profile.sites),
            except_sites: addresses(&profile.except_sites),
        })
    }

    pub fn limits_sites(&self) -> bool {
        !(self.sites.is_empty() && self.except_sites.is_empty())
    }

    pub fn shows(&self, app: &str, title: &str, url: Option<&str>) -> bool {
        let (name, url) = (App::new(&Name::new(app)), url.filter(|url| !url.trim().is_empty()));
        let is_listed = |apps: &[Entry]| apps.iter().any(|entry| entry.matches(&name));
        if is_listed(&self.except_apps) {
            return false;
        }
        if self.limits_sites() && (url.is_some() || browser(app, "").is_some()) {
            // A browser's window without a URL could show any site.
            let Some(url) = url else { return false };
            // A page that is still loading has its URL as its title.
            let mut addresses = [url].into_iter().chain(title.split_whitespace().next());
            if addresses.any(|url| is_on_any(&address(url), &self.except_sites)) {
                return false;
            }
            if !self.sites.is_empty() {
                return is_on_any(&address(url), &self.sites);
            }
        }
        is_listed(&self.apps) || (self.apps.is_empty() && self.sites.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_must_be_on_a_list_of_the_shown_and_on_no_list_of_the_hidden() {
        let windows = [
            ("Visual Studio Code", None),
            ("signal.exe", None),
            ("Firefox", None),
            ("Firefox", Some("https://www.git.example/acme/billing")),
            ("Firefox", Some("https://git.example/acme-secret")),
            ("Safari", Some("https://mail.git.example:8443/")),
            ("Safari", Some("https://git.example.evil.example/acme")),
        ];
        for (lists, expected) in [
            (["code", "", "", ""], "1000000"),
            (["", "Signal", "", ""], "1011111"),
            (["", "", "git.example", ""], "0001110"),
            (["Code", "", "git.example/acme", ""], "1001000"),
            (["", "", "", "git.example"], "1100001"),
            (["Firefox", "", "", "git.example/acme"], "0000100"),
            (["", "Safari", "git.example", "git.example/acme"], "0000100"),
        ] {
            let [apps, except_apps, sites, except_sites] =
                lists.map(|list| list.split_terminator(' ').map(String::from).collect());
            let profile = Profile { apps, except_apps, sites, except_sites, ..Profile::default() };
            let filter = WindowFilter::of(&profile).unwrap();
            let shown = windows.map(|(app, url)| u8::from(filter.shows(app, "", url)).to_string());
            assert_eq!(shown.concat(), expected, "{lists:?}");
        }
    }
}
