//! Finds facts in masked evidence. The functions here are pure: none touches the store or the
//! clock.
//!
//! Knowledge about apps, sites and languages is kept as data, in `tables/` and in the user's
//! `extract.toml`.
//!
//! ```text
//! app, title, URL ─► Location ───┐
//! text ─► boilerplate ─► content ┴─► entities, topics ─► (a day of them) ─► tasks, meetings
//! ```
//!
//! Boilerplate is the text of an app's own interface, such as its menus. `aliases` decides which
//! ids name the same thing, and `screens` groups the frames that show much the same content.
//!
//! May use: `privacy`.

mod accounts;
mod address;
pub mod aliases;
pub mod boilerplate;
mod entity;
mod files;
mod location;
pub mod meetings;
mod people;
mod phrases;
pub mod prompt;
mod references;
mod rules;
pub mod screens;
mod symbols;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod text;
mod text_type;
mod title;
mod topics;
mod vocabulary;

use rustc_hash::FxHashMap;

pub use entity::{Certainty, Detail, Entity, Label};
pub use location::Location;
pub use rules::{Kind, Rules};
use text_type::TextType;
use topics::Topic;

/// Entities are extracted from this much of a text. The rest is still stored and searchable.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// A text yields at most this many entities, because a long list such as a directory listing or an
/// address book says little about any one entry.
const MAX_ENTITIES: usize = 48;

/// A frame's entities and its topics.
pub type Extraction = (Vec<Entity>, Vec<Topic>);

impl Rules {
    /// Returns the entities and topics of a frame. `content` is its text without boilerplate.
    pub fn read_frame(&self, location: &Location, content: &str) -> Extraction {
        let mut found = location.named.clone();
        if location.kind == Kind::Media {
            return (found, Vec::new());
        }
        let text_type = TextType::of(location.kind, location.file.is_some(), content);
        let repo = location.repo.as_deref();
        // If the title names the open file, scanning it would only find that file again, less
        // exactly.
        let title = if location.file.is_some() { "" } else { &location.window_or_page.name };
        self.scan(title, location.kind, text_type, repo, &mut found);
        // If the title begins with a code that is also in the URL, the page may be a ticket in a
        // tracker that the tables do not list.
        if let Some(url) = location.window_or_page.detail(Detail::Url)
            && let Some(code) = title.split([' ', ':']).next().filter(|code| url.contains(code))
        {
            references::find(&self.words, code, Kind::Review, None, &mut found);
        }
        self.scan(content, location.kind, text_type, repo, &mut found);
        let entities = distinct(found);
        let people = entities
            .iter()
            .filter(|entity| entity.label == Label::Person && entity.certainty > Certainty::Guess);
        let people: Vec<&str> = people.map(|person| &*person.name).collect();
        let topics = topics::find(&self.words, &location.heading, content, text_type, &people);
        (entities, topics)
    }

    /// Returns the entities in copied text or in a memory.
    pub fn read_text(&self, text: &str) -> Vec<Entity> {
        self.read_words(text, TextType::Correspondence)
    }

    /// Returns the entities in an utterance.
    pub fn read_speech(&self, text: &str) -> Vec<Entity> {
        self.read_words(text, TextType::Conversation)
    }

    /// Returns the person whom a transcript's speaker label names, if it names one.
    pub fn read_speaker(&self, speaker: &str) -> Option<Entity> {
        people::labelled(&self.words, speaker).map(|person| person.rated(Certainty::Opened))
    }

    fn read_words(&self, text: &str, text_type: TextType) -> Vec<Entity> {
        let mut found = Vec::new();
        self.scan(text, Kind::Chat, text_type, None, &mut found);
        topics::guesses(&self.words, text, &mut found);
        distinct(found)
    }

    fn scan(
        &self,
        text: &str,
        kind: Kind,
        text_type: TextType,
        repo: Option<&str>,
        found: &mut Vec<Entity>,
    ) {
        let text = text::head(text, MAX_TEXT_BYTES);
        let lines: Vec<&str> =
            [""].into_iter().chain(text.lines().map(str::trim)).chain([""]).collect();
        let mut files = files::Mentions::new(&self.words, text_type);
        let start = found.len();
        for &[above, line, below] in lines.array_windows() {
            references::find(&self.words, line, kind, repo, found);
            files.find(line, found);
            people::find(&self.words, [above, line, below], kind, text_type, found);
            accounts::find(&self.words, line, text_type, found);
        }
        files::demote_listing(&mut found[start..]);
        found.extend(symbols::find(&self.words, text, text_type));
    }
}

/// Keeps each entity once, with the highest certainty that it was found with. Guesses come last, so
/// they are the first to be dropped if there are more than [`MAX_ENTITIES`].
fn distinct(found: Vec<Entity>) -> Vec<Entity> {
    let mut entities: Vec<Entity> = Vec::new();
    let mut positions = FxHashMap::default();
    for entity in found {
        // On the page of PR 882 of `acme/billing`, `#882` means that pull request, even if other
        // repositories have one with the same number.
        let short = aliases::short_id(&entity.id);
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
