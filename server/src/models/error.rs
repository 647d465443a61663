//! Defines the reasons why a model can fail to give a usable answer.

use chronicle_capture::history;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings cannot work as they are.
    #[error("{0}")]
    Setup(String),
    #[error("cannot reach the model at {0}: {1}")]
    Unreachable(String, String),
    #[error("the model's account is out of credit: {0}")]
    NoCredit(String),
    /// `param` is the part of the request that the API objects to, if it says.
    #[error("the model's API answered {status}: {message}")]
    Api { status: u16, param: String, message: String },
    #[error("the model declined to answer")]
    Declined,
    #[error("the model's reply was cut off, and has been discarded")]
    CutOff,
    #[error("the model's reply was empty, or not in the form of the provider's API")]
    Garbled,
    #[error("the prompt has {tokens} tokens, and `llm_prompt_tokens` allows {cap}")]
    TooLarge { tokens: usize, cap: usize },
    #[error(
        "today's {0} calls to models are used up: wait until tomorrow, or raise `llm_daily_calls`"
    )]
    DailyCap(u64),
    #[error("the model was turned off or changed during the call, so its reply was dropped")]
    TurnedOff,
    #[error("the call to the model was cancelled")]
    Cancelled,
    #[error(transparent)]
    History(#[from] history::Error),
    #[error(transparent)]
    Home(#[from] chronicle_capture::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
