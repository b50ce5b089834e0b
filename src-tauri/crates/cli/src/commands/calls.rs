use super::{Cli, exit};
use crate::arguments::CallInput;
use crate::output::{self, print_line};
use postern_api::*;
use postern_mcp::Json;
use std::process::ExitCode;

impl CallInput {
    fn read(self) -> Result<(String, String)> {
        Ok((self.id, output::or_input(self.arguments)?))
    }
}

impl Cli {
    pub(super) fn call(&self, input: CallInput) -> Result<ExitCode> {
        let (id, arguments) = input.read()?;
        let reply = self.client.stream(Call { id, arguments }, tell_waiting)?;
        match (self.json, reply.outcome) {
            (true, _) => output::json_text(&reply.result),
            (false, Outcome::Ok) => print_line(&readable(&reply.result)),
            (false, _) => output::print_error(&readable(&reply.result)),
        }
        exit(reply.outcome == Outcome::Ok)
    }

    pub(super) fn check_policy(&self, input: CallInput) -> Result<ExitCode> {
        let (id, arguments) = input.read()?;
        self.show(self.client.send(CheckPolicy { id, arguments })?, |answer| {
            print_line(&format!("{}: {}", answer.decision, answer.reason))
        })
    }
}

pub(super) fn tell_waiting(event: Event) {
    if let Event::Waiting { approval } = event {
        output::print_error(&format!(
            "A call waits for approval: answer in the window, or with `postern approvals allow {approval}`"
        ));
    }
}

fn readable(result: &str) -> String {
    postern_mcp::readable(
        &Json::from_text(result).ok().and_then(|result| result.object()).unwrap_or_default(),
    )
}
