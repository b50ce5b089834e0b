//! Starting points for well-known agents. Each switches the agent's own shell and file tools off, where it can.

use postern_config::{AgentSpec, Backend, Provider};

const NO_CLAUDE_TOOLS: [&str; 2] = ["--tools", ""];
const NO_OPENCODE_TOOLS: (&str, &str) = ("OPENCODE_PERMISSION", r#"{"*":"deny","postern_*":"allow"}"#);

const NO_GEMINI_TOOLS: [&str; 4] =
    ["--allowed-mcp-server-names", "postern", "--policy", "${POSTERN_GEMINI_POLICY}"];
/// Gemini CLI takes its policy only from a file. In a run's arguments, this variable names one with this text.
pub const GEMINI_POLICY: (&str, &str) = ("POSTERN_GEMINI_POLICY", include_str!("gemini-policy.toml"));

pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub spec: AgentSpec,
    /// The program that shows that it is installed.
    pub program: Option<&'static str>,
}

pub fn all() -> Vec<Preset> {
    let program = |name, title, about, backend, words: &[&'static str], env: &[(&str, &str)]| {
        let spec = AgentSpec {
            backend,
            command: Some(words[0].into()),
            args: Some(words[1..].iter().map(ToString::to_string).collect()),
            env: Some(env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()),
            ..AgentSpec::default()
        };
        Preset { name, title, about, spec, program: Some(words[0]) }
    };
    let api = |name, title, provider, model: &str| {
        let spec = AgentSpec { provider: Some(provider), model: Some(model.into()), ..AgentSpec::default() };
        Preset { name, title, about: "With your API key", spec, program: None }
    };
    let local = |name, title, program, url: &str, model: &str| {
        let spec =
            AgentSpec { base_url: Some(url.into()), model: Some(model.into()), ..AgentSpec::default() };
        Preset { name, title, about: "A model on this machine", spec, program: Some(program) }
    };
    let claude = [&["claude", "-p"][..], &NO_CLAUDE_TOOLS, &["--allowedTools", "mcp__postern"]].concat();
    let (gated, ungated) = ("Its own tools are switched off", "It keeps its own tools");
    vec![
        program(
            "claude-code",
            "Claude Code",
            gated,
            Backend::Cli,
            &claude,
            &[("ENABLE_TOOL_SEARCH", "false")],
        ),
        program("opencode", "opencode", gated, Backend::Acp, &["opencode", "acp"], &[NO_OPENCODE_TOOLS]),
        program(
            "gemini-cli",
            "Gemini CLI",
            gated,
            Backend::Acp,
            &[&["gemini", "--acp"][..], &NO_GEMINI_TOOLS].concat(),
            &[],
        ),
        program(
            "codex",
            "Codex",
            ungated,
            Backend::Acp,
            &["codex-acp"],
            &[("INITIAL_AGENT_MODE", "read-only")],
        ),
        api("claude", "Anthropic", Provider::Anthropic, "claude-sonnet-4-5"),
        api("openai", "OpenAI", Provider::Openai, "gpt-5"),
        api("gemini", "Gemini", Provider::Gemini, "gemini-flash-latest"),
        local("ollama", "Ollama", "ollama", "http://127.0.0.1:11434/v1", "qwen3"),
        local("llama-cpp", "llama.cpp", "llama-server", "http://127.0.0.1:8080/v1", "default"),
    ]
}

/// True unless the agent is known to have none, or to have them switched off.
pub fn has_own_tools(spec: &AgentSpec) -> bool {
    let program =
        spec.command.as_deref().and_then(|command| std::path::Path::new(command).file_stem()?.to_str());
    let args = spec.args.as_deref().unwrap_or_default();
    match program {
        None => false,
        Some("claude") => spec.strict == Some(false) || !args.windows(2).any(|pair| pair == NO_CLAUDE_TOOLS),
        Some("gemini") => !args.windows(4).any(|words| words == NO_GEMINI_TOOLS),
        Some("opencode") => spec
            .env
            .as_ref()
            .and_then(|env| env.get(NO_OPENCODE_TOOLS.0))
            .is_none_or(|value| value != NO_OPENCODE_TOOLS.1),
        Some(_) => true,
    }
}
