//! The result of one look at the screen.

/// What was in front at one moment.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Sight<C> {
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

impl<C> Sight<C> {
    pub fn map<D>(self, change: impl FnOnce(C) -> D) -> Sight<D> {
        match self {
            Sight::Window { app, title, url, content } => {
                Sight::Window { app, title, url, content: change(content) }
            }
            Sight::Hidden => Sight::Hidden,
            Sight::Away => Sight::Away,
            Sight::Gap(why) => Sight::Gap(why),
            Sight::Off => Sight::Off,
        }
    }
}
