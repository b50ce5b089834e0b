use super::Command;
use crate::proposals::{self, store};
use postern_api::*;

impl ProposalCommands for Command {
    async fn list_proposals(&self, ListProposals { conversation }: ListProposals) -> Result<Vec<Proposal>> {
        let mut shown = Vec::new();
        for proposed in self.service.chat.with(move |database| store::listed(database, conversation)).await? {
            shown.push(proposals::show(self.service, proposed).await?);
        }
        Ok(shown)
    }

    async fn read_proposal(&self, ReadProposal { id }: ReadProposal) -> Result<Proposal> {
        proposals::show(self.service, proposals::find(self.service, &id).await?).await
    }

    async fn apply_proposal(&self, ApplyProposal { id, digest }: ApplyProposal) -> Result<()> {
        proposals::apply(self.service, &id, &digest).await
    }

    async fn reject_proposal(&self, RejectProposal { id }: RejectProposal) -> Result<()> {
        proposals::reject(self.service, &id, "Rejected").await
    }
}
