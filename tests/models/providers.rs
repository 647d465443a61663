//! Tests choosing a provider, finding its key and using its dialect of the API.

use serde_json::json;

use super::mock::{KEY, Mock, MockReply};
use super::{Fixture, role, traits};
use crate::agents::Server;
use crate::support::{Sandbox, assert_has, fails, succeeds};

#[test]
fn newer_openai_models_get_what_they_need() {
    let fixture = Fixture::small();
    for (model, paths) in [
        ("gpt-4.1-mini", &["chat"][..]),
        ("gpt-5.6", &["chat", "chat"]),
        ("o3", &["chat", "chat"]),
        ("gpt-6-astra", &["responses"]),
        ("gpt-6.1-sol", &["responses"]),
        ("next-big-thing", &["chat", "responses"]),
    ] {
        let before = fixture.mock.log().len();
        fixture.set("llm_model", model);
        assert_eq!(fixture.tune([role(model)])["model"], model);
        assert_eq!(traits(&fixture.sandbox), json!([format!("role: {model}")]));
        let log = fixture.mock.log();
        let used: Vec<_> =
            log[before..].iter().map(|it| it.path.split('/').nth(2).unwrap()).collect();
        assert_eq!(used, paths, "{model}");
    }
    assert_has(&fixture.failure([role("x").ending("length")]).0, "cut off");
    assert_has(&fixture.failure([role("x").ending("refusal")]).0, "declined");
}

#[test]
fn anthropic_is_spoken_to_in_its_own_way() {
    let fixture = Fixture::small();
    fixture.set("llm_provider", "Anthropic");
    assert_has(&fixture.failure([]).0, "ANTHROPIC_API_KEY");
    fixture.set("anthropic_api_key", KEY);
    fixture.set("llm_base_url", fixture.mock.url.trim_end_matches("/v1"));
    fixture.tune([
        MockReply::error(529, "overloaded"),
        MockReply::error(429, "rate_limit"),
        role("lead"),
    ]);
    assert_eq!(traits(&fixture.sandbox), json!(["role: lead"]));
    for (end, why) in
        [("length", "cut off"), ("refusal", "declined"), ("schema_enforcement_failed", "form")]
    {
        assert_has(&fixture.failure([role("x").ending(end)]).0, why);
    }
    let broke = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"}});
    assert_has(&fixture.failure([MockReply::raw(400, broke)]).0, "out of credit");
    fixture.mock.script([MockReply::text("On Thursday [frame 1].")]);
    assert_eq!(
        fixture.json(&["ask", "when does BILL-142 ship?"])["answer"],
        "On Thursday [frame 1]."
    );
    assert!(fixture.mock.log().iter().all(|it| !it.headers.contains_key("authorization")));
}

#[test]
fn a_local_server_gets_no_key_and_may_call_no_tool() {
    let (fixture, local) = (Fixture::small(), Mock::keyless());
    fixture.set("llm_provider", "ollama");
    fixture.set("llm_base_url", &local.url);
    assert_has(&fixture.failure([]).0, "chronicle config llm_model NAME");
    fixture.set("llm_model", "small");
    for name in ["ollama", "llama.cpp", "LM Studio"] {
        fixture.set("llm_provider", name);
        local.script([MockReply::text("add_trait(maya)")]);
        assert_has(fixture.tune([])["message"].as_str().unwrap(), "proposed no patch");
    }
    local.script([MockReply::text("<think>Hm.</think>\nThursday")]);
    assert_eq!(fixture.json(&["ask", "when does BILL-142 ship?"])["answer"], "Thursday");
    assert!(local.log().iter().all(|it| !it.headers.contains_key("authorization")));
    assert_eq!((local.log().len(), fixture.mock.connections()), (4, 0));
}

#[test]
fn a_key_is_looked_for_in_order() {
    let Fixture { sandbox, mock } = Fixture::small();
    let used = |variables: &[(&str, &str)]| {
        let mut command = sandbox.command(&["graph", "tune", "--force"]);
        command.envs(variables.iter().copied()).output().unwrap();
        mock.log().last().unwrap().headers["authorization"].replace("Bearer ", "")
    };
    let other = Mock::start();
    sandbox.ok(&["config", "llm_base_url", &mock.url]);
    sandbox.write(
        ".env",
        format!("OPENAI_API_KEY=here\nOPENAI_BASE_URL={}\nCHRONICLE_LLM_MODEL=x\n", other.url),
    );
    assert_eq!(used(&[]), "here");
    assert_eq!((other.connections(), &mock.requests()[0]["model"]), (0, &json!("gpt-4.1-mini")));

    // Only `graph tune` and `ask` use a key from the current folder.
    assert_has(&sandbox.ok(&["status"]), "Models: off");
    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.get("/llm/status").json(200)["enabled"], false);
    assert_has(&server.post("/graph/tune", json!({})).json(409).to_string(), "no model is on");

    sandbox.ok(&["config", "openai_api_key", "saved"]);
    assert_eq!(used(&[]), "saved");
    sandbox.write("chronicle/.env", "\u{feff}export OPENAI_API_KEY=\"home\"\r\n");
    assert_eq!(used(&[]), "home");
    assert_eq!(used(&[("OPENAI_API_KEY", "set"), ("CHRONICLE_LLM_MODEL", "mine")]), "set");
    assert_eq!(mock.requests().last().unwrap()["model"], "mine");
}

#[test]
fn a_saved_key_is_never_shown() {
    let (sandbox, mock) = (Sandbox::new(), Mock::start());
    let server = Server::start(&sandbox, &[]);
    let changes = json!({"openai_api_key": KEY, "llm_base_url": mock.url, "llm_model": ""});
    let settings = server.post("/settings", changes).json(200);
    assert_eq!(
        (&settings["openai_api_key"], &settings["llm_model"]),
        (&json!("(saved)"), &json!(null))
    );
    // A settings form posts back everything that it received.
    server.post("/settings", settings).json(200);
    let status = server.get("/llm/status").json(200);
    assert_eq!(
        (&status["provider"], &status["key_source"]),
        (&json!("openai"), &json!("settings"))
    );
    assert_eq!(std::fs::read_to_string(sandbox.home().join("keys/openai_api_key")).unwrap(), KEY);
    let file = std::fs::read_to_string(sandbox.home().join("settings.toml")).unwrap();
    for shown in [file, status.to_string(), server.get("/settings").text, sandbox.ok(&["config"])] {
        assert!(!shown.contains(KEY), "{shown}");
    }
    sandbox.ok(&["config", "openai_api_key", "--reset"]);
    assert_eq!(server.get("/llm/status").json(200)["enabled"], false);

    sandbox.write("chronicle/settings.toml", format!("openai_api_key = '{KEY}'"));
    let error = sandbox.fails(&["config"]);
    assert!(error.contains("does not belong") && !error.contains(KEY), "{error}");
}

#[test]
fn an_address_set_over_http_gets_no_earlier_key() {
    let (Fixture { sandbox, .. }, mock) = (Fixture::small(), Mock::start());
    sandbox.ok(&["config", "openai_api_key", "saved-before"]);
    let server = Server::start(&sandbox, &[("OPENAI_API_KEY", "set-before")]);
    let set = |changes| server.post("/settings", changes);
    let sent = |question| {
        let reply = server.post("/ask", json!({"question": question})).json(200);
        (mock.log().pop().unwrap().headers.get("authorization").cloned(), reply["error"].clone())
    };
    // Neither going through a provider that needs no key, nor sending a key that is not saved, may
    // unlock the key.
    set(json!({"llm_provider": "ollama", "LLM-BASE-URL": format!(" {}", mock.url)})).json(200);
    let form = set(json!({"llm_provider": "openai"})).json(200);
    set(form).json(200);
    set(json!({"openai_api_key": "other", "ocr": 3})).json(400);
    let (key, error) = sent("BILL-142?");
    assert_eq!(key, None);
    assert_has(error.as_str().unwrap(), "save the key again");
    assert_has(&sandbox.fails(&["graph", "tune"]), "your key was not sent");

    set(json!({"openai_api_key": KEY})).json(200);
    assert_eq!(sent("BILL-142?"), (Some(format!("Bearer {KEY}")), json!(null)));
    set(json!({"ask_base_url": format!("{}/", mock.url)})).json(200);
    assert_eq!(sent("Thursday?").0, None);
    sandbox.ok(&["config", "ask_base_url", &format!("{}/", mock.url)]);
    assert_eq!(sent("Thursday?").0.unwrap(), "Bearer set-before");
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for (key, value, why) in [
        ("llm_provider", "openia", "one of openai, anthropic"),
        ("ask_base_url", "localhost:8080", "must be like http://"),
        ("llm_base_url", "http://me:secret@127.0.0.1:9/v1", "cannot hold a password"),
        ("openai_api_key", "two words", "one word"),
        ("llm_prompt_tokens", "10", "from 2000"),
    ] {
        assert_has(&sandbox.fails(&["config", key, value]), why);
    }
    let server = Server::start(&sandbox, &[("CHRONICLE_LLM", "gpt")]);
    server.post("/settings", json!({"ask_provider": "nobody"})).json(400);
    assert_has(server.get("/llm/status").json(200)["problem"].as_str().unwrap(), "CHRONICLE_LLM");
}

#[test]
fn ask_may_have_a_provider_of_its_own() {
    let (fixture, local) = (Fixture::small(), Mock::keyless());
    fixture.set("llm_model", "for-openai");
    fixture.set("ask_provider", "llama.cpp");
    fixture.set("ask_base_url", &local.url);
    assert_eq!(fixture.json(&["ask", "BILL-142?"])["model"], "default");
    assert_eq!(fixture.tune([])["model"], "for-openai");
    assert_eq!((local.log().len(), fixture.mock.log().len()), (1, 1));

    // The variable overrides the setting, both to turn models on and to turn them off.
    fixture.set("llm_provider", "off");
    let run =
        |value| fixture.command(&["graph", "tune", "--force"]).env("CHRONICLE_LLM", value).output();
    assert_has(&fails(run("").unwrap()), "no model is on");
    succeeds(run("openai").unwrap());
}
