//! The `command` condition: a program, its subcommands, and options and operands in any order.

use super::{
    FIND_EXEC_OPTIONS, ShellLine, Word, get_program_name, is_interpreter, parse_line, runs_other_commands,
};
use crate::condition::Match;

/// Long options with their conventional short form.
const OPTION_ALIASES: [(&str, char); 7] = [
    ("--all", 'a'),
    ("--delete", 'd'),
    ("--force", 'f'),
    ("--global", 'g'),
    ("--in-place", 'i'),
    ("--recursive", 'r'),
    ("--yes", 'y'),
];
/// Programs for which `-R` means `--recursive`.
const UPPERCASE_RECURSIVE_PROGRAMS: [&str; 5] = ["chgrp", "chmod", "chown", "cp", "rm"];

/// A command that names the pattern's program this often counts as a possible match, which keeps the time linear.
const MAX_PROGRAM_OCCURRENCES: usize = 8;

pub(crate) struct CommandPattern {
    /// Never empty.
    words: Vec<String>,
    program_name: String,
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let parse_words = || {
            let line = parse_line(text).filter(|line| line.is_simple)?;
            let [command] = &line.commands[..] else { return None };
            let words: Vec<String> =
                command.iter().map(|word| word.as_literal().map(str::to_owned)).collect::<Option<_>>()?;
            Some(Self { program_name: get_program_name(words.first()?), words })
        };
        parse_words().ok_or_else(|| "`command` must be plain words, such as `git status`".into())
    }

    /// `Certain` if `command` starts with the pattern's exact words. `Possible` if it may have the same effect, as
    /// `/bin/rm -fr`, `sudo rm -r -f` and `sh -c …` have for `rm -rf`.
    pub fn evaluate(&self, line: &ShellLine, command: &[Word]) -> Match {
        let starts_with_pattern = command.len() >= self.words.len()
            && command.iter().zip(&self.words).all(|(word, expected)| word.as_literal() == Some(expected));
        if starts_with_pattern && line.is_simple {
            Match::Certain
        } else if starts_with_pattern || self.may_be_executed_by(command) {
            Match::Possible
        } else {
            Match::No
        }
    }

    /// Follows wrappers such as `sudo -u root time …` to each word that could be the program.
    fn may_be_executed_by(&self, command: &[Word]) -> bool {
        let mut expects_program = true;
        let mut is_wrapped = false;
        let mut is_in_find = false;
        let mut is_in_sudo = false;
        let mut may_be_option_value = false;
        let mut remaining_attempts = MAX_PROGRAM_OCCURRENCES;
        for (index, word) in command.iter().enumerate() {
            if is_in_find && FIND_EXEC_OPTIONS.contains(&&*word.text) {
                expects_program = true;
                continue;
            }
            if !expects_program {
                continue;
            }
            let program_name = get_program_name(&word.text);
            let is_option = word.text.starts_with('-');
            if is_option && index == 1 && command[0].text == "command" && matches!(&*word.text, "-v" | "-V") {
                return false;
            }
            // `env -S` splits its value into a command, and `sudo -s` starts a shell.
            let is_assignment = is_wrapped && !is_option && !may_be_option_value && word.text.contains('=');
            let is_opaque = !word.is_literal || (is_wrapped && word.text.contains(char::is_whitespace));
            let starts_shell = is_in_sudo && matches!(&*word.text, "-s" | "-i" | "--shell" | "--login");
            if !is_assignment && (is_opaque || starts_shell || is_interpreter(&word.text)) {
                return true;
            }
            if program_name == self.program_name {
                remaining_attempts -= 1;
                if remaining_attempts == 0 || self.may_match_arguments(&command[index + 1..]) {
                    return true;
                }
            }
            let is_duration = word.text.trim_end_matches(['s', 'm', 'h', 'd']).parse::<f64>().is_ok();
            let is_wrapper = runs_other_commands(&word.text);
            let is_wrapper_argument =
                is_wrapped && (is_option || is_assignment || may_be_option_value || is_duration);
            expects_program = is_wrapper || is_wrapper_argument;
            is_wrapped |= is_wrapper;
            is_in_find |= program_name == "find";
            is_in_sudo |= matches!(&*program_name, "sudo" | "doas");
            may_be_option_value = is_option;
        }
        false
    }

    fn may_match_arguments(&self, arguments: &[Word]) -> bool {
        let expected_arguments = &self.words[1..];
        let subcommand_count = expected_arguments.iter().take_while(|word| !word.starts_with('-')).count();
        let (subcommands, options_and_operands) = expected_arguments.split_at(subcommand_count);
        may_start_with_subcommands(arguments, subcommands)
            && (arguments.iter().any(|word| !word.is_literal)
                || options_and_operands.iter().all(|expected| self.contains_argument(arguments, expected)))
    }

    fn contains_argument(&self, arguments: &[Word], expected: &str) -> bool {
        let is_same_argument = |word: &Word| {
            let name = word.text.split('=').next().unwrap_or_default();
            word.text == expected || (expected.starts_with("--") && is_abbreviation(name, expected))
        };
        if arguments.iter().any(is_same_argument) {
            return true;
        }
        let expected_letters = self.get_option_letters(expected);
        let actual_letters: String =
            arguments.iter().map(|word| self.get_option_letters(&word.text)).collect();
        !expected_letters.is_empty() && expected_letters.chars().all(|letter| actual_letters.contains(letter))
    }

    /// Returns the short options that `word` stands for: `rf` for `-rf`, and `f` for `--force`.
    fn get_option_letters(&self, word: &str) -> String {
        if word.starts_with("--") {
            let aliases = OPTION_ALIASES.iter().filter(|(long_option, _)| is_abbreviation(word, long_option));
            return aliases.map(|(_, letter)| letter).collect();
        }
        let letters = word.strip_prefix('-').unwrap_or_default();
        if UPPERCASE_RECURSIVE_PROGRAMS.contains(&&*self.program_name) {
            letters.replace('R', "r")
        } else {
            letters.to_owned()
        }
    }
}

/// `getopt_long` accepts any unambiguous prefix of a long option.
fn is_abbreviation(word: &str, long_option: &str) -> bool {
    word.len() > "--".len() && long_option.starts_with(word)
}

/// Options and their values may precede a subcommand, as in `git -C directory push`.
fn may_start_with_subcommands(arguments: &[Word], subcommands: &[String]) -> bool {
    let mut remaining = subcommands;
    let mut may_be_option_value = false;
    for word in arguments {
        let Some((expected, rest)) = remaining.split_first() else { break };
        let is_option = word.text.starts_with(['-', '+']);
        if !word.is_literal {
            return true;
        } else if word.text == *expected {
            remaining = rest;
        } else if !is_option && !may_be_option_value {
            return false;
        }
        may_be_option_value = is_option;
    }
    remaining.is_empty()
}
