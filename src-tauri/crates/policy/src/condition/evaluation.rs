//! Evaluates one condition against the values of its argument.

use super::Condition;
use super::glob::GlobTest;
use super::pattern::LazyRegex;
use super::values::{ArgumentItem, ArgumentValues};
use crate::paths::path_to_slash_string;
use crate::shell::{CommandPattern, ShellLine, Word};
use crate::{Hosts, PathResolver};
use serde_json::{Number, Value};
use std::cmp::Ordering;
use std::path::Path;
use std::sync::Arc;

/// An allow rule needs `Certain`. An ask or deny rule needs at least `Possible`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// The interpretations of the value disagree, or the value cannot be evaluated.
    Possible,
    Certain,
}

impl Match {
    pub fn combine_interpretations(self, other: Self) -> Self {
        if self == other { self } else { Self::Possible }
    }

    fn invert(self) -> Self {
        match self {
            Self::No => Self::Certain,
            Self::Possible => Self::Possible,
            Self::Certain => Self::No,
        }
    }
}

impl From<Option<bool>> for Match {
    fn from(result: Option<bool>) -> Self {
        match result {
            Some(true) => Self::Certain,
            Some(false) => Self::No,
            None => Self::Possible,
        }
    }
}

pub(crate) struct CompiledCondition {
    test: Test,
    pub is_inverted: bool,
}

enum Test {
    OneOf(Vec<Value>),
    Glob(GlobTest),
    Regex(Arc<LazyRegex>),
    Range(Option<Number>, Option<Number>),
    Inside(String),
    Host(Hosts),
    Command(CommandPattern),
    ReadOnlySql,
}

impl CompiledCondition {
    /// Validates `condition` in linear time. Patterns are compiled by [`Self::compile_patterns`] or on first use.
    pub fn new(condition: &Condition) -> Result<Self, String> {
        let Condition { arg, not, equals, one_of, glob, regex, min, max, inside, host, command, sql } =
            condition.clone();
        if arg.is_empty() {
            return Err("a condition needs `arg`, the argument that it tests".into());
        }
        let tests = [
            equals.map(|value| Ok(Test::OneOf(vec![value]))),
            one_of.map(|values| require_non_empty(values, "one_of").map(Test::OneOf)),
            glob.map(|glob| GlobTest::new(&glob).map(Test::Glob)),
            regex.map(|regex| LazyRegex::new_anchored(&regex).map(Test::Regex)),
            (min.is_some() || max.is_some()).then(|| build_range_test(min, max)),
            inside.map(build_inside_test),
            host.map(|hosts| Hosts::parse(require_non_empty(hosts, "host")?).map(Test::Host)),
            command.map(|line| CommandPattern::parse(&line).map(Test::Command)),
            sql.map(|_| Ok(Test::ReadOnlySql)),
        ];
        let mut tests = tests.into_iter().flatten();
        match (tests.next(), tests.next()) {
            (Some(test), None) => Ok(Self { test: test?, is_inverted: not == Some(true) }),
            (None, _) => Err(format!("the condition on `{arg}` needs a test, such as `equals` or `inside`")),
            _ => Err(format!("the condition on `{arg}` has several tests; give each a condition of its own")),
        }
    }

    pub fn compile_patterns(&self) {
        match &self.test {
            Test::Glob(glob) => glob.compile(),
            Test::Regex(regex) => _ = regex.compile(),
            _ => {}
        }
    }

    /// Returns the relative cost of evaluating the condition for one short value.
    pub fn estimate_cost(&self) -> usize {
        const BASE_COST: usize = 100;
        match &self.test {
            // The shell and SQL parsers have no useful bound.
            Test::Command(_) | Test::ReadOnlySql => usize::MAX,
            Test::Regex(regex) => BASE_COST + regex.size,
            _ => BASE_COST,
        }
    }

    pub fn get_glob_base_directory(&self) -> Option<&str> {
        if let Test::Glob(glob) = &self.test { Some(glob.get_base_directory()) } else { None }
    }

    pub fn is_command_test(&self) -> bool {
        matches!(self.test, Test::Command(_))
    }

    /// Evaluates the condition for an allow rule: every value must match in every interpretation.
    pub fn matches_all(&self, values: &ArgumentValues, resolver: &dyn PathResolver) -> bool {
        if values.is_ambiguous || values.is_missing || values.items.is_empty() {
            return false;
        }
        if self.is_command_test() {
            return values.items.iter().all(|item| {
                let line = item.get_shell_line();
                line.is_some_and(|line| {
                    line.commands.iter().all(|command| self.allows_command(line, command))
                })
            });
        }
        self.evaluate_values(values, resolver).into_iter().all(|result| result == Match::Certain)
    }

    /// Evaluates the condition for an ask or deny rule: returns the strongest match of any value.
    pub fn match_any(&self, values: &ArgumentValues, resolver: &dyn PathResolver) -> Match {
        let mut strongest = self.evaluate_values(values, resolver).into_iter().max().unwrap_or(Match::No);
        if values.is_ambiguous {
            strongest = strongest.max(Match::Possible);
        }
        if values.is_missing && self.is_inverted {
            strongest = Match::Certain;
        }
        strongest
    }

    /// True if this is a `command` test that an allow rule satisfies with `command`, one command of `line`.
    pub fn allows_command(&self, line: &ShellLine, command: &[Word]) -> bool {
        let Test::Command(pattern) = &self.test else { return false };
        let may_run_other_commands = self.is_inverted && crate::shell::is_wrapper_command(command);
        line.is_simple
            && !may_run_other_commands
            && self.apply_inversion(pattern.evaluate(line, command)) == Match::Certain
    }

    fn evaluate_values(&self, values: &ArgumentValues, resolver: &dyn PathResolver) -> Vec<Match> {
        let items = values.items.iter();
        let results: Vec<Match> = match &self.test {
            Test::OneOf(expected)
                if let Some(array @ Value::Array(_)) = values.single_value
                    && expected.iter().any(Value::is_array) =>
            {
                vec![is_one_of(expected, array).into()]
            }
            Test::OneOf(expected) => {
                let test_text = |text: &str| is_one_of(expected, &text.into()).into();
                items
                    .map(|item| {
                        add_path_interpretation(
                            is_one_of(expected, item.value).into(),
                            item,
                            resolver,
                            test_text,
                        )
                    })
                    .collect()
            }
            Test::Regex(regex) => items
                .map(|item| {
                    let as_written = item.value.as_str().map_or(Match::Possible, |text| regex.evaluate(text));
                    add_path_interpretation(as_written, item, resolver, |text| regex.evaluate(text))
                })
                .collect(),
            Test::Glob(glob) => glob.evaluate_items(&values.items, resolver),
            Test::Range(min, max) => items.map(|item| is_in_range(item.value, min, max).into()).collect(),
            Test::Inside(directory) => {
                let directory = resolver.resolve_directory(directory);
                items.map(|item| evaluate_inside(item, directory.as_deref(), resolver)).collect()
            }
            Test::Host(hosts) => items
                .map(|item| item.get_destination().map(|destination| hosts.matches(destination)).into())
                .collect(),
            Test::Command(pattern) => items
                .flat_map(|item| match item.get_shell_line() {
                    Some(line) => {
                        line.commands.iter().map(|command| pattern.evaluate(line, command)).collect()
                    }
                    None => vec![Match::Possible],
                })
                .collect(),
            Test::ReadOnlySql => items.map(|item| item.is_read_only_sql().into()).collect(),
        };
        results.into_iter().map(|result| self.apply_inversion(result)).collect()
    }

    fn apply_inversion(&self, result: Match) -> Match {
        if self.is_inverted { result.invert() } else { result }
    }
}

/// Raises `No` to `Possible` if the value is a path whose resolved form matches, as `//etc/passwd` does.
fn add_path_interpretation(
    as_written: Match,
    item: &ArgumentItem,
    resolver: &dyn PathResolver,
    test_text: impl Fn(&str) -> Match,
) -> Match {
    if as_written != Match::No || !item.may_be_path() {
        return as_written;
    }
    let matches_path = |path: &Path| test_text(&path_to_slash_string(path)) != Match::No;
    if !item.get_likely_path(resolver).is_some_and(matches_path) {
        return Match::No;
    }
    // A pattern such as `/.*` matches the workspace itself. It restricts how a path is written, not where it leads.
    let is_relative =
        item.value.as_str().is_some_and(|text| Path::new(text).is_relative() && !text.starts_with('~'));
    if is_relative && resolver.resolve_likely_path(".").is_some_and(|workspace| matches_path(&workspace)) {
        return Match::No;
    }
    Match::Possible
}

fn evaluate_inside(item: &ArgumentItem, directory: Option<&Path>, resolver: &dyn PathResolver) -> Match {
    let Some((directory, locations)) = directory.zip(item.get_locations(resolver)) else {
        return Match::Possible;
    };
    let results = locations.iter().map(|location| Match::from(Some(location.starts_with(directory))));
    results.reduce(Match::combine_interpretations).unwrap_or(Match::Possible)
}

/// Returns `None` if no value in `expected` has the type of `actual`.
fn is_one_of(expected: &[Value], actual: &Value) -> Option<bool> {
    let mut result = None;
    for value in expected {
        let is_equal = match (value, actual) {
            (Value::Number(value), Value::Number(actual)) => compare_numbers(actual, value)?.is_eq(),
            _ if std::mem::discriminant(value) == std::mem::discriminant(actual) => value == actual,
            _ => continue,
        };
        if is_equal {
            return Some(true);
        }
        result = Some(false);
    }
    result
}

fn is_in_range(value: &Value, min: &Option<Number>, max: &Option<Number>) -> Option<bool> {
    let number = value.as_number()?;
    let respects_bound = |bound: &Option<Number>, violation| match bound {
        Some(bound) => Some(compare_numbers(number, bound)? != violation),
        None => Some(true),
    };
    Some(respects_bound(min, Ordering::Less)? && respects_bound(max, Ordering::Greater)?)
}

/// Returns `None` for two numbers that are too large for a float to distinguish.
fn compare_numbers(a: &Number, b: &Number) -> Option<Ordering> {
    const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;
    if let (Some(a), Some(b)) = (a.as_i128(), b.as_i128()) {
        return Some(a.cmp(&b));
    }
    let (a, b) = (a.as_f64()?, b.as_f64()?);
    a.partial_cmp(&b).filter(|order| order.is_ne() || a.abs() < MAX_EXACT_FLOAT)
}

fn require_non_empty<T>(list: Vec<T>, key: &str) -> Result<Vec<T>, String> {
    if list.is_empty() { Err(format!("`{key}` is empty")) } else { Ok(list) }
}

fn build_range_test(min: Option<Number>, max: Option<Number>) -> Result<Test, String> {
    if let (Some(min), Some(max)) = (&min, &max)
        && compare_numbers(min, max) == Some(Ordering::Greater)
    {
        return Err("`min` is above `max`".into());
    }
    Ok(Test::Range(min, max))
}

fn build_inside_test(directory: String) -> Result<Test, String> {
    if directory.starts_with(['~', '$']) || Path::new(&directory).has_root() {
        Ok(Test::Inside(directory))
    } else {
        Err("`inside` needs a full path, or one that starts with `~` or `${workspace}`".into())
    }
}
