//! Lists the files under `queries/`, so that a new stored query needs no edit in Rust.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=queries");
    let mut files = Vec::new();
    for folder in fs::read_dir("queries")? {
        let folder = folder?.path();
        if folder.is_dir() {
            for file in fs::read_dir(folder)? {
                files.push(file?.path());
            }
        }
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cypher"));
    files.sort_by(|one, other| one.file_name().cmp(&other.file_name()));
    if let Some(pair) = files.windows(2).find(|pair| pair[0].file_name() == pair[1].file_name()) {
        return Err(format!("two stored queries have one name: {pair:?}").into());
    }

    let mut list = String::from("&[\n");
    for file in &files {
        let name = file.file_stem().unwrap_or_default();
        let source = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?})"#);
        writeln!(list, "    ({name:?}, include_str!({source})),")?;
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("queries.rs"), list + "]\n")?;
    Ok(())
}
