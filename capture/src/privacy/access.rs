//! Decides which windows a profile shows. Apps and sites are matched as exclusions are.

use super::MASKS;
use super::apps::{App, Entry};
use super::table::Name;
use super::windows::{address, browser, host_and_path, is_on_any};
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
            let Some(url) = url.filter(|url| !self.mask_may_hide_site(url)) else { return false };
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

    /// Whether a placeholder in a stored URL stands where a hidden site could have been named.
    fn mask_may_hide_site(&self, url: &str) -> bool {
        let address = address(url);
        let Some(end) = MASKS.iter().filter_map(|mask| address.find(mask)).min() else {
            return false;
        };
        let (host, path) = host_and_path(&address[..end]);
        path.is_empty()
            || self.except_sites.iter().any(|site| {
                let (site_host, site_path) = host_and_path(site);
                site_path.starts_with(path) && is_on_any(host, &[site_host.into()])
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::home::settings::Settings;
    use crate::privacy::Rules;
    use crate::record::Frame;

    #[test]
    fn a_site_is_hidden_and_excluded_however_its_url_is_spelt() {
        let sites = [
            "bank.example",
            "wiki.example/Löhne",
            "wiki.example/HR Docs",
            "mail.example/u/dana@acme.example",
        ]
        .map(String::from)
        .to_vec();
        let rules = Rules::new(&Settings { excluded_sites: sites.clone(), ..Settings::default() });
        let filter = WindowFilter::of(&Profile { except_sites: sites, ..Profile::default() });
        let (rules, filter) = (rules.unwrap(), filter.unwrap());
        for (url, is_hidden) in [
            ("about:reader?url=https%3A%2F%2FBank.example%2Floans", true),
            ("about:reader?url=https://bank.example/loans", true),
            ("read://https_bank.example/?url=https%3A%2F%2Fbank.example%2F", true),
            ("read:https://bank.example/loans", true),
            ("chrome-distiller://1_2/?time=3&url=https%3A%2F%2Fbank.example", true),
            ("view-source:https://bank.example", true),
            ("https://dana@bank.example:8443/loans", true),
            ("https://wiki.example/L%C3%B6hne/2031", true),
            ("https://wiki.example/%4C%C3%96HNE", true),
            ("https://wiki.example/HR%20Docs/leave", true),
            ("https://mail.example/u/dana@acme.example/inbox", true),
            ("https://mail.example/help/dana@acme.example", false),
            ("about:reader?url=https%3A%2F%2Fnews.example%2F", false),
            ("https://news.example/?url=https%3A%2F%2Fbank.example", false),
            ("https://news.example/dana@bank.example", false),
        ] {
            let frame = Frame { url: Some(url.into()), ..Frame::default() };
            assert_eq!(rules.excludes(&frame), is_hidden, "{url}");
            assert_eq!(
                !filter.shows("Firefox", "", Some(&rules.mask_text(url))),
                is_hidden,
                "{url}"
            );
        }
    }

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
