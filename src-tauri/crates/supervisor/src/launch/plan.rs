//! The command or HTTP client with which a declared server is reached for one caller.

use super::{ResolvedServer, create_blocked_host_reporter, create_sandbox_grants};
use crate::ServerPool;
use crate::source::{Program, Source};
use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use postern_api::{Error, ErrorCode, Result};
use postern_config::variables::Variables;
use postern_config::{Inherit, Target, parse_url, sensitive};
use postern_credentials::oauth::OAuthContext;
use postern_mcp::upstream::{Remote, http_client};
use postern_process::sandbox::Grants;
use postern_process::{Env, Launch, environment};
use postern_store::Fingerprint;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A shorter value under a name such as `KEY` is more likely a setting than a secret.
pub const MIN_INFERRED_SECRET_LENGTH: usize = 12;

/// A declaration with its secrets resolved.
pub struct LaunchPlan {
    pub target: Target,
    /// The login shell's environment, overridden by the caller's.
    pub user_env: Env,
    /// The part of `user_env` that the server inherits by default.
    pub inherited_env: Env,
}

impl LaunchPlan {
    pub async fn new(pool: &ServerPool, caller_env: &Env, declaration: &ResolvedServer) -> Result<Self> {
        let dependencies = &pool.dependencies;
        let login = &dependencies.login_shell.load_environment().await.env;
        let values = if declaration.secrets.is_empty() {
            Default::default()
        } else {
            dependencies.secrets.decrypt_all(caller_env).await?
        };
        let get_variable = |name: &str| caller_env.get(name).or(login.get(name)).cloned();
        let target =
            declaration.resolve(&get_variable, &|name| values.get(name).map(|value| value.to_string()))?;
        if let Target::Remote { url, .. } = &target {
            declaration.launch_context.check_remote(
                &parse_url(url).map_err(Error::invalid)?,
                &declaration.entry.target,
                &target,
            )?;
        }

        let mut inferred_secrets = Vec::new();
        sensitive::replace(&mut target.clone(), &mut |_, value| {
            inferred_secrets.extend((value.len() >= MIN_INFERRED_SECRET_LENGTH).then(|| value.to_owned()));
            String::new()
        });
        dependencies.redactor.add_values(inferred_secrets);

        let mut user_env = dependencies.desktop_session.get_variables(caller_env);
        user_env.extend(environment::combined(login, caller_env));
        let inherited_env = if declaration.entry.options.inherit_env == Some(Inherit::All(true)) {
            user_env.clone()
        } else {
            environment::base(&user_env)
        };
        Ok(Self { target, user_env, inherited_env })
    }

    /// Equal for callers that can share the process or the connection.
    pub fn get_instance_key(&self, declaration: &ResolvedServer) -> Fingerprint {
        let has_no_process = self.target.is_remote() && declaration.launch_context.connector.is_none();
        let is_significant =
            |name: &str| !(environment::is_cosmetic(name) || (has_no_process && name == "PATH"));
        Fingerprint::of(&(
            declaration.sharing_key.to_hex(),
            self.inherited_env.iter().filter(|(name, _)| is_significant(name)).collect::<Vec<_>>(),
        ))
    }

    pub fn create_source(&self, pool: &ServerPool, declaration: &ResolvedServer) -> Result<Box<dyn Source>> {
        match self.create_oauth_context(declaration)? {
            Some(oauth_context) => Ok(Box::new(oauth_context.create_authenticated_remote())),
            None => Ok(Box::new(
                self.create_program(pool, declaration)?
                    .ok_or_else(|| Error::failed("it names no program"))?,
            )),
        }
    }

    /// Returns `None` for a local server, or if a connector is configured.
    pub fn create_oauth_context(&self, declaration: &ResolvedServer) -> Result<Option<Arc<OAuthContext>>> {
        let (Some(account), Target::Remote { url, headers, oauth }) =
            (declaration.account.clone(), &self.target)
        else {
            return Ok(None);
        };
        let oauth = *oauth.clone().unwrap_or_default();
        let grants = postern_policy::Hosts::parse(&declaration.launch_context.grants).unwrap_or_default();
        Ok(Some(OAuthContext::new(
            account,
            declaration.entry.name.clone(),
            self.create_remote(url, headers)?,
            oauth,
            grants,
            self.user_env.clone(),
        )))
    }

    /// Returns `None` for a remote server that Postern connects to itself.
    pub fn create_program(&self, pool: &ServerPool, declaration: &ResolvedServer) -> Result<Option<Program>> {
        let ResolvedServer { entry, launch_context, .. } = declaration;
        let empty_directory = pool.dependencies.home.folder("empty")?;
        let mut target = self.target.clone();
        let mut folder = empty_directory.clone();
        if let Target::Local { cwd, .. } = &mut target {
            let base = launch_context
                .get_base_directory(entry)
                .map(Into::into)
                .or_else(std::env::home_dir)
                .unwrap_or_default();
            folder = cwd
                .as_ref()
                .map(|cwd| base.join(cwd))
                .or(launch_context.get_trusted_root().map(Into::into))
                .unwrap_or(folder);
            *cwd = Some(postern_store::path_to_string(&folder));
        }
        let mut env = self.inherited_env.clone();
        let launch = match (&launch_context.connector, target) {
            (Some(connector), target) => {
                let get_variable = |name: &str| self.user_env.get(name).cloned();
                let variables = Variables::new(Vec::new(), &get_variable, &|_| None, None);
                let arguments = connector
                    .iter()
                    .map(|argument| variables.expand(argument))
                    .collect::<Result<Vec<_>, _>>();
                let mut arguments = arguments
                    .map_err(|reason| Error::new(ErrorCode::Config, format!("mcp.connector: {reason}")))?;
                let mut declared = serde_json::to_value(target)?;
                declared["name"] = entry.name.clone().into();
                env.insert("POSTERN_SERVER".into(), declared.to_string());
                Launch { command: arguments.remove(0), args: arguments, env, folder: empty_directory }
            }
            (None, Target::Local { command, args, env: explicit_values, .. }) => {
                env.extend(explicit_values);
                Launch { command, args, env, folder }
            }
            (None, Target::Remote { .. }) => return Ok(None),
        };
        let sandbox = self
            .get_sandbox_grants(pool, declaration, &launch)?
            .map(|grants| (pool.dependencies.sandboxes.clone(), grants));
        Ok(Some(Program { spawner: pool.dependencies.spawner.clone(), launch, sandbox }))
    }

    fn get_sandbox_grants(
        &self,
        pool: &ServerPool,
        declaration: &ResolvedServer,
        launch: &Launch,
    ) -> Result<Option<Grants>> {
        let ResolvedServer { entry, launch_context, .. } = declaration;
        let options = &entry.options;
        let Some(sandbox) = options.sandbox() else { return Ok(None) };
        // This directory persists between starts, so that `npx` and `uvx` do not download the server each time.
        let temp = pool.dependencies.home.folder(&format!(
            "sandboxes/{}",
            Fingerprint::of(&(&entry.place.file, &entry.name, &launch_context.workspace)).to_hex()
        ))?;
        let blocked = create_blocked_host_reporter(
            pool.dependencies.audit.clone(),
            "sandbox",
            launch_context,
            format!("mcp.{}", entry.name),
        );
        let [folders, read_folders, hosts] = [&options.folders, &options.read_folders, &options.hosts]
            .map(|list| list.as_deref().unwrap_or_default());
        let mut grants = create_sandbox_grants(
            &pool.dependencies.home,
            launch_context,
            &self.user_env,
            sandbox,
            folders,
            hosts,
            temp,
            blocked,
        )?;
        grants.readable = launch_context.resolve_directories(read_folders, &self.user_env);

        // The server can read its executable, that executable's installation prefix, and temporary files in its arguments.
        let home = grants.places.home.clone();
        let program = launch.program().map_err(Error::failed)?;
        let prefix = program.parent().filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
        let install_prefix = prefix.filter(|prefix| {
            prefix.strip_prefix(&home).is_ok_and(|rest| {
                rest.iter().count() > 1 || !rest.starts_with(".local") && rest.iter().count() == 1
            })
        });
        grants.readable.extend(
            install_prefix
                .map(Path::to_owned)
                .into_iter()
                .chain(dunce::canonicalize(&program).ok())
                .chain([program.clone()].into_iter().filter(|_| install_prefix.is_none()))
                .filter(|path| !path.starts_with("/usr") && !path.starts_with("/bin")),
        );
        let argument_paths = launch
            .args
            .iter()
            .map(PathBuf::from)
            .chain([launch.folder.clone()])
            .filter(|path| path.is_absolute())
            .filter_map(|path| dunce::canonicalize(path).ok());
        let is_in_temp = |path: &PathBuf| {
            ["/tmp", "/var/tmp"].iter().any(|temp| path.starts_with(temp) && path != Path::new(temp))
                && (path.is_file() || path.is_dir())
        };
        grants.readable.extend(
            argument_paths
                .filter(|path| is_in_temp(path) && !path.starts_with(&home) && !home.starts_with(path)),
        );
        grants.lent.extend(
            Some(launch.folder.clone())
                .filter(|folder| folder.parent() == Some(&pool.dependencies.home.path().join("bundles"))),
        );
        Ok(Some(grants))
    }

    fn create_remote(&self, url: &str, configured_headers: &IndexMap<String, String>) -> Result<Remote> {
        let mut headers = HeaderMap::new();
        for (name, value) in configured_headers {
            let create_header_error = || {
                Error::new(
                    ErrorCode::Config,
                    format!("the header {name} holds a line end or another character that a header cannot"),
                )
            };
            let mut value =
                HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| create_header_error())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| create_header_error())?, value);
        }
        let client =
            http_client(&self.user_env).map_err(|failure| Error::new(ErrorCode::Server, failure.message))?;
        Ok(Remote { client, url: parse_url(url).map_err(Error::invalid)?, headers, bearer: None })
    }
}
