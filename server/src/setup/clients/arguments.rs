//! Works out the arguments with which a client starts Chronicle.

const FLAG: &str = "--profile";

/// Says what becomes of the profile in a client's entry.
pub enum ProfileChoice {
    /// Installing again, as after moving the binary, must not widen what the client sees.
    Keep,
    Set(String),
    Remove,
}

impl From<Option<String>> for ProfileChoice {
    fn from(name: Option<String>) -> Self {
        name.map_or(Self::Keep, Self::Set)
    }
}

impl ProfileChoice {
    /// Returns the arguments for an entry that has the `old` ones. The user's own flags stay, unless
    /// the entry started another program, such as a wrapper. Its profile stays even then.
    pub(super) fn arguments(&self, old: &[String]) -> Vec<String> {
        let (mut words, old_profile) = split(old);
        let is_ours = words.first().is_some_and(|first| first == "mcp");
        let profile = match self {
            Self::Keep => old_profile.as_ref(),
            Self::Set(name) => Some(name),
            Self::Remove => None,
        };
        if !is_ours {
            words = vec!["mcp".into()];
        } else if profile == old_profile.as_ref() {
            return old.into();
        }
        words.extend(profile.into_iter().flat_map(|name| [FLAG.into(), name.clone()]));
        words
    }
}

/// Separates the profile from the other arguments.
pub(super) fn split(arguments: &[String]) -> (Vec<String>, Option<String>) {
    let (mut others, mut profile, mut words) = (Vec::new(), None, arguments.iter());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if word == FLAG => profile = words.next().cloned(),
            Some((FLAG, name)) => profile = Some(name.into()),
            _ => others.push(word.clone()),
        }
    }
    (others, profile)
}
