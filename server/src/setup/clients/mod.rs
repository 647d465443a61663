//! Sets up MCP clients. It knows where each client lists its servers, and in what format.
//!
//! May use: no sibling module.

mod arguments;
mod install;
mod merge;
mod snippet;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chronicle_capture::home::Home;
use schemars::JsonSchema;
use serde::Serialize;

pub use arguments::ProfileChoice;
pub use install::install;
pub use snippet::snippet;

/// Clients know this server by this name.
const SERVER: &str = "chronicle";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Windsurf,
    Codex,
    GeminiCli,
    Cline,
    LmStudio,
    Zed,
    Continue,
    Goose,
    GeminiApi,
    Http,
}

#[derive(Serialize, JsonSchema)]
pub struct ClientStatus {
    /// Lists the configuration files that the client reads.
    pub files: Vec<String>,
    /// Says whether `chronicle mcp install` can edit those files.
    pub installable: bool,
    /// Says whether those files already list Chronicle.
    pub installed: bool,
    pub name: String,
    /// Names the profile with which the client starts Chronicle.
    pub profile: Option<String>,
}

/// Says how a configuration file that Chronicle can edit lists its servers.
#[derive(Clone, Copy)]
enum Layout {
    /// The file is JSON, and may have comments. If `typed` is true, an entry also names its
    /// transport.
    Json {
        section: &'static str,
        typed: bool,
    },
    CodexToml,
}

impl Client {
    /// Returns the client's name on the command line.
    pub fn name(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self);
        value.map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// Returns whether `mcp install` can edit this client's configuration.
    pub fn installable(self) -> bool {
        self.layout().is_some()
    }

    pub fn status(self, machine: &Machine) -> ClientStatus {
        ClientStatus {
            files: self.files(machine).iter().map(|file| file.display().to_string()).collect(),
            installable: self.installable(),
            installed: self.installed(machine),
            name: self.name(),
            profile: self.profile(machine),
        }
    }

    fn layout(self) -> Option<Layout> {
        match self {
            Self::Continue | Self::Goose | Self::GeminiApi | Self::Http => None,
            Self::Codex => Some(Layout::CodexToml),
            Self::Vscode => Some(Layout::Json { section: "servers", typed: true }),
            Self::ClaudeCode => Some(Layout::Json { section: "mcpServers", typed: true }),
            Self::Zed => Some(Layout::Json { section: "context_servers", typed: false }),
            _ => Some(Layout::Json { section: "mcpServers", typed: false }),
        }
    }

    /// Returns the files that this client reads on `machine`. Clients that the user writes as code
    /// have none.
    pub fn files(self, machine: &Machine) -> Vec<PathBuf> {
        let (home, apps, config) = (&machine.home, machine.apps(), machine.config());
        let moved = |name: &str| machine.folder(name);
        // Some clients have moved their files. The old path is used if it exists and the new one
        // does not.
        let either =
            |new: PathBuf, old: PathBuf| if old.exists() && !new.exists() { old } else { new };
        let file = match self {
            Self::ClaudeDesktop => {
                // The Microsoft Store build sees its own copy of the roaming folder.
                let store = moved("LOCALAPPDATA")
                    .map(|local| {
                        local.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude")
                    })
                    .filter(|folder| machine.system == System::Windows && folder.is_dir());
                let folders = std::iter::once(apps.join("Claude")).chain(store);
                return folders.map(|folder| folder.join("claude_desktop_config.json")).collect();
            }
            Self::ClaudeCode => {
                moved("CLAUDE_CONFIG_DIR").unwrap_or(home.clone()).join(".claude.json")
            }
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => apps.join("Code/User/mcp.json"),
            Self::Windsurf => {
                either(config.join("devin"), home.join(".codeium/windsurf")).join("mcp_config.json")
            }
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::GeminiCli => {
                moved("GEMINI_CLI_HOME").unwrap_or(home.clone()).join(".gemini/settings.json")
            }
            Self::Cline => moved("CLINE_MCP_SETTINGS_PATH").unwrap_or_else(|| {
                let legacy = apps.join("Code/User/globalStorage/saoudrizwan.claude-dev");
                let data = moved("CLINE_DATA_DIR")
                    .or_else(|| Some(moved("CLINE_DIR")?.join("data")))
                    .unwrap_or_else(|| either(home.join(".cline/data"), legacy));
                data.join("settings/cline_mcp_settings.json")
            }),
            Self::LmStudio => {
                either(home.join(".lmstudio"), home.join(".cache/lm-studio")).join("mcp.json")
            }
            Self::Zed => config.join("zed/settings.json"),
            Self::Continue => home.join(".continue/config.yaml"),
            Self::Goose if machine.system == System::Windows => {
                apps.join("Block/goose/config/config.yaml")
            }
            Self::Goose => config.join("goose/config.yaml"),
            Self::GeminiApi | Self::Http => return Vec::new(),
        };
        vec![file]
    }

    fn profile(self, machine: &Machine) -> Option<String> {
        let in_file =
            |file: &PathBuf| merge::profile(self.layout()?, &std::fs::read_to_string(file).ok()?);
        self.files(machine).iter().find_map(in_file)
    }

    /// Returns whether the client's configuration already lists Chronicle.
    pub fn installed(self, machine: &Machine) -> bool {
        let lists = |file: &PathBuf| {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            self.layout().is_some_and(|layout| merge::entry(layout, &text).is_some())
        };
        self.files(machine).iter().any(lists)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum System {
    Linux,
    Mac,
    Windows,
}

/// Holds everything that set-up depends on as plain data, so that one system's paths can be tested
/// on another.
pub struct Machine {
    system: System,
    home: PathBuf,
    /// This is the full path of this program. Desktop clients lack the shell's `PATH` and may start
    /// in `/`.
    program: String,
    /// This is Chronicle's home folder, if it is not the default.
    history: Option<PathBuf>,
    variables: BTreeMap<OsString, OsString>,
    profile: ProfileChoice,
}

impl Machine {
    pub fn current() -> Result<Self> {
        let system = match std::env::consts::OS {
            "macos" => System::Mac,
            "windows" => System::Windows,
            _ => System::Linux,
        };
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        let moved = std::env::var_os("CHRONICLE_HOME").is_some_and(|home| !home.is_empty());
        Ok(Self {
            system,
            history: moved.then_some(Home::from_env()?.as_os_str().into()),
            home: std::env::home_dir().context("cannot find your home folder; set HOME")?,
            program: program
                .to_str()
                .context("this program's path is not valid Unicode")?
                .to_owned(),
            variables: std::env::vars_os().filter(|(_, value)| !value.is_empty()).collect(),
            profile: ProfileChoice::Keep,
        })
    }

    pub fn with_profile(self, profile: ProfileChoice) -> Self {
        Self { profile, ..self }
    }

    fn folder(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute(self.variables.get(&OsString::from(variable))?).ok()
    }

    /// Returns the folder in which desktop applications keep their settings.
    fn apps(&self) -> PathBuf {
        match self.system {
            System::Mac => self.home.join("Library/Application Support"),
            System::Linux | System::Windows => self.config(),
        }
    }

    /// Returns the folder in which command-line programs keep their settings.
    fn config(&self) -> PathBuf {
        match self.system {
            System::Linux => self.folder("XDG_CONFIG_HOME").unwrap_or(self.home.join(".config")),
            System::Mac => self.home.join(".config"),
            System::Windows => self.folder("APPDATA").unwrap_or(self.home.join("AppData/Roaming")),
        }
    }

    /// Returns the variables that a client must set for the server to find this user's history.
    fn server_variables(&self) -> BTreeMap<&'static str, String> {
        self.history.iter().map(|home| ("CHRONICLE_HOME", home.display().to_string())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(
        client: Client,
        system: System,
        home: &std::path::Path,
        set: &[(&str, &str)],
    ) -> Vec<String> {
        let variables =
            set.iter().map(|(name, path)| (name.into(), home.join(path).into())).collect();
        let machine = Machine {
            system,
            home: home.into(),
            program: String::new(),
            history: None,
            variables,
            profile: ProfileChoice::Keep,
        };
        let relative =
            |file: &PathBuf| file.strip_prefix(home).unwrap().to_str().unwrap().replace('\\', "/");
        client.files(&machine).iter().map(relative).collect()
    }

    #[test]
    fn each_system_has_its_own_folders() {
        let home = tempfile::tempdir().unwrap();
        for (client, linux, mac, windows) in [
            (
                Client::ClaudeDesktop,
                ".config/Claude",
                "Library/Application Support/Claude",
                "R/Claude",
            ),
            (
                Client::Vscode,
                ".config/Code/User",
                "Library/Application Support/Code/User",
                "R/Code/User",
            ),
            (Client::Windsurf, ".config/devin", ".config/devin", "R/devin"),
            (Client::Zed, ".config/zed", ".config/zed", "R/zed"),
            (Client::Goose, ".config/goose", ".config/goose", "R/Block/goose/config"),
            (Client::Cursor, ".cursor", ".cursor", ".cursor"),
        ] {
            for (system, folder) in
                [(System::Linux, linux), (System::Mac, mac), (System::Windows, windows)]
            {
                let found = files(client, system, home.path(), &[("APPDATA", "R")]);
                assert_eq!(found[0].rsplit_once('/').unwrap().0, folder);
            }
        }
    }

    #[test]
    fn overrides_old_folders_and_the_store_build_are_found() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        assert_eq!(
            files(Client::Codex, System::Mac, home, &[("CODEX_HOME", "c")]),
            ["c/config.toml"]
        );
        std::fs::create_dir_all(home.join(".codeium/windsurf")).unwrap();
        assert_eq!(
            files(Client::Windsurf, System::Mac, home, &[]),
            [".codeium/windsurf/mcp_config.json"]
        );

        let desktop =
            || files(Client::ClaudeDesktop, System::Windows, home, &[("LOCALAPPDATA", "L")]);
        assert_eq!(desktop().len(), 1);
        std::fs::create_dir_all(
            home.join("L/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"),
        )
        .unwrap();
        assert_eq!(desktop().len(), 2);
    }
}
