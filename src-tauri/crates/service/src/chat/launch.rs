//! From an agent's table to its backend at work: variables, keys, and the way back to Postern.

use super::host::GatewayHost;
use postern_agents::model::{self, Model};
use postern_agents::{GatewayEndpoint, Program, Turn, acp, cli};
use postern_api::{Backend, Error, ErrorCode, Fix, Provider, Result};
use postern_config::variables::{Unresolved, Variables};
use postern_config::{AgentEntry, parse_url};
use postern_gateway::TEMP_DIRECTORY;
use postern_process::{Env, Launch, environment};

const DEFAULT_MAX_STEPS: u32 = 25;
const ORIENTATION: &str = "You work for the user through Postern, a gateway that checks each tool call against the user's \
    permissions. If a call is refused, say why, and do not look for a way around it. A proposal changes nothing until the \
    user applies it, so end your turn once you have made what is needed.";

enum Resolved {
    Model(Model),
    Program(Launch),
}

pub async fn run(host: &GatewayHost, mut turn: Turn) -> Result<()> {
    let (service, spec) = (host.run.service, &host.run.agent.spec);
    if let Ok(repository) =
        crate::knowledge::NoteRepository::of(&service.note_reviews, &*host.caller.get_routing_table().await)
    {
        let pinned = postern_store::run_blocking(move || Ok(repository.briefing())).await?;
        turn.instructions.splice(..0, pinned.map(|pinned| service.redactor.redact(&pinned)));
    }
    let outcome = match resolve(host).await? {
        Resolved::Model(model) => {
            turn.instructions.insert(0, ORIENTATION.into());
            model::run(model, &turn, host).await
        }
        Resolved::Program(launch) => {
            let (port, _listener) = service.mcp_server.acquire_run_port()?;
            let token = postern_credentials::generate_token()?;
            service.redactor.add_rotating_values(
                host.run.token_hash.get_or_init(|| postern_credentials::hash_token(&token)),
                vec![token.clone()],
            );
            let door = GatewayEndpoint { url: format!("http://127.0.0.1:{port}/mcp"), token };
            let program = Program { spawner: service.spawner.clone(), launch, door };
            match spec.backend {
                Backend::Acp => acp::run(program, &turn, host).await,
                _ => cli::run(program, spec, &service.home.folder(TEMP_DIRECTORY)?, &turn, host).await,
            }
        }
    };
    outcome.map_err(|failure| Error { last_lines: failure.last_lines, ..Error::failed(failure.message) })
}

async fn resolve(GatewayHost { run, caller }: &GatewayHost) -> Result<Resolved> {
    let (service, routing_table, AgentEntry { spec, place, .. }) =
        (run.service, caller.get_routing_table().await, &*run.agent);
    let mut user_env = environment::combined(&service.login_shell.load_environment().await.env, &caller.env);
    let (variable, policy) = postern_agents::presets::GEMINI_POLICY;
    if spec.args.iter().flatten().any(|arg| arg.contains(variable)) {
        let file = service.home.folder(TEMP_DIRECTORY)?.join("gemini-policy.toml");
        postern_secrets::write_private(&file, policy.as_bytes())?;
        user_env.insert(variable.into(), postern_store::path_to_string(&file));
    }
    let (own_env, profile_env) =
        (spec.env.clone().unwrap_or_default(), &routing_table.launch_context.profile_env);
    let uses_secrets =
        !spec.secrets().is_empty() || profile_env.values().any(|value| value.contains("${secret:"));
    let secrets =
        if uses_secrets { service.secrets.decrypt_all(&caller.env).await? } else { Default::default() };
    let (outer, secret) = (
        |name: &str| user_env.get(name).cloned(),
        |name: &str| secrets.get(name).map(|value| value.to_string()),
    );
    let variables = Variables::new(vec![&own_env, profile_env], &outer, &secret, caller.workspace());
    let explain = |key: &str, reason: Unresolved| {
        let error = Error::from(&place.problem(key, &reason));
        if let Unresolved::Secret(name) = reason { error.with_fix(Fix::SetSecret { name }) } else { error }
    };
    let expand = |key: &str, value: &str| variables.expand(value).map_err(|reason| explain(key, reason));
    let expand_optional =
        |key, value: &Option<String>| value.as_deref().map(|value| expand(key, value)).transpose();

    let Some(command) = &spec.command else {
        let (provider, base_url) =
            (spec.provider.unwrap_or(Provider::Openai), expand_optional("base_url", &spec.base_url)?);
        if let Some(url) = &base_url {
            let url = parse_url(url).map_err(|reason| Error::from(&place.problem("base_url", reason)))?;
            spec.api_key.iter().try_for_each(|_| routing_table.launch_context.check_encrypted(&url))?;
        }
        let usual = model::key_variable(provider);
        let key = match expand_optional("api_key", &spec.api_key)? {
            // The provider's own key goes to no other address.
            None if base_url.is_none() => Some(outer(usual).ok_or_else(|| {
                Error::new(ErrorCode::Config, format!("it has no key; give it an `api_key`, or set {usual}"))
            })?),
            key => key,
        };
        let key = key.map(|key| key.trim().to_owned());
        service.redactor.add_values(
            key.clone().filter(|key| key.len() >= postern_supervisor::MIN_INFERRED_SECRET_LENGTH),
        );
        return Ok(Resolved::Model(Model {
            client: postern_mcp::upstream::http_client(&user_env)
                .map_err(|failure| Error::failed(failure.message))?,
            provider,
            name: expand_optional("model", &spec.model)?.unwrap_or_default(),
            base_url,
            key,
            max_steps: spec.max_steps.unwrap_or(DEFAULT_MAX_STEPS),
        }));
    };

    let is_cleared =
        |name: &str| spec.clear_env.iter().flatten().any(|pattern| postern_policy::fits(pattern, name));
    let mut env: Env = user_env.clone().into_iter().filter(|(name, _)| !is_cleared(name)).collect();
    for name in own_env.keys() {
        env.insert(
            name.clone(),
            variables.value(name).map_err(|reason| explain(&format!("env.{name}"), reason))?,
        );
    }
    let argument = |arg: &String| {
        let marked =
            arg.split("$$").map(|part| part.replace("${prompt}", cli::PROMPT)).collect::<Vec<_>>().join("$$");
        expand("args", if spec.backend == Backend::Cli { &marked } else { arg })
    };
    Ok(Resolved::Program(Launch {
        command: expand("command", command)?,
        args: spec.args.iter().flatten().map(argument).collect::<Result<_>>()?,
        env,
        // An agent runs the hooks and servers that its folder names.
        folder: routing_table
            .launch_context
            .get_trusted_root()
            .map_or_else(|| caller.get_temp_directory(), |root| Ok(root.to_owned()))?,
    }))
}
