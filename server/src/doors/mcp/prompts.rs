//! Implements MCP prompts. Each is a request written as if by the user, followed by a tool's reply.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role,
};

use super::{Context, Handler, protocol_error};
use crate::ops;

struct PromptSpec {
    name: &'static str,
    about: &'static str,
    tool: &'static str,
    /// The prompt asks for this one parameter of the tool.
    argument: &'static str,
    request: &'static str,
}

const PROMPTS: [PromptSpec; 2] = [
    PromptSpec {
        name: "use_my_computer_context",
        about: "Do a task, knowing what you have been doing on this computer",
        tool: "get_context",
        argument: "task",
        request: "Below is what I have been doing on my computer. Use it to do the task it names, or with no \
                  task, to tell me where I stopped. Ask me only for what it lacks, and cite the frames you rely on.",
    },
    PromptSpec {
        name: "learn_from_recording",
        about: "Turn a recording into steps that can be repeated",
        tool: "learn_from_recording",
        argument: "session_id",
        request: "Below is a recording of me doing a task. Write the procedure that repeats it: the goal, the \
                  inputs that change from run to run, then numbered steps. Leave out detours, and say where the \
                  recording does not show what I did.",
    },
];

pub(super) fn list() -> Vec<Prompt> {
    let describe = |prompt: &PromptSpec| {
        let params = ops::tool(prompt.tool).into_iter().flat_map(|tool| tool.params());
        let arguments = params.filter(|param| param.name == prompt.argument).map(|param| {
            PromptArgument::new(&param.name)
                .with_description(&param.about)
                .with_required(param.required)
        });
        Prompt::new(prompt.name, Some(prompt.about), Some(arguments.collect()))
    };
    PROMPTS.iter().map(describe).collect()
}

pub(super) async fn get(
    handler: &Handler,
    context: &Context,
    request: GetPromptRequestParams,
) -> Result<GetPromptResult, ErrorData> {
    let Some(prompt) = PROMPTS.iter().find(|prompt| prompt.name == request.name) else {
        return Err(ErrorData::invalid_params(
            format!("there is no prompt `{:.80}`", request.name),
            None,
        ));
    };
    let (via, arguments) =
        (format!("prompt {}", prompt.name), request.arguments.unwrap_or_default());
    let reply = handler.call_built_in(context, via, prompt.tool, arguments).await;
    let text = format!(
        "{}\n\n{}",
        prompt.request,
        reply.map_err(|failure| protocol_error(&failure))?.text
    );
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(prompt.about))
}
