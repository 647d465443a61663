//! Tests each way in which a model's API can fail, and how Chronicle responds.

use std::time::Duration;

use serde_json::json;

use super::mock::{KEY, Mock, Step};
use super::{Bench, role, traits};
use crate::support::{assert_has, fails};

#[test]
fn an_account_out_of_credit_fails_at_once() {
    let bench = Bench::small();
    let codes = [
        "insufficient_quota",
        "credit_balance_exhausted",
        "billing_not_active",
        "project_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
    ];
    let by_type =
        json!({"error": {"message": "Pay up", "type": "insufficient_quota", "code": null}});
    for step in
        codes.map(|code| Step::error(429, code)).into_iter().chain([Step::raw(429, by_type)])
    {
        let (error, requests) = bench.failure([step]);
        assert_has(&error, "out of credit");
        assert_eq!(requests, 1);
    }
}

#[test]
fn a_passing_failure_is_tried_three_more_times() {
    let bench = Bench::small();
    for (status, code) in [
        (429, "rate_limit_exceeded"),
        (429, "slow_down"),
        (408, "timeout"),
        (409, "conflict"),
        (500, "server_error"),
        (503, "unavailable"),
    ] {
        let (error, requests) = bench.failure(vec![Step::error(status, code); 5]);
        assert_has(&error, &format!("answered {status}: mock says {code}"));
        assert_eq!(requests, 4);
    }
    assert_has(&bench.sandbox.ok(&["status"]), "Last model error: the model's API answered 503");

    let steps = vec![Step::error(500, "server_error"); 3].into_iter().chain([role("lead")]);
    bench.tune(steps);
    assert_eq!(traits(&bench.sandbox), json!(["role: lead"]));
    assert_eq!(bench.json(&["status"])["last_llm_error"], json!(null));
}

#[test]
fn the_wait_is_the_servers_or_else_doubles() {
    let bench = Bench::small();
    let busy = || Step::error(429, "rate_limit_exceeded");
    let silent = Step::raw(502, "<html>Bad gateway</html>");
    // `retry-after-ms` must take precedence. If Chronicle used the 500 seconds, it would give up.
    let precise = busy().header("retry-after", "500").header("retry-after-ms", "300");
    bench.tune([precise, silent, busy().header("retry-after", "1"), role("lead")]);
    let log = bench.mock.log();
    for (pair, least) in log.windows(2).zip([300, 1000, 1000]) {
        assert!(pair[1].at - pair[0].at >= Duration::from_millis(least));
    }
    assert_eq!(log.len(), 4);

    for hopeless in [
        busy().header("retry-after", "121"),
        busy().header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
        busy().header("x-should-retry", "false"),
    ] {
        assert_eq!(bench.failure([hopeless]).1, 1);
    }
}

#[test]
fn a_time_out_is_tried_again() {
    let bench = Bench::small();
    bench.set("llm_timeout", "2");
    bench.tune([role("late").held(), role("prompt"), role("prompt"), role("prompt")]);
    assert_eq!(traits(&bench.sandbox), json!(["role: prompt"]));
}

#[test]
fn a_faulty_request_is_not_tried_again() {
    let bench = Bench::small();
    for status in [400, 401, 403, 404] {
        let (error, requests) = bench.failure([Step::error(status, "no")]);
        assert_has(&error, &format!("answered {status}"));
        assert_eq!(requests, 1);
    }
    // llama.cpp's codes are numbers, and LM Studio's errors are strings.
    let numbered = json!({"error": {"code": 400, "message": "context is full"}});
    assert_has(&bench.failure([Step::raw(400, numbered)]).0, "context is full");
    assert_has(&bench.failure([Step::raw(200, json!({"error": "no model"}))]).0, "no model");
    for garbled in ["<html>", "{}", "[]", r#"{"choices": [7]}"#] {
        assert_has(&bench.failure([Step::raw(200, garbled)]).0, "not in the form");
    }
}

#[test]
fn a_refused_or_cut_reply_is_neither_used_nor_cached() {
    let bench = Bench::small();
    for (end, why) in
        [("refusal", "declined"), ("content_filter", "declined"), ("length", "cut off")]
    {
        let (error, requests) = bench.failure([role("lead").ending(end)]);
        assert_has(&error, why);
        assert_eq!(requests, 1);
    }
    assert_eq!(bench.json(&["graph", "tune"])["accepted"], json!([]));
    assert_eq!((bench.mock.log().len(), traits(&bench.sandbox)), (4, json!(null)));
}

#[test]
fn a_key_is_not_repeated_or_redirected() {
    let (bench, elsewhere) = (Bench::small(), Mock::start());
    let mut wrong = bench.command(&["graph", "tune"]);
    let error = fails(wrong.env("OPENAI_API_KEY", "hunter-two").output().unwrap());
    assert_has(&error, "401: Incorrect API key");
    assert!(!(error + &bench.sandbox.ok(&["status"])).contains("hunter-two"));

    let moved =
        Step::raw(307, "").header("location", &format!("{}/chat/completions", elsewhere.url));
    let (error, _) = bench.failure([moved]);
    assert!(error.contains("307") && !error.contains(KEY), "{error}");
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn calls_stop_at_the_daily_cap() {
    let bench = Bench::small();
    bench.set("llm_daily_calls", "2");
    // Yesterday's calls do not count.
    bench.sandbox.write("chronicle/run/model-calls", "2020-01-01 99\n");
    bench.tune([]);
    bench.tune([]);
    bench.sandbox.ok(&["forget", "--matching", "nothing at all", "--yes"]);
    let (error, requests) = bench.failure([]);
    assert_has(&error, "today's 2 calls");
    assert_eq!(requests, 0);
    bench.set("llm_daily_calls", "0");
    bench.tune([]);
}

#[test]
fn a_prompt_stays_under_its_cap() {
    let bench = Bench::demo();
    bench.add(&"A very long line about the Acme export. ".repeat(5000));
    bench.set("llm_prompt_tokens", "2000");
    let noise = (0..70)
        .map(|n| ("drop_node", json!({"id": format!("topic:{}", n.to_string().repeat(90))})));
    bench.mock.script([Step::calls(noise)]);
    let tuned = bench.json(&["graph", "tune"]);
    assert_has(&tuned["rejected"].to_string(), "10 more calls");
    bench.json(&["ask", "what about the Acme export?"]);
    let requests = bench.mock.requests();
    assert_eq!(requests.len(), 3);
    for body in requests {
        let text = |n: usize| body["messages"][n]["content"].as_str().unwrap().len();
        let tools = body["tools"].as_array().into_iter().flatten();
        let tools: usize = tools.map(|tool| tool["function"]["parameters"].to_string().len()).sum();
        assert!((3000..=8000).contains(&(text(0) + text(1) + tools)));
    }
}
