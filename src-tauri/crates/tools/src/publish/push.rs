//! `git.push`.

use super::{Ends, KEY_FILE, PUBLISH_TIMEOUT, Preview, as_user, finish, line, patch, tidy};
use crate::command::{Ended, Run};
use crate::git::{Git, settings_env};
use crate::{Call, Outcome, Reach, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

/// Leaving some out only makes the preview show more.
const MAX_TIP_COUNT: usize = 500;

pub(crate) fn push_tool() -> Tool<Call> {
    Tool::writes(
        "push",
        "Push a branch to the branch of the same name on a remote. It never forces.",
        |call: Call, input| async move { Push::plan(&call.reach, input).await?.run(&call.reach).await },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PushInput {
    /// The current one unless given.
    branch: Option<String>,
    /// origin unless given.
    remote: Option<String>,
    /// Push only if the branch is at this commit, given in full.
    commit: Option<String>,
}

pub(super) struct Push {
    ends: Ends,
    urls: Vec<String>,
    /// The same, fit to be shown.
    addresses: String,
}

impl Push {
    pub(super) async fn plan(
        reach: &Reach,
        PushInput { branch, remote, commit }: PushInput,
    ) -> Result<Self, String> {
        let ends = Ends::find(reach, &branch, &remote).await?;
        if commit.is_some_and(|commit| commit != ends.commit) {
            return Err(format!("`{}` has moved to {}; push again", ends.branch, ends.commit));
        }
        let addresses = Git(reach).read(&["remote", "get-url", "--push", "--all", &ends.remote]).await?;
        let top = Git(reach).top()?.to_owned();
        // A repository on this machine runs its hooks when it is pushed to. Git tries each of these endings.
        let is_agents = |address: &&str| {
            let path = match (
                url::Url::parse(address).ok().and_then(|url| url.to_file_path().ok()),
                address.strip_prefix("~/"),
            ) {
                (Some(path), _) => path,
                (None, Some(rest)) => reach.grants.places.home.join(rest),
                (None, None) if address.starts_with('~') => return true,
                (None, None) => top.join(address),
            };
            let is_path = address.starts_with("file:")
                || address.split('/').next().is_some_and(|start| !start.contains(':'))
                || path.exists();
            let is_writable = |ending: &str| {
                let tried = format!("{}{ending}", path.to_string_lossy().trim_end_matches('/'));
                postern_config::real_path(tried.as_ref())
                    .is_some_and(|real| reach.grants.writable.iter().any(|folder| real.starts_with(folder)))
            };
            is_path && ["", "/.git", ".git", ".git/.git"].into_iter().any(is_writable)
        };
        if let Some(address) = addresses.lines().find(is_agents) {
            return Err(format!(
                "{address} is in a folder that agents can write, so only the user can push to it"
            ));
        }
        let is_program = |key: &&String| {
            ["credential.", "protocol."].iter().any(|start| key.starts_with(start))
                || [".sshcommand", ".askpass", ".gitproxy", ".receivepack", ".uploadpack", ".vcs"]
                    .iter()
                    .any(|end| key.ends_with(end))
        };
        if let Some(key) = Git(reach).own_settings().await?.iter().find(is_program).filter(|_| !reach.trusted)
        {
            return Err(format!(
                "the repository's config sets {key}, which a push would run; the user has to trust the workspace first, with `postern trust`"
            ));
        }
        Ok(Self {
            ends,
            urls: addresses.lines().map(str::to_owned).collect(),
            addresses: addresses.lines().map(crate::git::without_credentials).collect::<Vec<_>>().join(", "),
        })
    }

    pub(super) async fn preview(&self, reach: &Reach) -> Result<Preview, String> {
        let Ends { branch, commit, remote } = &self.ends;
        let held = self.held_by_remote(reach).await?;
        let range: Vec<&str> = ["--ignore-missing", commit, "--not"]
            .into_iter()
            .chain(held.iter().map(String::as_str))
            .chain(["--"])
            .collect();
        let count = line(reach, &[&["rev-list", "--count"][..], &range].concat()).await.unwrap_or_default();
        // Each commit by itself: what one adds and the next removes is published too.
        let patch =
            patch(reach, &["log", "--patch", "--cc", "--reverse", "--format=commit %h %s"], &range).await?;
        let keys = if patch.contains(KEY_FILE) { ", with a file that may hold secrets" } else { "" };
        Ok(Preview {
            summary: format!(
                "it pushes {count} commit{} of {branch} to {remote} ({}){keys}",
                if count == "1" { "" } else { "s" },
                self.addresses
            ),
            fields: vec![
                ("branch", format!("{branch} at {}", &commit[..12.min(commit.len())])),
                ("target", format!("{remote}/{branch} ({})", self.addresses)),
            ],
            diff: patch,
            exact_arguments: Some(serde_json::json!({"branch": branch, "remote": remote, "commit": commit})),
        })
    }

    /// The tips of the remote's branches, by its own word: an agent can write what the repository remembers of them.
    async fn held_by_remote(&self, reach: &Reach) -> Result<Vec<String>, String> {
        let mut held: Option<Vec<String>> = None;
        for url in &self.urls {
            let launch = as_user(reach, "git", &["ls-remote", "--heads", "--", url], reach.workspace()?);
            let Ended { output, code } = reach
                .run(Run { launch, sandbox: None, input: "", timeout: PUBLISH_TIMEOUT, progress: None })
                .await?;
            if code != Some(0) {
                return Err(format!("cannot reach {}: {}", self.ends.remote, tidy(&output)));
            }
            let mut tips: Vec<(&str, &str)> =
                output.lines().filter_map(|line| line.split_once("\trefs/heads/")).collect();
            tips.sort_by_key(|(_, branch)| ![&*self.ends.branch, "main", "master"].contains(branch));
            let tips = tips.into_iter().take(MAX_TIP_COUNT).map(|(commit, _)| commit.to_owned());
            let is_commit = |commit: &String| commit.bytes().all(|byte| byte.is_ascii_hexdigit());
            held = Some(
                tips.filter(|commit| {
                    is_commit(commit) && held.as_ref().is_none_or(|others| others.contains(commit))
                })
                .collect(),
            );
        }
        Ok(held.unwrap_or_default())
    }

    async fn run(&self, reach: &Reach) -> Outcome {
        let Ends { branch, commit, remote } = &self.ends;
        let refspec = format!("{commit}:refs/heads/{branch}");
        let args = [
            "push",
            "--no-force",
            "--no-verify",
            "--no-signed",
            "--no-follow-tags",
            "--recurse-submodules=no",
            "--",
            remote,
            &refspec,
        ];
        let mut launch = as_user(reach, "git", &args, reach.workspace()?);
        let off = [
            ("core.hooksPath".into(), "/dev/null"),
            ("core.fsmonitor".into(), "false"),
            ("core.alternateRefsCommand".into(), ""),
            (format!("remote.{remote}.mirror"), "false"),
        ];
        launch.env.extend(settings_env(&off));
        match finish(reach, launch, "").await? {
            (0, _) => Ok(format!("Pushed {branch} to {remote} ({}).", self.addresses)),
            (_, output) if output.contains("[rejected]") => Err(format!(
                "{remote} has commits on {branch} that this branch lacks, and Postern never forces; the user has to bring them in first"
            )),
            (code, output) => Err(format!("git exited with {code}: {output}")),
        }
    }
}
