//! Tests extraction on the conventions of real apps and sites. The cases are in `cases.txt`, and
//! all names in them are invented.

use std::collections::BTreeSet;

use super::aliases::{self, Candidate};
use super::*;

/// Returns the names of a frame's entities that have one of `labels`. Unconfirmed guesses are left
/// out.
fn found(rules: &Rules, location: &Location, text: &str, labels: &[Label]) -> BTreeSet<String> {
    marked(rules, location, text, labels, "")
}

/// Does the same as [`found`], and appends `mark` to the entities that the user touched.
fn marked(
    rules: &Rules,
    location: &Location,
    text: &str,
    labels: &[Label],
    mark: &str,
) -> BTreeSet<String> {
    let (mut entities, topics) = rules.read_frame(location, text);
    entities.extend(topics.into_iter().map(|(topic, _)| topic));
    let candidates: Vec<_> = entities
        .iter()
        .map(|entity| Candidate { id: entity.id.clone(), certainty: entity.certainty })
        .collect();
    let stands = |candidate: &Candidate| {
        let group: Vec<_> = candidates
            .iter()
            .filter(|other| aliases::group_key(&other.id) == aliases::group_key(&candidate.id))
            .cloned()
            .collect();
        aliases::resolve(candidate, &group) == Some(&candidate.id)
    };
    let standing = entities
        .iter()
        .zip(&candidates)
        .filter(|(entity, candidate)| labels.contains(&entity.label) && stands(candidate));
    let show = |(entity, _): (&Entity, _)| {
        let mark = if entity.certainty == Certainty::Opened { mark } else { "" };
        format!("{}:{}{mark}", entity.label.as_str(), entity.name)
    };
    standing.map(show).collect()
}

#[test]
fn cases() {
    let (rules, mut failures, mut count) = (Rules::built_in(), Vec::new(), 0);
    let mut location = Location::read(rules, "", "", None);
    for line in
        include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//"))
    {
        let (input, expected) = line.split_once(" =>").unwrap_or((line, ""));
        let mark = if expected.contains('!') { "!" } else { "" };
        let mut expected: BTreeSet<_> = expected
            .split(';')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(String::from)
            .collect();
        let mut text = input.replace('¶', "\n");
        if let Some(header) = input.strip_prefix("@ ") {
            let parts: Vec<_> = header.split(" @ ").collect();
            location = Location::read(rules, parts[0], parts[1], parts.get(2).copied());
            text.clear();
        }
        // These labels are always compared. Any other label is compared only if the case expects
        // it.
        let mut labels = vec![
            Label::File,
            Label::Ticket,
            Label::Pr,
            Label::Person,
            Label::Search,
            Label::Customer,
        ];
        labels.extend(expected.iter().filter_map(|item| Label::of(item)).map(|(label, _)| label));
        expected.retain(|item| !matches!(Label::of(item), Some((_, ""))));
        let mut actual = marked(rules, &location, &text, &labels, mark);
        if !text.is_empty() {
            actual = &actual - &(&marked(rules, &location, "", &labels, mark) - &expected);
        }
        let about = [
            Some(format!("title:{}", location.window_or_page.name)),
            Some(format!("kind:{}", location.kind.name())),
            location.call.as_ref().map(|name| format!("call:{name}")),
        ];
        let asked = |fact: &String| {
            expected.iter().any(|item| item.split(':').next() == fact.split(':').next())
        };
        actual.extend(
            about
                .into_iter()
                .flatten()
                .filter(|fact| asked(fact) || (text.is_empty() && fact.starts_with("call:"))),
        );
        count += 1;
        if actual != expected {
            failures.push(format!(
                "{input}\n    lacks {:?}, has {:?}",
                &expected - &actual,
                &actual - &expected
            ));
        }
    }
    assert!(
        failures.is_empty(),
        "{} of {count} cases fail:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

#[test]
fn a_users_table_teaches_new_apps_sites_and_words() {
    let own = r#"
        [[app]]
        names = ["Aktenwerk"]
        kind = "writing"
        titles = ['^Akte (?<ticket>\d+/\d+): (?<customer>.+)']
        [[site]]
        names = ["bib.example"]
        search = ["frage"]
        [words]
        ticket_keys = "XM"
    "#;
    let rules = Rules::new(own).unwrap();
    let read = |location, text| {
        Vec::from_iter(found(
            &rules,
            &location,
            text,
            &[Label::Ticket, Label::Customer, Label::Search],
        ))
    };
    assert_eq!(
        read(Location::read(&rules, "aktenwerk.exe", "Akte 17/26: Nordholz", None), "XM-200"),
        ["customer:Nordholz", "ticket:17/26", "ticket:XM-200"]
    );
    assert_eq!(
        read(
            Location::read(&rules, "Safari", "Treffer", Some("https://bib.example/?frage=miete")),
            ""
        ),
        ["search:miete"]
    );
}

#[test]
fn a_speakers_label_is_a_person_only_if_it_is_a_name() {
    for (label, expected) in [
        ("Rt Hon. Ottoline Varga MP (Harbour West)", Some("Ottoline Varga")),
        ("Dr Bill Temirov", Some("Bill Temirov")),
        ("Maya C", Some("Maya C")),
        ("MAYA DE VRIES", Some("MAYA DE VRIES")),
        ("Professor B", None),
        ("Panelist A", None),
        ("The Moderator", None),
        ("Sound Engineer", None),
    ] {
        let person = Rules::built_in().read_speaker(label);
        assert_eq!(person.as_ref().map(|person| &*person.name), expected, "{label}");
    }
}

/// Screen text is untrusted, and the scanners slice it at byte offsets that they compute
/// themselves.
#[test]
fn no_text_makes_extraction_panic() {
    let pieces: Vec<_> = "Maya|Chen|van|田中|太郎|何静|さん|김민수|é|İ|ß|👩‍💻|\u{200b}|\u{3000}| | | |\n|.|..|pdf|ts|.xlsx|-| - | — | · |_|/|\\|:|：|10:12|#|!|@|(|)|（|）|[|\"|「|」|'s|,|, |PR|AB|7|见|的|Kunde|Dr.|%ff|?q=|&".split('|').collect();
    let (rules, mut random) = (Rules::built_in(), fastrand::Rng::with_seed(1));
    for _ in 0..1000 {
        let app = random
            .choice(["Code", "Slack", "Safari", "Word", "zoom.us", "iTerm2", "Mail", ""])
            .unwrap();
        let mut text = |most| {
            (0..random.usize(..most)).map(|_| *random.choice(&pieces).unwrap()).collect::<String>()
        };
        let (title, url, text) = (text(8), format!("https://a.example/{}", text(6)), text(24));
        let location = Location::read(rules, app, &title, random.bool().then_some(&url));
        let content = boilerplate::strip(
            rules,
            &text,
            &boilerplate::lines(&text),
            &[],
            location.kind,
            &mut Default::default(),
        );
        let entities = rules
            .read_frame(&location, &content)
            .0
            .into_iter()
            .chain(rules.read_text(&text))
            .chain(rules.read_speech(&text))
            .chain(rules.read_speaker(&title));
        for entity in entities {
            assert!(
                !entity.name.trim().is_empty(),
                "a nameless {} in {title:?} {text:?}",
                entity.id
            );
            aliases::group_key(&entity.id);
        }
    }
}
