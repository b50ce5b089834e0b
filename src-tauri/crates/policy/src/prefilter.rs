//! Narrows a tool's rules to those that a call could match, by a literal that one string argument must contain.

use crate::condition::split_base_directory;
use crate::{Condition, Rule, Verdict};
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use regex_syntax::hir::{Hir, HirKind};
use std::collections::{BTreeMap, BTreeSet};

/// Rule indices by a literal that the argument must contain.
type RulesByLiteral = IndexMap<Vec<u8>, Vec<usize>>;

pub(crate) struct RulePrefilter {
    /// The rules that have no required literal, and so are always candidates.
    unfiltered_rules: Vec<usize>,
    argument_filters: Vec<ArgumentFilter>,
}

struct ArgumentFilter {
    argument_index: usize,
    searcher: Option<AhoCorasick>,
    /// Rule indices for each pattern of `searcher`.
    rules_by_pattern: Vec<Vec<usize>>,
}

impl RulePrefilter {
    /// Takes each rule with the argument index of each of its conditions.
    pub fn new<'a>(rules: impl Iterator<Item = (&'a Rule, &'a [usize])>) -> Self {
        let mut unfiltered_rules = Vec::new();
        let mut rules_by_argument = BTreeMap::<usize, RulesByLiteral>::new();
        for (rule_index, (rule, argument_indices)) in rules.enumerate() {
            let mut conditions = rule.when.iter().zip(argument_indices);
            let Some((literals, argument_index)) = conditions
                .find_map(|(condition, index)| Some((find_required_literals(condition, rule.then)?, *index)))
            else {
                unfiltered_rules.push(rule_index);
                continue;
            };
            for literal in literals {
                rules_by_argument
                    .entry(argument_index)
                    .or_default()
                    .entry(literal)
                    .or_default()
                    .push(rule_index);
            }
        }
        let build_filter = |(argument_index, rules): (usize, RulesByLiteral)| ArgumentFilter {
            argument_index,
            searcher: AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .ascii_case_insensitive(true)
                .prefilter(false)
                .build(rules.keys())
                .ok(),
            rules_by_pattern: rules.into_values().collect(),
        };
        Self { unfiltered_rules, argument_filters: rules_by_argument.into_iter().map(build_filter).collect() }
    }

    /// Returns rule indices in ascending order. `get_interpretations` returns each text that an argument can be
    /// matched as, or `None` if the argument may match any rule.
    pub fn find_candidates<T: AsRef<str>>(
        &self,
        get_interpretations: impl Fn(usize) -> Option<Vec<T>>,
    ) -> Vec<usize> {
        let mut candidates = self.unfiltered_rules.clone();
        for filter in &self.argument_filters {
            let Some((texts, searcher)) =
                get_interpretations(filter.argument_index).zip(filter.searcher.as_ref())
            else {
                candidates.extend(filter.rules_by_pattern.iter().flatten());
                continue;
            };
            let mut pattern_indices = BTreeSet::new();
            for found in texts.iter().flat_map(|text| searcher.find_overlapping_iter(text.as_ref())) {
                pattern_indices.insert(found.pattern().as_usize());
            }
            candidates.extend(pattern_indices.into_iter().flat_map(|index| &filter.rules_by_pattern[index]));
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}

/// Returns literals of which a string must contain one to match `condition`, if there are any.
fn find_required_literals(condition: &Condition, verdict: Verdict) -> Option<Vec<Vec<u8>>> {
    let literals: Vec<Vec<u8>> = match condition {
        Condition { not: Some(true), .. } => return None,
        Condition { equals: Some(value), .. } => vec![value.as_str()?.into()],
        Condition { one_of: Some(values), .. } => {
            values.iter().map(|value| value.as_str().map(Vec::from)).collect::<Option<_>>()?
        }
        Condition { glob: Some(glob), .. } => {
            // An ask or deny rule also matches other spellings of its base directory.
            let glob = if verdict == Verdict::Allow { glob } else { split_base_directory(glob).1 };
            let simple_prefix = glob.split(['[', '{', '\\']).next()?;
            vec![simple_prefix.split(['*', '?', '/']).max_by_key(|literal| literal.len())?.into()]
        }
        Condition { regex: Some(regex), .. } => {
            vec![find_longest_literal(&regex_syntax::parse(regex).ok()?).into()]
        }
        _ => return None,
    };
    literals.iter().all(|literal| !literal.is_empty()).then_some(literals)
}

fn find_longest_literal(pattern: &Hir) -> &[u8] {
    match pattern.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(group) => find_longest_literal(&group.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(find_longest_literal).max_by_key(|literal| literal.len()).unwrap_or_default()
        }
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_matching_rule_is_always_a_candidate() {
        for (mut condition, text, is_candidate) in [
            (json!({"glob": "**/.env"}), ".env", true),
            (json!({"glob": "/w/**"}), "/symlink-target/a", true),
            (json!({"glob": "*.{key,pem}"}), "a.pem", true),
            (json!({"glob": "[ab]xyz"}), "axyz", true),
            (json!({"regex": "(?i)drop.*"}), "DROP it", true),
            (json!({"regex": "ab(cdef)?"}), "ab", true),
            (json!({"regex": "long|x"}), "x", true),
            (json!({"regex": ".*table7.*"}), "from table7", true),
            (json!({"equals": ""}), "", true),
            (json!({"regex": ".*table7.*"}), "from table8", false),
            (json!({"glob": "*.key"}), "a.txt", false),
        ] {
            condition["arg"] = "a".into();
            let when = vec![serde_json::from_value(condition.clone()).unwrap()];
            let rule = Rule { tool: "*".into(), then: Verdict::Deny, when };
            let prefilter = RulePrefilter::new([(&rule, &[0][..])].into_iter());
            assert_eq!(
                prefilter.find_candidates(|_| Some(vec![text])) == [0],
                is_candidate,
                "{condition} on {text}"
            );
        }
    }
}
