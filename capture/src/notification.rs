//! Shows a desktop notification, through what each system already has.
//!
//! May use: nothing else in this crate.

use std::sync::mpsc;
use std::time::Duration;

/// The caller waits at most this long, which keeps a process that ends at once from losing the
/// notification.
const PATIENCE: Duration = Duration::from_secs(1);
const NAME_CHARACTERS: usize = 60;

/// Tells the user that a client has started a recording. The client chose its own name, so the name
/// is untrusted. A failure is only logged.
pub fn recording_started(client: &str, session: u64) {
    let body = format!(
        "The client “{}” started recording {session}. To end it, run: chronicle stop",
        plain(client)
    );
    let (sender, done) = mpsc::channel::<()>();
    let shown = std::thread::Builder::new().name("notification".into()).spawn(move || {
        if let Err(why) = show("Chronicle is recording your screen", &body) {
            tracing::warn!("no notification of the recording could be shown: {why}");
        }
        drop(sender);
    });
    if shown.is_ok() {
        _ = done.recv_timeout(PATIENCE);
    }
}

/// Keeps only characters that no notification service reads as markup, an escape or a line break.
fn plain(name: &str) -> String {
    let is_kept = |c: char| c.is_alphanumeric() || "-_./()".contains(c);
    let words: Vec<_> = name.split(|c| !is_kept(c)).filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(NAME_CHARACTERS).collect()
}

#[cfg(target_os = "linux")]
fn show(title: &str, body: &str) -> zbus::Result<()> {
    const SERVICE: &str = "org.freedesktop.Notifications";
    let (replaces, icon, actions, default_timeout) = (0u32, "media-record", Vec::<&str>::new(), -1);
    let hints = std::collections::HashMap::<&str, zbus::Variant>::new();
    let arguments = ("Chronicle", replaces, icon, title, body, actions, hints, default_timeout);
    zbus::block_on(async {
        let bus = zbus::connection::Builder::session().method_timeout(Duration::from_secs(10));
        let path = "/org/freedesktop/Notifications";
        bus.build()
            .await?
            .call_method(Some(SERVICE), path, Some(SERVICE), "Notify", &arguments)
            .await
    })
    .map(drop)
}

/// The texts are arguments of the script, and never part of it.
#[cfg(target_os = "macos")]
fn show(title: &str, body: &str) -> std::io::Result<()> {
    let display = "display notification (item 2 of argv) with title (item 1 of argv)";
    let script = ["-e", "on run argv", "-e", display, "-e", "end run"];
    run(std::process::Command::new("/usr/bin/osascript").args(script).args([title, body]))
}

/// The texts reach the script in variables, and become text nodes. Windows shows a toast only for a
/// registered app, so the script uses the id of PowerShell.
#[cfg(windows)]
fn show(title: &str, body: &str) -> std::io::Result<()> {
    use std::os::windows::process::CommandExt;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const SCRIPT: &str = "$ErrorActionPreference = 'Stop'; \
        $manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]; \
        $toast = $manager::GetTemplateContent('ToastText02'); \
        $lines = $toast.GetElementsByTagName('text'); \
        [void]$lines.Item(0).AppendChild($toast.CreateTextNode($env:CHRONICLE_TITLE)); \
        [void]$lines.Item(1).AppendChild($toast.CreateTextNode($env:CHRONICLE_BODY)); \
        $app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'; \
        $manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($toast))";
    run(std::process::Command::new("powershell.exe")
        .args(["-NoProfile", "-NonInteractive", "-Command", SCRIPT])
        .envs([("CHRONICLE_TITLE", title), ("CHRONICLE_BODY", body)])
        .creation_flags(CREATE_NO_WINDOW))
}

/// Runs a program without this process's stdin and stdout, which may carry MCP.
#[cfg(not(target_os = "linux"))]
fn run(command: &mut std::process::Command) -> std::io::Result<()> {
    let output = command.output()?;
    let complaint = || std::io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned());
    if output.status.success() { Ok(()) } else { Err(complaint()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_short_line_of_plain_text() {
        assert_eq!(plain("claude-code/2.1 (cli)"), "claude-code/2.1 (cli)");
        assert_eq!(plain("<b>a</b>\n\\n&amp;”\u{202e}助手"), "b a /b n amp 助手");
        assert_eq!(plain(&"é".repeat(500)).chars().count(), NAME_CHARACTERS);
    }
}
