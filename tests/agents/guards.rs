//! Tests which requests `serve` answers, and when it refuses to start.

use serde_json::json;

use super::{MCP_HEADERS, Server, TOKEN};
use crate::support::{Sandbox, assert_has, fails};

/// Returns every method and path in the OpenAPI document, and the routes that it does not list.
fn routes(server: &Server) -> Vec<(String, String)> {
    let bearer = format!("Bearer {TOKEN}");
    let document = server.send("GET", "/openapi.json", &[("Authorization", &bearer)], "").json(200);
    let documented = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        let path = path.replace(['{', '}'], "");
        methods.as_object().unwrap().keys().map(move |method| (method.to_uppercase(), path.clone()))
    });
    let others = [
        ("GET", "/"),
        ("GET", "/assets/app.js"),
        ("GET", "/assets/nothing.js"),
        ("GET", "/docs"),
        ("GET", "/openapi.json"),
        ("POST", "/mcp"),
        ("POST", "/mcp/x"),
        ("GET", "/nothing"),
    ];
    let routes: Vec<_> =
        documented.chain(others.map(|(method, path)| (method.into(), path.into()))).collect();
    assert!(routes.len() > 30);
    routes
}

#[test]
fn every_route_checks_origin_and_host() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    for (method, path) in routes(&server) {
        for header in [
            ("Origin", "https://other.example"),
            ("Origin", "http://localhost.other.example"),
            ("Origin", "null"),
            ("Host", "other.example"),
            ("X-Forwarded-For", "192.0.2.7"),
            ("Host", "127.0.0.1.other.example:3030"),
        ] {
            assert_eq!(
                server.send(&method, &path, &[header], "").status,
                403,
                "{method} {path} {header:?}"
            );
        }
    }
    let embedded = [("Sec-Fetch-Site", "cross-site"), ("Sec-Fetch-Mode", "no-cors")];
    assert_eq!(server.send("GET", "/search?query=a", &embedded, "").status, 403);
    assert_eq!(
        server
            .send(
                "GET",
                "/status",
                &[("Origin", "http://localhost:5173"), ("Host", "localhost")],
                ""
            )
            .status,
        200
    );
}

#[test]
fn the_token_guards_all_but_health_and_the_ui_and_is_never_shown() {
    let sandbox = Sandbox::new();
    let variables = [
        ("CHRONICLE_TOKEN", TOKEN),
        ("CHRONICLE_LOG", "trace"),
        ("OPENAI_API_KEY", "sk-made-up-for-this-test"),
    ];
    let server = Server::start(&sandbox, &variables);
    let (right, wrong) = (format!("Bearer {TOKEN}"), format!("Bearer {TOKEN}0"));
    for (method, path) in routes(&server) {
        let open = matches!(path.as_str(), "/" | "/assets/app.js" | "/health");
        for headers in
            [&[][..], &[("Authorization", wrong.as_str())], &[("Authorization", "Bearer ")]]
        {
            assert_eq!(
                server.send(&method, &path, headers, "").status == 401,
                !open,
                "{method} {path}"
            );
        }
        let answer = server.send(&method, &path, &[("Authorization", &right)], "");
        assert!(answer.status != 401 && answer.status < 500, "{method} {path}: {}", answer.text);
        assert!(
            !answer.text.contains(TOKEN) && !answer.text.contains("sk-made-up"),
            "{method} {path}"
        );
    }

    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    assert_has(
        &server.send("POST", &format!("/mcp/{TOKEN}"), &MCP_HEADERS, &list).text,
        "get_context",
    );
    assert_eq!(server.get(&format!("/docs?token={TOKEN}")).status, 200);
    assert_eq!(server.get(&format!("/status?token={TOKEN}")).status, 401);
    assert!(!std::fs::read_to_string(sandbox.path().join("serve.log")).unwrap().contains(TOKEN));
}

#[test]
fn a_tunnel_is_let_in_by_its_own_name() {
    let sandbox = Sandbox::new();
    let server = Server::start(
        &sandbox,
        &[("CHRONICLE_TOKEN", TOKEN), ("CHRONICLE_PUBLIC_URL", "https://tunnel.example")],
    );
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    for (origin, status) in [
        ("https://tunnel.example", 200),
        ("http://tunnel.example", 403),
        ("https://tunnel.example:8443", 403),
    ] {
        let headers =
            [&MCP_HEADERS[..], &[("Host", "tunnel.example"), ("Origin", origin)]].concat();
        assert_eq!(
            server.send("POST", &format!("/mcp/{TOKEN}"), &headers, &list).status,
            status,
            "{origin}"
        );
    }
}

#[test]
fn it_does_not_start_exposed_without_a_token_or_on_a_taken_port() {
    let sandbox = Sandbox::new();
    // The test holds the port throughout, so that the server could not listen even if its check
    // were broken.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert_has(&sandbox.fails(&["serve", "--host", "0.0.0.0", "--port", &port]), "CHRONICLE_TOKEN");
    let mut public = sandbox.command(&["serve", "--port", &port]);
    public.env("CHRONICLE_PUBLIC_URL", "https://tunnel.example").env("CHRONICLE_TOKEN", " ");
    assert_has(&fails(public.output().unwrap()), "set CHRONICLE_TOKEN");
    assert_has(&sandbox.fails(&["serve", "--port", &port]), &format!("port {port} is taken"));
}

#[test]
fn bodies_have_a_limit() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let padded = |length: usize| format!("[]{}", " ".repeat(length - 2));
    assert_eq!(server.send("POST", "/add", &[], &padded(4 << 20)).status, 200);
    assert_has(
        &server.send("POST", "/add", &[], &padded((4 << 20) + 1)).json(413).to_string(),
        "4 MiB",
    );
    assert_eq!(server.send("POST", "/query", &[], &"[".repeat(100_000)).status, 400);
}

#[test]
fn no_route_opens_a_file_that_the_caller_names() {
    let sandbox = Sandbox::new();
    let secret = sandbox.write("secret.webp", "not for agents");
    let server = Server::start(&sandbox, &[]);
    server.post("/add", json!({"type": "frame", "app": "Code", "window": "a", "text": "b", "screenshot": secret, "image": secret})).json(200);
    for path in [secret.to_str().unwrap(), "../secret.webp", "screenshots/../../secret.webp"] {
        server.post("/query", json!({"query": "MATCH (f:frame) SET f.image = $path", "params": {"path": path}, "write": true}));
        let forged = json!({"query": "CREATE (:frame {id: 77, ts: datetime(), image: $path})", "params": {"path": path}, "write": true});
        server.post("/query", forged);
        assert!(server.get("/frames/1?include_image=true").json(200)["image"].is_null());
        assert!(!server.get("/frames/77?include_image=true").text.contains("base64"));
    }
}
