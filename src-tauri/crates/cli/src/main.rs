//! The `postern` binary: the command line, the stdio bridge, and the service.

mod arguments;
mod bridge;
mod commands;
mod output;
mod wizard;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use postern_api::wire::Context;
use postern_api::{Client, ErrorCode, Home, Result, Scope};
use postern_process::sandbox;
use std::io::Write;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Every shell call pays for this start, so it does not wait for the whole parser to be built.
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let outcome = match &words[..] {
        [name, forwards, command @ ..] if name == sandbox::SUBCOMMAND => {
            sandbox::run_inside(forwards, command).map(ExitCode::from).map_err(Into::into)
        }
        [name] if name == postern_search::model::SUBCOMMAND => embed(),
        _ => run(Arguments::parse()),
    };
    outcome.unwrap_or_else(|error| {
        if error.code != ErrorCode::Cancelled {
            output::print_error(&format!("postern: {error}"));
        }
        ExitCode::from(if error.code == ErrorCode::Invalid { 2 } else { 1 })
    })
}

/// It is started in the model's folder, and gives way to every other program, the service among them.
fn embed() -> Result<ExitCode> {
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
    postern_search::model::serve(".".as_ref()).map(|()| ExitCode::SUCCESS).map_err(postern_api::Error::failed)
}

fn run(Arguments { command, workspace, profile, json }: Arguments) -> Result<ExitCode> {
    match command {
        Command::Keyring => postern_secrets::keyring::answer()?,
        Command::ManPages { folder } => clap_mangen::generate_to(Arguments::command(), folder)?,
        Command::Completions { shell } => {
            // The generator panics when a write fails, as into a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "postern", &mut script);
            std::io::stdout().write_all(&script)?;
        }
        _ => {
            let name =
                if matches!(command, Command::Stdio { .. }) { "unnamed client" } else { "Postern CLI" };
            let context = Context::of_this_process(name, Scope { workspace, profile });
            return commands::Cli { client: Client::new(Home::find()?, context)?, json }.run(command);
        }
    }
    Ok(ExitCode::SUCCESS)
}
