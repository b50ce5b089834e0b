//! Changes that an agent proposes and only a person applies.

mod action;
mod entries;
mod plan;
pub mod store;

pub use action::{Action, Kind, Verb};

use crate::Shared;
use crate::chat::Run;
use plan::Plan;
use postern_api::{Error, ErrorCode, Proposal, ProposalState, Result, word};
use postern_gateway::Caller;
use postern_store::{get_unix_millis, path_to_string, run_blocking};
use store::Proposed;

const MAX_PENDING_COUNT: usize = 100;
const MAX_PROPOSAL_BYTES: usize = 256 << 10;

/// Held while a proposal's state is read and then changed.
pub type ProposalLock = tokio::sync::Mutex<()>;

/// A conversation's proposals belong together, and so do those of one client in one workspace.
fn origin_of(caller: &Caller) -> String {
    match Run::of_caller(caller) {
        Some(run) => format!("conversation {}", run.conversation),
        None => serde_json::json!([caller.client_name(), caller.profile, caller.workspace()]).to_string(),
    }
}

async fn of_origin(service: Shared, origin: String) -> Result<Vec<Proposed>> {
    service.chat.with(move |database| store::select(database, "origin = ?", origin)).await
}

pub async fn of_caller(service: Shared, caller: &Caller) -> Result<Vec<Proposed>> {
    of_origin(service, origin_of(caller)).await
}

pub async fn find(service: Shared, id: &str) -> Result<Proposed> {
    let requested = id.to_owned();
    let found = service.chat.with(move |database| store::select(database, "id = ?", requested)).await?.pop();
    found.ok_or_else(|| Error::not_found(format!("there is no proposal `{id}`")))
}

/// Gives it, and the ids of those that it supersedes.
pub async fn propose(
    service: Shared,
    caller: &Caller,
    mut action: Action,
    reason: Option<String>,
) -> Result<(Proposed, Vec<String>)> {
    let run = Run::of_caller(caller);
    let _proposal_guard = service.proposal_lock.lock().await;
    let siblings = of_caller(service, caller).await?;
    let pending = || siblings.iter().filter(|other| other.state == ProposalState::Pending);
    let text = serde_json::json!([&action, &reason]).to_string();
    if pending().count() >= MAX_PENDING_COUNT || text.len() > MAX_PROPOSAL_BYTES {
        return Err(Error::invalid("over the limit of 100 pending proposals, or of 256 KiB for one"));
    }
    if service.redactor.redact(&text) != text {
        return Err(Error::invalid("it holds the value of a secret; write ${secret:NAME} there"));
    }
    plan::refuse_secrets(&action.keys)?;
    let mut needs = Vec::new();
    let mut find = |id: &str| {
        let earlier = siblings.iter().find(|other| other.id == id);
        let earlier = earlier.ok_or_else(|| format!("`@ref:{id}` is not a proposal of this conversation"))?;
        needs.push(earlier.id.clone());
        Ok(earlier.action.clone())
    };
    action.resolve(&mut find).map_err(Error::invalid)?;
    let mut proposed = Proposed {
        id: hex::encode(postern_secrets::random::<4>()?),
        at: get_unix_millis(),
        author: caller.client_name(),
        origin: origin_of(caller),
        conversation: run.map(|run| run.conversation),
        run: run.map(|run| run.id),
        action,
        reason,
        needs,
        state: ProposalState::Pending,
        changes: Vec::new(),
    };
    let steps = chain(&proposed, &siblings)?;
    proposed.changes = plan_of(service, &steps).await?.changes();
    if proposed.changes.is_empty() {
        return Err(Error::invalid("it would change nothing"));
    }
    let is_replaced = |other: &&Proposed| {
        proposed.action.replaces(&other.action) && steps.iter().all(|step| step.id != other.id)
    };
    let replaced: Vec<Proposed> = pending().filter(is_replaced).cloned().collect();
    let keep = move |database: &rusqlite::Connection| {
        replaced.iter().try_for_each(|old| store::settle(database, old, ProposalState::Superseded, None))?;
        store::insert(database, &proposed)
            .map(|()| (proposed, replaced.into_iter().map(|old| old.id).collect()))
    };
    service.chat.change(service, keep).await
}

/// The pending proposals that it needs, in the order in which they were made, and then itself.
fn chain(last: &Proposed, siblings: &[Proposed]) -> Result<Vec<Proposed>> {
    let (mut steps, mut needed) = (vec![last.clone()], last.needs.clone());
    for earlier in siblings.iter().rev() {
        match earlier.state {
            _ if !needed.contains(&earlier.id) => {}
            ProposalState::Approved => {}
            ProposalState::Pending => {
                needed.extend(earlier.needs.clone());
                steps.insert(0, earlier.clone());
            }
            state => {
                return Err(Error::failed(format!(
                    "it needs “{}”, which was {}",
                    earlier.action.title(),
                    word(state)
                )));
            }
        }
    }
    Ok(steps)
}

async fn plan_of(service: Shared, steps: &[Proposed]) -> Result<Plan> {
    let (steps, mut plan) = (steps.to_vec(), Plan::new(service));
    let add_all = move |database: &rusqlite::Connection| {
        Ok(steps
            .iter()
            .enumerate()
            .try_for_each(|(index, step)| plan.add(database, &step.action, &steps[..index]))
            .map(|()| plan))
    };
    service.chat.with(add_all).await?
}

async fn prepare(service: Shared, proposed: &Proposed) -> Result<(Vec<Proposed>, Plan)> {
    let steps = chain(proposed, &of_origin(service, proposed.origin.clone()).await?)?;
    plan_of(service, &steps).await.map(|plan| (steps, plan))
}

pub async fn show(service: Shared, proposed: Proposed) -> Result<Proposal> {
    let mut shown = Proposal {
        id: proposed.id.clone(),
        at: proposed.at,
        by: proposed.author.clone(),
        conversation: proposed.conversation,
        run: proposed.run,
        title: proposed.action.title(),
        reason: proposed.reason.clone(),
        state: proposed.state,
        needs: Vec::new(),
        changes: proposed.changes.clone(),
        cautions: Vec::new(),
        problem: None,
        digest: String::new(),
    };
    if proposed.state == ProposalState::Pending {
        match prepare(service, &proposed).await {
            Ok((steps, plan)) => {
                shown.needs = steps
                    .iter()
                    .filter(|step| step.id != proposed.id)
                    .map(|step| step.action.title())
                    .collect();
                (shown.changes, shown.digest, shown.cautions) =
                    (plan.changes(), plan.digest(), plan.cautions);
            }
            Err(error) => shown.problem = Some(error.message),
        }
    }
    Ok(shown)
}

async fn find_pending(service: Shared, id: &str) -> Result<Proposed> {
    match find(service, id).await? {
        proposed if proposed.state == ProposalState::Pending => Ok(proposed),
        proposed => Err(Error::new(
            ErrorCode::Stale,
            format!("the proposal `{id}` is already {}", word(proposed.state)),
        )),
    }
}

pub async fn apply(service: Shared, id: &str, digest: &str) -> Result<()> {
    let _proposal_guard = service.proposal_lock.lock().await;
    service.config_files.wait_until_stable(None).await?;
    let (mut steps, plan) = prepare(service, &find_pending(service, id).await?).await?;
    if plan.digest() != digest {
        return Err(Error::new(
            ErrorCode::Stale,
            "what it would change is no longer what was shown; look at it once more",
        ));
    }
    for step in
        steps.iter().filter(|step| (step.action.kind, step.action.verb) == (Kind::Server, Verb::Create))
    {
        service.pins.remove(&path_to_string(&service.home.config()), &step.action.name).await?;
    }
    steps.last_mut().into_iter().for_each(|last| last.changes = plan.changes());
    let plan = run_blocking(move || plan.write().map(|()| plan)).await?;
    let settle = move |database: &rusqlite::Connection| {
        steps.iter().try_for_each(|step| {
            entries::apply(service, database, step)?;
            store::settle(database, step, ProposalState::Approved, Some("Applied"))
        })
    };
    let settled = service.chat.change(service, settle).await.inspect_err(|_| plan.roll_back(usize::MAX));
    if settled.is_ok() {
        for (root, id, note) in &plan.reviewed_notes {
            service.note_reviews.accept_note(service, root, id, note).await?;
        }
    }
    service.config_files.refresh(None);
    service.events.publish(postern_api::Topic::Knowledge);
    settled
}

/// `said` starts the note in its conversation.
pub async fn reject(service: Shared, id: &str, said: &'static str) -> Result<()> {
    let _proposal_guard = service.proposal_lock.lock().await;
    let proposed = find_pending(service, id).await?;
    service
        .chat
        .change(service, move |database| {
            store::settle(database, &proposed, ProposalState::Rejected, Some(said))
        })
        .await
}
