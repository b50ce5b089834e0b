use super::review::print_diff;
use super::{Cli, exit};
use crate::arguments::Proposals;
use crate::output::{self, print_line, prompted, table};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn proposals(&self, command: Option<Proposals>) -> Result<ExitCode> {
        match command.unwrap_or(Proposals::List) {
            Proposals::List => self.show(self.client.send(ListProposals { conversation: None })?, |all| {
                let row = |one: Proposal| {
                    [one.id, output::time(one.at), one.by, one.title, one.problem.unwrap_or_default()]
                };
                table(all.into_iter().map(row), "Nothing is proposed.");
            }),
            Proposals::Show { id } => {
                self.show(self.client.send(ReadProposal { id })?, |proposal| print(&proposal))
            }
            Proposals::Apply { id } => {
                let proposal = self.client.send(ReadProposal { id: id.clone() })?;
                if !self.json && proposal.state == ProposalState::Pending && proposal.problem.is_none() {
                    print(&proposal);
                    if output::can_prompt()
                        && !prompted(cliclack::confirm("Apply it?").initial_value(false).interact())?
                    {
                        return exit(false);
                    }
                }
                self.client
                    .send(ApplyProposal { id, digest: proposal.digest })
                    .and_then(|()| self.done("Applied"))
            }
            Proposals::Reject { id } => {
                self.client.send(RejectProposal { id }).and_then(|()| self.done("Rejected"))
            }
        }
    }
}

fn print(proposal: &Proposal) {
    let one_line = |text: &str| text.replace('\n', " ");
    print_line(&one_line(&format!(
        "{} ({}), proposed by {}",
        proposal.title,
        word(proposal.state),
        proposal.by
    )));
    proposal.reason.iter().for_each(|reason| print_line(&format!("Its reason: {}", one_line(reason))));
    proposal.needs.iter().for_each(|title| print_line(&format!("Applied before it: {}", one_line(title))));
    for change in &proposal.changes {
        print_line(&format!("\n{}", change.target));
        print_diff(&change.diff);
    }
    proposal.cautions.iter().for_each(|caution| print_line(&format!("⚠ {}", one_line(caution))));
    proposal.problem.iter().for_each(|problem| print_line(&format!("✗ It cannot be applied: {problem}")));
}
