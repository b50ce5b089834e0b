//! The calls that wait for approval, those that timed out, and the grants that cover later calls.

use crate::{Caller, Gateway};
use parking_lot::Mutex;
use postern_api::{Approval, ApprovalQueue, Error, Grant, Result, Topic};
use postern_audit::CallMetadata;
use postern_mcp::Json;
use postern_policy::Decision;
use postern_store::{Fingerprint, get_unix_millis, path_to_string};
use postern_tools::publish::Preview;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Notify, oneshot};
use tokio_util::task::TaskTracker;

const MAX_WAITING_PER_CALLER: usize = 100;
const MAX_MISSED_COUNT: usize = 100;
const MAX_MISSED_BYTES: usize = 64 << 20;
const GRANT_DURATION: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Approvals {
    state: Mutex<State>,
    /// Windows and terminals that show approvals to a person.
    pub subscribers: TaskTracker,
    pub subscriber_added: Notify,
}

#[derive(Default)]
struct State {
    waiting: Vec<(Arc<ApprovalRequest>, oneshot::Sender<ApprovalDecision>)>,
    missed: VecDeque<Arc<ApprovalRequest>>,
    grants: Vec<(Grant, ApprovalScope, Option<Json>)>,
}

pub struct ApprovalRequest {
    pub id: String,
    pub at: i64,
    pub expires: i64,
    pub caller: Arc<Caller>,
    pub scope: ApprovalScope,
    pub arguments: Json,
}

/// What an approval applies to, apart from the arguments.
#[derive(Clone, PartialEq)]
pub struct ApprovalScope {
    pub key: GrantKey,
    /// Holds the causes that the user is shown.
    pub decision: Decision,
    /// What a push or a pull request would publish.
    pub preview: Option<Arc<Preview>>,
}

/// Who calls which tool. An approval never extends to a call with a different key.
#[derive(Clone, PartialEq)]
pub struct GrantKey {
    /// The name that the client reports.
    pub client: Arc<str>,
    /// The name of the token or command that the client connected with, which it cannot choose per request.
    pub connection_name: Arc<str>,
    pub profile: String,
    pub workspace: Option<String>,
    pub tool: Arc<str>,
    /// Identifies the server's declaration.
    pub server: Fingerprint,
}

pub struct ApprovalDecision {
    pub allowed: bool,
    /// Who decided and where, for the audit log and the model.
    pub explanation: String,
}

/// Dropping this removes the request from the queue.
pub struct QueueEntry {
    gateway: &'static Gateway,
    pub ask: Arc<ApprovalRequest>,
    pub approval_decision: oneshot::Receiver<ApprovalDecision>,
}

impl ApprovalScope {
    pub fn new(caller: &Caller, call: &CallMetadata, server: Fingerprint, preview: Option<Preview>) -> Self {
        let key = GrantKey {
            client: call.client.clone(),
            connection_name: caller.name.clone(),
            profile: caller.profile.clone(),
            workspace: caller.workspace().map(path_to_string),
            tool: call.tool.clone(),
            server,
        };
        Self { key, decision: call.decision.clone(), preview: preview.map(Arc::new) }
    }

    /// True if `other` has no cause, and no content to publish, that `self` did not show.
    pub fn covers(&self, other: &Self) -> bool {
        self.key == other.key && self.preview == other.preview && self.decision.covers(&other.decision)
    }

    /// True if an approval may extend to later calls with different arguments.
    pub fn is_grantable(&self) -> bool {
        self.preview.is_none() && self.decision.is_grantable()
    }
}

impl ApprovalRequest {
    pub fn to_summary(&self) -> Approval {
        let ApprovalScope { key, decision, preview } = &self.scope;
        let redactor = &self.caller.gateway.dependencies.redactor;
        let reason = match preview {
            Some(preview) => format!("{decision}; {}", preview.summary),
            None => decision.to_string(),
        };
        Approval {
            id: self.id.clone(),
            at: self.at,
            expires: self.expires,
            client: key.client.to_string(),
            run: self.caller.run_id(),
            profile: key.profile.clone(),
            workspace: key.workspace.clone(),
            tool: key.tool.to_string(),
            every_time: !self.scope.is_grantable(),
            reason: redactor.redact(&reason),
            arguments: redactor.redact(self.arguments.text()),
        }
    }
}

impl Approvals {
    pub fn get_queue(&self) -> ApprovalQueue {
        let state = self.state.lock();
        ApprovalQueue {
            waiting: state.waiting.iter().map(|(ask, _)| ask.to_summary()).collect(),
            missed: state.missed.iter().map(|ask| ask.to_summary()).collect(),
            grants: state
                .grants
                .iter()
                .map(|(grant, ..)| grant.clone())
                .filter(|grant| grant.expires > get_unix_millis())
                .collect(),
        }
    }

    /// A waiting or a missed call.
    pub fn find(&self, id: &str) -> Result<Arc<ApprovalRequest>> {
        let state = self.state.lock();
        let found = state.waiting.iter().map(|(ask, _)| ask).chain(&state.missed).find(|ask| ask.id == id);
        found.cloned().ok_or_else(|| {
            Error::not_found(format!("no call `{id}` is waiting: it was answered or withdrawn"))
        })
    }

    pub fn enqueue(&self, ask: ApprovalRequest) -> Result<QueueEntry> {
        let gateway = ask.caller.gateway;
        let mut state = self.state.lock();
        if state.waiting.iter().filter(|(other, _)| other.caller.id == ask.caller.id).count()
            >= MAX_WAITING_PER_CALLER
        {
            return Err(Error::failed("this caller is at the limit of 100 waiting approvals"));
        }
        let ask = Arc::new(ask);
        let (sender, approval_decision) = oneshot::channel();
        state.waiting.push((ask.clone(), sender));
        gateway.dependencies.events.publish(Topic::Approvals);
        Ok(QueueEntry { gateway, ask, approval_decision })
    }

    pub fn record_missed(&self, ask: Arc<ApprovalRequest>) {
        let mut state = self.state.lock();
        state.missed.retain(|other| (&other.scope, &other.arguments) != (&ask.scope, &ask.arguments));
        ask.caller.gateway.dependencies.events.publish(Topic::Approvals);
        state.missed.push_back(ask);
        while state.missed.len() > MAX_MISSED_COUNT
            || state.missed.iter().map(|ask| ask.arguments.text().len()).sum::<usize>() > MAX_MISSED_BYTES
        {
            state.missed.pop_front();
        }
    }

    /// The first decision applies. With `covers_retry`, allowing a missed call grants one identical retry.
    pub fn resolve_approval(
        &self,
        id: &str,
        approval_decision: ApprovalDecision,
        covers_retry: bool,
    ) -> Result<()> {
        let ask = self.find(id)?;
        let mut state = self.state.lock();
        ask.caller.gateway.dependencies.events.publish(Topic::Approvals);
        if let Some((_, caller)) = state.waiting.extract_if(.., |(other, _)| other.id == id).next() {
            drop(caller.send(approval_decision));
            return Ok(());
        }
        state.missed.retain(|other| other.id != id);
        drop(state);
        if approval_decision.allowed && covers_retry {
            self.grant(&ask, Some(ask.arguments.clone()));
        }
        Ok(())
    }

    /// Allows the calls of this scope for an hour: all of them, or one with exactly these arguments.
    pub fn grant(&self, ask: &ApprovalRequest, exact: Option<Json>) {
        let gateway = ask.caller.gateway;
        let GrantKey { client, profile, workspace, tool, .. } = ask.scope.key.clone();
        let grant = Grant {
            id: ask.id.clone(),
            client: client.to_string(),
            tool: tool.to_string(),
            profile,
            workspace,
            exact: exact.is_some(),
            expires: get_unix_millis() + GRANT_DURATION.as_millis() as i64,
        };
        let mut state = self.state.lock();
        for (_, caller) in
            state.waiting.extract_if(.., |(other, _)| !grant.exact && ask.scope.covers(&other.scope))
        {
            drop(caller.send(ApprovalDecision {
                allowed: true,
                explanation: "the user allowed it for an hour".into(),
            }));
        }
        state.grants.push((grant, ask.scope.clone(), exact));
        tokio::spawn(async move {
            tokio::time::sleep(GRANT_DURATION).await;
            gateway.dependencies.events.publish(Topic::Approvals);
        });
    }

    pub fn revoke(&self, id: &str) -> Result<()> {
        self.state
            .lock()
            .grants
            .extract_if(.., |(grant, ..)| grant.id == id)
            .next()
            .map(drop)
            .ok_or_else(|| Error::not_found("that grant has ended"))
    }

    /// Returns the explanation of a grant that covers this call. A grant for one retry is consumed.
    pub fn use_grant(
        &self,
        gateway: &'static Gateway,
        scope: &ApprovalScope,
        arguments: &Json,
    ) -> Option<&'static str> {
        let mut state = self.state.lock();
        state.grants.retain(|(grant, ..)| grant.expires > get_unix_millis());
        let covers = |exact: &Option<Json>| exact.as_ref().is_none_or(|exact| exact.same_as(arguments));
        let index =
            state.grants.iter().position(|(_, granted, exact)| granted.covers(scope) && covers(exact))?;
        if !state.grants[index].0.exact {
            return Some("the user allowed it for an hour");
        }
        state.grants.remove(index);
        gateway.dependencies.events.publish(Topic::Approvals);
        Some("the user allowed this retry of a missed call")
    }
}

impl Drop for QueueEntry {
    fn drop(&mut self) {
        self.gateway.approvals.state.lock().waiting.retain(|(ask, _)| ask.id != self.ask.id);
        self.gateway.dependencies.events.publish(Topic::Approvals);
    }
}
