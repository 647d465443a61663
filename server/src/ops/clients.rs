//! How to connect each MCP client. Editing a client's files is left to `chronicle mcp install`.

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::Effect::Reads;
use super::Method::Get;
use super::{Arguments, Call, Failure, Operation, Param, Reply};
use crate::doors::http;
use crate::setup::clients::{Client, Machine, snippet};

pub(super) fn operations() -> Vec<Operation> {
    let about =
        "The MCP clients that Chronicle knows, which are set up, and what to paste into each.";
    let url =
        "Where the caller reaches this server, for the snippets. CHRONICLE_PUBLIC_URL comes first.";
    vec![
        Operation::new("clients", Reads, about, list)
            .at(Get, "/clients")
            .takes([Param::text("url", url)]),
    ]
}

fn list(_: &Call, arguments: &Arguments) -> Result<Reply> {
    let base = match (http::public_url()?, arguments.text("url")) {
        (None, Some(text)) => {
            let url = http::web_url(text)
                .ok_or_else(|| Failure::invalid("`url` must begin with http:// or https://"))?;
            url.origin().ascii_serialization()
        }
        _ => http::base_url()?,
    };
    let machine = Machine::current()?;
    let describe = |client: &Client| -> Result<Value> {
        let mut described = client.describe(&machine);
        described["snippet"] = snippet(*client, &machine, &base)?.into();
        Ok(described)
    };
    let clients = Client::value_variants().iter().map(describe).collect::<Result<Value>>()?;
    Reply::data(json!({"clients": clients}))
}
