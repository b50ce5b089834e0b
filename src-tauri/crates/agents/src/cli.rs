//! A program that is given the prompt and a config naming Postern, and prints its reply.

use crate::program::{OUTPUT_DRAIN_TIMEOUT, how_it_ended};
use crate::{GatewayEndpoint, Host, Outcome, Program, Turn};
use postern_config::AgentSpec;
use serde_json::json;
use std::io::Write;
use std::path::Path;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Stands for `${prompt}` in the arguments while their variables are filled in. No argument can hold it.
pub const PROMPT: &str = "\0";

/// Linux's.
const MAX_ARGUMENT_LENGTH: usize = 128 << 10;

/// `temp` is a folder that only the user can read.
pub async fn run(
    mut program: Program,
    spec: &AgentSpec,
    temp: &Path,
    turn: &Turn,
    host: &impl Host,
) -> Outcome {
    let config =
        write_config(&program.door, temp).map_err(|error| format!("cannot write its MCP config: {error}"))?;
    let (prompt, args) = (turn.prompt(), &mut program.launch.args);
    let input = if args.iter().any(|arg| arg.contains(PROMPT)) { String::new() } else { prompt.clone() };
    args.iter_mut().for_each(|arg| *arg = with_prompt(arg, &prompt));
    if args.iter().any(|arg| arg.len() >= MAX_ARGUMENT_LENGTH) {
        return Err("the prompt is over the limit of 128 KiB for an argument; without `${prompt}` in `args`, it goes to standard input".into());
    }
    args.push(spec.mcp_config_arg.clone().unwrap_or_else(|| "--mcp-config".into()));
    args.push(config.path().to_string_lossy().into_owned());
    if spec.strict != Some(false) {
        args.push(spec.strict_arg.clone().unwrap_or_else(|| "--strict-mcp-config".into()));
    }

    let (mut running, mut stdin, mut stdout) = program.start()?;
    tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
    let mut print = std::pin::pin!(async {
        let (mut decoder, mut bytes) = (encoding_rs::UTF_8.new_decoder(), vec![0; 16 << 10]);
        loop {
            let length = stdout.read(&mut bytes).await.unwrap_or(0);
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(length).unwrap_or_default());
            let _ = decoder.decode_to_string(&bytes[..length], &mut text, length == 0);
            host.say(&text);
            if length == 0 {
                return;
            }
        }
    });
    let status = tokio::select! {
        () = host.stopping() => return Ok(()),
        () = &mut print => running.child.exited().await,
        status = running.child.exited() => {
            drop(tokio::time::timeout(OUTPUT_DRAIN_TIMEOUT, print).await);
            status
        }
    };
    match status {
        Ok(status) if status.success() => Ok(()),
        status => Err(running.fail(how_it_ended(status)).await),
    }
}

/// It is for its owner only, and goes when it is dropped.
fn write_config(door: &GatewayEndpoint, temp: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let entry = json!({"type": "http", "url": door.url, "headers": {"Authorization": door.authorization()}});
    let mut file = tempfile::Builder::new().prefix("mcp-").suffix(".json").tempfile_in(temp)?;
    file.write_all(json!({"mcpServers": {GatewayEndpoint::NAME: entry}}).to_string().as_bytes())
        .map(|()| file)
}

/// The program would take a prompt that starts with a dash for an option.
fn with_prompt(arg: &str, prompt: &str) -> String {
    let guard = if arg.starts_with(PROMPT) && prompt.starts_with('-') { " " } else { "" };
    format!("{guard}{}", arg.replace(PROMPT, prompt))
}
