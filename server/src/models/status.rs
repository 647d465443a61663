//! Describes what is sent to which model, in the same words for every interface.

use anyhow::Result;
use chronicle_capture::history::History;
use chronicle_capture::home::Home;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::recorder::{self, Check};
use schemars::JsonSchema;
use serde::Serialize;

use super::config::{Keys, ModelConfig, Purpose};
use super::provider::{PROVIDERS, ProviderInfo};
use super::{LAST_ERROR, daily_calls};

/// Describes how models are configured, as the server process sees it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ModelStatus")]
pub struct Status {
    enabled: bool,
    #[serde(flatten)]
    main: ModelDestination,
    ask: Option<ModelDestination>,
    /// Says why the settings cannot work.
    pub problem: Option<String>,
    pub sends: Vec<String>,
    pub last_llm_error: Option<String>,
    last_llm_error_at: Option<String>,
    calls_today: u64,
    daily_calls: u64,
    providers: &'static [ProviderInfo],
}

#[derive(Default, Serialize, JsonSchema)]
struct ModelDestination {
    provider: Option<&'static str>,
    model: Option<String>,
    base_url: Option<String>,
    local: Option<bool>,
    key_source: Option<&'static str>,
}

impl From<&ModelConfig> for ModelDestination {
    fn from(config: &ModelConfig) -> Self {
        ModelDestination {
            provider: Some(config.provider.name),
            model: Some(config.model.clone()),
            base_url: Some(config.address()),
            local: Some(config.is_local()),
            key_source: config.key.as_ref().map(|key| key.source),
        }
    }
}

struct ModelConfigs {
    main: Option<ModelConfig>,
    ask: Option<ModelConfig>,
    problem: Option<String>,
    settings: Settings,
}

impl ModelConfigs {
    fn read(home: &Home) -> ModelConfigs {
        let [main, ask] =
            [Purpose::Write, Purpose::Ask].map(|it| ModelConfig::read(home, it, Keys::Home));
        ModelConfigs {
            problem: main.as_ref().err().or(ask.as_ref().err()).map(ToString::to_string),
            main: main.ok().flatten(),
            ask: ask.ok().flatten(),
            settings: Settings::load(home).unwrap_or_default(),
        }
    }

    fn refinement(&self) -> Option<String> {
        let when = match self.settings.llm_auto_tune {
            true => "When a recording ends, and on `graph tune`,",
            false => "On `graph tune`,",
        };
        let to = self.main.as_ref()?.destination();
        Some(format!("{when} its titles, addresses and masked text go to {to}."))
    }

    fn sends(&self) -> Vec<String> {
        let sentence = |what, to: &ModelConfig| format!("{what} to {}.", to.destination());
        let files = "Context files and prompt pipes send their evidence";
        let files = self.main.as_ref().map(|to| sentence(files, to));
        let ask = "Ask sends your question and the matching history";
        let ask = self.ask.as_ref().map(|to| sentence(ask, to));
        [self.refinement(), files, ask].into_iter().flatten().collect()
    }
}

pub fn status(home: &Home, history: &History) -> Result<Status> {
    let configs = ModelConfigs::read(home);
    let last = history.reply(LAST_ERROR)?.unwrap_or_default();
    Ok(Status {
        enabled: configs.main.is_some(),
        main: configs.main.as_ref().map(ModelDestination::from).unwrap_or_default(),
        ask: configs.ask.as_ref().map(ModelDestination::from),
        sends: configs.sends(),
        last_llm_error: last["message"].as_str().map(String::from),
        last_llm_error_at: last["at"].as_str().map(String::from),
        calls_today: daily_calls::calls_today(home),
        daily_calls: configs.settings.llm_daily_calls.ceil() as u64,
        problem: configs.problem,
        providers: &PROVIDERS,
    })
}

/// Returns the notice to show when a recording starts, if a model is on.
pub fn notice(home: &Home) -> Option<String> {
    let configs = ModelConfigs::read(home);
    configs.refinement().or(configs.problem.map(|why| format!("No model will refine it: {why}.")))
}

/// Returns the line about models for `chronicle doctor`. It calls no model.
pub fn check(home: &Home) -> Check {
    let configs = ModelConfigs::read(home);
    let sends = configs.sends().join(" ");
    let (status, detail, fix) = match configs.problem {
        Some(problem) => {
            let fix = "correct it, or run `chronicle config llm_provider off`";
            (
                recorder::Status::Warning,
                format!("{problem}. {sends}").trim().into(),
                Some(fix.into()),
            )
        }
        None if sends.is_empty() => {
            (recorder::Status::Ok, "off: nothing is sent anywhere".into(), None)
        }
        None => (recorder::Status::Ok, sends, None),
    };
    Check { name: "models", status, detail, fix }
}
