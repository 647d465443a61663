//! Works out where a frame was taken from its app, title and URL, without reading its text.

use rustc_hash::FxHashMap;

use super::address::Address;
use super::entity::{Certainty, Detail, Entity, Label};
use super::rules::{Kind, Pattern, Rule, Rules, app_key};
use super::text::{lower, slug};
use super::{files, people, title};

/// What the app, title and URL of one frame say about it.
#[derive(Clone, Debug)]
pub struct Location {
    pub app: Entity,
    /// The page if the frame has a URL, and otherwise the window.
    pub window_or_page: Entity,
    pub site: Option<Entity>,
    pub kind: Kind,
    /// The part of the title that says what the work is about. It is empty if no part does.
    pub heading: String,
    /// The file that is open.
    pub file: Option<Entity>,
    /// The entities that the title and the URL identify, including the open file.
    pub named: Vec<Entity>,
    /// The repository that a bare number such as `#12` refers to in this frame.
    pub repo: Option<String>,
    /// The name of the meeting, if the frame shows a call. It is empty if the title gives no name.
    pub call: Option<String>,
    /// Whether unrelated contents appear under the same title, as in a terminal or an untitled
    /// chat.
    pub shared_title: bool,
}

/// The text that the named groups of the tables' patterns captured. The first capture of each name
/// wins.
#[derive(Default)]
struct Groups<'r>(FxHashMap<&'r str, String>);

impl<'r> Groups<'r> {
    fn capture(&mut self, patterns: impl Iterator<Item = &'r Pattern>, text: &str) {
        for regex in patterns.filter(|pattern| pattern.matches(text)).filter_map(Pattern::regex) {
            let Some(captures) = regex.captures(text) else { continue };
            for name in regex.capture_names().flatten() {
                if let Some(found) = captures.name(name) {
                    self.0.entry(name).or_insert_with(|| found.as_str().trim().to_owned());
                }
            }
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|found| !found.is_empty())
    }
}

impl Location {
    pub fn read(rules: &Rules, app: &str, window: &str, url: Option<&str>) -> Location {
        let app_rules = rules.app(app);
        let app_kind = kind_of(&app_rules).unwrap_or_default();
        let address = url.and_then(Address::parse);
        let full = title::without_app(window, app, &app_rules);
        let site_rules = match &address {
            Some(address) => rules.site(&address.host),
            None if app_kind == Kind::Browsing => {
                rules.site_by_suffix(title::parts(&full).pop().map_or("", |last| &full[last]))
            }
            None => Vec::new(),
        };

        let mut groups = Groups::default();
        if let Some(address) = &address {
            groups.0.extend(
                address.search(&full, &site_rules, &rules.words).map(|search| ("search", search)),
            );
            groups.capture(site_rules.iter().flat_map(|rule| &rule.urls), &address.rest);
        }
        groups.capture(site_rules.iter().chain(&app_rules).flat_map(|rule| &rule.titles), &full);
        let short = match &address {
            None if site_rules.is_empty() => full,
            _ => title::without_site(
                &full,
                address.as_ref().map_or("", |address| &address.host),
                &site_rules,
            ),
        };

        let by_default =
            if address.is_some() && app_kind == Kind::Other { Kind::Browsing } else { app_kind };
        let kind = refine(kind_of(&site_rules).unwrap_or(by_default), &groups);
        let untitled =
            short.is_empty() || app_key(&short) == app_key(app) || is_suffix(&short, &app_rules);
        let app = Entity::keyed(Label::App, &slug(&app_key(app)), app)
            .with(Detail::Kind, &app_kind.name());
        let window_or_page = match &address {
            Some(address) => {
                page(rules, address, &groups, &short).with(Detail::Url, url.unwrap_or_default())
            }
            None => {
                let name = if short.is_empty() { &app.name } else { short.as_str() };
                let key = format!("{}/{}", slug(&app_key(&app.name)), slug(name));
                Entity::keyed(Label::Window, &key, name).with(Detail::App, &app.name)
            }
        };
        let site = address.as_ref().filter(|address| !address.host.is_empty()).map(Address::site);
        let repo = groups.get("repo").map(|repo| repo.replace(' ', ""));
        let project =
            groups.get("project").or(repo.as_deref().and_then(|repo| repo.rsplit('/').next()));
        // In `Visual Studio Code - Insiders` no file is open, and `Insiders` is not a project.
        let is_own_name = groups.get("file").is_some_and(|file| is_suffix(file, &app_rules));
        let project = project.filter(|project| !is_own_name && !rules.words.vague.has(project));
        let file = open_file(rules, kind, &groups, &short, address.as_ref())
            .map(|name| Entity::file(&name, project));

        let mut named: Vec<_> = file.iter().cloned().collect();
        named.extend(identified(rules, &groups, repo.as_deref().or(site.as_deref())));
        named.extend(project.map(|project| Entity::new(Label::Project, project)));
        named.iter_mut().for_each(|entity| entity.certainty = Certainty::Opened);
        Location {
            heading: if untitled {
                String::new()
            } else {
                heading(kind, &groups, &short, file.as_ref())
            },
            file: file.map(|file| file.rated(Certainty::Opened)),
            call: groups.0.remove("meeting"),
            shared_title: untitled || matches!(kind, Kind::Terminal | Kind::Meeting),
            site: site.map(|site| Entity::keyed(Label::Site, &site, &site)),
            window_or_page: window_or_page.with(Detail::Kind, &kind.name()),
            app,
            kind,
            named,
            repo,
        }
    }
}

fn kind_of(rules: &[&Rule]) -> Option<Kind> {
    rules.iter().find_map(|rule| rule.kind)
}

fn is_suffix(title: &str, rules: &[&Rule]) -> bool {
    rules.iter().flat_map(|rule| &rule.suffixes).any(|suffix| lower(suffix) == lower(title))
}

/// Adjusts the kind by what the patterns captured, since the page itself is a better guide than its
/// site.
fn refine(kind: Kind, groups: &Groups) -> Kind {
    let captured = |names: &[&str]| names.iter().any(|name| groups.get(name).is_some());
    match kind {
        _ if groups.0.contains_key("meeting") => Kind::Meeting,
        _ if captured(&["pr", "mr"]) => Kind::Review,
        _ if captured(&["ticket", "issue"]) => Kind::Tickets,
        Kind::Browsing | Kind::Reading if captured(&["search"]) => Kind::Search,
        kind => kind,
    }
}

fn page(rules: &Rules, address: &Address, groups: &Groups, title: &str) -> Entity {
    let within = match (groups.get("search"), groups.get("page")) {
        (Some(search), _) => format!("/search/{}", slug(search)),
        (_, Some(page)) => page.to_owned(),
        _ => address.page(&rules.words),
    };
    let key = format!("{}{within}", address.site()).replace(char::is_whitespace, "+");
    Entity::keyed(Label::Page, &key, if title.is_empty() { &key } else { title })
}

fn open_file(
    rules: &Rules,
    kind: Kind,
    groups: &Groups,
    title: &str,
    address: Option<&Address>,
) -> Option<String> {
    let words = &rules.words;
    if let Some(name) =
        groups.get("file").and_then(|path| files::in_title(words, path, kind == Kind::Coding))
    {
        return Some(name.to_owned());
    }
    // In apps of these kinds a title is a sentence. It may mention a file, but that file is not
    // open.
    if matches!(
        kind,
        Kind::Chat | Kind::Mail | Kind::Search | Kind::Tickets | Kind::Review | Kind::Terminal
    ) {
        return None;
    }
    let parts = title::parts(title);
    let on_the_web = matches!(kind, Kind::Browsing | Kind::Reading) && address.is_some();
    let titled = parts.iter().enumerate().find_map(|(at, part)| {
        let name = files::in_title(words, title[part.clone()].rsplit(": ").next()?, false)?;
        // In a browser, `Brandly.ai` is a site and not a file.
        let extension = name.rsplit('.').next()?;
        if (address.is_some() || kind == Kind::Browsing)
            && kind != Kind::Coding
            && words.ambiguous_extensions.has(extension)
        {
            return None;
        }
        if !files::is_document(words, name) {
            return (!name.contains(' ') && !on_the_web && kind != Kind::Browsing).then_some(name);
        }
        // `How to open report.pdf` is the title of an article and not the name of a file.
        if on_the_web && name.split(' ').any(|word| words.stop.has(word)) {
            return None;
        }
        // A document's own name may contain a separator, as in `Lease - signed.pdf - Preview`.
        let hyphenated = parts[..at].iter().all(|part| title[part.end..].starts_with(" - "));
        let whole = (at > 0 && hyphenated && kind != Kind::Other).then(|| &title[..part.end]);
        whole.and_then(|whole| files::in_title(words, whole, false)).or(Some(name))
    });
    let served = address.map(Address::leaf).filter(|leaf| {
        let local =
            address.is_some_and(|address| address.host.is_empty()) && !leaf.ends_with(".html");
        files::in_title(words, leaf, false).is_some() && (local || files::is_document(words, leaf))
    });
    titled.map(str::to_owned).or(served)
}

fn identified(
    rules: &Rules,
    groups: &Groups,
    within: Option<&str>,
) -> impl Iterator<Item = Entity> {
    let numbered = |group, label, prefix| {
        groups.get(group).map(|number| Entity::numbered(label, prefix, number, within))
    };
    let plain = |group, label| groups.get(group).map(|name| Entity::new(label, name));
    [
        numbered("pr", Label::Pr, "PR "),
        numbered("mr", Label::Pr, "MR "),
        numbered("issue", Label::Ticket, "#"),
        groups.get("ticket").map(|key| Entity::new(Label::Ticket, &key.to_uppercase())),
        plain("search", Label::Search),
        plain("customer", Label::Customer),
        groups.get("person").and_then(|name| people::labelled(&rules.words, name)),
    ]
    .into_iter()
    .flatten()
}

fn heading(kind: Kind, groups: &Groups, title: &str, file: Option<&Entity>) -> String {
    if let Some(found) = ["search", "subject", "meeting"].iter().find_map(|group| groups.get(group))
    {
        return found.to_owned();
    }
    match (kind, file) {
        (
            Kind::Coding
            | Kind::Terminal
            | Kind::Chat
            | Kind::Meeting
            | Kind::Media
            | Kind::Files
            | Kind::Calendar,
            _,
        ) => String::new(),
        (_, Some(file)) => file
            .name
            .rsplit_once('.')
            .map_or(&*file.name, |(stem, _)| stem)
            .replace(['_', '-'], " "),
        _ => match &title::parts(title)[..] {
            // The title of a reference page has a name, a description and then the manual's own
            // name, as in `pack.tar — Tape archives — Packer 2 manual`.
            [name, gloss, _, ..]
                if title[name.end..].starts_with(" — ") && !title[name.clone()].contains(' ') =>
            {
                title[..gloss.end].to_owned()
            }
            parts => parts.first().map_or(title, |first| &title[first.clone()]).to_owned(),
        },
    }
}
