//! The request flow: route, authorize, ask, record, send.

mod agent_tools;
mod approval;
mod authorization;
mod discovery;
mod reply_channel;
mod request;
mod restrictions;

pub use agent_tools::authorize_agent_tool;
pub use authorization::{authorize, evaluate_call, evaluate_with_profile};
pub use discovery::connect_candidate_servers;
pub use reply_channel::{CancelSignal, ClientInput, PendingRequests, ReplyChannel};
pub use request::{CallRequest, CallTarget};

use crate::approvals::{ApprovalDecision, ApprovalScope};
use crate::{CallKind, Caller, Route, RoutingTable};
use approval::ApprovalResult;
use postern_api::{Error, ErrorCode, Outcome, Verdict};
use postern_audit::CallRecorder;
use postern_mcp::relay::{Relay, Step};
use postern_mcp::upstream::{SendPermit, Upstream};
use postern_mcp::{Era, Failure, FailureKind, Json, Reply};
use postern_policy::Decision;
use postern_supervisor::Instance;
use std::sync::Arc;

/// A call is dispatched again if the config or the server changes while it waits.
const MAX_DISPATCH_ATTEMPTS: usize = 8;
const MAX_RECORDED_NAME_BYTES: usize = 200;

pub enum CallResult {
    Reply(Reply),
    /// Holds the reason.
    Refused(Arc<str>),
    /// It does not exist or is hidden. The reason is for the user, not for the model.
    Unknown(Arc<str>),
    Failed(Error),
}

/// Authorizes, records and sends `request`. Every call of a tool or prompt, and every resource read, goes through here.
pub async fn execute_call(
    caller: &Arc<Caller>,
    mut request: CallRequest,
    reply_channel: &mut ReplyChannel,
) -> (CallResult, Outcome) {
    let gateway = caller.gateway;
    if caller.restrictions.run.is_some() {
        request.client = caller.name.clone();
    }
    let _task_token = gateway.dependencies.busy.token();
    gateway.dependencies.secrets.initialize_redactor(&caller.env).await;
    let mut record = CallRecorder::new(
        &caller.gateway.dependencies.audit,
        caller.get_call_origin(),
        request.to_call_metadata(),
    );
    let answer = dispatch_call(caller, &request, &mut record, reply_channel).await;
    let (outcome, answer) = match answer {
        Err(EarlyExit::Answer(answer @ CallResult::Failed(_))) => (Outcome::Failed, answer),
        Err(EarlyExit::Answer(answer)) => (Outcome::Refused, answer.redact(&gateway.dependencies.redactor)),
        Err(EarlyExit::WithOutcome(outcome, answer)) => {
            (outcome, answer.redact(&gateway.dependencies.redactor))
        }
        Ok(Ok(result)) if result.get("isError").is_none_or(|flag| flag.text() != "true") => {
            (Outcome::Ok, CallResult::Reply(Ok(result)))
        }
        Ok(reply) => (Outcome::Error, CallResult::Reply(reply)),
    };
    match &answer {
        CallResult::Reply(reply) => record.finish(outcome, Some(reply.as_ref())),
        CallResult::Failed(error) => {
            record.finish(outcome, Some(Ok(&postern_mcp::tool_error(error.to_string()))))
        }
        CallResult::Refused(reason) => {
            record.finish(outcome, Some(Ok(&postern_mcp::tool_error(format_refusal(reason)))))
        }
        CallResult::Unknown(_) => record.finish(outcome, None),
    }
    (answer, outcome)
}

impl CallResult {
    /// A reason may quote an argument.
    fn redact(self, redactor: &postern_credentials::Redactor) -> Self {
        match self {
            Self::Refused(reason) => Self::Refused(redactor.redact(&reason).into()),
            other => other,
        }
    }
}

/// Ends a call that has no reply from its server.
enum EarlyExit {
    Answer(CallResult),
    WithOutcome(Outcome, CallResult),
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> Self {
        Self::Answer(CallResult::Failed(error))
    }
}

/// The request flow: route, authorize, wait for approval, start the server, record, send. After any step that waits, the
/// loop starts again, so that a call is sent only under the permissions that are current.
async fn dispatch_call(
    caller: &Arc<Caller>,
    request: &CallRequest,
    record: &mut CallRecorder<'_>,
    reply_channel: &mut ReplyChannel,
) -> Result<Reply, EarlyExit> {
    let era = Era::of(request.asker.revision);
    let mut has_tried_discovery = false;
    let mut has_retried = false;
    let mut started_server = None;
    let mut approved: Option<(ApprovalScope, String)> = None;
    for _ in 0..MAX_DISPATCH_ATTEMPTS {
        let routing_table = caller.get_routing_table().await;
        let Some(route) = request.route(&routing_table) else {
            if routing_table.guard.is_none() && !std::mem::replace(&mut has_tried_discovery, true) {
                if let Err(error) =
                    Box::pin(connect_candidate_servers(caller, &routing_table, &request.name, era)).await
                {
                    Box::pin(record_unrouted_call(caller, &routing_table, request, record, &error.message))
                        .await;
                    return Err(error.into());
                }
                continue;
            }
            Box::pin(record_unrouted_call(caller, &routing_table, request, record, "there is no such tool"))
                .await;
            let reason = record.metadata.decision.to_string().into();
            return Err(EarlyExit::Answer(if routing_table.guard.is_some() {
                CallResult::Refused(reason)
            } else {
                CallResult::Unknown(reason)
            }));
        };
        authorize_request(caller, &routing_table, route, request, record).await?;
        if record.metadata.decision.verdict == Verdict::Ask {
            let preview = match Box::pin(crate::caller::preview_publication(
                caller,
                &route.id,
                request.arguments().text(),
            ))
            .await
            {
                Ok(preview) => preview,
                Err(reason) => return Ok(Ok(postern_mcp::tool_error(reason))),
            };
            let scope = ApprovalScope::new(caller, &record.metadata, route.declaration.list_key, preview);
            if let Some(preview) = &scope.preview {
                record.add_explanation(&preview.summary);
            }
            if approved.as_ref().is_none_or(|(approved, _)| !approved.covers(&scope)) {
                let explanation = Box::pin(wait_for_approval(
                    caller,
                    &routing_table,
                    scope.clone(),
                    request,
                    record,
                    reply_channel,
                ))
                .await?;
                approved = Some((scope, explanation));
                // Permissions may have changed while it waited.
                continue;
            }
        }
        if let Some((_, explanation)) = &approved {
            record.metadata.decision.verdict = Verdict::Ask;
            record.add_explanation(explanation);
        }

        // A server lists its tools again when it starts, so the call is then authorized again.
        let leased_instance = caller.get_leased_instance(&route.declaration);
        let just_started = started_server.take().filter(|(instance, _)| {
            leased_instance.as_ref().is_some_and(|leased_instance| Arc::ptr_eq(leased_instance, instance))
        });
        let Some((instance, server)) = just_started.or_else(|| {
            Some((leased_instance.clone()?, leased_instance?.get_live_connection(era, record.received_at())?))
        }) else {
            let connect = async {
                let instance = caller.lease_instance(&route.declaration).await?;
                instance.ensure_ready(era).await.map(|server| (instance, server))
            };
            started_server =
                Some(Box::pin(connect).await.map_err(|error| add_server_context(route.server(), error))?);
            continue;
        };
        let _task_token = instance.calls.token();
        if let Some(level) = request.asker.log_level.filter(|level| server.logs_less_than(*level)) {
            Box::pin(server.lower_log_level(level)).await;
        }
        if let Err(reason) = record.commit().await {
            return Err(EarlyExit::Answer(CallResult::Refused(
                format!("the call cannot be recorded in the audit: {reason}").into(),
            )));
        }
        let exact = approved.as_ref().and_then(|(scope, _)| scope.preview.as_ref()?.exact_arguments.as_ref());
        let relay = create_relay(
            route,
            request,
            exact.map(Json::of),
            server.clone(),
            routing_table.send_permit.clone(),
        );
        match relay_call(caller, route, request, relay, &instance, reply_channel).await {
            Ok(reply) => return reply,
            // Permissions changed before the request left its queue, so it is authorized again.
            Err(Failure { kind: FailureKind::PermitExpired, .. }) => {}
            Err(failure) => {
                let error =
                    add_server_context(route.server(), instance.handle_call_failure(&server, &failure));
                match failure.kind {
                    FailureKind::NotTaken if !std::mem::replace(&mut has_retried, true) => {}
                    FailureKind::TimedOut => {
                        return Err(EarlyExit::WithOutcome(Outcome::TimedOut, CallResult::Failed(error)));
                    }
                    _ => return Err(error.into()),
                }
            }
        }
    }
    Err(Error::new(ErrorCode::Server, "the server or its config kept changing; try again").into())
}

/// Returns the explanation of who approved the call.
async fn wait_for_approval(
    caller: &Arc<Caller>,
    routing_table: &RoutingTable,
    scope: ApprovalScope,
    request: &CallRequest,
    record: &mut CallRecorder<'_>,
    reply_channel: &mut ReplyChannel,
) -> Result<String, EarlyExit> {
    let (outcome, explanation) =
        match approval::request_approval(caller, routing_table, scope, request, reply_channel).await {
            ApprovalResult::Decided(ApprovalDecision { allowed: true, explanation }) => {
                return Ok(explanation);
            }
            ApprovalResult::Decided(ApprovalDecision { explanation, .. }) => (Outcome::Refused, explanation),
            ApprovalResult::Missed(explanation) => (Outcome::Missed, explanation),
            ApprovalResult::Withdrawn => {
                (Outcome::Cancelled, "the caller went away before anyone answered".into())
            }
        };
    record.add_explanation(&explanation);
    Err(EarlyExit::WithOutcome(outcome, CallResult::Refused(record.render_reason().into())))
}

/// Stores the decision in `record`, and returns an error if the call is denied.
async fn authorize_request(
    caller: &Arc<Caller>,
    routing_table: &Arc<RoutingTable>,
    route: &Route,
    request: &CallRequest,
    record: &mut CallRecorder<'_>,
) -> Result<(), EarlyExit> {
    record.metadata.tool = route.id.clone();
    record.metadata.read_only = route.read_only();
    let mut decision = authorize(caller, routing_table, route, &record.metadata.arguments).await;
    record.metadata.records_payloads =
        route.declaration.entry.options.records_payloads() && !decision.names_sensitive_path;
    if request.is_ambiguous() {
        decision = Decision::guard("the request has a duplicate key");
    }
    record.set_decision(decision);
    let decision = &record.metadata.decision;
    Err(EarlyExit::Answer(match decision.verdict {
        Verdict::Allow | Verdict::Ask => return Ok(()),
        Verdict::Deny if routing_table.get_policy(route).is_some_and(|policy| policy.is_hidden()) => {
            CallResult::Unknown(decision.to_text_with_advice().into())
        }
        Verdict::Deny => CallResult::Refused(decision.to_text_with_advice().into()),
    }))
}

async fn record_unrouted_call(
    caller: &Arc<Caller>,
    routing_table: &RoutingTable,
    request: &CallRequest,
    record: &mut CallRecorder<'_>,
    reason: &str,
) {
    let (CallTarget::Wire(name) | CallTarget::Id(name)) = &request.name;
    record.metadata.tool =
        caller.gateway.dependencies.redactor.get_mask().apply_to_start(name, MAX_RECORDED_NAME_BYTES).into();
    record.set_decision(routing_table.guard.clone().unwrap_or_else(|| Decision::guard(reason)));
    let servers_record_payloads = discovery::find_candidate_servers(routing_table, &request.name)
        .iter()
        .all(|binding| binding.entry.as_ref().is_some_and(|entry| entry.options.records_payloads()));
    record.metadata.records_payloads = servers_record_payloads
        && routing_table.config.fault().is_none()
        && !authorization::names_sensitive_path(caller, &record.metadata.arguments).await;
}

/// Returns a new permit for a call that has waited for its caller's input, or the refusal if it is now denied.
async fn renew_permit(
    caller: &Arc<Caller>,
    tool_id: &str,
    arguments: &Json,
) -> Result<SendPermit, EarlyExit> {
    let routing_table = caller.get_routing_table().await;
    let decision = match routing_table.find_route(tool_id) {
        Some(route) => authorize(caller, &routing_table, route, arguments).await,
        None => Decision::guard("the tool has gone"),
    };
    if decision.verdict == Verdict::Deny {
        return Err(EarlyExit::Answer(CallResult::Refused(decision.to_string().into())));
    }
    Ok(routing_table.send_permit.clone())
}

fn create_relay(
    route: &Route,
    request: &CallRequest,
    exact_arguments: Option<Json>,
    server: Arc<Upstream>,
    permit: SendPermit,
) -> Relay {
    let mut params = match route.kind {
        CallKind::Resource => request.params.clone(),
        _ => request.params.clone().with("name", route.upstream_name.clone()),
    };
    if let Some(arguments) = exact_arguments {
        params.set("arguments", arguments);
    }
    let mut relay = Relay::new(
        server,
        route.kind.method(),
        params,
        request.meta.clone(),
        request.asker.clone(),
        route.tool.as_ref().map(|tool| tool.current.clone()),
        route.declaration.entry.options.timeout(),
    );
    relay.permit = Some(permit);
    relay
}

/// Sends the call, and forwards progress, logs and questions until the reply arrives.
async fn relay_call(
    caller: &Arc<Caller>,
    route: &Route,
    request: &CallRequest,
    mut relay: Relay,
    instance: &Instance,
    reply_channel: &mut ReplyChannel,
) -> Result<Result<Reply, EarlyExit>, Failure> {
    let timeout = route.declaration.entry.options.timeout();
    loop {
        let step = tokio::select! {
            biased;
            step = relay.next(), if !reply_channel.is_parked() => step,
            input = reply_channel.receive_input(timeout), if reply_channel.is_asking() => {
                match Box::pin(renew_permit(caller, &route.id, &request.arguments())).await {
                    Ok(permit) => relay.permit = Some(permit),
                    Err(refusal) => return Ok(Err(refusal)),
                }
                match input {
                    ClientInput::Answer(key, reply) => relay.answer(&key, reply),
                    ClientInput::Nothing => return Err(Failure::new(FailureKind::TimedOut, "its question was not answered")),
                    ClientInput::Retry(answers, meta) => {
                        relay.asker.log_level = meta.log_level;
                        relay.meta = meta;
                        relay.answer_all(&answers);
                    }
                }
                continue;
            }
        };
        match step {
            Step::Done(reply) => {
                instance.record_success();
                return Ok(Ok(reply));
            }
            Step::Failed(failure) => return Err(failure),
            Step::Notification(message) => reply_channel.notify(message),
            Step::Questions(questions) => reply_channel.ask(questions, request),
            Step::Withdrawn(key) => reply_channel.withdraw(&key),
        }
    }
}

pub fn add_server_context(server: &str, error: Error) -> Error {
    Error { message: format!("server `{server}`: {}", error.message), ..error }
}

/// The message that the model gets for a refused call.
pub fn format_refusal(reason: &str) -> String {
    format!("Postern refused this call: {reason}. It did not run.")
}
