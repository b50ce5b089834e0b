//! The profile, workspace and network grants under which one caller's servers are started.

use super::Lookup;
use indexmap::IndexMap;
use postern_api::{Error, ErrorCode, Fix, Result};
use postern_config::variables::Variables;
use postern_config::{Layer, ServerEntry, Target, sensitive};
use postern_policy::{Destination, Hosts};
use std::path::{Path, PathBuf};

pub struct LaunchContext {
    pub profile: String,
    pub profile_hosts: Vec<String>,
    pub profile_env: IndexMap<String, String>,
    pub workspace: Option<PathBuf>,
    pub trusted: bool,
    /// True if trust comes from the caller's environment instead of a stored decision.
    pub trusted_by_caller: bool,
    pub grants: Vec<String>,
    pub connector: Option<Vec<String>>,
}

impl LaunchContext {
    pub fn get_trusted_root(&self) -> Option<&Path> {
        self.workspace.as_deref().filter(|_| self.trusted)
    }

    /// Returns the canonical paths of `configured`, omitting those that do not exist or use an unset variable.
    pub fn resolve_directories(
        &self,
        configured: &[String],
        user_env: &postern_process::Env,
    ) -> Vec<PathBuf> {
        let get_variable = |name: &str| user_env.get(name).cloned();
        let variables =
            Variables::new(vec![&self.profile_env], &get_variable, &|_| None, self.workspace.as_deref());
        configured
            .iter()
            .filter_map(|directory| {
                dunce::canonicalize(
                    variables
                        .expand(directory)
                        .ok()
                        .filter(|directory| Path::new(directory).is_absolute())?,
                )
                .ok()
            })
            .collect()
    }

    /// Returns the directory against which a workspace server's relative `cwd` is resolved.
    pub fn get_base_directory(&self, entry: &ServerEntry) -> Option<&Path> {
        self.get_trusted_root().filter(|_| entry.layer == Layer::Workspace)
    }

    pub fn get_root_uris(&self, entry: &ServerEntry) -> Option<Vec<String>> {
        let uri =
            self.workspace.iter().filter_map(|root| url::Url::from_file_path(root).ok()).map(String::from);
        (entry.options.roots == Some(true)).then(|| uri.collect())
    }

    /// Checks that the host of `url` is granted, and that credentials are not sent to it unencrypted. `resolved` is
    /// `configured` with its variables expanded.
    pub fn check_remote(&self, url: &url::Url, configured: &Target, resolved: &Target) -> Result<()> {
        self.check_host(url)?;
        let mut has_credentials =
            !configured.secrets().is_empty() || matches!(configured, Target::Remote { oauth: Some(_), .. });
        sensitive::replace(&mut resolved.clone(), &mut |_, _| {
            has_credentials = true;
            String::new()
        });
        if has_credentials { self.check_encrypted(url) } else { Ok(()) }
    }

    fn check_host(&self, url: &url::Url) -> Result<()> {
        let destination = Destination::of(url).ok_or_else(|| Error::invalid("the URL has no host"))?;
        if Hosts::parse(&self.grants).is_ok_and(|hosts| hosts.grants(&destination)) {
            return Ok(());
        }
        let message = format!(
            "its host is not granted; add \"{destination}\" to `servers` under `[network]` in the config"
        );
        Err(Error::new(ErrorCode::Config, message).with_fix(Fix::GrantHost { host: destination.to_string() }))
    }

    pub fn check_encrypted(&self, url: &url::Url) -> Result<()> {
        if Hosts::parse(&self.grants).is_ok_and(|hosts| hosts.may_send_credentials(url)) {
            return Ok(());
        }
        let host = format!("{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(80));
        Err(Error::new(
            ErrorCode::Config,
            format!(
                "its credentials would travel unencrypted; use its https address, or add \"{host}\" to `servers` under `[network]` if you trust the way there"
            ),
        ))
    }

    /// True unless the entry's `workspaces` option excludes this workspace.
    pub fn includes_entry(&self, entry: &ServerEntry, get_variable: Lookup) -> bool {
        let variables = Variables::new(Vec::new(), get_variable, &|_| None, None);
        let resolve_directory =
            |directory: &String| dunce::canonicalize(variables.expand(directory).ok()?).ok();
        let contains_workspace =
            |directory: PathBuf| self.workspace.as_ref().is_some_and(|root| root.starts_with(directory));
        entry.options.workspaces.as_ref().is_none_or(|directories| {
            directories.iter().filter_map(resolve_directory).any(contains_workspace)
        })
    }
}
