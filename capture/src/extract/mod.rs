//! From masked evidence to facts, by pure functions.
//!
//! What is known of apps, sites and languages is data, in `tables/` and the user's `extract.toml`.
//! Nothing here touches the store or the clock.
//!
//! ```text
//! app, title, URL ─► Scene ─┐
//! text ─► chrome ─► content ┴─► entities, topics ─► (a day of them) ─► tasks, meetings
//! ```

mod accounts;
mod address;
pub mod chrome;
mod entity;
mod files;
mod genre;
pub mod kin;
pub mod meetings;
mod people;
mod phrases;
pub mod prompt;
mod references;
mod rules;
mod scene;
pub mod screens;
mod symbols;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod text;
mod title;
mod topics;
mod vocabulary;

use rustc_hash::FxHashMap;

pub use entity::{Certainty, Detail, Entity, Label};
use genre::Genre;
pub use rules::{Kind, Rules};
pub use scene::Scene;
use topics::Topic;

/// Text past this is kept and searchable, but not read for entities.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// A directory listing or a company's address book says little about any one entry.
const MAX_ENTITIES: usize = 48;

/// A frame's entities and its topics.
pub type Findings = (Vec<Entity>, Vec<Topic>);

impl Rules {
    /// The entities and topics of a frame, given its text without chrome.
    pub fn read_frame(&self, scene: &Scene, content: &str) -> Findings {
        let mut found = scene.named.clone();
        if scene.kind == Kind::Media {
            return (found, Vec::new());
        }
        let (genre, repo) = (Genre::of(scene, content), scene.repo.as_deref());
        // A title that is the open file's name would only give that name again, less exactly.
        let title = if scene.file.is_some() { "" } else { &scene.place.name };
        self.scan(title, scene.kind, genre, repo, &mut found);
        // A page that is titled and addressed by one code may be in a tracker that the tables lack.
        if let Some(url) = scene.place.detail(Detail::Url)
            && let Some(code) = title.split([' ', ':']).next().filter(|code| url.contains(code))
        {
            references::find(&self.words, code, Kind::Review, None, &mut found);
        }
        self.scan(content, scene.kind, genre, repo, &mut found);
        let entities = distinct(found);
        let people = entities
            .iter()
            .filter(|entity| entity.label == Label::Person && entity.certainty > Certainty::Guess);
        let people: Vec<&str> = people.map(|person| &*person.name).collect();
        let topics = topics::find(&self.words, &scene.heading, content, genre, &people);
        (entities, topics)
    }

    /// The entities in something copied or noted.
    pub fn read_text(&self, text: &str) -> Vec<Entity> {
        self.read_words(text, Genre::Correspondence)
    }

    /// The entities in something said.
    pub fn read_speech(&self, text: &str) -> Vec<Entity> {
        self.read_words(text, Genre::Conversation)
    }

    /// The person behind a transcript's speaker label.
    pub fn read_speaker(&self, speaker: &str) -> Option<Entity> {
        people::labelled(&self.words, speaker).map(|person| person.rated(Certainty::Opened))
    }

    fn read_words(&self, text: &str, genre: Genre) -> Vec<Entity> {
        let mut found = Vec::new();
        self.scan(text, Kind::Chat, genre, None, &mut found);
        topics::guesses(&self.words, text, &mut found);
        distinct(found)
    }

    fn scan(
        &self,
        text: &str,
        kind: Kind,
        genre: Genre,
        repo: Option<&str>,
        found: &mut Vec<Entity>,
    ) {
        let text = text::head(text, MAX_TEXT_BYTES);
        let lines: Vec<&str> =
            [""].into_iter().chain(text.lines().map(str::trim)).chain([""]).collect();
        let mut files = files::Mentions::new(&self.words, genre);
        let start = found.len();
        for &[above, line, below] in lines.array_windows() {
            references::find(&self.words, line, kind, repo, found);
            files.find(line, found);
            people::find(&self.words, [above, line, below], kind, genre, found);
            accounts::find(&self.words, line, genre, found);
        }
        files::doubt_listing(&mut found[start..]);
        found.extend(symbols::find(&self.words, text, genre));
    }
}

/// Each entity once, as surely as it was ever seen, and guesses last.
fn distinct(found: Vec<Entity>) -> Vec<Entity> {
    let mut entities: Vec<Entity> = Vec::new();
    let mut positions = FxHashMap::default();
    for entity in found {
        // On the page of `acme/billing`'s PR 882, `#882` is that one, whatever others exist.
        let short = kin::short_id(&entity.id);
        let known = positions.get(&*entity.id).copied();
        match known {
            Some(at) => {
                let known: &mut Entity = &mut entities[at];
                known.certainty = known.certainty.max(entity.certainty);
            }
            None => {
                positions.extend(
                    short
                        .filter(|_| entity.certainty == Certainty::Opened)
                        .map(|short| (short, entities.len())),
                );
                positions.insert(entity.id.to_string(), entities.len());
                entities.push(entity);
            }
        }
    }
    entities.sort_by_key(|entity| entity.certainty == Certainty::Guess);
    entities.truncate(MAX_ENTITIES);
    entities
}
