//! What a profile would have done with past calls, and which profile they needed.

use super::Command;
use super::calls::shown;
use super::profiles::drafted;
use indexmap::IndexMap;
use postern_api::wire::Context;
use postern_api::*;
use postern_audit::RecordedCall;
use postern_config::{Config, ConfigFile};
use postern_gateway::{CallKind, Caller, CallerRestrictions, Route, RoutingTable, suggestions};
use postern_policy::drafting::common_conditions;
use postern_policy::{PinStatus, Profile, Subject, ToolPolicy, server_of};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

const MAX_LISTED_CALL_COUNT: u64 = 500;
const PROGRESS_STEP: u64 = 20_000;
/// Past this many different calls of one tool, no rule is drafted for it.
const MAX_SAMPLE_COUNT: usize = 5000;

type PoliciesByTool = HashMap<String, Option<(Arc<Profile>, ToolPolicy)>>;

/// Evaluates recorded calls with the gateway's `evaluate_call`.
struct Replay<'a> {
    service: crate::Shared,
    caller: &'a Caller,
    routes: HashMap<&'a str, &'a Route>,
    /// The profile that takes the place of each recorded one. Calls of any other are passed over.
    profile_for: &'a dyn Fn(&str) -> Option<Arc<Profile>>,
    /// By profile.
    policies: HashMap<String, PoliciesByTool>,
    report: ReplayReport,
}

impl<'a> Replay<'a> {
    fn new(
        service: crate::Shared,
        caller: &'a Caller,
        routing_table: &'a RoutingTable,
        profile_for: &'a dyn Fn(&str) -> Option<Arc<Profile>>,
    ) -> Self {
        let routes = [CallKind::Tool, CallKind::Prompt, CallKind::Resource]
            .into_iter()
            .flat_map(|kind| routing_table.get_routes(kind).values());
        Self {
            service,
            caller,
            routes: routes.map(|route| (&*route.id, route)).collect(),
            profile_for,
            policies: HashMap::new(),
            report: ReplayReport::default(),
        }
    }

    fn add(&mut self, recorded: RecordedCall) {
        let call = &recorded.summary;
        let policy =
            self.policies.entry(call.profile.clone()).or_default().entry(call.tool.clone()).or_insert_with(
                || {
                    let profile = (self.profile_for)(&call.profile)?;
                    let gone = Subject {
                        id: &call.tool,
                        read_only: call.read_only,
                        pin_status: PinStatus::Reviewed,
                        schema: &Value::default,
                    };
                    let policy = self
                        .routes
                        .get(&*call.tool)
                        .map_or_else(|| profile.for_tool(gone), |route| route.compile_policy(&profile));
                    Some((profile, policy))
                },
            );
        let Some((profile, policy)) = policy.as_ref().filter(|_| !call.guarded) else { return };
        let omits_all_payloads = self
            .routes
            .get(&*call.tool)
            .is_some_and(|route| !route.declaration.entry.options.records_payloads());
        // Any other call without arguments on record named a sensitive path, and so was never simply allowed.
        let is_independent_of_arguments =
            !policy.reads_arguments() && (omits_all_payloads || call.decision == Verdict::Allow);
        let arguments = if recorded.arguments.is_none() && is_independent_of_arguments {
            Some("{}")
        } else {
            recorded.get_exact_arguments()
        };
        let now = arguments.map(|arguments| {
            postern_gateway::evaluate_call(
                self.caller,
                call.workspace.as_deref().map(Path::new),
                profile,
                policy,
                arguments,
            )
        });

        self.report.total += 1;
        let count = match &now {
            Some(now) if now.verdict == call.decision => return,
            Some(_) => &mut self.report.changed,
            None => &mut self.report.unknown,
        };
        *count += 1;
        if *count <= MAX_LISTED_CALL_COUNT {
            self.report.calls.push(ReplayedCall {
                call: recorded.summary,
                now: now.as_ref().map(|now| shown(self.service, now)),
            });
        }
    }
}

impl ReplayCommands for Command {
    async fn replay_draft(&self, ReplayDraft { draft, filter }: ReplayDraft) -> Result<ReplayReport> {
        let profile = Arc::new(drafted(&*self.caller.get_routing_table().await, &draft)?);
        self.replay(filter, move |_| Some(profile.clone())).await
    }

    async fn replay_file(&self, ReplayFile { path, text }: ReplayFile) -> Result<ReplayReport> {
        let (routing_table, text) =
            (self.caller.get_routing_table().await, text.trim_start_matches('\u{feff}'));
        if text.trim_start().starts_with('{') {
            let profile = Arc::new(
                routing_table
                    .config
                    .profile(&self.caller.profile)
                    .map_err(|problem| Error::from(&problem))?,
            );
            let caller = self.caller.clone();
            let text = text.to_owned();
            let service = self.service;
            let replay_lines = move || {
                let profile_for = |_: &str| Some(profile.clone());
                let mut replay = Replay::new(service, &caller, &routing_table, &profile_for);
                for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
                    replay.add(exported(line, index, &caller).map_err(|error| {
                        Error::failed(format!("{path}:{}: not a call: {error}", index + 1))
                    })?);
                }
                Ok(replay.report)
            };
            return postern_store::run_blocking(replay_lines).await;
        }
        let draft = Arc::new(ConfigFile::parse(Path::new(&path), Layer::User, text.to_owned()));
        draft
            .fault
            .iter()
            .chain(draft.profiles.values().filter_map(|profile| profile.as_ref().err()))
            .next()
            .map_or(Ok(()), Err)?;
        if draft.profiles.is_empty() {
            return Err(Error::failed(format!(
                "{path} has neither a [profile.NAME] table nor exported calls"
            )));
        }
        let config = Config { user: draft.clone(), ..routing_table.config.clone() };
        let profiles: HashMap<String, Arc<Profile>> = draft
            .profiles
            .keys()
            .filter_map(|name| Some((name.clone(), Arc::new(config.profile(name).ok()?))))
            .collect();
        // A draft of one profile under a new name is tried on the calls of the sender's profile.
        let stand_in = profiles
            .values()
            .next()
            .filter(|only| profiles.len() == 1 && !routing_table.config.profile_names().contains(&*only.name))
            .cloned();
        let sender = self.caller.profile.clone();
        self.replay(CallFilter::default(), move |name| {
            profiles.get(name).cloned().or(stand_in.clone().filter(|_| name == sender))
        })
        .await
    }

    async fn suggest_profile(&self, SuggestProfile { filter }: SuggestProfile) -> Result<ProfileSpec> {
        let caller = self.caller.clone();
        let routing_table = caller.get_routing_table().await;
        let omits_all_payloads = move |tool_id: &str| {
            let binding =
                server_of(tool_id).strip_prefix("mcp.").and_then(|server| routing_table.bindings.get(server));
            binding
                .and_then(|binding| binding.entry.as_ref())
                .is_some_and(|entry| !entry.options.records_payloads())
        };
        let suggest = move |calls: &mut dyn Iterator<Item = RecordedCall>| {
            let mut tools = IndexMap::<String, Option<BTreeSet<String>>>::new();
            for recorded in calls.filter(|recorded| {
                !matches!(recorded.summary.outcome, Outcome::Refused | Outcome::Missed)
                    && recorded.summary.decision != Verdict::Deny
                    // A call to a sensitive path has no arguments on record, and is no reason to allow all others.
                    && (recorded.arguments.is_some() || omits_all_payloads(&recorded.summary.tool))
            }) {
                let samples =
                    tools.entry(recorded.summary.tool.clone()).or_insert_with(|| Some(BTreeSet::new()));
                match (
                    samples.as_mut().filter(|samples| samples.len() < MAX_SAMPLE_COUNT),
                    recorded.get_exact_arguments(),
                ) {
                    (Some(samples), Some(arguments)) => drop(samples.insert(arguments.to_owned())),
                    _ => *samples = None,
                }
            }
            tools.sort_keys();
            let mut spec = ProfileSpec { level: Some(Level::Deny), ..ProfileSpec::default() };
            let owners: BTreeSet<String> = tools.keys().map(|id| server_of(id).to_owned()).collect();
            let (servers, groups): (Vec<_>, Vec<_>) =
                owners.into_iter().partition(|owner| owner.starts_with("mcp."));
            (spec.servers, spec.builtins) = (Some(servers), Some(groups).filter(|groups| !groups.is_empty()));
            for (id, samples) in tools {
                match samples.and_then(|samples| narrow_rules(&caller, &id, &samples)) {
                    Some(rules) => spec.rules.extend(rules),
                    None => drop(spec.levels.insert(id, Level::Allow)),
                }
            }
            spec
        };
        self.service.audit.scan_calls(filter, suggest).await
    }

    async fn offer_changes(&self, OfferChanges { call, then }: OfferChanges) -> Result<Vec<Offer>> {
        let CallRecord { summary, arguments, .. } = self.service.audit.get_record(call).await?;
        let caller = self.as_caller_of(&summary)?.caller;
        let routing_table = caller.get_routing_table().await;
        let records_payloads = routing_table
            .find_route(&summary.tool)
            .is_some_and(|route| route.declaration.entry.options.records_payloads());
        // The call then named a sensitive path, which no change to the profile allows.
        if then == Verdict::Allow && arguments.is_none() && records_payloads {
            return Ok(Vec::new());
        }
        let arguments =
            arguments.filter(|arguments| !arguments.cut).map_or("{}".into(), |arguments| arguments.text);
        suggestions::find_suggestions(caller, summary.tool, arguments, then).await
    }
}

impl Command {
    /// This command, in the workspace and the profile of a past call.
    pub(super) fn as_caller_of(&self, call: &CallSummary) -> Result<Self> {
        let scope = Scope {
            workspace: call.workspace.clone().filter(|root| Path::new(root).is_dir()),
            profile: Some(call.profile.clone()),
        };
        let context = Context { scope, env: self.caller.env.clone(), ..Context::default() };
        Ok(self.as_caller(Caller::new(self.service.gateway, context, CallerRestrictions::default())?))
    }

    async fn replay(
        &self,
        filter: CallFilter,
        profile_for: impl Fn(&str) -> Option<Arc<Profile>> + Send + 'static,
    ) -> Result<ReplayReport> {
        let (caller, routing_table, events) =
            (self.caller.clone(), self.caller.get_routing_table().await, self.events.downgrade());
        let total = self.service.audit.count_calls(filter.clone()).await?;
        let service = self.service;
        let replay = move |calls: &mut dyn Iterator<Item = RecordedCall>| {
            let mut replay = Replay::new(service, &caller, &routing_table, &profile_for);
            for (recorded, done) in calls.zip(1..) {
                replay.add(recorded);
                // Nobody listens any more once the command is cancelled.
                if done % PROGRESS_STEP == 0
                    && events
                        .upgrade()
                        .is_none_or(|events| events.blocking_send(Event::Progress { done, total }).is_err())
                {
                    break;
                }
            }
            replay.report
        };
        self.service.audit.scan_calls(filter, replay).await
    }
}

/// Rules that allow every sample and little else, if there are any.
fn narrow_rules(caller: &Caller, id: &str, samples: &BTreeSet<String>) -> Option<Vec<Rule>> {
    let calls: Vec<Value> =
        samples.iter().map(|text| serde_json::from_str(text).ok()).collect::<Option<_>>()?;
    let drafted = Some(common_conditions(&calls, caller.get_home_directory()))
        .filter(|drafted| !drafted.is_empty() && !id.contains('*'))?;
    let mut rules = vec![Rule { tool: id.to_owned(), then: Verdict::Allow, when: Vec::new() }];
    for alternatives in drafted.iter().take(4) {
        let with = |rule: &Rule, condition: &Condition| Rule {
            when: [&rule.when[..], std::slice::from_ref(condition)].concat(),
            ..rule.clone()
        };
        rules = rules
            .iter()
            .flat_map(|rule| alternatives.iter().map(|condition| with(rule, condition)))
            .collect();
    }
    let profile = Profile::new(
        "draft",
        ProfileSpec {
            level: Some(Level::Deny),
            builtins: Some(vec![server_of(id).to_owned()]),
            rules: rules.clone(),
            ..ProfileSpec::default()
        },
    )
    .ok()?;
    let policy = profile.for_tool(Subject {
        id,
        read_only: false,
        pin_status: PinStatus::Reviewed,
        schema: &Value::default,
    });
    samples
        .iter()
        .all(|arguments| {
            postern_gateway::evaluate_call(caller, None, &profile, &policy, arguments).verdict
                == Verdict::Allow
        })
        .then_some(rules)
}

/// A line of `audit export`. Only `tool` and `decision` must be there.
fn exported(line: &str, index: usize, caller: &Caller) -> serde_json::Result<RecordedCall> {
    #[derive(serde::Deserialize)]
    struct Line<'a> {
        tool: String,
        decision: Verdict,
        #[serde(borrow)]
        arguments: Option<&'a RawValue>,
        workspace: Option<String>,
        id: Option<u64>,
        at: Option<i64>,
        client: Option<String>,
        reason: Option<String>,
        outcome: Option<Outcome>,
        #[serde(default)]
        read_only: bool,
        #[serde(default)]
        guarded: bool,
    }

    let Line { tool, decision, arguments, workspace, id, at, client, reason, outcome, read_only, guarded } =
        serde_json::from_str(line)?;
    let arguments = arguments.map(|arguments| Payload {
        text: arguments.get().to_owned(),
        size: 0,
        cut: !arguments.get().starts_with('{'),
    });
    let summary = CallSummary {
        id: id.unwrap_or(index as u64 + 1),
        at: at.unwrap_or_default(),
        client: client.unwrap_or_default(),
        connection: 0,
        turn: None,
        run: None,
        profile: caller.profile.clone(),
        workspace: workspace.or(caller.workspace().map(postern_store::path_to_string)),
        tool,
        preview: arguments.iter().flat_map(|arguments| arguments.text.chars().take(200)).collect(),
        decision,
        reason: reason.unwrap_or_default(),
        outcome: outcome.unwrap_or(Outcome::Ok),
        duration_us: None,
        read_only,
        guarded,
    };
    Ok(RecordedCall { summary, arguments })
}
