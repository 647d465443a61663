//! Serves the web UI's files, which are built from `web/src` into `web/dist`. They hold no user
//! data, so they need no token. The pages call the same routes as any other client.

use axum::Router;
use axum::http::header;
use axum::routing::get;

/// This policy lets a page load only these files, and forbids scripts to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

struct Asset {
    path: &'static str,
    media_type: &'static str,
    bytes: &'static [u8],
}

macro_rules! asset {
    ($name:literal, $media_type:expr) => {
        asset!($name, $media_type, concat!("/assets/", $name))
    };
    ($name:literal, $media_type:expr, $path:expr) => {
        Asset {
            path: $path,
            media_type: $media_type,
            bytes: include_bytes!(concat!("../../../web/dist/", $name)),
        }
    };
}

const SCRIPT: &str = "text/javascript; charset=utf-8";

static ASSETS: [Asset; 9] = [
    asset!("index.html", "text/html; charset=utf-8", "/"),
    asset!("app.js", SCRIPT),
    asset!("chart.js", SCRIPT),
    asset!("editor.js", SCRIPT),
    asset!("network.js", SCRIPT),
    asset!("app.css", "text/css; charset=utf-8"),
    asset!("inter.woff2", "font/woff2"),
    asset!("icon.svg", "image/svg+xml"),
    asset!("licenses.txt", "text/plain; charset=utf-8"),
];

pub(super) fn serves(path: &str) -> bool {
    ASSETS.iter().any(|asset| asset.path == path)
}

pub(super) fn routes() -> Router {
    ASSETS.iter().fold(Router::new(), |router, asset| {
        let headers =
            [(header::CONTENT_TYPE, asset.media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
        router.route(asset.path, get(async move || (headers, asset.bytes)))
    })
}
