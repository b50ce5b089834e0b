use crate::command::{Ended, Run};
use crate::{Call, Group, MAX_OUTPUT_BYTES, Outcome, Reach, Tool, find_cut_index};
use postern_policy::groups::Sandbox;
use postern_process::Launch;
use schemars::JsonSchema;
use serde::Deserialize;
use std::io::Write;
use std::time::Duration;

const DEFAULT_TIMEOUT_SECONDS: f64 = 120.0;
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

pub fn group() -> Group<Call> {
    let description = "Run a shell command in the workspace. In the sandbox it writes only there and in $TMPDIR, and reaches only granted hosts. Nothing that it starts outlives it.";
    Group {
        name: "shell",
        summary: "Run commands, in a sandbox",
        tools: vec![Tool::writes("run", description, run)],
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunInput {
    command: String,
    /// Seconds: 120 unless given, and at most 3600.
    timeout: Option<f64>,
}

async fn run(Call { reach, progress }: Call, RunInput { command, timeout }: RunInput) -> Outcome {
    let seconds = Some(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
        .filter(|seconds| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_SECONDS)
        .ok_or("`timeout` is in seconds, above 0 and at most 3600")?;
    // Rules read the line as bash does.
    let (shell, flags): (&str, &[&str]) = match std::path::Path::new("/bin/bash").exists() {
        _ if cfg!(windows) => ("powershell", &["-NoProfile", "-NonInteractive", "-Command"]),
        true => ("/bin/bash", &["-c"]),
        false => ("/bin/sh", &["-c"]),
    };
    let args = flags.iter().map(|flag| flag.to_string()).chain([command]).collect();
    let launch =
        Launch { command: shell.into(), args, env: reach.env.clone(), folder: reach.workspace()?.to_owned() };
    let sandbox = (reach.sandbox != Sandbox::Off).then(|| reach.grants.clone());
    let Ended { output, code } = reach
        .run(Run {
            launch,
            sandbox,
            input: "",
            timeout: Duration::from_secs_f64(seconds),
            progress: Some(&progress),
        })
        .await?;
    let output = shorten(&reach, output);
    match code {
        Some(0) if output.is_empty() => Ok("It succeeded, and printed nothing.".into()),
        Some(0) => Ok(output),
        Some(code) => Err(format!("{output}\n[It exited with {code}.]").trim_start_matches('\n').to_owned()),
        None => Err(format!(
            "{output}\n[It was ended after {seconds} s. Give a longer `timeout` if it needs one.]"
        )
        .trim_start_matches('\n')
        .to_owned()),
    }
}

/// Keeps the start and the end, and puts the whole where the next command finds it.
fn shorten(reach: &Reach, output: String) -> String {
    if output.len() <= MAX_OUTPUT_BYTES {
        return output;
    }
    let save = || {
        let name = format!("output-{}.txt", &postern_secrets::random_token()?[..8]);
        std::fs::File::create_new(reach.grants.temp.join(&name))?.write_all(output.as_bytes()).map(|()| name)
    };
    let rest = save().map_or("Send the output to a file to read all of it.".to_owned(), |name| {
        format!("A later command finds all of it in $TMPDIR/{name}.")
    });
    let (start, end) = (
        find_cut_index(&output, MAX_OUTPUT_BYTES / 4),
        find_cut_index(&output, output.len() - MAX_OUTPUT_BYTES * 3 / 4),
    );
    format!(
        "{}\n[Cut here: {} bytes are left out. {rest}]\n{}",
        &output[..start],
        end - start,
        &output[end..]
    )
}
