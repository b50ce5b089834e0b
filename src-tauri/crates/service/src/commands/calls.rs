use super::Command;
use postern_api::*;
use postern_config::closest;
use postern_gateway::{CallKind, CallResult, CallTarget, ReplyChannel, RoutingTable, format_refusal};
use postern_mcp::{Era, Json, Object, tool_error};
use postern_policy::{PinStatus, Rule, Subject, server_of};

pub fn shown(service: crate::Shared, decision: &postern_policy::Decision) -> Decision {
    Decision { decision: decision.verdict, reason: service.redactor.redact(&decision.to_string()) }
}

pub fn parse_arguments(text: &str) -> Result<Json> {
    let invalid = |cause: String| {
        Error::invalid(format!("the arguments are not a JSON object: {cause}")).in_field("arguments")
    };
    let arguments = Json::from_text(if text.trim().is_empty() { "{}" } else { text })
        .map_err(|error| invalid(error.to_string()))?;
    if arguments.text().starts_with('{') {
        Ok(arguments)
    } else {
        Err(invalid("they must start with `{`".into()))
    }
}

/// Says so if a rule tests an argument that none of its tools has.
pub fn rule_flaw(routing_table: &RoutingTable, rule: &Rule) -> Option<String> {
    let covered = routing_table
        .get_routes(CallKind::Tool)
        .values()
        .filter(|route| !rule.when.is_empty() && rule.covers(&route.id));
    let mut unknown =
        covered.filter_map(|route| Some(rule.unknown_arguments(&route.tool.as_ref()?.current.schema())));
    let first = unknown.next()?;
    let everywhere =
        unknown.fold(first, |so_far, here| so_far.into_iter().filter(|name| here.contains(name)).collect());
    everywhere.first().map(|name| format!("{} has no argument `{name}`", rule.tool))
}

impl CallCommands for Command {
    async fn call(&self, Call { id, arguments }: Call) -> Result<CallReply> {
        let (kind, arguments) = (CallKind::of_id(&id), parse_arguments(&arguments)?);
        let params = match kind {
            CallKind::Resource => Object::default().with(
                "uri",
                arguments
                    .object()
                    .and_then(|given| given.get("uri").cloned())
                    .ok_or_else(|| Error::invalid("`uri` is missing"))?,
            ),
            _ => Object::default().with("name", Json::NULL).with("arguments", arguments),
        };
        let request =
            postern_gateway::CallRequest::new_non_interactive(&self.caller, kind, CallTarget::Id(id), params);
        let (CallTarget::Id(id) | CallTarget::Wire(id)) = request.name.clone();
        let (answer, outcome) = postern_gateway::execute_call(
            &self.caller,
            request,
            &mut ReplyChannel::for_command(self.events.clone()),
        )
        .await;
        let (result, failure) = match answer {
            CallResult::Reply(Ok(result)) => (result, None),
            CallResult::Reply(Err(error)) => {
                (tool_error(postern_mcp::Failure::refused(kind.method(), &error).message), None)
            }
            CallResult::Refused(reason) => (tool_error(format_refusal(&reason)), None),
            CallResult::Unknown(reason) => {
                let routing_table = self.caller.get_routing_table().await;
                let is_shut_out =
                    routing_table.profile.as_ref().is_ok_and(|profile| profile.denies_server(server_of(&id)));
                let text = match self.absence(&routing_table, &id) {
                    Some(absence) if !is_shut_out => absence,
                    absence => format_refusal(&absence.unwrap_or(reason.to_string())),
                };
                (tool_error(text), None)
            }
            CallResult::Failed(error) => (tool_error(error.to_string()), Some(error)),
        };
        let result = result.to_json();
        let result = if self.caller.is_window {
            self.service.redactor.redact(result.text())
        } else {
            result.text().to_owned()
        };
        Ok(CallReply { result, outcome, failure })
    }

    async fn check_policy(&self, CheckPolicy { id, arguments }: CheckPolicy) -> Result<Decision> {
        let params = Object::default().with("arguments", parse_arguments(&arguments)?);
        let request = postern_gateway::CallRequest::new_non_interactive(
            &self.caller,
            CallKind::Tool,
            CallTarget::Id(id),
            params,
        );
        let (arguments, mut routing_table) = (request.arguments(), self.caller.get_routing_table().await);
        let id = match request.name {
            CallTarget::Wire(name) => {
                routing_table.get_routes(CallKind::Tool).get(&name).map_or(name, |route| route.id.to_string())
            }
            CallTarget::Id(id) => id,
        };
        let mut unreachable = None;
        if routing_table.guard.is_none() && routing_table.find_route(&id).is_none() {
            unreachable = postern_gateway::connect_candidate_servers(
                &self.caller,
                &routing_table,
                &CallTarget::Id(id.clone()),
                Era::Legacy,
            )
            .await
            .err();
            routing_table = self.caller.get_routing_table().await;
        }
        let mut remark = String::new();
        let decision = match (
            routing_table.find_route(&id),
            &routing_table.guard,
            &routing_table.profile,
            unreachable,
        ) {
            (Some(route), ..) => {
                postern_gateway::authorize(&self.caller, &routing_table, route, &arguments).await
            }
            (None, Some(guard), ..) => guard.clone(),
            // The profile can still say what it would do with a tool that it knows nothing of.
            (None, None, Ok(_), Some(error)) if error.code == ErrorCode::Server && error.fix.is_none() => {
                let profile = routing_table
                    .config
                    .profile(&self.caller.profile)
                    .map_err(|problem| Error::from(&problem))?;
                let policy = profile.for_tool(Subject {
                    id: &id,
                    read_only: CallKind::of_id(&id) != CallKind::Tool,
                    pin_status: PinStatus::Reviewed,
                    schema: &Default::default,
                });
                remark = format!(" (its tools are unknown: {})", error.message);
                postern_gateway::evaluate_with_profile(&self.caller, profile, policy, arguments).await
            }
            (.., error) => postern_policy::Decision::guard(
                error
                    .map(|error| error.message)
                    .or_else(|| self.absence(&routing_table, &id))
                    .unwrap_or_default(),
            ),
        };
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        Ok(Decision {
            decision: decision.verdict,
            reason: self.service.redactor.redact(&format!("{decision}{remark}")),
        })
    }
}

impl Command {
    /// Why nothing has this id, if nothing does.
    fn absence(&self, routing_table: &RoutingTable, id: &str) -> Option<String> {
        let server = server_of(id);
        match server.strip_prefix("mcp.").filter(|_| server != id).map(|name| routing_table.get_server(name))
        {
            _ if routing_table.find_route(id).is_some() => None,
            None if server != id && postern_policy::groups::needs_run(server) => {
                Some(format!("only a run of an agent has `{server}`"))
            }
            None if server != id && postern_policy::groups::all().any(|group| group == server) => {
                let (profile, name) = (routing_table.profile.as_ref().ok()?, &self.caller.profile);
                Some(if profile.reaches(server) {
                    format!("there is no `{id}`")
                } else if postern_policy::groups::OWN.contains(&server) {
                    format!("profile `{name}` has no `{server}` among its `builtins`")
                } else {
                    format!(
                        "profile `{name}` has no `{server}` among its `builtins`; the profile `coder` has them all"
                    )
                })
            }
            None => Some(format!("`{id}` is not a tool's id, which looks like `mcp.SERVER.TOOL`")),
            Some(Err(error)) => Some(error.message),
            Some(Ok(_))
                if routing_table.profile.as_ref().is_ok_and(|profile| profile.denies_server(server)) =>
            {
                let subject = Subject {
                    id,
                    read_only: false,
                    pin_status: PinStatus::Reviewed,
                    schema: &Default::default,
                };
                Some(
                    routing_table
                        .profile
                        .as_ref()
                        .ok()?
                        .for_tool(subject)
                        .get_default_decision()
                        .to_text_with_advice(),
                )
            }
            Some(Ok(_)) => {
                let names = routing_table
                    .get_routes(CallKind::of_id(id))
                    .values()
                    .filter_map(|route| route.id.strip_prefix(server)?.strip_prefix('.'));
                let hint = closest(&id[server.len() + 1..], names)
                    .map(|meant| format!("; did you mean `{server}.{meant}`?"));
                Some(format!("there is no `{id}`{}", hint.unwrap_or_default()))
            }
        }
    }
}
