//! An agent's request to use a tool of its own. Postern runs nothing here; it asks, and records the answer.

use super::{CallRequest, CallTarget, EarlyExit, PendingRequests, wait_for_approval};
use crate::approvals::ApprovalScope;
use crate::{CallKind, Caller};
use postern_api::{Outcome, Verdict};
use postern_audit::CallRecorder;
use postern_mcp::{Json, Object};
use postern_policy::groups::AGENTS_OWN;
use postern_policy::{Cause, Decision, PinStatus, Subject};
use postern_store::Fingerprint;
use std::sync::Arc;

pub async fn authorize_agent_tool(caller: &Arc<Caller>, kind: &str, about: Json) -> bool {
    let id = format!("{AGENTS_OWN}.{kind}");
    let request = CallRequest::new_non_interactive(
        caller,
        CallKind::Tool,
        CallTarget::Id(id),
        Object::default().with("arguments", about),
    );
    let mut record = CallRecorder::new(
        &caller.gateway.dependencies.audit,
        caller.get_call_origin(),
        request.to_call_metadata(),
    );
    let names_sensitive_path =
        super::authorization::names_sensitive_path(caller, &record.metadata.arguments).await;
    record.metadata.records_payloads = !names_sensitive_path;
    record.metadata.read_only = matches!(kind, "read" | "search" | "think");
    let (id, read_only, arguments) =
        (record.metadata.tool.clone(), record.metadata.read_only, request.arguments());
    // A profile can deny it. It cannot allow it unasked, since what is shown is only the agent's own account.
    let refusal = async || {
        let routing_table = caller.get_routing_table().await;
        let (None, Ok(profile)) = (&routing_table.guard, routing_table.config.profile(&caller.profile))
        else {
            return routing_table.guard.clone();
        };
        let profile = profile.with_groups(&[AGENTS_OWN.into()]);
        let subject =
            Subject { id: &id, read_only, pin_status: PinStatus::Reviewed, schema: &Default::default };
        let policy = profile.for_tool(subject);
        let decision = super::evaluate_with_profile(caller, profile, policy, arguments.clone()).await;
        (decision.verdict == Verdict::Deny).then_some(decision)
    };
    let mut refused = refusal().await;
    if refused.is_none() {
        record.set_decision(Decision::new(Verdict::Ask, Cause::AgentTool));
        let scope = ApprovalScope::new(caller, &record.metadata, Fingerprint::of(&AGENTS_OWN), None);
        let mut reply_channel = Arc::<PendingRequests>::default().open(None);
        match wait_for_approval(
            caller,
            &*caller.get_routing_table().await,
            scope,
            &request,
            &mut record,
            &mut reply_channel,
        )
        .await
        {
            Ok(explanation) => record.add_explanation(&explanation),
            Err(stop) => {
                record.finish(
                    if let EarlyExit::WithOutcome(outcome, _) = stop { outcome } else { Outcome::Refused },
                    None,
                );
                return false;
            }
        }
        refused = refusal().await;
    }
    let allowed = refused.is_none() && record.commit().await.is_ok();
    if let Some(refusal) = refused {
        record.set_decision(refusal);
    }
    record.finish(if allowed { Outcome::Ok } else { Outcome::Refused }, None);
    allowed
}
