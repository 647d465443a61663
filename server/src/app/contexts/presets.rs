//! Defines the kinds of context file. Each has a stored query in `queries/files/` and a template.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    /// Describes what the file holds. A model that writes the file is given the same description.
    pub about: &'static str,
    #[serde(skip)]
    pub(super) query: &'static str,
    #[serde(skip)]
    pub(super) template: &'static str,
}

macro_rules! preset {
    ($name:literal, $query:literal, $title:literal, $about:literal) => {
        Preset {
            name: $name,
            title: $title,
            about: $about,
            query: $query,
            template: include_str!(concat!("../../../templates/", $name, ".md.jinja")),
        }
    };
}

pub static PRESETS: [Preset; 8] = [
    preset!(
        "general",
        "general_file",
        "General",
        "What was worked on, where it stopped, the main windows and pages, people and meetings"
    ),
    preset!(
        "data-analysis",
        "data_analysis_file",
        "Data analysis",
        "Data sets, sheets and dashboards, queries, fields, definitions and figures"
    ),
    preset!(
        "job-application",
        "job_application_file",
        "Job application",
        "Postings, their requirements, your documents, contacts, dates, and work to point to"
    ),
    preset!(
        "coding",
        "coding_file",
        "Coding",
        "Repositories, files, pull requests, tickets, errors, commands and look-ups"
    ),
    preset!(
        "research",
        "research_file",
        "Research",
        "Searches, sources with their main points, themes, passages copied and open questions"
    ),
    preset!(
        "writing",
        "writing_file",
        "Writing",
        "Drafts as last seen, feedback, references, and names and terms as they are spelled"
    ),
    preset!(
        "meeting-follow-up",
        "meeting_follow_up_file",
        "Meeting follow-up",
        "Who said what, decisions, questions, later messages, and who is to do what"
    ),
    preset!(
        "customer-work",
        "customer_work_file",
        "Customer work",
        "For each customer what was asked and done and by whom, then messages and dates"
    ),
];

/// Only pipes can use this preset.
pub static STANDUP: Preset = preset!(
    "standup",
    "standup_file",
    "Stand-up",
    "What was done, what is next, what is in the way"
);

pub static PRESET_NAMES: [&str; PRESETS.len()] = {
    let (mut names, mut at) = ([""; PRESETS.len()], 0);
    while at < names.len() {
        names[at] = PRESETS[at].name;
        at += 1;
    }
    names
};

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }
}
