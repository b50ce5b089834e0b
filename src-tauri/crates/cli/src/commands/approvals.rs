use super::Cli;
use crate::arguments::Approvals;
use crate::output::{self, print_line, printable, prompted, table, truncate_cell};
use postern_api::*;
use serde_json::value::RawValue;
use std::process::ExitCode;
use std::sync::mpsc;

/// An approval for scripts, with its arguments as JSON.
#[derive(serde::Serialize)]
struct Row<'a> {
    id: &'a str,
    tool: &'a str,
    arguments: Box<RawValue>,
    client: &'a str,
    profile: &'a str,
    workspace: Option<&'a str>,
    reason: &'a str,
    expires: i64,
}

fn print_details(ApprovalDetails { approval, fields, diff, .. }: &ApprovalDetails) {
    let place = approval.workspace.as_ref().map(|root| format!(", in {root}")).unwrap_or_default();
    print_line(&format!(
        "{} asks for {}{place}\nIt asks because {}.",
        approval.client, approval.tool, approval.reason
    ));
    fields.iter().for_each(|field| {
        print_line(&format!("  {}: {}", field.name.replace('\n', " "), field.text.replace('\n', "\n    │ ")))
    });
    super::review::print_diff(diff);
}

impl Cli {
    pub(super) fn approvals(&self, command: Option<Approvals>) -> Result<ExitCode> {
        let answer = |id: String, answer, what| {
            self.client.send(AnswerApproval { id, answer }).and_then(|()| self.done(what))
        };
        match command {
            None if output::can_prompt() && !self.json => self.attend(),
            None => self.list_approvals(false),
            Some(Approvals::Show { id }) => {
                self.show(self.client.send(DescribeApproval { id })?, |details| print_details(&details))
            }
            Some(Approvals::List { missed }) => self.list_approvals(missed),
            Some(Approvals::Allow { id, hour: false })
                if self.client.send(ListApprovals {})?.missed.iter().any(|missed| missed.id == id) =>
            {
                answer(
                    id,
                    ApprovalAnswer::Once,
                    "That exact call will be allowed once, if it is tried again within an hour",
                )
            }
            Some(Approvals::Allow { id, hour }) => {
                answer(id, if hour { ApprovalAnswer::Hour } else { ApprovalAnswer::Once }, "Allowed")
            }
            Some(Approvals::Deny { id, note }) => answer(id, ApprovalAnswer::Deny { note }, "Denied"),
            Some(Approvals::Grants) => self.show(self.client.send(ListApprovals {})?.grants, |grants| {
                let row = |Grant { id, client, tool, profile, exact, expires, .. }| {
                    [
                        id,
                        client,
                        tool,
                        profile,
                        format!("{}until {}", if exact { "once, " } else { "" }, output::time(expires)),
                    ]
                };
                table(grants.into_iter().map(row), "No answer stands.");
            }),
            Some(Approvals::Revoke { id }) => {
                self.client.send(RevokeGrant { id }).and_then(|()| self.done("Revoked"))
            }
        }
    }

    fn list_approvals(&self, missed: bool) -> Result<ExitCode> {
        let queue = self.client.send(ListApprovals {})?;
        let listed = if missed { &queue.missed } else { &queue.waiting };
        let rows = listed.iter().map(|approval| {
            let Approval { id, tool, client, profile, workspace, reason, expires, arguments, .. } = approval;
            Ok(Row {
                id,
                tool,
                arguments: json_or_string(arguments)?,
                client,
                profile,
                workspace: workspace.as_deref(),
                reason,
                expires: *expires,
            })
        });
        self.show(rows.collect::<Result<Vec<_>>>()?, |_| {
            // In full: an approval covers the arguments that were shown.
            listed.iter().for_each(|call| {
                print_line(&format!(
                    "{}  {} asks for {}\n  {}\n  {}",
                    call.id, call.client, call.tool, call.reason, call.arguments
                ))
            });
            if !listed.is_empty() {
                print_line("Answer with `postern approvals allow ID` or `postern approvals deny ID`.");
            }
            let others = queue.missed.iter().filter(|_| !missed);
            table(
                others.map(|call| {
                    [call.id.clone(), "missed".into(), call.tool.clone(), truncate_cell(&call.arguments)]
                }),
                if listed.is_empty() { "Nothing is waiting." } else { "" },
            );
        })
    }

    /// Asks about each call as it comes, until Ctrl+C.
    fn attend(&self) -> Result<ExitCode> {
        let (connection, context, (changed, changes)) =
            (self.client.connect()?, self.client.context.clone(), mpsc::channel());
        std::thread::spawn(move || {
            connection.command(&context, Attend {}, None, |_| changed.send(()).unwrap_or_default())
        });
        output::print_error("Waiting for calls that need approval. Stop with Ctrl+C.");
        while changes.recv().is_ok() {
            while let Some(next) = self.client.send(ListApprovals {})?.waiting.into_iter().next() {
                match self.ask_about(next.id) {
                    Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::Stale) => {
                        output::print_error(&error.message)
                    }
                    outcome => outcome?,
                }
            }
        }
        Err(Error::new(ErrorCode::Unavailable, "the service has stopped"))
    }

    fn ask_about(&self, id: String) -> Result<()> {
        let details = self.client.send(DescribeApproval { id: id.clone() })?;
        print_line("");
        print_details(&details);
        let ApprovalDetails { approval, offers, .. } = details;

        let mut answers = vec![
            (ApprovalAnswer::Deny { note: None }, "Deny".to_owned()),
            (ApprovalAnswer::Once, "Allow once".into()),
            (ApprovalAnswer::Hour, "Allow for an hour".into()),
        ];
        answers.retain(|(answer, _)| !approval.every_time || *answer != ApprovalAnswer::Hour);
        answers.extend(
            offers
                .into_iter()
                .map(|offer| (printable(&format!("Always allow: {}", offer.label)), offer))
                .map(|(label, offer)| (ApprovalAnswer::Always { offer }, label)),
        );
        let choices: Vec<_> =
            answers.iter().enumerate().map(|(index, (_, label))| (index, label, "")).collect();
        let chosen = prompted(cliclack::select("Answer").items(&choices).interact())?;
        let mut answer = answers.swap_remove(chosen).0;
        if let ApprovalAnswer::Deny { note } = &mut answer {
            *note =
                Some(prompted(cliclack::input("A word to the agent (optional)").required(false).interact())?);
        }
        self.client.send(AnswerApproval { id, answer })
    }
}
