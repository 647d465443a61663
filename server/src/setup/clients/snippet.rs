//! Produces the text that a user pastes into a client by hand. A snippet names the token's
//! variable, and never includes its value.

use std::ffi::OsStr;

use anyhow::Result;
use serde_json::json;

use super::{Client, Machine, ProfileChoice, SERVER, System, install, merge};

/// Returns the text that connects `client` to Chronicle. `base` is the URL at which `serve` can be
/// reached.
pub fn snippet(client: Client, machine: &Machine, base: &str) -> Result<String> {
    // JSON strings and maps are also valid YAML and Python.
    let (program, variables) = (json!(machine.program), json!(machine.server_variables()));
    let words = machine.profile.arguments(&[]);
    // A profile's name may look like a number, which YAML would not read as text.
    let yaml = |word: &String| if word == "mcp" { word.clone() } else { json!(word).to_string() };
    let arguments = words.iter().map(yaml).collect::<Vec<_>>().join(", ");
    let arguments_json = json!(words);
    Ok(match (client, client.layout()) {
        (Client::ClaudeCode, _) => {
            let words = install::claude_arguments(machine);
            let words: Vec<_> = words.iter().map(|word| quote(word, machine.system)).collect();
            format!("claude {}", words.join(" "))
        }
        (_, Some(layout)) => merge::merge(layout, "", machine)?,
        (Client::Continue, _) => format!(
            "\
mcpServers:
  - name: {SERVER}
    command: {program}
    args: [{arguments}]
    env: {variables}"
        ),
        (Client::Goose, _) => format!(
            "\
extensions:
  {SERVER}:
    name: {SERVER}
    type: stdio
    cmd: {program}
    args: [{arguments}]
    envs: {variables}
    enabled: true
    timeout: 300"
        ),
        (Client::GeminiApi, _) => format!(
            r#"# pip install google-genai mcp
import asyncio

from google import genai
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

server = StdioServerParameters(command={program}, args={arguments_json}, env={variables})


async def main() -> None:
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        reply = await genai.Client().aio.models.generate_content(
            model="gemini-flash-latest",
            contents="What was I working on?",
            config=genai.types.GenerateContentConfig(tools=[session]),
        )
        print(reply.text)


asyncio.run(main())"#
        ),
        (_, None) => {
            let has_token = machine.variables.contains_key(OsStr::new("CHRONICLE_TOKEN"));
            let (hint, variable) = match &machine.profile {
                ProfileChoice::Set(name) => (
                    format!(
                        "# Set PROFILE_TOKEN to what `chronicle profile token {name}` prints.\n"
                    ),
                    Some("PROFILE_TOKEN"),
                ),
                _ => (String::new(), has_token.then_some("CHRONICLE_TOKEN")),
            };
            let token = variable.map(|name| format!("  -H \"Authorization: Bearer ${name}\" \\\n"));
            let token = token.unwrap_or_default();
            let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_context","arguments":{"task":"what was I doing?"}}}"#;
            format!(
                "{hint}curl {} \\\n{token}  -H 'Content-Type: application/json' \\\n  \
                 -H 'Accept: application/json, text/event-stream' \\\n  -d '{call}'",
                quote(&format!("{base}/mcp"), System::Linux)
            )
        }
    })
}

/// Quotes `word` as one argument for the system's usual shell, which is PowerShell on Windows and a
/// POSIX shell elsewhere.
fn quote(word: &str, system: System) -> String {
    let plain = |character: char| character.is_alphanumeric() || "/-_.:=".contains(character);
    match system {
        _ if word.chars().all(plain) => word.to_owned(),
        System::Windows => format!("'{}'", word.replace('\'', "''")),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
