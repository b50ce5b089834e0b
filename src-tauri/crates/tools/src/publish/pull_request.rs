//! `run.create_pr`, through `gh`.

use super::{Ends, Preview, as_user, commit_of, finish, line, patch};
use crate::git::name;
use crate::{Call, Outcome, Reach, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

const NO_GH: &str =
    "GitHub's command line, `gh`, is not installed; the user can get it from https://cli.github.com";
/// Its exit code when it needs a sign-in.
const GH_SIGNED_OUT: i32 = 4;

pub fn pull_request_tool() -> Tool<Call> {
    Tool::writes(
        "create_pr",
        "Open a GitHub pull request for a branch that has been pushed.",
        |call: Call, input| async move { PullRequest::plan(&call.reach, input).await?.run(&call.reach).await },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PullRequestInput {
    title: String,
    /// Markdown.
    body: Option<String>,
    /// The current one unless given.
    branch: Option<String>,
    /// The branch to merge into: the remote's main one unless given.
    base: Option<String>,
    /// origin unless given.
    remote: Option<String>,
    draft: Option<bool>,
}

pub(super) struct PullRequest {
    ends: Ends,
    base: String,
    repository: String,
    input: PullRequestInput,
}

impl PullRequest {
    pub(super) async fn plan(reach: &Reach, input: PullRequestInput) -> Result<Self, String> {
        if input.title.trim().is_empty() {
            return Err("a pull request needs a title".into());
        }
        as_user(reach, "gh", &[], &reach.grants.temp).program().map_err(|_| NO_GH)?;
        let ends = Ends::find(reach, &input.branch, &input.remote).await?;
        let Ends { branch, remote, .. } = &ends;
        if commit_of(reach, &ends.tracking(branch)).await.as_ref() != Some(&ends.commit) {
            return Err(format!("{remote} does not have `{branch}` as it is here; push it first"));
        }
        let head =
            line(reach, &["symbolic-ref", "--quiet", &ends.tracking("HEAD")]).await.unwrap_or_default();
        let usual = head.strip_prefix(&ends.tracking("")).into_iter().chain(["main", "master"]).collect();
        let mut base = None;
        for candidate in name(&input.base)?.map_or(usual, |named| vec![named]) {
            if base.is_none() && commit_of(reach, &ends.tracking(candidate)).await.is_some() {
                base = Some(candidate.to_owned());
            }
        }
        let base = base
            .filter(|base| base != branch)
            .ok_or_else(|| format!("name as `base` another branch that {remote} has"))?;
        let address =
            line(reach, &["config", "--get", &format!("remote.{remote}.url")]).await.unwrap_or_default();
        let repository = reach
            .user_env
            .get("GH_REPO")
            .cloned()
            .unwrap_or_else(|| crate::git::without_credentials(&address));
        Ok(Self { ends, base, repository, input })
    }

    pub(super) async fn preview(&self, reach: &Reach) -> Result<Preview, String> {
        let (Self { base, repository, .. }, Ends { branch, commit, .. }) = (self, &self.ends);
        Ok(Preview {
            summary: format!("it opens a pull request from {branch} into {base} of {repository}"),
            fields: vec![("branch", branch.clone()), ("target", format!("{base} of {repository}"))],
            exact_arguments: None,
            diff: patch(reach, &["diff"], &[&format!("{}...{commit}", self.ends.tracking(base)), "--"])
                .await?,
        })
    }

    async fn run(&self, reach: &Reach) -> Outcome {
        let valued = [
            ("repo", &self.repository),
            ("head", &self.ends.branch),
            ("base", &self.base),
            ("title", &self.input.title),
        ];
        let valued = valued.map(|(option, value)| format!("--{option}={value}"));
        let args = ["pr", "create", "--body-file=-"].into_iter().chain(valued.iter().map(String::as_str));
        let args: Vec<&str> = args.chain((self.input.draft == Some(true)).then_some("--draft")).collect();
        // Outside any repository, whose config it would have git read.
        let launch = as_user(reach, "gh", &args, &reach.postern_home);
        match finish(reach, launch, self.input.body.as_deref().unwrap_or_default()).await? {
            (0, output) => {
                Ok(format!("Opened {}", output.lines().rfind(|line| line.contains("://")).unwrap_or(&output)))
            }
            (code, output) if code == GH_SIGNED_OUT || output.contains("gh auth login") => Err(format!(
                "`gh` is not signed in for {}; the user has to run `gh auth login`",
                self.repository
            )),
            (code, output) => Err(format!("gh exited with {code}: {output}")),
        }
    }
}
