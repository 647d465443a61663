//! Declares the operation that says how to connect each MCP client. Only `chronicle mcp install`
//! edits a client's files.

use anyhow::Result;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Table;
use crate::app::grants;
use crate::ops::Effect::Reads;
use crate::ops::Method::Get;
use crate::ops::{Call, Failure, Operation};
use crate::setup::address;
use crate::setup::clients::{Client, ClientStatus, Machine, snippet};

#[derive(Deserialize, JsonSchema)]
struct ClientsArgs {
    /// Where the caller reaches this server, for the snippets. CHRONICLE_PUBLIC_URL comes first.
    url: Option<String>,
    /// Give the clients in the snippets only what this profile permits.
    profile: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Clients {
    clients: Vec<ClientSetup>,
}

#[derive(Serialize, JsonSchema)]
struct ClientSetup {
    #[serde(flatten)]
    status: ClientStatus,
    /// Paste this text into the client's configuration.
    snippet: String,
}

pub(super) fn declare(table: &mut Table) {
    let about =
        "The MCP clients that Chronicle knows, which are set up, and what to paste into each.";
    table.add(Operation::declare("clients", Reads, about, list).route(Get, "/clients"));
}

fn list(call: &Call, args: ClientsArgs) -> Result<Clients> {
    let base = match (address::public_url()?, &args.url) {
        (None, Some(text)) => {
            let url = address::web_url(text)
                .ok_or_else(|| Failure::invalid("`url` must begin with http:// or https://"))?;
            url.origin().ascii_serialization()
        }
        _ => address::base_url()?,
    };
    let profile = args.profile.map(|name| grants::require(call.home(), &name)).transpose()?;
    let machine = Machine::current()?.with_profile(profile.map(|it| it.name).into());
    let describe = |client: &Client| {
        Ok(ClientSetup {
            status: client.status(&machine),
            snippet: snippet(*client, &machine, &base)?,
        })
    };
    Ok(Clients { clients: Client::value_variants().iter().map(describe).collect::<Result<_>>()? })
}
