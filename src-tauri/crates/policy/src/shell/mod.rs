//! Parses shell lines, matches `command` conditions against them, and finds the paths that they name.

mod operands;
mod parser;
mod pattern;

pub(crate) use operands::find_path_operands;
pub(crate) use parser::{ShellLine, Word, parse_line};
pub(crate) use pattern::CommandPattern;

/// Programs that execute the command given in their remaining arguments.
const WRAPPERS: [&str; 17] = [
    "builtin",
    "busybox",
    "caffeinate",
    "command",
    "coproc",
    "doas",
    "env",
    "exec",
    "ionice",
    "nice",
    "nohup",
    "setsid",
    "stdbuf",
    "strace",
    "sudo",
    "time",
    "timeout",
];
/// Programs that execute commands from a string, a file or standard input, which a rule cannot inspect.
const INTERPRETERS: [&str; 16] = [
    "flock", ".", "alias", "bash", "chroot", "dash", "eval", "fish", "ksh", "sh", "source", "su", "trap",
    "watch", "xargs", "zsh",
];
/// The options with which `find` executes a command.
const FIND_EXEC_OPTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

/// Returns the lowercase file name of `path`, so that `/bin/RM` equals `rm`.
fn get_program_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.contains(&&*get_program_name(program))
}

pub(crate) fn runs_other_commands(program: &str) -> bool {
    is_interpreter(program) || WRAPPERS.contains(&&*get_program_name(program))
}

/// True if `command` executes another command.
pub(crate) fn is_wrapper_command(command: &[Word]) -> bool {
    let Some(program) = command.first() else { return false };
    let has_exec_option = || command.iter().any(|word| FIND_EXEC_OPTIONS.contains(&&*word.text));
    runs_other_commands(&program.text) || (get_program_name(&program.text) == "find" && has_exec_option())
}
