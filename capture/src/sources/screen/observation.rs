//! The result of one look at the screen.

/// What was in front at one moment.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Observation<C> {
    Window {
        app: String,
        title: String,
        url: Option<String>,
        content: C,
    },
    /// An excluded or private window, or none at all.
    Hidden,
    /// The user is idle, or the screen is locked.
    Away,
    /// Capture is not working, for this reason.
    Gap(String),
    /// Capture ends here.
    Off,
}

impl<C> Observation<C> {
    pub fn map<D>(self, change: impl FnOnce(C) -> D) -> Observation<D> {
        match self {
            Observation::Window { app, title, url, content } => {
                Observation::Window { app, title, url, content: change(content) }
            }
            Observation::Hidden => Observation::Hidden,
            Observation::Away => Observation::Away,
            Observation::Gap(why) => Observation::Gap(why),
            Observation::Off => Observation::Off,
        }
    }
}
