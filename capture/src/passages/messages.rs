//! The messages that the user sent between two frames of a chat.
//!
//! A message is the user's if it stood as a draft in the frame before, or if it bears the name
//! under which such a draft once arrived.

use super::comparison::{Comparison, Gone};
use super::cutting;
use super::outline::Text;
use super::pieces::{Piece, Role, hash};

/// What chats call the user in place of a name.
const ONESELF: [&str; 9] = ["you", "me", "du", "ich", "tú", "yo", "vous", "moi", "我"];

/// A shorter draft could be the start of anyone's message.
const MIN_DRAFT_BYTES: usize = 6;

/// Takes the speaker off what is still a draft in `new`, and adds the drafts that were sent to `gone`.
pub fn sent(
    old: &[Piece],
    new: &mut [Piece],
    comparison: &Comparison,
    user: &mut Option<u32>,
    gone: &mut Gone,
) -> Vec<Text> {
    let is_byline = |piece: &Piece| piece.role == Role::Byline;
    let Some(last_byline) = old.iter().rposition(is_byline) else { return Vec::new() };
    // Only what follows the last message of the old frame has arrived since.
    let Some(seen) = comparison.was.iter().position(|was| *was == Some(last_byline)) else {
        return Vec::new();
    };
    let drafts = last_byline + 2..old.len();

    // Text that takes the place of a prompt such as "Message #general" is being typed.
    let last = new.iter().rposition(is_byline).unwrap_or(seen);
    for hunk in comparison
        .hunks
        .iter()
        .filter(|hunk| !hunk.removed.is_empty() && hunk.added.start > last + 1)
    {
        new[hunk.added.clone()].iter_mut().for_each(|piece| piece.speaker = None);
    }

    let mut sent = Vec::new();
    for at in (seen + 2..new.len())
        .filter(|at| is_byline(&new[at - 1]) && comparison.was[at - 1].is_none())
    {
        let length = 1 + new[at + 1..].iter().take_while(|piece| !piece.starts_line()).count();
        let message = cutting::text(&new[at..at + length]);
        let Some(name) = new[at].speaker.filter(|_| new[at].role == Role::Text) else { continue };
        let begins = |draft: &usize| {
            // A field's value comes after its label.
            let whole = old[*draft].text;
            let mut forms =
                [whole, whole.split_once(": ").map_or(whole, |(_, value)| value)].into_iter();
            old[*draft].starts_line()
                && forms
                    .any(|draft| draft.len() >= MIN_DRAFT_BYTES && message.text.starts_with(draft))
        };
        let moved = |draft: &usize| {
            comparison.was[at] == Some(*draft) || !comparison.was.contains(&Some(*draft))
        };
        if let Some(draft) = drafts.clone().filter(moved).find(begins) {
            *user = Some(hash(name));
            let rest = old[draft + 1..].iter().take_while(|piece| !piece.starts_line()).count();
            gone.retain(|(at, _)| !(draft..=draft + rest).contains(at));
            gone.extend((draft..=draft + rest).map(|at| (at, None)));
        }
        if *user == Some(hash(name)) || ONESELF.contains(&&*name.to_lowercase()) {
            sent.push(message);
        }
    }
    sent
}
