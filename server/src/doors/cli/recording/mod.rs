//! The commands that start, stop, set up and examine recording.

mod config;
mod record;

use std::time::Duration;

use anyhow::{Result, ensure};
use chronicle_capture::home::Home;
use chronicle_capture::live::{self, Status};
use jiff::tz::TimeZone;

use crate::setup::autostart;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record the screen as a session
    Record(record::Record),
    /// End a session
    Stop {
        /// The session's number [default: all that are running]
        id: Option<u64>,
    },
    /// Capture nothing for a while, whichever process is capturing
    Pause {
        /// How long, such as 15m [default: until `resume`]
        #[arg(value_parser = live::parse_duration)]
        duration: Option<Duration>,
    },
    /// End a pause
    Resume,
    /// Show or change settings
    Config(config::Config),
    /// Try what this machine can capture, and say how to fix what it cannot
    Doctor {
        #[arg(long)]
        json: bool,
    },
    /// Run `chronicle serve` at login, or stop doing so
    Autostart { switch: autostart::Switch },
}

impl Command {
    pub fn run(self) -> Result<()> {
        let home = &Home::from_env()?;
        match self {
            Command::Record(command) => command.run(home),
            Command::Stop { id } => record::stop(home, id),
            Command::Pause { duration } => pause(home, duration),
            Command::Resume => terminal::print(if live::resume(home)? {
                "Resumed."
            } else {
                "Capture was not paused."
            }),
            Command::Config(command) => command.run(home),
            Command::Doctor { json } => doctor(home, json),
            Command::Autostart { switch } => autostart::run(home, switch),
        }
    }
}

fn pause(home: &Home, length: Option<Duration>) -> Result<()> {
    let local = |until: jiff::Timestamp| {
        until
            .to_zoned_datetime(TimeZone::system())
            .strftime("%Y-%m-%d %H:%M:%S %:z, or ")
            .to_string()
    };
    let until = live::pause(home, length)?.until.map(local).unwrap_or_default();
    terminal::print(&format!("Paused until {until}`chronicle resume`."))
}

fn doctor(home: &Home, json: bool) -> Result<()> {
    let mut checks = live::doctor(home);
    checks.push(crate::models::check(home));
    if json {
        terminal::print_json(&serde_json::json!({ "checks": checks }))?;
    } else {
        for check in &checks {
            let status = match check.status {
                Status::Ok => "ok",
                Status::Warning => "warning",
                Status::Failed => "FAILED",
            };
            let fix =
                check.fix.as_ref().map(|fix| format!("\n{:26}fix: {fix}", "")).unwrap_or_default();
            terminal::print(&format!("{status:8}{:18}{}{fix}", check.name, check.detail))?;
        }
    }
    ensure!(
        checks.iter().all(|check| check.status != Status::Failed),
        "nothing can be recorded until what failed is fixed"
    );
    Ok(())
}
