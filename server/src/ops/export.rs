//! The export, which is a file rather than a reply and so is served by REST alone.

use super::Effect::Reads;
use super::Method::Get;
use super::{Kind, Operation, Param, Reply, session_param, time_params};
use crate::app::export::{Export, Format};

pub(super) fn operations() -> Vec<Operation> {
    let export = Operation::new(
        "export",
        Reads,
        "The graph and its evidence as a file, streamed: Markdown, JSON, GraphML or a Cypher script.",
        |call, arguments| {
            let export = Export::new(&call.core()?, &arguments.parse()?)?;
            Ok(Reply { download: Some(export), ..Reply::data(())? })
        },
    )
    .at(Get, "/contexts/export")
    .takes([Param::new("format", Kind::Choice(&Format::NAMES), "The kind of file.").or("md")])
    .takes([super::contexts::context_param(), session_param()])
    .takes(time_params())
    .takes([Param::text("source", "Whose history it is; this keeps pooled exports apart.").or("me")]);
    vec![Operation { media_types: &Format::MEDIA_TYPES, ..export }]
}
