//! Agents, their runs, and conversations.

use super::{Cli, exit};
use crate::arguments::{Conversations, Run};
use crate::output::{self, count, print_line, table};
use postern_api::*;
use serde_json::json;
use std::io::Write;
use std::process::ExitCode;

impl Cli {
    pub(super) fn agents(&self) -> Result<ExitCode> {
        let agents = self.client.send(ListAgents {})?.agents;
        let data = agents.iter().map(|AgentSummary { name, layer, spec, target, own_tools, problem }| {
            let (backend, profile) = spec.as_ref().map(|spec| (spec.backend, spec.profile())).unzip();
            let problem = problem.as_ref().map(|problem| &problem.message);
            json!({"name": name, "layer": layer, "backend": backend, "profile": profile, "target": target, "own_tools": own_tools, "problem": problem})
        });
        self.show(data.collect::<Vec<_>>(), |data| {
            let row = |agent: serde_json::Value| {
                ["name", "backend", "profile", if agent["problem"].is_null() { "target" } else { "problem" }]
                    .map(|key| agent[key].as_str().unwrap_or_default().to_owned())
            };
            table(
                data.into_iter().map(row),
                "No agents. Add one in the window's Settings, or as [agent.NAME] in the config.",
            );
        })
    }

    pub(super) fn run_turn(&self, Run { prompt, agent, conversation }: Run) -> Result<ExitCode> {
        let (is_piped, text, profile) = (prompt == "-", output::or_input(prompt)?, self.named_profile());
        // Scripts pipe in what strangers wrote, such as a bug report.
        if is_piped
            && matches!(text.split_whitespace().take(2).collect::<Vec<_>>()[..], ["/mcp", "add" | "remove"])
        {
            return Err(Error::invalid("a piped message cannot change the config; use `postern mcp`"));
        }
        self.follow(
            self.client
                .stream(SendMessage { conversation, agent, profile, text }, super::calls::tell_waiting)?,
            false,
        )
    }

    /// Prints a reply as it comes, and then how its run ended.
    pub(super) fn follow(&self, Sent { conversation, reply }: Sent, is_task: bool) -> Result<ExitCode> {
        let Some(run) = reply.run else {
            let data = json!({"conversation": conversation, "run": null, "state": RunState::Done, "reply": reply.text, "question": null, "report": null, "error": null, "calls": []});
            return self.show(data, |_| print_line(&reply.text));
        };
        if run.own_tools {
            output::print_error(&format!(
                "Any shell and file tools that `{}` has of its own do not pass the gate.",
                run.agent
            ));
        }
        let mut is_mid_line = false;
        let reply =
            self.client.stream(FollowRun { run: run.id, stop_on_leaving: true }, |event| match event {
                Event::Text { text } if !self.json && !text.is_empty() => {
                    is_mid_line = !text.ends_with('\n');
                    let mut out = std::io::stdout();
                    drop(out.write_all(output::printable(&text).as_bytes()).and_then(|()| out.flush()));
                }
                event => super::calls::tell_waiting(event),
            });
        if is_mid_line {
            print_line("");
        }
        let reply = reply?;
        let run = reply.run.unwrap_or(run);
        if self.json {
            let filter = CallFilter { run: Some(run.id), ..CallFilter::default() };
            let records = self.client.send(ListRecords { filter, before: None, limit: u32::MAX })?;
            output::json(&Turn {
                conversation,
                run: run.id,
                state: run.state,
                reply: reply.text.trim_end(),
                question: run.question.as_deref(),
                report: run.report.as_ref(),
                error: run.error.as_ref().map(ToString::to_string),
                calls: records.iter().rev().map(CallRecord::flat).collect(),
            });
        } else {
            self.sum_up(conversation, &run, is_task)?;
        }
        exit(
            matches!(run.state, RunState::Done | RunState::Waiting)
                && run.report.is_none_or(|report| report.succeeded),
        )
    }

    fn sum_up(&self, conversation: u64, run: &RunSummary, is_task: bool) -> Result<()> {
        run.question.iter().for_each(|question| print_line(question));
        endings(run).iter().for_each(|line| output::print_error(line));
        if run.state == RunState::Done && !is_task && output::can_prompt() {
            output::print_error(&format!("Go on with `postern run --conversation {conversation} -p TEXT`."));
        }
        if run.state == RunState::Waiting {
            let command = if is_task {
                format!("tasks comment {conversation}")
            } else {
                format!("run --conversation {conversation} -p")
            };
            output::print_error(&format!("Answer with `postern {command} TEXT`."));
        }
        for proposal in self.client.send(ListProposals { conversation: Some(conversation) })? {
            if proposal.state == ProposalState::Pending {
                output::print_error(&format!(
                    "Proposed: {}. See `postern proposals show {}`.",
                    proposal.title, proposal.id
                ));
            }
        }
        Ok(())
    }

    pub(super) fn conversations(&self, command: Conversations) -> Result<ExitCode> {
        match command {
            Conversations::List { words, limit } => {
                self.show(self.client.send(ListConversations { text: words.join(" "), limit })?, |all| {
                    let row = |one: Conversation| {
                        let state = one.state.map(word).unwrap_or_default();
                        [
                            one.id.to_string(),
                            output::time(one.updated),
                            one.agent.unwrap_or_default(),
                            state,
                            one.title,
                            one.snippet.unwrap_or_default(),
                        ]
                    };
                    table(all.into_iter().map(row), "No conversations.");
                })
            }
            Conversations::Show { id } => self
                .show(self.client.send(ReadConversation { id, before: None, limit: u32::MAX })?, |page| {
                    page.messages.iter().for_each(print_message)
                }),
            Conversations::Remove { id } => {
                self.client.send(RemoveConversation { id, removed: true }).and_then(|()| self.done("Removed"))
            }
        }
    }
}

/// A turn for scripts.
#[derive(serde::Serialize)]
struct Turn<'a> {
    conversation: u64,
    run: u64,
    state: RunState,
    reply: &'a str,
    question: Option<&'a str>,
    report: Option<&'a Report>,
    error: Option<String>,
    calls: Vec<FlatCall<'a>>,
}

fn endings(run: &RunSummary) -> Vec<String> {
    let report = run
        .report
        .iter()
        .map(|report| format!("{} {}", if report.succeeded { '✓' } else { '✗' }, report.summary));
    let cut_short = matches!(run.state, RunState::Stopped | RunState::Interrupted)
        .then(|| format!("The run was {}.", word(run.state)));
    let missed = (run.missed > 0).then(|| {
        format!("Nobody answered the approval of {}, which did not run.", count(run.missed as usize, "call"))
    });
    report
        .chain(missed)
        .chain(run.error.iter().map(|error| format!("postern: {error}")))
        .chain(cut_short)
        .collect()
}

pub(super) fn print_message(message: &ChatMessage) {
    let author = match (&message.run, message.role) {
        (Some(run), _) => format!("{} (run {}, {})", run.agent, run.id, count(run.calls as usize, "call")),
        (None, Role::User) => "You".into(),
        (None, _) => message.author.clone().unwrap_or_else(|| "Postern".into()),
    };
    print_line(&format!("{}  {author}", output::time(message.at)));
    let of_run = message.run.iter().flat_map(|run| run.question.clone().into_iter().chain(endings(run)));
    for part in message.typed.clone().into_iter().chain([message.text.clone()]).chain(of_run) {
        part.lines().for_each(|line| print_line(&format!("  {line}")));
    }
    print_line("");
}
