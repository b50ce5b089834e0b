//! Git. What reads runs nothing that the repository's config names. What writes runs its hooks in the sandbox.

use crate::command::{Ended, Run};
use crate::git_diff::{remove_excluded_files, without_key_files};
use crate::{Call, Group, Nothing, Outcome, Reach, Tool, page};
use postern_policy::groups::Sandbox;
use postern_policy::is_key_file;
use postern_process::sandbox::places::git_folders;
use postern_process::{Env, Launch};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::time::Duration;

const GIT_TIMEOUT: Duration = Duration::from_secs(300);
/// In the home folder. Under `strict` they would be out of sight.
const USER_SETTINGS: [&str; 6] =
    [".gitconfig", ".gitconfig.local", ".config/git", ".gitignore", ".gitignore_global", ".gitattributes"];
const FROM_INPUT: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];
const INERT: [(&str, &str); 7] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("log.showSignature", "false"),
    ("diff.submodule", "short"),
    ("status.submoduleSummary", "false"),
    ("core.alternateRefsCommand", ""),
    ("core.quotePath", "false"),
];
pub(crate) const PLAIN_DIFF: [&str; 6] = [
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=dirty",
];

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("status", "The branch, and which files are changed, staged or untracked.", status),
        Tool::reads("diff", "The changes that are not committed, or those since a revision.", diff),
        Tool::reads("log", "The latest commits.", log),
        Tool::reads("show", "A commit with its changes, or a file as REVISION:PATH.", show),
        Tool::writes(
            "commit",
            "Commit the named paths. Without any, commit what is staged, or every change if nothing is.",
            commit,
        ),
        Tool::writes(
            "branch",
            "List the branches, or switch to one, making it if it does not exist.",
            branch,
        ),
        crate::publish::push_tool(),
    ];
    Group { name: "git", summary: "Read the repository, commit and push", tools }
}

pub(crate) struct Git<'a>(pub &'a Reach);

impl Git<'_> {
    /// The keys that the repository's own config sets.
    pub async fn own_settings(&self) -> Result<Vec<String>, String> {
        let names = self.run(&["config", "--show-scope", "--name-only", "--list", "-z"], &[], None).await?;
        let names: Vec<&str> = names.split('\0').collect();
        Ok(names
            .as_chunks::<2>()
            .0
            .iter()
            .filter(|pair| !matches!(pair[0], "global" | "system"))
            .map(|pair| pair[1].to_owned())
            .collect())
    }

    pub fn top(&self) -> Result<&std::path::Path, String> {
        let mut folders = self.0.workspace()?.ancestors();
        let top = folders.find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file());
        Ok(top.ok_or("the workspace is not in a git repository")?)
    }

    pub async fn read(&self, args: &[&str]) -> Outcome {
        // A filter runs whenever a file is compared. Those in the user's own config, such as LFS, stay.
        let names = self.own_settings().await?;
        let filters = names.iter().filter_map(|name| name.strip_prefix("filter.")?.rsplit_once('.'));
        let off = filters.flat_map(|(name, _)| {
            [("clean", ""), ("smudge", ""), ("process", ""), ("required", "false")]
                .map(|(key, value)| (format!("filter.{name}.{key}"), value))
        });
        self.run(
            args,
            &INERT.iter().map(|(key, value)| (key.to_string(), *value)).chain(off).collect::<Vec<_>>(),
            None,
        )
        .await
    }

    /// Fails if `revision`, or an end of that range, has one of `object_types`. Other errors are left to the command.
    async fn reject_object_types(&self, revision: &str, object_types: &[&str]) -> Result<(), String> {
        for end in
            revision.split("..").map(|end| end.trim_start_matches(['.', '^'])).filter(|end| !end.is_empty())
        {
            let object = if end.contains(':') { end.to_owned() } else { format!("{end}^{{}}") };
            let object_type = self.read(&["cat-file", "-t", "--", &object]).await.unwrap_or_default();
            if object_types.contains(&object_type.trim()) {
                return Err(format!("`{end}` is not a commit; git_show reads a file as COMMIT:PATH"));
            }
        }
        Ok(())
    }

    pub async fn diff(&self, args: &[&str]) -> Outcome {
        self.read(&[&["diff"][..], &PLAIN_DIFF, args].concat()).await
    }

    async fn write(&self, args: &[&str], input: &str) -> Outcome {
        self.run(args, &[], Some(input)).await
    }

    /// With `input` it may write.
    async fn run(&self, args: &[&str], settings: &[(String, &str)], input: Option<&str>) -> Outcome {
        let (reach, root) = (self.0, self.0.workspace()?);
        let top = self.top()?;
        let mut env = reach.env.clone();
        env.extend(settings_env(settings));
        env.extend(
            [
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GIT_EDITOR", ":"),
                ("GIT_ALLOW_PROTOCOL", "none"),
                ("GIT_NO_LAZY_FETCH", "1"),
                ("GIT_NO_REPLACE_OBJECTS", "1"),
                ("GIT_OPTIONAL_LOCKS", "0"),
                ("LC_ALL", "C"),
            ]
            .map(|(name, value)| (name.into(), value.into())),
        );
        let own =
            ["--no-pager".to_owned(), "--literal-pathspecs".into(), format!("--work-tree={}", top.display())];
        let launch = Launch {
            command: "git".into(),
            args: own.into_iter().chain(args.iter().map(|arg| arg.to_string())).collect(),
            env,
            folder: root.to_owned(),
        };
        let mut grants = reach.grants.clone();
        grants.readable.extend(
            USER_SETTINGS.map(|name| grants.places.home.join(name)).into_iter().chain([top.to_owned()]),
        );
        grants.readable.extend(git_folders(top).map(|(common, _)| common));
        grants.repository = input.map(|_| top.to_owned());
        if input.is_none() {
            grants.readable.append(&mut grants.writable);
        }
        let sandbox = (reach.sandbox != Sandbox::Off).then_some(grants);
        finished(
            reach
                .run(Run {
                    launch,
                    sandbox,
                    input: input.unwrap_or_default(),
                    timeout: GIT_TIMEOUT,
                    progress: None,
                })
                .await?,
        )
    }
}

pub(crate) fn settings_env(settings: &[(String, &str)]) -> Env {
    let pairs = settings.iter().enumerate().flat_map(|(at, (key, value))| {
        [(format!("GIT_CONFIG_KEY_{at}"), key.clone()), (format!("GIT_CONFIG_VALUE_{at}"), value.to_string())]
    });
    pairs.chain([("GIT_CONFIG_COUNT".into(), settings.len().to_string())]).collect()
}

fn finished(Ended { output, code }: Ended) -> Outcome {
    match code {
        Some(0) => Ok(output),
        Some(code) => Err(format!("git exited with {code}: {}", page(output.trim(), 0))),
        None => Err(format!("git did not finish within {} s", GIT_TIMEOUT.as_secs())),
    }
}

/// Git would take one that starts with a dash for an option.
pub(crate) fn name(given: &Option<String>) -> Result<Option<&str>, String> {
    given
        .as_deref()
        .filter(|given| !given.is_empty())
        .map(|given| {
            if given.starts_with('-') {
                Err(format!("`{given}` is not a revision or a branch"))
            } else {
                Ok(given)
            }
        })
        .transpose()
}

fn or_else(text: String, if_empty: &str, offset: Option<usize>) -> String {
    if text.is_empty() { if_empty.to_owned() } else { page(&text, offset.unwrap_or(0)) }
}

/// The address of `origin`, else of the first remote, without any user or password.
pub async fn remote(reach: &Reach) -> Option<String> {
    let listed = Git(reach).read(&["config", "--get-regexp", r"^remote\..*\.url$"]).await.ok()?;
    let line =
        listed.lines().find(|line| line.starts_with("remote.origin.url ")).or(listed.lines().next())?;
    Some(without_credentials(line.split_once(' ')?.1))
}

pub(crate) fn without_credentials(address: &str) -> String {
    match url::Url::parse(address) {
        Ok(mut url) if url.scheme().starts_with("http") => {
            url.set_query(None);
            let _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        _ => postern_config::sensitive::redacted_text(address),
    }
}

async fn status(call: Call, _: Nothing) -> Outcome {
    Git(&call.reach)
        .read(&["status", "--short", "--branch", "--ignore-submodules=dirty", "--", "."])
        .await
        .map(|text| page(&text, 0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DiffInput {
    /// A revision or a range, such as main or main...HEAD.
    revision: Option<String>,
    /// Only what is staged.
    staged: Option<bool>,
    path: Option<String>,
    /// Where to go on from, if the last result was cut.
    offset: Option<usize>,
}

/// Given a path outside the repository, `git diff` would compare any two files.
fn inside(reach: &Reach, path: &Option<String>) -> Result<String, String> {
    let (place, root) = (reach.locate(path.as_deref().unwrap_or("."))?, reach.workspace()?);
    place
        .real
        .strip_prefix(root)
        .map(|rest| format!("./{}", rest.display()))
        .map_err(|_| "that path is not in the workspace".into())
}

async fn diff(call: Call, input: DiffInput) -> Outcome {
    let (git, path) = (Git(&call.reach), inside(&call.reach, &input.path)?);
    let base = if input.staged == Some(true) { Some("--cached") } else { None };
    let revision = name(&input.revision)?.filter(|revision| !revision.starts_with(['/', '.']));
    if revision.is_none() && name(&input.revision)?.is_some() {
        return Err("`revision` names a commit; a file goes in `path`".into());
    }
    let path_filter = (call.reach.create_path_filter)("git.diff", Some(&call.reach.workspace()?.join(&path)));
    if let Some(revision) = revision
        && !path_filter.is_empty()
    {
        git.reject_object_types(revision, &["blob", "tree"]).await?;
    }
    let args: Vec<&str> = base.into_iter().chain(revision).chain(["--", &path]).collect();
    let text = remove_excluded_files(git.diff(&args).await?, git.top()?, &path_filter);
    Ok(or_else(without_key_files(&text, input.path.as_deref()), "No changes.", input.offset))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LogInput {
    revision: Option<String>,
    path: Option<String>,
    /// How many commits: 20 unless given.
    limit: Option<u32>,
    /// Where to go on from, if the last result was cut.
    offset: Option<usize>,
}

async fn log(call: Call, input: LogInput) -> Outcome {
    let (count, path) = (
        format!("--max-count={}", input.limit.unwrap_or(20)),
        input.path.is_some().then(|| inside(&call.reach, &input.path)).transpose()?,
    );
    let args: Vec<&str> = ["log", "--no-color", "--format=%h %as %an: %s", &count]
        .into_iter()
        .chain(name(&input.revision)?)
        .chain(["--"])
        .chain(path.as_deref())
        .collect();
    Git(&call.reach).read(&args).await.map(|text| or_else(text, "No commits.", input.offset))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ShowInput {
    /// HEAD unless given.
    revision: Option<String>,
    /// Where to go on from, if the last result was cut.
    offset: Option<usize>,
}

async fn show(call: Call, input: ShowInput) -> Outcome {
    let format = "--format=commit %H%nAuthor: %an <%ae>%nDate:   %aI%n%n%B";
    let git = Git(&call.reach);
    let revision = name(&input.revision)?.unwrap_or("HEAD");
    let path_filter = (call.reach.create_path_filter)("git.show", None);
    let paths = find_revision_paths(revision);
    for path in &paths {
        let is_relative = path.starts_with("./") || path.starts_with("../");
        let base_directory = if is_relative { call.reach.workspace()? } else { git.top()? };
        if path_filter.excludes(&postern_policy::normalize_path(&base_directory.join(path))) {
            return Err(format!("a rule of this profile restricts `{path}`"));
        }
    }
    // An object id names a file's content without its path, so no path check could apply.
    if input.revision.is_some() && (paths.is_empty() || !path_filter.is_empty()) {
        let object_types: &[&str] = if path_filter.is_empty() { &["blob"] } else { &["blob", "tree"] };
        git.reject_object_types(revision.split(':').next().unwrap_or_default(), object_types).await?;
    }
    let args = [&["show", format][..], &PLAIN_DIFF, &[revision, "--"]].concat();
    let text = remove_excluded_files(git.read(&args).await?, git.top()?, &path_filter);
    Ok(or_else(without_key_files(&text, None), "It is empty.", input.offset))
}

/// Returns each path that `REVISION:PATH` or `:STAGE:PATH` could name. Either part may contain a colon.
fn find_revision_paths(revision: &str) -> Vec<&str> {
    revision.match_indices(':').map(|(index, _)| &revision[index + 1..]).collect()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CommitInput {
    message: String,
    paths: Option<Vec<String>>,
}

async fn commit(call: Call, CommitInput { message, paths }: CommitInput) -> Outcome {
    let git = Git(&call.reach);
    let mut named = paths
        .unwrap_or_default()
        .into_iter()
        .map(|path| inside(&call.reach, &Some(path)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut left_out = Vec::new();
    if !named.is_empty() || git.diff(&["--cached", "--name-only"]).await?.is_empty() {
        let scope: Vec<&str> = ["--"].into_iter().chain(named.iter().map(String::as_str)).collect();
        let changed = git
            .read(
                &[
                    &["ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard"][..],
                    &scope,
                ]
                .concat(),
            )
            .await?;
        let staged = git
            .diff(&[&["--cached", "--name-only", "--no-renames", "--relative", "-z"][..], &scope].concat())
            .await?;
        let is_unasked_key =
            |path: &String| is_key_file(path.as_ref()) && !named.contains(&format!("./{path}"));
        let (keys, others): (BTreeSet<_>, BTreeSet<_>) =
            changed.split_terminator('\0').map(str::to_owned).partition(is_unasked_key);
        if !others.is_empty() {
            git.write(
                &[&["add", "--all"][..], &FROM_INPUT].concat(),
                &others.iter().map(|path| format!("{path}\0")).collect::<String>(),
            )
            .await?;
        }
        let all: BTreeSet<String> = others
            .into_iter()
            .chain(staged.split_terminator('\0').map(str::to_owned).filter(|path| !keys.contains(path)))
            .collect();
        if all.is_empty() {
            return Err(format!(
                "there is nothing to commit{}",
                if keys.is_empty() { "" } else { " but files that may hold secrets; name one to commit it" }
            ));
        }
        (left_out, named) = (keys.into_iter().collect(), all.into_iter().collect());
    }
    let (mut args, list) = (vec!["commit", "--message", &message], named.join("\0"));
    if !named.is_empty() {
        args.extend(FROM_INPUT);
    }
    let note = if left_out.is_empty() {
        String::new()
    } else {
        format!("\nLeft out, since they may hold secrets: {}", left_out.join(", "))
    };
    git.write(&args, &list).await.map(|text| page(&text, 0) + &note)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BranchInput {
    name: Option<String>,
}

async fn branch(call: Call, input: BranchInput) -> Outcome {
    let git = Git(&call.reach);
    let Some(name) = name(&input.name)? else {
        return git
            .read(&["branch", "--list", "--no-color"])
            .await
            .map(|text| or_else(text, "No branches yet.", None));
    };
    let exists = git.read(&["show-ref", "--verify", "--quiet", &format!("refs/heads/{name}")]).await.is_ok();
    if exists {
        let (root, differing) = (
            call.reach.workspace()?,
            git.diff(&["--name-only", "--no-renames", "--relative", "-z", "HEAD", name, "--"])
                .await
                .unwrap_or_default(),
        );
        if let Some(path) = differing
            .split_terminator('\0')
            .find(|path| call.reach.grants.places.is_protected(root, &root.join(path)))
        {
            return Err(format!(
                "`{name}` has another {path}, which is read-only for agents; the user must switch to it"
            ));
        }
    }
    git.write(
        &["switch"].into_iter().chain((!exists).then_some("--create")).chain([name]).collect::<Vec<_>>(),
        "",
    )
    .await
}
