//! Tests each way in which a model's API can fail, and how Chronicle responds.

use std::time::Duration;

use serde_json::json;

use super::mock::{KEY, Mock, MockReply};
use super::{Fixture, role, traits};
use crate::support::{assert_has, fails};

#[test]
fn an_account_out_of_credit_fails_at_once() {
    let fixture = Fixture::small();
    let codes = [
        "insufficient_quota",
        "credit_balance_exhausted",
        "billing_not_active",
        "project_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
    ];
    let by_type =
        json!({"error": {"message": "Pay up", "type": "insufficient_quota", "code": null}});
    for scripted in codes
        .map(|code| MockReply::error(429, code))
        .into_iter()
        .chain([MockReply::raw(429, by_type)])
    {
        let (error, requests) = fixture.failure([scripted]);
        assert_has(&error, "out of credit");
        assert_eq!(requests, 1);
    }
}

#[test]
fn a_passing_failure_is_tried_three_more_times() {
    let fixture = Fixture::small();
    for (status, code) in [
        (429, "rate_limit_exceeded"),
        (429, "slow_down"),
        (408, "timeout"),
        (409, "conflict"),
        (500, "server_error"),
        (503, "unavailable"),
    ] {
        let (error, requests) = fixture.failure(vec![MockReply::error(status, code); 5]);
        assert_has(&error, &format!("answered {status}: mock says {code}"));
        assert_eq!(requests, 4);
    }
    assert_has(&fixture.sandbox.ok(&["status"]), "Last model error: the model's API answered 503");

    let replies = vec![MockReply::error(500, "server_error"); 3].into_iter().chain([role("lead")]);
    fixture.tune(replies);
    assert_eq!(traits(&fixture.sandbox), json!(["role: lead"]));
    assert_eq!(fixture.json(&["status"])["last_llm_error"], json!(null));
}

#[test]
fn the_wait_is_the_servers_or_else_doubles() {
    let fixture = Fixture::small();
    let busy = || MockReply::error(429, "rate_limit_exceeded");
    let silent = MockReply::raw(502, "<html>Bad gateway</html>");
    // `retry-after-ms` must take precedence. If Chronicle used the 500 seconds, it would give up.
    let precise = busy().header("retry-after", "500").header("retry-after-ms", "300");
    fixture.tune([precise, silent, busy().header("retry-after", "1"), role("lead")]);
    let log = fixture.mock.log();
    for (pair, least) in log.windows(2).zip([300, 1000, 1000]) {
        assert!(pair[1].at - pair[0].at >= Duration::from_millis(least));
    }
    assert_eq!(log.len(), 4);

    for hopeless in [
        busy().header("retry-after", "121"),
        busy().header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
        busy().header("x-should-retry", "false"),
    ] {
        assert_eq!(fixture.failure([hopeless]).1, 1);
    }
}

#[test]
fn a_time_out_is_tried_again() {
    let fixture = Fixture::small();
    fixture.set("llm_timeout", "2");
    fixture.tune([role("late").held(), role("prompt"), role("prompt"), role("prompt")]);
    assert_eq!(traits(&fixture.sandbox), json!(["role: prompt"]));
}

#[test]
fn a_faulty_request_is_not_tried_again() {
    let fixture = Fixture::small();
    for status in [400, 401, 403, 404] {
        let (error, requests) = fixture.failure([MockReply::error(status, "no")]);
        assert_has(&error, &format!("answered {status}"));
        assert_eq!(requests, 1);
    }
    // llama.cpp's codes are numbers, and LM Studio's errors are strings.
    let numbered = json!({"error": {"code": 400, "message": "context is full"}});
    assert_has(&fixture.failure([MockReply::raw(400, numbered)]).0, "context is full");
    assert_has(&fixture.failure([MockReply::raw(200, json!({"error": "no model"}))]).0, "no model");
    for garbled in ["<html>", "{}", "[]", r#"{"choices": [7]}"#] {
        assert_has(&fixture.failure([MockReply::raw(200, garbled)]).0, "not in the form");
    }
}

#[test]
fn a_refused_or_cut_reply_is_neither_used_nor_cached() {
    let fixture = Fixture::small();
    for (end, why) in
        [("refusal", "declined"), ("content_filter", "declined"), ("length", "cut off")]
    {
        let (error, requests) = fixture.failure([role("lead").ending(end)]);
        assert_has(&error, why);
        assert_eq!(requests, 1);
    }
    assert_eq!(fixture.json(&["graph", "tune"])["accepted"], json!([]));
    assert_eq!((fixture.mock.log().len(), traits(&fixture.sandbox)), (4, json!(null)));
}

#[test]
fn a_key_is_not_repeated_or_redirected() {
    let (fixture, elsewhere) = (Fixture::small(), Mock::start());
    let mut wrong = fixture.command(&["graph", "tune"]);
    let error = fails(wrong.env("OPENAI_API_KEY", "hunter-two").output().unwrap());
    assert_has(&error, "401: Incorrect API key");
    assert!(!(error + &fixture.sandbox.ok(&["status"])).contains("hunter-two"));

    let moved =
        MockReply::raw(307, "").header("location", &format!("{}/chat/completions", elsewhere.url));
    let (error, _) = fixture.failure([moved]);
    assert!(error.contains("307") && !error.contains(KEY), "{error}");
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn calls_stop_at_the_daily_cap() {
    let fixture = Fixture::small();
    fixture.set("llm_daily_calls", "2");
    // Yesterday's calls do not count.
    fixture.sandbox.write("chronicle/run/model-calls", "2020-01-01 99\n");
    fixture.tune([]);
    fixture.tune([]);
    fixture.sandbox.ok(&["forget", "--matching", "nothing at all", "--yes"]);
    let (error, requests) = fixture.failure([]);
    assert_has(&error, "today's 2 calls");
    assert_eq!(requests, 0);
    fixture.set("llm_daily_calls", "0");
    fixture.tune([]);
}

#[test]
fn a_prompt_stays_under_its_cap() {
    let fixture = Fixture::demo();
    fixture.add(&"A very long line about the Acme export. ".repeat(5000));
    fixture.set("llm_prompt_tokens", "2000");
    let noise = (0..70)
        .map(|n| ("drop_node", json!({"id": format!("topic:{}", n.to_string().repeat(90))})));
    fixture.mock.script([MockReply::calls(noise)]);
    let tuned = fixture.json(&["graph", "tune"]);
    assert_has(&tuned["rejected"].to_string(), "10 more calls");
    fixture.json(&["ask", "what about the Acme export?"]);
    let requests = fixture.mock.requests();
    assert_eq!(requests.len(), 3);
    for body in requests {
        let text = |n: usize| body["messages"][n]["content"].as_str().unwrap().len();
        let tools = body["tools"].as_array().into_iter().flatten();
        let tools: usize = tools.map(|tool| tool["function"]["parameters"].to_string().len()).sum();
        assert!((3000..=8000).contains(&(text(0) + text(1) + tools)));
    }
}
