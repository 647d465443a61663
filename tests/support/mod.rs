//! Runs the real binary in a sandbox, where it cannot touch the user's files.

pub mod bolt;
pub mod desk;
pub mod models;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// This is the path of the binary under test.
pub const CHRONICLE: &str = env!("CARGO_BIN_EXE_chronicle");

/// Returns the root of the repository.
pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Returns the path of something that `./dev test` installs among its tools.
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(CHRONICLE).parent().unwrap().with_file_name("tools").join(name);
    assert!(path.exists(), "{} is missing: `./dev test` installs it", path.display());
    path
}

/// Holds a scratch folder, which is both the home directory and the current folder of the programs
/// that run in it.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Returns the value of `CHRONICLE_HOME`.
    pub fn home(&self) -> PathBuf {
        self.path().join("chronicle")
    }

    /// Writes a file, and the folders above it, at a path relative to the sandbox.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Returns a command for any program. It inherits only `PATH`, so it has no display, bus, key
    /// or token. Its time zone is UTC.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path()).stdin(Stdio::null());
        command
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SystemRoot"));
        command.env("HOME", self.path()).env("USERPROFILE", self.path());
        command.env("CHRONICLE_HOME", self.home()).env("TZ", "UTC").env("LANG", "C.UTF-8");
        // Without an address, D-Bus clients would look for the real user's bus in its usual place.
        let no_bus = format!("unix:path={}", self.path().join("no-bus").display());
        command.env("DBUS_SESSION_BUS_ADDRESS", no_bus);
        command
    }

    /// Returns a command that runs `chronicle` with these arguments.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(CHRONICLE);
        command.args(arguments);
        command
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        succeeds(self.command(arguments).output().unwrap())
    }

    /// Runs a command that must succeed, and parses its stdout as JSON.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.ok(arguments)).unwrap()
    }

    /// Runs a command that must fail with an error message rather than a crash, and returns its
    /// stderr.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        fails(self.command(arguments).output().unwrap())
    }

    /// Runs a query on the sandbox's history, and returns its rows.
    #[track_caller]
    pub fn rows(&self, query: &str) -> serde_json::Value {
        self.json(&["query", "--format", "json", query])["rows"].take()
    }

    /// Runs with `input` on stdin.
    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // A write error is ignored, because the program may correctly stop reading early.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        })
    }
}

/// Asserts that a run succeeded, and returns its stdout.
#[track_caller]
pub fn succeeds(output: Output) -> String {
    let stdout = String::from_utf8(output.stdout).unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}\n{stdout}\n{stderr}", output.status);
    stdout
}

/// Asserts that a run ended in an error message rather than a crash, and returns its stderr.
#[track_caller]
pub fn fails(output: Output) -> String {
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}\n{stderr}", output.status);
    stderr
}

/// Asserts that `text` holds `part`, and shows the text if not.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}

/// Holds a child process, and kills it when the test ends, even if the test fails.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `probe` gives a value. The deadline is generous, because its only purpose is to turn
/// a hang into a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
