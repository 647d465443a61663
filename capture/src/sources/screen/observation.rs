//! Defines the result of one look at the screen.

/// What had the focus at one moment. `C` is the form that a window's content has at this stage.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Observation<C> {
    Window {
        app: String,
        title: String,
        url: Option<String>,
        content: C,
    },
    /// The focused window is excluded or private, or no window has the focus.
    Hidden,
    /// The user is idle, or the screen is locked.
    Away,
    /// Capture is not working, for the given reason.
    Gap(String),
    /// Capture ends at this moment.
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
