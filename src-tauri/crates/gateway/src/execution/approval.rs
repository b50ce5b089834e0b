//! Requests the user's approval of a call, and waits for the decision.

use super::{CallRequest, ClientInput, ReplyChannel};
use crate::approvals::{ApprovalDecision, ApprovalRequest, ApprovalScope};
use crate::{Caller, RoutingTable};
use postern_mcp::relay::Question;
use postern_mcp::{Json, Object};
use postern_store::get_unix_millis;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;

/// Many clients time out a call after 60 s.
const DEFAULT_APPROVAL_TIMEOUT: Duration = Duration::from_secs(45);
/// These clients time out after 300 s or more.
const LONG_TIMEOUT_CLIENTS: [&str; 5] = ["claude-code", "codex", "gemini", "visual studio code", "goose"];
const LONG_APPROVAL_TIMEOUT: Duration = Duration::from_secs(240);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
/// A question in a client's dialog must show all the arguments, so longer ones are not asked there.
const MAX_ELICITED_ARGUMENT_BYTES: usize = 16 << 10;
const ELICITATION_KEY: &str = "postern_approval";

pub enum ApprovalResult {
    Decided(ApprovalDecision),
    Missed(String),
    /// The caller has gone.
    Withdrawn,
}

fn get_approval_timeout(caller: &Caller, routing_table: &RoutingTable, client: &str) -> Duration {
    // Inside Claude's desktop app, Claude Code waits only 60 s.
    let in_desktop_app =
        caller.env.get("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.contains("desktop"));
    match routing_table.profile.as_ref().ok().and_then(|profile| profile.spec.ask_timeout) {
        Some(seconds) => Duration::from_secs_f64(seconds),
        // Postern's own agent loop has no call timeout.
        None if caller
            .restrictions
            .run
            .as_ref()
            .is_some_and(|run| run.get_agent().spec.command.is_none()) =>
        {
            LONG_APPROVAL_TIMEOUT
        }
        None if !in_desktop_app
            && LONG_TIMEOUT_CLIENTS.iter().any(|name| client.to_lowercase().contains(name)) =>
        {
            LONG_APPROVAL_TIMEOUT
        }
        None => DEFAULT_APPROVAL_TIMEOUT,
    }
}

pub async fn request_approval(
    caller: &Arc<Caller>,
    routing_table: &RoutingTable,
    scope: ApprovalScope,
    request: &CallRequest,
    reply_channel: &mut ReplyChannel,
) -> ApprovalResult {
    let gateway = caller.gateway;
    let arguments = request.arguments().detached();
    let refused =
        |explanation: String| ApprovalResult::Decided(ApprovalDecision { allowed: false, explanation });
    if let Some(explanation) = gateway.approvals.use_grant(gateway, &scope, &arguments) {
        return ApprovalResult::Decided(ApprovalDecision { allowed: true, explanation: explanation.into() });
    }
    let timeout = get_approval_timeout(caller, routing_table, &request.client);
    if timeout.is_zero() {
        return refused("it needs the user's approval, and the profile's `ask_timeout` is 0. The user can change this in Postern, under Permissions or in its config".into());
    }
    // Random, so that an answer typed for an earlier service's call cannot fit a later one's.
    let id = postern_secrets::random::<4>().map(hex::encode).unwrap_or_default();
    let at = get_unix_millis();
    let ask = ApprovalRequest {
        id,
        at,
        expires: at + timeout.as_millis() as i64,
        caller: caller.clone(),
        scope,
        arguments,
    };
    let mut waiting = match gateway.approvals.enqueue(ask) {
        Ok(waiting) => waiting,
        Err(error) => return refused(error.message),
    };
    reply_channel.waits_for(&waiting.ask.id);

    let mut deadline = std::pin::pin!(tokio::time::sleep(timeout));
    let mut ui_start = std::pin::pin!(gateway.ensure_approval_ui(&caller.env));
    let mut progress = tokio::time::interval(PROGRESS_INTERVAL);
    let mut has_ui_result = false;
    let mut approval_decision = None;
    // A modern caller that got `input_required` has no open request, so the call waits for its retry.
    while approval_decision.is_none() || reply_channel.is_parked() {
        let gone = reply_channel.wait_until_closed();
        tokio::select! {
            biased;
            () = gone => return ApprovalResult::Withdrawn,
            () = caller.wait_until_disconnected() => return ApprovalResult::Withdrawn,
            received = &mut waiting.approval_decision, if approval_decision.is_none() => match received {
                Ok(received) => approval_decision = Some(received),
                Err(_) => return ApprovalResult::Withdrawn,
            },
            () = &mut deadline => break,
            has_ui = &mut ui_start, if !has_ui_result => {
                has_ui_result = true;
                if !has_ui && may_approve_in_client(caller, routing_table, &waiting.ask.scope) {
                    elicit(&waiting.ask, request, reply_channel);
                }
            }
            input = reply_channel.receive_input(timeout), if reply_channel.is_asking() => {
                if let Some(approval_decision) = parse_elicitation_result(input) {
                    // This fails only if the user has already decided elsewhere.
                    drop(gateway.approvals.resolve_approval(&waiting.ask.id, approval_decision, false));
                }
            }
            _ = progress.tick() => reply_channel.report_waiting(request.meta.progress_token.as_ref()),
        }
    }
    reply_channel.stop_asking();
    // The wall clock includes time in suspend, during which the caller has timed out.
    let in_time = get_unix_millis() <= waiting.ask.expires + 1000 && !reply_channel.is_parked();
    match approval_decision.filter(|approval_decision| in_time || !approval_decision.allowed) {
        Some(approval_decision) => ApprovalResult::Decided(approval_decision),
        None => {
            gateway.approvals.record_missed(waiting.ask.clone());
            ApprovalResult::Missed(format!(
                "nobody answered within {} s. The user can still allow it, and then the same call can be tried again",
                timeout.as_secs_f64()
            ))
        }
    }
}

/// Postern cannot tell whether a person or the client's own code answers an elicitation.
fn may_approve_in_client(caller: &Caller, routing_table: &RoutingTable, scope: &ApprovalScope) -> bool {
    let setting = routing_table.profile.as_ref().ok().and_then(|profile| profile.spec.approve_in_client);
    // A run's client is the agent itself.
    caller.restrictions.run.is_none()
        && !scope.decision.names_sensitive_path
        && scope.preview.is_none()
        && setting.unwrap_or(!caller.restrictions.is_http)
}

fn elicit(ask: &ApprovalRequest, request: &CallRequest, reply_channel: &mut ReplyChannel) {
    let summary = ask.to_summary();
    let message = format!(
        "Postern: allow {}?\nIt asks because {}.\nArguments: {}",
        summary.tool,
        summary.reason,
        postern_api::visible(&summary.arguments)
    );
    let schema = json!({"type": "object", "properties": {"allow": {"type": "boolean", "title": "Allow this call", "default": false}}, "required": ["allow"]});
    let params =
        Object::default().with("message", Json::of(&message)).with("requestedSchema", Json::of(&schema));
    if summary.arguments.len() <= MAX_ELICITED_ARGUMENT_BYTES
        && request.asker.can_answer("elicitation/create", &params)
    {
        reply_channel.ask(
            vec![Question { key: ELICITATION_KEY.into(), method: "elicitation/create".into(), params }],
            request,
        );
    }
}

/// `None` if the client could not ask, so that a person can still answer elsewhere.
fn parse_elicitation_result(input: ClientInput) -> Option<ApprovalDecision> {
    let answer = match input {
        ClientInput::Answer(_, reply) => reply.ok()?,
        ClientInput::Retry(answers, _) => answers.object(ELICITATION_KEY)?,
        ClientInput::Nothing => return None,
    };
    let allowed = answer.string("action")? == "accept"
        && answer.object("content").and_then(|content| content.parse("allow")) == Some(true);
    Some(ApprovalDecision {
        allowed,
        explanation: format!("the user {} it in the client", if allowed { "allowed" } else { "denied" }),
    })
}
