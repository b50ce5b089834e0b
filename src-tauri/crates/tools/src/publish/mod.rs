//! Pushing a branch and opening a pull request. Both need the user's credentials, so they run outside the
//! sandbox, and run nothing there that an agent could have written. Neither ever forces.

mod pull_request;
mod push;

pub use pull_request::pull_request_tool;
pub(crate) use push::push_tool;

use crate::command::{Ended, Run};
use crate::git::{Git, PLAIN_DIFF, name};
use crate::git_diff::{LEFT_OUT, without_key_files};
use crate::{Outcome, Reach, page};
use postern_config::sensitive::redacted_text;
use postern_process::Launch;
use pull_request::PullRequest;
use push::Push;
use std::time::Duration;

const PUBLISH_TIMEOUT: Duration = Duration::from_secs(300);
const KEY_FILE: &str = "[This file may hold secrets. It is published too, and not shown.]\n";

/// What a call would publish, for the person who is asked.
#[derive(PartialEq)]
pub struct Preview {
    pub summary: String,
    /// What the call's arguments become once it is approved, so that it publishes this and nothing later.
    pub exact_arguments: Option<serde_json::Value>,
    pub fields: Vec<(&'static str, String)>,
    /// As git prints it.
    pub diff: String,
}

/// `None` for a tool whose arguments say it all.
pub async fn preview(reach: &Reach, id: &str, arguments: &str) -> Result<Option<Preview>, String> {
    let unfit = |error| format!("the arguments do not fit: {error}");
    match id {
        "git.push" => Push::plan(reach, serde_json::from_str(arguments).map_err(unfit)?)
            .await?
            .preview(reach)
            .await
            .map(Some),
        "run.create_pr" => PullRequest::plan(reach, serde_json::from_str(arguments).map_err(unfit)?)
            .await?
            .preview(reach)
            .await
            .map(Some),
        _ => Ok(None),
    }
}

pub fn has_preview(id: &str) -> bool {
    matches!(id, "git.push" | "run.create_pr")
}

async fn line(reach: &Reach, args: &[&str]) -> Option<String> {
    Some(Git(reach).read(args).await.ok()?.trim().to_owned()).filter(|line| !line.is_empty())
}

async fn commit_of(reach: &Reach, reference: &str) -> Option<String> {
    line(reach, &["show-ref", "--verify", "--hash", reference]).await
}

/// A file is binary by its content alone: an agent can write attributes that pass text off as binary.
async fn patch(reach: &Reach, command: &[&str], range: &[&str]) -> Outcome {
    let patch = Git(reach).read(&[command, &["--text"], &PLAIN_DIFF, range].concat()).await?;
    let lines: Vec<&str> = patch.split_inclusive('\n').collect();
    let is_start =
        |line: &str| line.starts_with("diff --") || line.starts_with("commit ") || line.starts_with('[');
    let shown = lines.chunk_by(|_, next| !is_start(next)).map(|part| match part {
        [start, rest @ ..] if rest.iter().any(|line| line.contains('\0')) => {
            format!("{start}[A binary file.]\n")
        }
        _ => part.concat(),
    });
    Ok(without_key_files(&shown.collect::<String>(), None).replace(LEFT_OUT, KEY_FILE))
}

/// A local branch, and a remote that the repository has.
struct Ends {
    branch: String,
    commit: String,
    remote: String,
}

impl Ends {
    async fn find(reach: &Reach, branch: &Option<String>, remote: &Option<String>) -> Result<Self, String> {
        let remotes = Git(reach).read(&["remote"]).await?;
        let branch = match name(branch)? {
            Some(branch) => branch.to_owned(),
            None => line(reach, &["branch", "--show-current"])
                .await
                .ok_or("no branch is checked out; name one")?,
        };
        let commit = commit_of(reach, &format!("refs/heads/{branch}"))
            .await
            .ok_or_else(|| format!("there is no branch `{branch}` with a commit"))?;
        let only = remotes.lines().next().filter(|_| remotes.lines().count() == 1);
        let remote = name(remote)?.or(only).unwrap_or("origin");
        match remotes.lines().any(|known| known == remote) {
            true => Ok(Self { branch, commit, remote: remote.to_owned() }),
            false => Err(format!("the repository has no remote `{remote}`; the user has to add it")),
        }
    }

    fn tracking(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.remote)
    }
}

fn as_user(reach: &Reach, command: &str, args: &[&str], folder: &std::path::Path) -> Launch {
    let mut env = reach.user_env.clone();
    env.retain(|name, _| !matches!(name.as_str(), "GIT_DIR" | "GIT_WORK_TREE"));
    let quiet = [
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"),
        ("GH_PROMPT_DISABLED", "1"),
        ("GH_NO_UPDATE_NOTIFIER", "1"),
        ("LC_ALL", "C"),
    ];
    env.extend(quiet.map(|(name, value)| (name.into(), value.into())));
    Launch {
        command: command.into(),
        args: args.iter().map(ToString::to_string).collect(),
        env,
        folder: folder.to_owned(),
    }
}

async fn finish(reach: &Reach, launch: Launch, input: &str) -> Result<(i32, String), String> {
    let command = launch.command.clone();
    let Ended { output, code } =
        reach.run(Run { launch, sandbox: None, input, timeout: PUBLISH_TIMEOUT, progress: None }).await?;
    let code =
        code.ok_or_else(|| format!("{command} did not finish within {} s", PUBLISH_TIMEOUT.as_secs()))?;
    Ok((code, tidy(&output)))
}

fn tidy(output: &str) -> String {
    page(&output.trim().lines().map(redacted_text).collect::<Vec<_>>().join("\n"), 0)
}
