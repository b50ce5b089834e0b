//! How an agent ends its run: with an outcome, a question or a pull request.

use super::Call;
use postern_api::{Report, RunState};
use postern_gateway::RunContext;
use postern_tools::{Group, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_TEXT_LENGTH: usize = 16 << 10;

pub fn group() -> Group<Call> {
    let run = vec![
        Tool::reads("report_outcome", "Say whether the job succeeded, once it is over.", report_outcome),
        Tool::reads(
            "request_input",
            "Ask the user a question that you cannot go on without. End your turn after it: the answer is the next message.",
            request_input,
        ),
    ];
    let publishing = postern_tools::publish::pull_request_tool().within(Call::general);
    Group {
        name: "run",
        summary: "Report an outcome, ask you a question, or open a pull request",
        tools: run.into_iter().chain([publishing]).collect(),
    }
}

fn checked(call: &Call, name: &str, text: &str) -> Outcome {
    match text.trim() {
        text if text.is_empty() || text.len() > MAX_TEXT_LENGTH => {
            Err(format!("`{name}` must be between 1 byte and 16 KiB"))
        }
        text => Ok(call.service.redactor.redact(text)),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OutcomeInput {
    succeeded: bool,
    /// What was done or what stood in the way, in a sentence or two.
    summary: String,
}

async fn report_outcome(call: Call, OutcomeInput { succeeded, summary }: OutcomeInput) -> Outcome {
    let summary = checked(&call, "summary", &summary)?;
    call.run()?.update(|run| run.report = Some(Report { succeeded, summary }));
    Ok("Noted.".into())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct QuestionInput {
    question: String,
}

async fn request_input(call: Call, QuestionInput { question }: QuestionInput) -> Outcome {
    let (question, run) = (checked(&call, "question", &question)?, call.run()?);
    run.get_refusal_reason().map_or(Ok(()), Err)?;
    run.update(|run| (run.state, run.question) = (RunState::Waiting, Some(question)));
    Ok("The user has been asked. End your turn now; their answer will be the next message.".into())
}
