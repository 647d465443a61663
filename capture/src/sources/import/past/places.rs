//! Finds the histories that browsers and shells keep for the user. It opens none of them.
//!
//! The folders of all three systems are tried everywhere, since each exists on only one.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chronicle_engine::encoding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub const CHROME: &str = "Google Chrome";

/// A history on this machine.
#[derive(Clone, Debug)]
pub struct Source {
    /// Identifies it from one search to the next, as in `chrome:default` or `zsh`.
    pub id: String,
    app: &'static str,
    /// The name of the browser's profile, if it has one.
    pub profile: Option<String>,
    pub kind: SourceKind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "PastSourceKind")]
pub enum SourceKind {
    Browser,
    Shell,
}

impl Source {
    /// Returns the program's name, with that of its profile.
    pub fn name(&self) -> String {
        self.profile.as_ref().map_or(self.app.into(), |profile| format!("{} ({profile})", self.app))
    }
}

/// A variable that begins a path, and the folder within the user's own that it stands for if it is
/// not set.
const VARIABLES: [(&str, &str); 6] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("LOCALAPPDATA", "AppData/Local"),
    ("APPDATA", "AppData/Roaming"),
    ("ZDOTDIR", ""),
];

/// A program's id and name, and its places with `|` between them. A place may be relative to the
/// user's folder, and `MAC` stands for `Library/Application Support`.
type Program = (&'static str, &'static str, &'static str);

/// These folders hold profiles that have a file named `History`.
const CHROMIUM: [Program; 13] = [
    (
        "chrome",
        CHROME,
        "XDG_CONFIG_HOME/google-chrome|.var/app/com.google.Chrome/config/google-chrome\
        |MAC/Google/Chrome|LOCALAPPDATA/Google/Chrome/User Data",
    ),
    (
        "chrome-beta",
        CHROME,
        "XDG_CONFIG_HOME/google-chrome-beta|MAC/Google/Chrome Beta\
        |LOCALAPPDATA/Google/Chrome Beta/User Data",
    ),
    (
        "chrome-dev",
        CHROME,
        "XDG_CONFIG_HOME/google-chrome-unstable|MAC/Google/Chrome Dev\
        |LOCALAPPDATA/Google/Chrome Dev/User Data",
    ),
    (
        "chrome-canary",
        CHROME,
        "XDG_CONFIG_HOME/google-chrome-canary|MAC/Google/Chrome Canary\
        |LOCALAPPDATA/Google/Chrome SxS/User Data",
    ),
    (
        "chromium",
        "Chromium",
        "XDG_CONFIG_HOME/chromium|snap/chromium/common/chromium\
        |.var/app/org.chromium.Chromium/config/chromium\
        |.var/app/io.github.ungoogled_software.ungoogled_chromium/config/chromium\
        |MAC/Chromium|LOCALAPPDATA/Chromium/User Data",
    ),
    (
        "edge",
        "Microsoft Edge",
        "XDG_CONFIG_HOME/microsoft-edge|.var/app/com.microsoft.Edge/config/microsoft-edge\
        |MAC/Microsoft Edge|LOCALAPPDATA/Microsoft/Edge/User Data",
    ),
    (
        "edge-beta",
        "Microsoft Edge",
        "XDG_CONFIG_HOME/microsoft-edge-beta|MAC/Microsoft Edge Beta\
        |LOCALAPPDATA/Microsoft/Edge Beta/User Data",
    ),
    (
        "edge-dev",
        "Microsoft Edge",
        "XDG_CONFIG_HOME/microsoft-edge-dev|MAC/Microsoft Edge Dev\
        |LOCALAPPDATA/Microsoft/Edge Dev/User Data",
    ),
    (
        "brave",
        "Brave Browser",
        "XDG_CONFIG_HOME/BraveSoftware/Brave-Browser\
        |snap/brave/current/.config/BraveSoftware/Brave-Browser\
        |.var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser\
        |MAC/BraveSoftware/Brave-Browser|LOCALAPPDATA/BraveSoftware/Brave-Browser/User Data",
    ),
    (
        "vivaldi",
        "Vivaldi",
        "XDG_CONFIG_HOME/vivaldi|snap/vivaldi/current/.config/vivaldi\
        |.var/app/com.vivaldi.Vivaldi/config/vivaldi|MAC/Vivaldi|LOCALAPPDATA/Vivaldi/User Data",
    ),
    (
        "opera",
        "Opera",
        "XDG_CONFIG_HOME/opera|snap/opera/current/.config/opera\
        |.var/app/com.opera.Opera/config/opera|MAC/com.operasoftware.Opera\
        |APPDATA/Opera Software/Opera Stable",
    ),
    ("opera-gx", "Opera", "MAC/com.operasoftware.OperaGX|APPDATA/Opera Software/Opera GX Stable"),
    (
        "arc",
        "Arc",
        "MAC/Arc/User Data\
        |LOCALAPPDATA/Packages/TheBrowserCompany.Arc_ttt1ap7aakyb4/LocalCache/Local/Arc/User Data",
    ),
];

/// These folders hold a `profiles.ini`, and profiles that have a file named `places.sqlite`.
const FIREFOX: [Program; 3] = [
    (
        "firefox",
        "Firefox",
        ".mozilla/firefox|XDG_CONFIG_HOME/mozilla/firefox|snap/firefox/common/.mozilla/firefox\
        |.var/app/org.mozilla.firefox/.mozilla/firefox\
        |.var/app/org.mozilla.firefox/config/mozilla/firefox|MAC/Firefox|APPDATA/Mozilla/Firefox\
        |LOCALAPPDATA/Packages/Mozilla.Firefox_n80bbvh6b1yt2/LocalCache/Roaming/Mozilla/Firefox",
    ),
    (
        "librewolf",
        "LibreWolf",
        ".librewolf|.var/app/io.gitlab.librewolf-community/.librewolf|MAC/librewolf\
        |APPDATA/librewolf",
    ),
    ("zen", "Zen Browser", ".zen|.var/app/app.zen_browser.zen/.zen|MAC/zen|APPDATA/zen"),
];

const SAFARI: Program = (
    "safari",
    "Safari",
    "Library/Safari|Library/Containers/com.apple.Safari/Data/Library/Safari/Profiles",
);

/// These places are files.
const TAKEOUT: Program = (
    "takeout",
    "Google Takeout",
    "Downloads/Takeout/Chrome/History.json|Downloads/Takeout/Chrome/BrowserHistory.json",
);
const SHELLS: [Program; 3] = [
    (
        "zsh",
        "zsh",
        "ZDOTDIR/.zsh_history|ZDOTDIR/.zhistory|.histfile|XDG_CONFIG_HOME/zsh/.zsh_history\
        |XDG_STATE_HOME/zsh/history|XDG_DATA_HOME/zsh/history",
    ),
    ("bash", "bash", ".bash_history|.bash_eternal_history|XDG_STATE_HOME/bash/history"),
    ("fish", "fish", "XDG_DATA_HOME/fish/fish_history"),
];

/// Returns a program's places: first where the variables say, and then where they usually are.
fn places(user: &Path, (_, _, places): Program) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for place in places.split('|') {
        let (first, rest) = place.split_once('/').unwrap_or_default();
        if let Some((name, usual)) = VARIABLES.iter().find(|(name, _)| *name == first) {
            let set = std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
            all.extend(set.into_iter().chain([user.join(usual)]).map(|folder| folder.join(rest)));
        } else if first == "MAC" {
            all.push(user.join("Library/Application Support").join(rest));
        } else {
            all.push(user.join(place));
        }
    }
    all
}

/// Returns the name of the browser in whose folder a file lies, whichever user's that is.
pub fn browser_at(path: &Path) -> Option<&'static str> {
    let path = std::path::absolute(path).ok()?;
    let holds = |place: &str| {
        let (first, rest) = place.split_once('/').unwrap_or_default();
        let own = if first.starts_with(char::is_uppercase) { rest } else { place };
        path.ancestors().skip(1).take(3).any(|folder| folder.ends_with(own))
    };
    let mut programs = CHROMIUM.into_iter().chain(FIREFOX);
    programs.find(|(_, _, places)| places.split('|').any(holds)).map(|(_, app, _)| app)
}

/// Returns the histories of the user whose folder is `user`.
pub fn find(user: &Path) -> Vec<Source> {
    let mut found = Found::default();
    for program in CHROMIUM {
        for root in places(user, program) {
            let state = encoding::read_text(&root.join("Local State")).unwrap_or_default();
            let state: Value = serde_json::from_str(&state).unwrap_or_default();
            // An older Opera keeps its only profile in the folder itself.
            found.add(program, SourceKind::Browser, root.join("History"), None);
            for (folder, path) in folders(&root) {
                let name = state["profile"]["info_cache"][&folder]["name"].as_str();
                if !["System Profile", "Guest Profile"].contains(&&*folder) {
                    let profile = Some((&*folder, name.unwrap_or(&folder)));
                    found.add(program, SourceKind::Browser, path.join("History"), profile);
                }
            }
        }
    }
    for program in FIREFOX {
        for root in places(user, program) {
            let list = encoding::read_text(&root.join("profiles.ini")).unwrap_or_default();
            let listed = list.lines().filter_map(|line| line.trim().strip_prefix("Path="));
            let inside = [folders(&root), folders(&root.join("Profiles"))].concat();
            for path in inside.into_iter().map(|it| it.1).chain(listed.map(|it| root.join(it))) {
                // A profile's folder has eight random letters and a dot before its name.
                let folder = path.file_name().unwrap_or_default().to_string_lossy();
                let name = folder.split_once('.').map_or(&*folder, |(_, name)| name);
                let file = path.join("places.sqlite");
                found.add(program, SourceKind::Browser, file, Some((name, name)));
            }
        }
    }
    if let [main, profiles] = &places(user, SAFARI)[..] {
        found.add(SAFARI, SourceKind::Browser, main.join("History.db"), None);
        for (folder, path) in folders(profiles) {
            let name = folder.split('-').next().unwrap_or_default();
            found.add(SAFARI, SourceKind::Browser, path.join("History.db"), Some((name, name)));
        }
    }
    for path in places(user, TAKEOUT) {
        found.add(TAKEOUT, SourceKind::Browser, path, None);
    }
    for program in SHELLS {
        for path in places(user, program) {
            found.add(program, SourceKind::Shell, path, None);
        }
    }
    if let Some(path) = std::env::var_os("HISTFILE") {
        found.add(("histfile", "HISTFILE", ""), SourceKind::Shell, path.into(), None);
    }
    found.sources
}

/// Lists what a folder holds, in order of name.
fn folders(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut all: Vec<_> =
        entries.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path())).collect();
    all.sort();
    all
}

#[derive(Default)]
struct Found {
    sources: Vec<Source>,
    files: BTreeSet<PathBuf>,
}

impl Found {
    /// Adds a history if its file exists. A profile is given by its folder's name and its own.
    fn add(
        &mut self,
        (program, app, _): Program,
        kind: SourceKind,
        path: PathBuf,
        profile: Option<(&str, &str)>,
    ) {
        let exists = match path.metadata() {
            Ok(metadata) => metadata.is_file(),
            // Without Full Disk Access, macOS does not even say whether Safari's file exists.
            Err(error) => error.kind() == ErrorKind::PermissionDenied && program == SAFARI.0,
        };
        if !exists || !self.files.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            return;
        }
        let plain =
            |folder: &str| folder.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
        let wanted = profile.map_or(program.into(), |it| format!("{program}:{}", plain(it.0)));
        let mut id = wanted.clone();
        for number in 2.. {
            if self.sources.iter().all(|source| source.id != id) {
                break;
            }
            id = format!("{wanted}{}{number}", if profile.is_some() { '-' } else { ':' });
        }
        let profile = profile.map(|(_, name)| name.into());
        self.sources.push(Source { id, app, profile, kind, path });
    }
}
