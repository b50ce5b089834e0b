//! Sends each command to the service, and presents the reply.

mod access;
mod approvals;
mod audit;
mod calls;
mod chat;
mod clients;
mod import;
mod logs;
mod notes;
mod proposals;
mod review;
mod search;
mod servers;
mod service;
mod sign_in;
mod tasks;

pub use servers::describe_saved;

use crate::arguments::{Command, Config, Policy};
use crate::{bridge, output};
use postern_api::{Client, Doctor, Event, Result, SetPaused, Step};
use serde::Serialize;
use std::process::ExitCode;

pub struct Cli {
    pub client: Client,
    pub json: bool,
}

fn exit(succeeded: bool) -> Result<ExitCode> {
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Cli {
    /// For a command that has a usual profile of its own, which only `--profile` replaces.
    fn named_profile(&self) -> Option<String> {
        self.client.context.scope.profile.clone()
    }

    pub fn run(self, command: Command) -> Result<ExitCode> {
        match command {
            Command::Mcp(command) => self.mcp(command),
            Command::Stdio { wait } => bridge::run(self.client, wait).and(exit(true)),
            Command::Policy(Policy::Check(input)) => self.check_policy(input),
            Command::Policy(Policy::Replay { file }) => self.replay(file),
            Command::Approvals { command } => self.approvals(command),
            Command::Trust { command, yes } => self.trust(command, yes),
            Command::Pause => self
                .client
                .send(SetPaused { paused: true })
                .and_then(|()| self.done("Paused. Every call is refused until `postern resume`.")),
            Command::Resume => {
                self.client.send(SetPaused { paused: false }).and_then(|()| self.done("Resumed"))
            }
            Command::Run(input) => self.run_turn(input),
            Command::Tasks { command } => self.tasks(command),
            Command::Notes { command } => self.notes(command),
            Command::Tools(command) => self.tools(command),
            Command::Agents => self.agents(),
            Command::Conversations(command) => self.conversations(command),
            Command::Proposals { command } => self.proposals(command),
            Command::Clients(command) => self.clients(command),
            Command::Audit(command) => self.audit(command),
            Command::Secrets(command) => self.secrets(command),
            Command::Token(command) => self.token(command),
            Command::Config(Config::Check) => self.check_config(),
            Command::Doctor => self.steps(Doctor {}),
            Command::Logs { follow } => self.print_logs(follow),
            Command::Status => self.status(),
            Command::Start => self.client.connect().and_then(|_| self.status()),
            Command::Stop => self
                .stop()
                .and_then(|was_running| self.done(if was_running { "Stopped" } else { "Not running" })),
            Command::Restart => self.stop().and_then(|_| self.run(Command::Start)),
            Command::Serve { detach: true, .. } => service::detach(),
            Command::Serve { detached, .. } => self.serve(detached),
            // These need no home, and never come here.
            Command::Keyring | Command::Completions { .. } | Command::ManPages { .. } => exit(false),
        }
    }

    /// Prints `data` as JSON under `--json`, and otherwise passes it to `print_text`.
    fn print<T: Serialize>(&self, data: T, print_text: impl FnOnce(T)) {
        if self.json { output::json(&data) } else { print_text(data) }
    }

    /// Like [`Self::print`], for a command that then exits successfully.
    fn show<T: Serialize>(&self, data: T, print_text: impl FnOnce(T)) -> Result<ExitCode> {
        self.print(data, print_text);
        exit(true)
    }

    fn done(&self, what: &str) -> Result<ExitCode> {
        self.show(serde_json::json!({"done": what}), |_| output::print_line(what))
    }

    /// Prints each step as it is done.
    fn steps(&self, command: impl postern_api::Command<Reply = Vec<Step>>) -> Result<ExitCode> {
        let steps = self.client.stream(command, |event| {
            if let (Event::Step { step }, false) = (event, self.json) {
                output::print_line(&format!(
                    "{} {:<14}{}",
                    if step.ok { '✓' } else { '✗' },
                    step.step,
                    step.detail
                ));
            }
        })?;
        self.show(&steps, |_| {}).and(exit(steps.iter().all(|step| step.ok)))
    }
}
