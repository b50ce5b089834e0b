//! Narrow changes to a profile that would give one call another verdict.

use crate::{Caller, RoutingTable, execution};
use postern_api::{Condition, Layer, Level, Offer, ProfileChange, ProfileSpec, Rule, Verdict};
use postern_policy::Cause;
use postern_policy::drafting::common_conditions;
use std::path::Path;
use std::sync::Arc;

pub fn apply(profile: &str, spec: &mut ProfileSpec, change: &ProfileChange) {
    match change.clone() {
        ProfileChange::AddGroup { group } if !spec.builtins_of(profile).contains(&group) => {
            spec.builtins = Some([spec.builtins_of(profile), vec![group]].concat())
        }
        ProfileChange::AddRule { rule } if !spec.rules.contains(&rule) => spec.rules.push(rule),
        ProfileChange::SetLevel { id, level } => drop(spec.levels.insert(id, level)),
        ProfileChange::GrantHost { host } if !spec.hosts.iter().flatten().any(|known| *known == host) => {
            spec.hosts.get_or_insert_default().push(host)
        }
        _ => {}
    }
}

/// A change goes to the user's file, unless only the workspace has the profile.
pub fn get_target_layer(routing_table: &RoutingTable, profile: &str) -> Layer {
    let is_in = |layer| !matches!(routing_table.config.written_profile(profile, layer), Ok(None));
    let is_users = is_in(Layer::User) || postern_policy::Profile::PRESETS.contains(&profile);
    if !is_users && is_in(Layer::Workspace) { Layer::Workspace } else { Layer::User }
}

/// Returns the changes that would give the call the verdict `then`. Each is verified by evaluating the call.
pub async fn find_suggestions(
    caller: Arc<Caller>,
    tool_id: String,
    arguments: String,
    then: Verdict,
) -> postern_api::Result<Vec<Offer>> {
    let routing_table = caller.get_routing_table().await;
    postern_store::run_blocking(move || Ok(build_offers(&caller, &routing_table, &tool_id, &arguments, then)))
        .await
}

fn build_offers(
    caller: &Caller,
    routing_table: &RoutingTable,
    id: &str,
    arguments: &str,
    then: Verdict,
) -> Vec<Offer> {
    let Some(route) = routing_table.find_route(id) else { return Vec::new() };
    let layer = get_target_layer(routing_table, &caller.profile);
    let decide = |change: Option<&ProfileChange>| {
        let mut spec = routing_table
            .config
            .written_profile(&caller.profile, layer)
            .ok()?
            .map(|(spec, _)| spec.clone())
            .unwrap_or_default();
        change.into_iter().for_each(|change| apply(&caller.profile, &mut spec, change));
        let profile = routing_table.config.profile_with(&caller.profile, layer, &spec).ok()?;
        Some(execution::evaluate_call(
            caller,
            caller.workspace(),
            &profile,
            &route.compile_policy(&profile),
            arguments,
        ))
    };

    let mut offers = Vec::new();
    let mut offer_rule = |when: Vec<Condition>| {
        let label = when.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
        offers.push(Offer {
            label: format!("When {label}"),
            change: ProfileChange::AddRule { rule: Rule { tool: id.to_owned(), then, when } },
        });
    };
    let drafted = common_conditions(
        &[serde_json::from_str(arguments).unwrap_or_default()],
        caller.get_home_directory(),
    );
    let narrow: Vec<Condition> =
        drafted.into_iter().filter_map(|alternatives| alternatives.into_iter().next()).collect();
    // A `*` in a tool's own name would make its rule cover other tools.
    if !narrow.is_empty() && !id.contains('*') {
        offer_rule(narrow.clone());
        if let Some(root) = caller.workspace().and_then(Path::to_str) {
            let widen = |condition: Condition| Condition {
                inside: condition.inside.as_ref().map(|_| postern_config::variables::escape(root)),
                ..condition
            };
            offer_rule(narrow.into_iter().map(widen).collect());
        }
    }
    if then == Verdict::Allow
        && let Some(decision) = decide(None)
        && let [Cause::UngrantedHost(Some(host))] = &decision.causes[..]
    {
        offers.push(Offer {
            label: format!("Any read-only tool, at {host}"),
            change: ProfileChange::GrantHost { host: host.clone() },
        });
    }
    let level = [Level::Allow, Level::Ask, Level::Deny][then as usize];
    offers.push(Offer {
        label: "This tool, with any arguments".into(),
        change: ProfileChange::SetLevel { id: id.to_owned(), level },
    });

    offers.dedup();
    // A secret among the arguments must not be written into a rule.
    offers.retain(|offer| {
        caller.gateway.dependencies.redactor.redact(&offer.label) == offer.label
            && !offer.label.contains(postern_secrets::MASK)
    });
    offers.retain(|offer| decide(Some(&offer.change)).is_some_and(|decision| decision.verdict == then));
    offers
}
