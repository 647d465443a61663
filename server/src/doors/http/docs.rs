//! Renders the API reference at `/docs` as one page with no scripts or external resources.

use super::openapi::{self, Route};

const STYLE: &str = "\
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
nav { columns: 15rem; font-family: ui-monospace, monospace } nav a { display: block }
h2 { font: 600 1.05rem ui-monospace, monospace; margin-top: 2.5rem } p { white-space: pre-line }
table { border-collapse: collapse; width: 100% }
th, td { border-top: 1px solid #8884; padding: .3rem .8rem .3rem 0; text-align: left; vertical-align: top }";

pub(super) fn page() -> String {
    let routes: Vec<Route> = openapi::routes().collect();
    let link =
        |route: &Route| format!("<a href=\"#{}\">{}</a>", route.operation.name, title(route));
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\"><title>Chronicle API</title>\
         <style>{STYLE}</style><h1>Chronicle API</h1>\
         <p>{} For programs, the same reference is at <code>/openapi.json</code>.</p><nav>{}</nav>{}</html>",
        html(&openapi::introduction()),
        routes.iter().map(link).collect::<String>(),
        routes.iter().map(section).collect::<String>(),
    )
}

fn title(route: &Route) -> String {
    format!("{} {}", route.method.to_uppercase(), route.path)
}

fn section(route: &Route) -> String {
    let operation = route.operation;
    let mut section = format!(
        "<h2 id=\"{}\">{}</h2><p>{}</p>",
        operation.name,
        title(route),
        html(operation.about)
    );
    if !route.params.is_empty() {
        section += "<table><tr><th>Name<th>In<th>Value<th>Meaning";
        for (location, param) in &route.params {
            let need = match &param.default {
                Some(default) => format!("; default {default}"),
                None if param.required => "; required".into(),
                None => String::new(),
            };
            let name = if operation.body.is_some() { "(all of it)" } else { &param.name };
            let (value, about) = (html(&(param.kind.expected() + &need)), html(&param.about));
            section += &format!(
                "<tr><td><code>{name}</code><td>{}<td>{value}<td>{about}",
                location.name()
            );
        }
        section += "</table>";
    }
    section
}

/// Escapes text for HTML, and formats text between backticks as code.
fn html(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{part}</code>") } else { part.into() }
    };
    text.split('`').enumerate().map(part).collect()
}
