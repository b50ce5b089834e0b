//! What Postern makes of a server that it has read.

use super::{Found, ImportedPermission};
use crate::pattern;
use indexmap::IndexMap;
use postern_config::variables::{escape, has_variables, is_name};
use postern_config::{Inherit, Layer, ServerDraft, Target};
use postern_policy::Level;
use std::path::{Path, PathBuf};

impl Found {
    pub fn draft(&self) -> ServerDraft {
        let name =
            pattern!(r"[.*\s\x00-\x1f\x7f-\x9f]+").replace_all(&self.name, "-").trim_matches('-').to_owned();
        let mut draft = ServerDraft::new(
            if name.is_empty() { self.target.suggest_name() } else { name },
            Layer::User,
            self.target.clone(),
        );
        draft.escaped = Some(true);
        draft.options.enabled = (!self.enabled || self.off_elsewhere).then_some(false);
        draft.options.deferred = self.deferred.then_some(true);
        draft.options.workspaces = self.project.as_ref().map(|folder| vec![escape(folder)]);
        let needs_project =
            self.project.as_ref().is_some_and(|folder| draft.has_relative_path(Path::new(folder)));
        if let Target::Local { command, args, env, cwd } = &mut draft.target {
            // Through `${workspace}`, a project's own code runs only once the project is trusted.
            let is_relative =
                |cwd: &String| !has_variables(cwd) && !pattern!(r"^(?:[/\\]|[A-Za-z]:)").is_match(cwd);
            *cwd = match cwd.take() {
                Some(cwd) if is_relative(&cwd) => {
                    Some(format!("${{workspace}}/{}", cwd.trim_start_matches("./")))
                }
                cwd => cwd.or(needs_project.then(|| "${workspace}".into())),
            };
            let is_container = std::iter::once(&*command)
                .chain(&*args)
                .any(|word| pattern!(r"(?:^|[/\\])(?:docker|podman)(?:\.exe)?$").is_match(word));
            let flagged =
                args.windows(2).filter(|pair| matches!(&*pair[0], "-e" | "--env")).map(|pair| &*pair[1]);
            let named = flagged.chain(args.iter().filter_map(|arg| arg.strip_prefix("--env=")));
            let passed: Vec<String> = named
                .filter(|name| is_container && is_name(name) && !env.contains_key(*name))
                .map(str::to_owned)
                .collect();
            draft.options.inherit_env = (!passed.is_empty()).then_some(Inherit::Named(passed));
        }
        // Two agents in one browser would click on each other's pages.
        let is_browser = pattern!(
            r"playwright|puppeteer|chrome-devtools|browser-?mcp|browser-use|browserbase|selenium|mcp-browser"
        )
        .is_match(&draft.target.line());
        draft.options.shared = (is_browser && !draft.target.is_remote()).then_some(false);
        draft
    }

    /// A level for each tool that is named, and under `None` the server's. The strictest wish wins.
    pub fn levels(wishes: &[ImportedPermission], usual: Level) -> IndexMap<Option<String>, Level> {
        let wishes: Vec<&ImportedPermission> = wishes
            .iter()
            .filter(|wish| {
                wish.tool
                    .as_ref()
                    .is_none_or(|tool| !tool.is_empty() && tool.trim() == tool && !tool.ends_with('.'))
            })
            .collect();
        let mut levels = IndexMap::<Option<String>, Level>::new();
        for (tool, level) in wishes.iter().filter_map(|wish| Some((&wish.tool, wish.level?))) {
            levels
                .entry(tool.clone())
                .and_modify(|kept| *kept = std::cmp::max_by_key(*kept, level, |level| level.strictness()))
                .or_insert(level);
        }
        let let_through: Vec<&Option<String>> =
            wishes.iter().filter(|wish| wish.level.is_none()).map(|wish| &wish.tool).collect();
        let whole = wishes
            .iter()
            .filter(|wish| wish.tool.is_none())
            .filter_map(|wish| wish.level)
            .find(|level| *level != Level::Deny);
        for tool in &let_through {
            levels.entry((*tool).clone()).or_insert(whole.unwrap_or(usual));
        }
        // In a client, approving a tool does not lift a deny of its server.
        let is_closed = levels.get(&None) == Some(&Level::Deny);
        let is_exact = |tool: &Option<String>| tool.as_ref().is_none_or(|tool| !tool.contains('*'));
        levels.retain(|tool, level| {
            (!is_closed || tool.is_none() || let_through.contains(&tool))
                && (is_exact(tool) || matches!(level, Level::Ask | Level::Deny))
        });
        levels
    }
}

/// The project that a file of this name and place belongs to.
pub fn project_of(file: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let names = crate::CLIENTS.iter().flat_map(|client| client.project_files);
    let depth = names.filter(|name| file.ends_with(name)).map(|name| name.split('/').count()).next()?;
    let is_users = |folder: &Path| Some(folder) == home || folder.ends_with(".config/opencode");
    file.ancestors().nth(depth).filter(|folder| !is_users(folder)).map(Path::to_owned)
}
