//! Implements `chronicle mcp`, `serve` and `bolt`, the only commands that start an async runtime.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chronicle_capture::home::{Home, profiles};
use chronicle_capture::recorder::{CaptureMode, Capturer};
use clap::{Args, Subcommand, ValueEnum};

use super::database::StatementLimits;
use crate::app::grants;
use crate::doors::{bolt, http, mcp, query};
use crate::ops::Service;
use crate::process::memory;
use crate::setup::address;
use crate::setup::clients::{self, Client, ClientStatus, Machine, ProfileChoice};
use crate::terminal;

#[derive(Args)]
pub struct Serve {
    /// The address to listen on; any but loopback needs CHRONICLE_TOKEN
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free port
    #[arg(long, default_value_t = address::DEFAULT_PORT)]
    port: u16,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let server = http::Server::bind(&self.host, self.port)?;
        let home = Home::from_env()?;
        let service = Service::new(home.clone(), true);
        crate::app::pipes::start_scheduler(service.core()?)?;
        let _capturer = Capturer::spawn(home, CaptureMode::AlwaysOn, memory::release_at_once);
        until_stopped(Some(service.clone()), server.run(service))
    }
}

#[derive(Args)]
pub struct Bolt {
    /// Serve the plain graph database in DIR, or `:memory:`, instead of your history
    #[arg(long, value_name = "DIR")]
    db: Option<PathBuf>,
    /// The address to listen on; any but loopback needs CHRONICLE_TOKEN or a profile's token
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 picks a free port
    #[arg(long, default_value_t = bolt::DEFAULT_PORT)]
    port: u16,
    /// Let clients write to your history. They can always write to a --db
    #[arg(long)]
    allow_writes: bool,
    /// Roll back a transaction that has written and is then idle this long; 0 never does
    #[arg(long, value_name = "TIME", value_parser = query::time_limit, default_value = "1m")]
    idle_timeout: Duration,
    #[command(flatten)]
    limits: StatementLimits,
}

impl Bolt {
    pub fn run(self) -> Result<()> {
        let (target, service) = match &self.db {
            Some(folder) => {
                let db = query::open_plain_only(folder, "to serve it, leave out --db")?;
                (bolt::Target::Plain(Box::new(db)), None)
            }
            None => {
                let (service, allows_writes) =
                    (Service::new(Home::from_env()?, false), self.allow_writes);
                (bolt::Target::History { service: service.clone(), allows_writes }, Some(service))
            }
        };
        let StatementLimits { timeout, memory } = self.limits;
        let limits = bolt::Limits { timeout, memory, idle_writer: self.idle_timeout };
        until_stopped(service, bolt::Server::bind(&self.host, self.port, target, limits)?.run())
    }
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Mcp {
    #[command(subcommand)]
    command: Option<McpCommand>,
    #[command(flatten)]
    stdio: Stdio,
}

#[derive(Args)]
struct Stdio {
    /// Never capture in this process; start_recording then needs `chronicle serve`
    #[arg(long)]
    no_record: bool,
    /// Give the client only what this profile permits
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

#[derive(Subcommand)]
enum McpCommand {
    /// Serve one client on stdin and stdout (the default)
    Stdio(Stdio),
    /// List the clients that Chronicle knows, and which are set up
    Clients {
        #[arg(long)]
        json: bool,
    },
    /// Print what to paste into a client
    Config {
        client: Client,
        /// Give the client only what this profile permits
        #[arg(long, value_name = "NAME")]
        profile: Option<String>,
    },
    /// Add Chronicle to a client's configuration, keeping a backup
    Install {
        client: Client,
        /// Edit this file instead of the client's usual one
        #[arg(long, value_name = "FILE")]
        path: Option<PathBuf>,
        /// Show the change without making it
        #[arg(long)]
        dry_run: bool,
        /// Give the client only what this profile permits. Without it, the client keeps its profile
        #[arg(long, value_name = "NAME")]
        profile: Option<String>,
        /// Take the client's profile away, which gives it full access
        #[arg(long, conflicts_with = "profile")]
        no_profile: bool,
    },
}

impl Mcp {
    pub fn run(self) -> Result<()> {
        match self.command.unwrap_or(McpCommand::Stdio(self.stdio)) {
            McpCommand::Stdio(Stdio { no_record, profile }) => {
                let (home, profile) = (Home::from_env()?, existing(profile)?);
                let _capturer = (!no_record).then(|| {
                    Capturer::spawn(home.clone(), CaptureMode::Sessions, memory::release_at_once)
                });
                let service = Service::new(home, !no_record);
                until_stopped(Some(service.clone()), mcp::serve_stdio(service, profile))
            }
            McpCommand::Clients { json } => list_clients(json),
            McpCommand::Config { client, profile } => {
                let machine = Machine::current()?.with_profile(existing(profile)?.into());
                if let (Some(file), false) =
                    (client.files(&machine).first(), client == Client::ClaudeCode)
                {
                    terminal::note(&format!("Merge this into {}:", file.display()));
                }
                terminal::print(&clients::snippet(client, &machine, &address::base_url()?)?)
            }
            McpCommand::Install { client, path, dry_run, profile, no_profile } => {
                let choice =
                    if no_profile { ProfileChoice::Remove } else { existing(profile)?.into() };
                let machine = Machine::current()?.with_profile(choice);
                terminal::print(&clients::install(client, &machine, path, dry_run)?)?;
                if super::encryption::has_passphrase(&Home::from_env()?) {
                    terminal::note(
                        "The history is behind a passphrase, which the client cannot ask for. Add \
                         CHRONICLE_PASSPHRASE to the server's environment in that file.",
                    );
                }
                Ok(())
            }
        }
    }
}

/// Passes on the name of a profile, and fails if there is no such profile.
fn existing(profile: Option<String>) -> Result<Option<String>> {
    profile.map(|name| Ok(grants::require(&Home::from_env()?, &name)?.name)).transpose()
}

fn list_clients(json: bool) -> Result<()> {
    let machine = Machine::current()?;
    let all: Vec<_> = Client::value_variants().iter().map(|it| it.status(&machine)).collect();
    if json {
        return terminal::print_json(&all);
    }
    let home = Home::from_env()?;
    let described = |name: String| match profiles::get(&home, &name) {
        Ok(None) => format!("{name} (removed: no access)"),
        _ => name,
    };
    let row = |client: ClientStatus| {
        let state = match (client.installed, client.installable) {
            (true, _) => "installed",
            (false, true) => "mcp install",
            (false, false) => "mcp config",
        };
        let profile = client.profile.map(described).unwrap_or_default();
        vec![client.name, state.into(), profile, client.files.join("\n")]
    };
    terminal::print(&terminal::table(
        &["client", "set-up", "profile", "file"],
        all.into_iter().map(row),
    ))
}

/// Runs a server until it ends or the process is told to stop, so that the caller's recorder can
/// save its last frames.
fn until_stopped(
    service: Option<Arc<Service>>,
    server: impl Future<Output = Result<()>>,
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(8 << 20)
        .thread_keep_alive(memory::SPARE_THREAD)
        .build()?;
    let result = runtime.block_on(async {
        tokio::select! {
            // Listen for signals before anyone is told that the server is up.
            biased;
            stopped = stop_signal() => stopped.map_err(Into::into),
            ended = server => ended,
        }
    });
    // Do not wait for other threads. One that reads stdin cannot be woken, and an unfinished write
    // is never committed.
    runtime.shutdown_background();
    service.inspect(|service| service.flush_log());
    result
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
