//! The part of a profile that applies to one tool, computed once and evaluated for each call.

use crate::condition::{ArgumentValues, CompiledCondition, Match, find_property_schema};
use crate::destination_detection::DetectedDestination;
use crate::paths::path_to_slash_string;
use crate::prefilter::RulePrefilter;
use crate::rule::CompiledRule;
use crate::{
    Arguments, Cause, Decision, Hosts, LevelSource, PathResolver, Profile, Verdict, groups, server_of,
};
use indexmap::IndexSet;
use serde_json::Value;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

/// Within these limits, evaluating the conditions of a prepared policy takes well under a millisecond.
const MAX_INLINE_ARGUMENT_BYTES: usize = 2048;
/// In the unit of [`CompiledCondition::estimate_cost`].
const MAX_INLINE_COST: usize = 20_000;
/// The size of the shortest values, of which an array can hold the most.
const BYTES_PER_VALUE: usize = 8;

/// The tool that is called.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub id: &'a str,
    pub read_only: bool,
    pub pin_status: PinStatus<'a>,
    /// Called only if a rule tests an argument.
    pub schema: &'a dyn Fn() -> Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinStatus<'a> {
    Reviewed,
    /// The schema or annotations differ from the pin. `digest` identifies the current definition.
    Changed {
        digest: &'a str,
    },
    New,
}

pub struct ToolPolicy {
    pub tool: Arc<str>,
    /// The decision if no rule matches.
    level_decision: Decision,
    /// Strictest first.
    rules: Vec<BoundRule>,
    /// The dotted paths that the rules test, each with the default from the tool's schema.
    tested_arguments: Vec<(String, Option<Value>)>,
    /// Built by the first call, because most tools are only listed.
    prefilter: OnceLock<RulePrefilter>,
    granted_hosts: Arc<Hosts>,
    /// True if the level allows only calls whose destinations are in `granted_hosts`.
    level_checks_hosts: bool,
    /// False for Postern's own tools, to which a URL or a path is only text.
    accesses_resources: bool,
    /// Present while the tool differs from its pin.
    pin_cause: Option<Cause>,
    /// The policy of the profile that this one cannot loosen.
    base_policy: Option<Box<ToolPolicy>>,
    /// False if the level is a preset's default.
    has_explicit_level: bool,
}

struct BoundRule {
    rule: Arc<CompiledRule>,
    /// The index in `tested_arguments` for each condition.
    argument_indices: Vec<usize>,
}

/// The state of evaluating one policy's rules against one call.
struct RuleEvaluation<'a> {
    policy: &'a ToolPolicy,
    arguments: &'a Arguments<'a>,
    resolver: &'a dyn PathResolver,
    /// Parallel to `tested_arguments`.
    selected_values: Vec<OnceCell<ArgumentValues<'a>>>,
}

impl Profile {
    pub fn for_tool(&self, subject: Subject) -> ToolPolicy {
        let tool: Arc<str> = subject.id.into();
        let server = server_of(subject.id);
        let (level, source) = self.level_of(subject.id);
        let profile: Arc<str> = self.name.as_str().into();
        let level_cause = Cause::Level {
            profile: profile.clone(),
            tool: tool.clone(),
            level,
            source,
            read_only: subject.read_only,
        };
        let pin_cause = match subject.pin_status {
            PinStatus::Changed { digest } => {
                Some(Cause::ChangedTool { tool: tool.clone(), digest: digest.into() })
            }
            PinStatus::Reviewed | PinStatus::New => None,
        };
        let mut policy = ToolPolicy {
            tool: tool.clone(),
            level_decision: Decision::new(level.verdict(subject.read_only), level_cause),
            rules: Vec::new(),
            tested_arguments: Vec::new(),
            prefilter: OnceLock::new(),
            granted_hosts: self.hosts.clone(),
            level_checks_hosts: level.tells_reads_from_writes(),
            accesses_resources: !groups::OWN.contains(&server)
                && !matches!(server, groups::TOOLS | "gateway"),
            pin_cause,
            base_policy: self.floor.as_ref().map(|base| Box::new(base.for_tool(subject))),
            has_explicit_level: source != LevelSource::Profile || self.spec.level.is_some(),
        };
        if !self.reaches(server) {
            policy.level_decision =
                Decision::new(Verdict::Deny, Cause::OutOfScope { profile, server: server.into() });
            return policy;
        }
        if subject.pin_status == PinStatus::New {
            policy.level_decision = Decision::new(Verdict::Deny, Cause::NewTool { tool });
            return policy;
        }

        // Where the level denies, only a rule that names the tool exactly can allow or ask.
        let level_denies = policy.level_decision.verdict == Verdict::Deny;
        let wildcard_rules = self.wildcard_rules.iter().filter(|rule| {
            rule.source.covers(subject.id) && (!level_denies || rule.source.then == Verdict::Deny)
        });
        let mut paths = IndexSet::new();
        for rule in self.exact_rules.get(subject.id).into_iter().flatten().chain(wildcard_rules) {
            let argument_indices =
                rule.source.when.iter().map(|condition| paths.insert_full(&condition.arg).0).collect();
            policy.rules.push(BoundRule { rule: rule.clone(), argument_indices });
        }
        policy.rules.sort_by_key(|bound| std::cmp::Reverse(bound.verdict()));
        if !paths.is_empty() {
            let schema = (subject.schema)();
            let get_default = |path: &str| find_property_schema(&schema, path)?.get("default").cloned();
            policy.tested_arguments =
                paths.into_iter().map(|path| (path.clone(), get_default(path))).collect();
        }
        policy
    }
}

impl ToolPolicy {
    /// Applies scope, rules and levels, then the mandatory checks that can turn an allow into an ask.
    pub fn decide(&self, arguments: &Arguments, resolver: &dyn PathResolver) -> Decision {
        let mut decision = self.decide_by_profile(arguments, resolver);
        let mut mandatory_causes = Vec::new();
        if self.accesses_resources {
            let sensitive_paths = arguments.find_sensitive_paths(resolver);
            decision.names_sensitive_path = !sensitive_paths.is_empty();
            mandatory_causes.extend(sensitive_paths.into_iter().map(Cause::SensitivePath));
        }
        mandatory_causes.extend(self.pin_cause.clone());
        decision.require_approval(mandatory_causes);

        // Whatever else asks, the approval lists each ungranted host, so that a grant covers no other.
        let lists_hosts = |decision: &Decision| {
            decision.causes.iter().any(|cause| matches!(cause, Cause::UngrantedHost(_)))
        };
        if decision.verdict == Verdict::Ask && !lists_hosts(&decision) {
            decision.require_approval(self.find_ungranted_hosts(arguments));
        }
        decision
    }

    /// Returns the decision for a call that matches no condition.
    pub fn get_default_decision(&self) -> Decision {
        let mut decision = self.get_default_profile_decision();
        decision.require_approval(Vec::from_iter(self.pin_cause.clone()));
        decision
    }

    /// True if [`Self::decide`] takes well under a millisecond for `arguments`.
    pub fn has_bounded_cost(&self, arguments: &Arguments) -> bool {
        self.has_bounded_rule_cost(arguments)
            && arguments.has_bounded_cost()
            && self.base_policy.as_ref().is_none_or(|base| base.has_bounded_cost(arguments))
    }

    /// True if no call could be allowed or asked.
    pub fn is_hidden(&self) -> bool {
        let is_deny = |bound: &BoundRule| bound.verdict() == Verdict::Deny;
        let is_always_denied =
            self.rules.iter().any(|bound| is_deny(bound) && bound.rule.conditions.is_empty());
        let has_no_allow_or_ask_rule =
            self.level_decision.verdict == Verdict::Deny && self.rules.iter().all(is_deny);
        is_always_denied
            || has_no_allow_or_ask_rule
            || self.base_policy.as_ref().is_some_and(|base| base.is_hidden())
    }

    pub fn is_built_in(&self) -> bool {
        !self.tool.starts_with("mcp.")
    }

    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// True if the profile's rules or hosts can make the verdict depend on the arguments.
    pub fn reads_arguments(&self) -> bool {
        let checks_hosts = self.accesses_resources
            && self.level_checks_hosts
            && self.level_decision.verdict == Verdict::Allow;
        checks_hosts
            || !self.tested_arguments.is_empty()
            || self.base_policy.as_ref().is_some_and(|base| base.reads_arguments())
    }

    fn has_bounded_rule_cost(&self, arguments: &Arguments) -> bool {
        if self.tested_arguments.is_empty() {
            return true;
        }
        let Some(prefilter) =
            self.prefilter.get().filter(|_| arguments.byte_count() <= MAX_INLINE_ARGUMENT_BYTES)
        else {
            return false;
        };
        let get_text = |index: usize| {
            let text = arguments.tree().get(&self.tested_arguments[index].0)?.as_str()?;
            (!text.contains("..")).then(|| vec![text])
        };
        let candidates = prefilter.find_candidates(get_text);
        let conditions = candidates.into_iter().flat_map(|index| &self.rules[index].rule.conditions);
        let cost_per_value = conditions.map(CompiledCondition::estimate_cost).fold(0, usize::saturating_add);
        cost_per_value.saturating_mul(arguments.byte_count().div_ceil(BYTES_PER_VALUE)) <= MAX_INLINE_COST
    }

    fn decide_by_profile(&self, arguments: &Arguments, resolver: &dyn PathResolver) -> Decision {
        let selected_values = self.tested_arguments.iter().map(|_| OnceCell::new()).collect();
        let evaluation = RuleEvaluation { policy: self, arguments, resolver, selected_values };
        let decision = evaluation.decide().unwrap_or_else(|| {
            let mut decision = self.level_decision.clone();
            if self.level_checks_hosts && decision.verdict == Verdict::Allow {
                decision.require_approval(self.find_ungranted_hosts(arguments));
            }
            decision
        });
        self.apply_base_policy(decision, |base| base.decide_by_profile(arguments, resolver))
    }

    fn get_default_profile_decision(&self) -> Decision {
        let decision = match self.rules.iter().find(|bound| bound.rule.conditions.is_empty()) {
            Some(bound) => Decision::new(bound.verdict(), bound.rule.to_cause(true)),
            None => self.level_decision.clone(),
        };
        self.apply_base_policy(decision, Self::get_default_profile_decision)
    }

    /// The base policy's denies and explicit asks remain in effect.
    fn apply_base_policy(&self, mut decision: Decision, decide: impl Fn(&Self) -> Decision) -> Decision {
        let Some(base) = &self.base_policy else { return decision };
        let base_decision = decide(base);
        let is_binding = base_decision.verdict == Verdict::Deny
            || base.has_explicit_level
            || base_decision.causes.iter().any(|cause| matches!(cause, Cause::Rule { .. }));
        if is_binding && base_decision.verdict > decision.verdict {
            return base_decision;
        }
        if is_binding && base_decision.verdict == Verdict::Ask {
            let is_additional = |cause: &&Cause| match cause {
                Cause::Rule { .. } => !decision.causes.contains(cause),
                // `decide` lists the hosts, and the level is that of the same profile.
                _ => false,
            };
            let additional_causes = base_decision.causes.iter().filter(is_additional).cloned().collect();
            decision.require_approval(additional_causes);
        }
        decision
    }

    fn find_ungranted_hosts(&self, arguments: &Arguments) -> Vec<Cause> {
        if !self.accesses_resources || arguments.destinations().is_empty() {
            return Vec::new();
        }
        let mut hosts = IndexSet::new();
        for destination in arguments.destinations() {
            match destination {
                DetectedDestination::Known(known) if self.granted_hosts.grants(known) => {}
                DetectedDestination::Known(known) => _ = hosts.insert(Some(known.to_string())),
                DetectedDestination::Ambiguous => _ = hosts.insert(None),
            }
        }
        hosts.into_iter().map(Cause::UngrantedHost).collect()
    }

    /// Compiles every pattern on the first call, so that later calls have a bounded cost.
    fn get_prefilter(&self) -> &RulePrefilter {
        self.prefilter.get_or_init(|| {
            for condition in self.rules.iter().flat_map(|bound| &bound.rule.conditions) {
                condition.compile_patterns();
            }
            RulePrefilter::new(
                self.rules.iter().map(|bound| (&*bound.rule.source, &bound.argument_indices[..])),
            )
        })
    }
}

impl BoundRule {
    fn verdict(&self) -> Verdict {
        self.rule.source.then
    }
}

impl<'a> RuleEvaluation<'a> {
    /// Returns the strictest verdict of any matching rule, or `None` if no rule matches.
    fn decide(&self) -> Option<Decision> {
        if self.policy.rules.is_empty() {
            return None;
        }
        let candidate_indices =
            self.policy.get_prefilter().find_candidates(|index| self.get_interpretations(index));
        let get_candidates = |verdict: Verdict| {
            candidate_indices
                .iter()
                .map(|index| &self.policy.rules[*index])
                .filter(move |bound| bound.verdict() == verdict)
        };
        for verdict in [Verdict::Deny, Verdict::Ask] {
            let causes: Vec<Cause> =
                get_candidates(verdict).filter_map(|bound| self.match_restriction(bound)).collect();
            if !causes.is_empty() {
                return Some(Decision { verdict, causes: causes.into(), names_sensitive_path: false });
            }
        }
        if let Some(bound) = get_candidates(Verdict::Allow).find(|bound| self.matches_allow_rule(bound, None))
        {
            return Some(Decision::new(Verdict::Allow, bound.rule.to_cause(true)));
        }
        let causes = (0..self.selected_values.len()).find_map(|argument_index| {
            self.match_each_command(argument_index, get_candidates(Verdict::Allow))
        })?;
        Some(Decision { verdict: Verdict::Allow, causes: causes.into(), names_sensitive_path: false })
    }

    fn match_restriction(&self, bound: &BoundRule) -> Option<Cause> {
        let mut weakest = Match::Certain;
        for (condition, index) in bound.rule.conditions.iter().zip(&bound.argument_indices) {
            weakest = weakest.min(condition.match_any(self.get_values(*index), self.resolver));
            if weakest == Match::No {
                return None;
            }
        }
        Some(bound.rule.to_cause(weakest == Match::Certain))
    }

    /// Skips the `command` tests of the argument at `shell_argument_index`, if given.
    fn matches_allow_rule(&self, bound: &BoundRule, shell_argument_index: Option<usize>) -> bool {
        bound.rule.conditions.iter().zip(&bound.argument_indices).all(|(condition, index)| {
            (condition.is_command_test() && shell_argument_index == Some(*index))
                || condition.matches_all(self.get_values(*index), self.resolver)
        })
    }

    /// Allows a shell line such as `git status && git diff` if each of its commands has an allow rule.
    fn match_each_command<'r>(
        &self,
        argument_index: usize,
        allow_rules: impl Iterator<Item = &'r BoundRule>,
    ) -> Option<Vec<Cause>> {
        let get_command_tests = |bound: &'r BoundRule| {
            let conditions = bound.rule.conditions.iter().zip(&bound.argument_indices);
            conditions
                .filter(move |(condition, index)| condition.is_command_test() && **index == argument_index)
                .map(|(condition, _)| condition)
        };
        let command_rules: Vec<&BoundRule> = allow_rules
            .filter(|bound| get_command_tests(bound).next().is_some())
            .filter(|bound| self.matches_allow_rule(bound, Some(argument_index)))
            .collect();
        if command_rules.is_empty() {
            return None;
        }
        let values = self.get_values(argument_index);
        values.single_value?.as_str()?;
        let line = values.items.first()?.get_shell_line()?;
        let mut used_rule_indices = IndexSet::new();
        for command in &line.commands {
            let allows_command = |bound: &&'r BoundRule| {
                get_command_tests(bound).all(|test| test.allows_command(line, command))
            };
            used_rule_indices.insert(command_rules.iter().position(allows_command)?);
        }
        Some(used_rule_indices.into_iter().map(|index| command_rules[index].rule.to_cause(true)).collect())
    }

    /// Returns the texts that conditions match a string argument as, or `None` if it may match any rule.
    fn get_interpretations(&self, argument_index: usize) -> Option<Vec<Cow<'_, str>>> {
        let values = self.get_values(argument_index);
        let text = values.single_value?.as_str()?;
        if text.contains("..") {
            return None;
        }
        let mut texts = vec![Cow::Borrowed(text)];
        let item = values.items.first()?;
        if item.may_be_path() {
            texts.push(path_to_slash_string(item.get_likely_path(self.resolver)?));
        }
        Some(texts)
    }

    fn get_values(&self, argument_index: usize) -> &ArgumentValues<'a> {
        self.selected_values[argument_index].get_or_init(|| {
            let (path, default) = &self.policy.tested_arguments[argument_index];
            ArgumentValues::select(self.arguments.tree(), path, default.as_ref())
        })
    }
}
