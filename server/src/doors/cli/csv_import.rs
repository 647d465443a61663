//! Implements `chronicle import --db`, whose flags are those of neo4j-admin.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use chronicle_lang::Map;
use chronicle_lang::bulk::{self, Content, Group, Settings};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use crate::app::counted;
use crate::doors::query;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum IdType {
    String,
    Integer,
}

#[derive(Args)]
#[command(next_help_heading = "CSV files, with --db")]
#[group(requires = "db")]
pub struct CsvImport {
    /// Files of nodes, of which the first has the header
    #[arg(long, value_name = "[LABEL[:LABEL]=]FILE[,FILE]")]
    nodes: Vec<String>,
    /// Files of relationships, of which the first has the header
    #[arg(long, value_name = "[TYPE=]FILE[,FILE]")]
    relationships: Vec<String>,
    /// What separates cells, such as '|' or TAB [default: the header shows it]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    delimiter: Option<char>,
    /// What separates labels and the items of a list [default: ;]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    array_delimiter: Option<char>,
    /// What encloses a cell that holds the delimiter [default: "]
    #[arg(long, value_name = "CHAR", value_parser = character)]
    quote: Option<char>,
    /// How ids are stored [default: string]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    id_type: Option<IdType>,
    /// Leave out a relationship whose start or end is unknown
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    skip_bad_relationships: Option<bool>,
    /// Leave out a node whose id an earlier node has
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    skip_duplicate_nodes: Option<bool>,
    /// Leave out cells that have no column in the header
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ignore_extra_columns: Option<bool>,
    /// With =false, store a cell that is written "" as an empty string
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ignore_empty_strings: Option<bool>,
    /// Remove the spaces around text
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    trim_strings: Option<bool>,
    /// Has no effect, because a quoted cell may always span lines
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    multiline_fields: Option<bool>,
    /// Is refused unless the database is empty, because an import never deletes
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    overwrite_destination: Option<bool>,
}

/// Reads a character, `TAB`, `\t`, or a code point such as `U+007C`.
fn character(text: &str) -> Result<char> {
    if text.eq_ignore_ascii_case("tab") || text == r"\t" {
        return Ok('\t');
    }
    let code = text.strip_prefix("U+").and_then(|hex| u32::from_str_radix(hex, 16).ok());
    code.and_then(char::from_u32)
        .or_else(|| text.parse().ok())
        .context("write one character, TAB, or a code such as U+007C")
}

/// Splits `Label:Label=file,file` into its names and its files. A file whose own name has `=` or
/// `,` is taken whole.
fn split(flag: &str) -> Result<(Option<&str>, Vec<PathBuf>)> {
    let exists = |text: &str| Path::new(text).is_file();
    let first = flag.split(',').next().unwrap_or_default();
    let named = flag.split_once('=').filter(|_| !exists(flag) && !exists(first));
    let files = named.map_or(flag, |(_, files)| files);
    let files: Vec<_> = if exists(files) { vec![files] } else { files.split(',').collect() };
    ensure!(!files.contains(&""), "`{flag}` lacks the name of a file");
    let names = named.map(|(names, _)| names.trim()).filter(|names| !names.is_empty());
    Ok((names, files.into_iter().map(PathBuf::from).collect()))
}

impl CsvImport {
    fn groups(&self, mut files: Vec<PathBuf>) -> Result<Vec<Group>> {
        // neo4j-admin takes the name of a database beside its flags.
        if let [name] = &files[..]
            && !self.nodes.is_empty()
            && !name.is_file()
            && name.to_string_lossy().chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            let name = name.display();
            terminal::note(&format!(
                "Ignored `{name}`, which is no file. --db names the database."
            ));
            files.clear();
        }
        let bare = |file| Group { content: Content::Either, files: vec![file] };
        let mut groups: Vec<_> = files.into_iter().map(bare).collect();
        for flag in &self.nodes {
            let (labels, files) = split(flag)?;
            let labels = labels.unwrap_or_default().split(':').map(str::trim);
            let labels = labels.filter(|label| !label.is_empty()).map(String::from).collect();
            groups.push(Group { content: Content::Nodes(labels), files });
        }
        for flag in &self.relationships {
            let (kind, files) = split(flag)?;
            groups.push(Group { content: Content::Relationships(kind.map(String::from)), files });
        }
        Ok(groups)
    }

    fn settings(&self) -> Result<Settings> {
        let usual = Settings::default();
        let quote = self.quote.unwrap_or(usual.quote);
        if self.delimiter == Some(quote) {
            bail!("--delimiter and --quote must differ");
        }
        Ok(Settings {
            delimiter: self.delimiter,
            array_delimiter: self.array_delimiter.unwrap_or(usual.array_delimiter),
            quote,
            integer_ids: self.id_type == Some(IdType::Integer),
            skip_bad_relationships: self.skip_bad_relationships == Some(true),
            skip_duplicate_nodes: self.skip_duplicate_nodes == Some(true),
            ignore_extra_columns: self.ignore_extra_columns == Some(true),
            ignore_empty_strings: self.ignore_empty_strings != Some(false),
            trim_strings: self.trim_strings == Some(true),
        })
    }

    pub fn run(&self, folder: &Path, files: Vec<PathBuf>) -> Result<()> {
        let (groups, settings) = (self.groups(files)?, self.settings()?);
        let (db, started) = (query::open_plain(folder)?, Instant::now());
        if self.overwrite_destination == Some(true) {
            let is_empty = db.query("MATCH () RETURN 1 LIMIT 1", &Map::new())?.rows.is_empty();
            ensure!(
                is_empty,
                "an import never overwrites; delete {} first, or leave out \
                 --overwrite-destination to add to it",
                folder.display()
            );
        }
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{bar:30} {percent}% {msg}")?);
        let loaded = bulk::load_with(db.store(), &groups, &settings, |progress| {
            let stage = if progress.bytes_read == progress.bytes_total { ", writing" } else { "" };
            bar.set_length(progress.bytes_total);
            bar.set_position(progress.bytes_read);
            bar.set_message(format!(
                "{} nodes, {} relationships{stage}",
                progress.nodes, progress.relationships
            ));
        });
        bar.finish_and_clear();
        let loaded =
            loaded.map_err(|error| anyhow::anyhow!("{}\nNothing was loaded.", error.render("")))?;
        let seconds = started.elapsed().as_secs_f64();
        terminal::print(&format!(
            "Loaded {} and {} in {seconds:.1} s.",
            counted(loaded.nodes as usize, "node"),
            counted(loaded.relationships as usize, "relationship")
        ))?;
        for (count, noun, why) in [
            (loaded.skipped_nodes, "node", "with the id of an earlier one"),
            (loaded.skipped_relationships, "relationship", "with an unknown start or end"),
        ] {
            if count > 0 {
                terminal::print(&format!("Skipped {} {why}.", counted(count as usize, noun)))?;
            }
        }
        Ok(())
    }
}
