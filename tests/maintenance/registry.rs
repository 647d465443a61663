//! Tests that the registry of the home's files knows every file that Chronicle writes there.

use chronicle_capture::home::HomeFile;

use super::*;
use crate::agents::Server;

/// Lists the files in the home that the registry does not know.
fn unknown_files(home: &Path) -> Vec<String> {
    let (mut folders, mut unknown) = (vec![home.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(home).unwrap().to_str().unwrap().replace('\\', "/");
            if path.is_dir() {
                folders.push(path);
            } else if HomeFile::of(&name).is_none() {
                unknown.push(name);
            }
        }
    }
    unknown
}

#[test]
fn a_well_used_home_holds_only_registered_files() {
    let sandbox = Sandbox::new();
    for command in [
        "demo",
        "config openai_api_key not-a-real-key",
        "config llm_provider off",
        "contexts new export --session 1",
        "pipes enable timesheet",
        "pipes run timesheet",
        "pause 15m",
        "backup backup.tar",
        "restore backup.tar --force",
        "check",
        "forget --matching zeppelin --yes",
    ] {
        sandbox.ok(&command.split(' ').collect::<Vec<_>>());
    }
    let server = Server::start(&sandbox, &[]);
    server.post("/settings", json!({"llm_base_url": server.base})).json(200);
    drop(server);

    sandbox.write("chronicle/run/stray", "");
    assert_eq!(unknown_files(&sandbox.home()), ["run/stray"]);
}
