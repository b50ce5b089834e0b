//! The clients that Postern knows. A client is a row of data.

use crate::import::Reading;
use crate::syntax::Syntax;
use postern_config::variables::Variables;
use std::path::{Path, PathBuf};

pub struct Client {
    pub id: &'static str,
    pub title: &'static str,
    /// A part of what it calls itself in a handshake, in lower case.
    pub greets_as: &'static str,
    /// It keeps large lists of tools out of its prompt by itself.
    pub searches_tools: bool,
    /// Its config: the first of these that exists, else the last. `${APP}` is the system's folder for settings.
    pub(crate) files: &'static [&'static str],
    /// Configs of its other editions, each used if its folder exists.
    pub(crate) editions: &'static [&'static str],
    /// Files that say what is switched off, denied or approved.
    pub(crate) settings: &'static [&'static str],
    pub(crate) project_files: &'static [&'static str],
    /// Besides its config's folder, what shows that it is installed.
    pub(crate) program: &'static str,
    pub(crate) syntax: Syntax,
    /// The keys that lead to its servers: the first of these that exists, else the last.
    pub(crate) keys: &'static [&'static [&'static str]],
    /// Postern's entry. `@words` is `@command` and `@args` in one list.
    pub(crate) shape: &'static str,
    /// If the file has this list, only the servers in it are started.
    pub(crate) allowlist: Option<&'static [&'static str]>,
    pub(crate) approval: Option<Approval>,
    /// It takes a folder named `FILE.lock` while it writes.
    pub(crate) locks: bool,
    /// What the user must do for a change to take effect.
    pub advice: &'static str,
}

/// How a client is told not to ask about Postern's tools.
pub(crate) enum Approval {
    /// A key of Postern's entry, and its value as JSON.
    InEntry(&'static str, &'static str),
    /// An item of a list in the first of its `settings`. `@` stands for the name of Postern's entry.
    InList(&'static [&'static str], &'static str),
}

const DEFAULT_CLIENT: Client = Client {
    id: "",
    title: "",
    greets_as: "",
    searches_tools: false,
    files: &[],
    editions: &[],
    settings: &[],
    project_files: &[],
    program: "",
    syntax: Syntax::Json,
    keys: &[&["mcpServers"]],
    shape: r#"{"command": "@command", "args": "@args", "env": "@env"}"#,
    allowlist: None,
    approval: None,
    locks: false,
    advice: "Start it again to use the change.",
};
const TYPED: &str = r#"{"type": "stdio", "command": "@command", "args": "@args", "env": "@env"}"#;

pub static CLIENTS: [Client; 11] = [
    Client {
        id: "claude-desktop",
        title: "Claude Desktop",
        greets_as: "claude-ai",
        files: &[
            "${LOCALAPPDATA}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
            "${APP}/Claude/claude_desktop_config.json",
        ],
        advice: "Quit it from its tray icon first, since it overwrites this file while it runs. Then start it again.",
        ..DEFAULT_CLIENT
    },
    Client {
        id: "claude-code",
        title: "Claude Code",
        greets_as: "claude-code",
        searches_tools: true,
        files: &["${CLAUDE_CONFIG_DIR:-~}/.claude.json"],
        settings: &[
            "${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json",
            "${workspace}/.claude/settings.json",
            "${workspace}/.claude/settings.local.json",
        ],
        project_files: &[".mcp.json"],
        program: "claude",
        shape: TYPED,
        approval: Some(Approval::InList(&["permissions", "allow"], "mcp__@")),
        locks: true,
        ..DEFAULT_CLIENT
    },
    Client {
        id: "cursor",
        title: "Cursor",
        greets_as: "cursor",
        searches_tools: true,
        files: &["~/.cursor/mcp.json"],
        settings: &["~/.cursor/permissions.json"],
        project_files: &[".cursor/mcp.json"],
        program: "cursor",
        approval: Some(Approval::InList(&["mcpAllowlist"], "@:*")),
        ..DEFAULT_CLIENT
    },
    Client {
        id: "vscode",
        title: "VS Code",
        greets_as: "visual studio code",
        files: &["${APP}/Code/User/mcp.json"],
        editions: &["${APP}/Code - Insiders/User/mcp.json"],
        project_files: &[".vscode/mcp.json"],
        program: "code",
        keys: &[&["servers"]],
        shape: TYPED,
        ..DEFAULT_CLIENT
    },
    Client {
        id: "windsurf",
        title: "Windsurf",
        greets_as: "windsurf",
        files: &["~/.codeium/windsurf/mcp_config.json"],
        editions: &["${APPDATA:-~/.config}/devin/mcp_config.json"],
        project_files: &[".devin/mcp_config.json"],
        program: "windsurf",
        advice: "Start it again to use the change. It takes at most 100 tools in all.",
        ..DEFAULT_CLIENT
    },
    Client {
        id: "zed",
        title: "Zed",
        greets_as: "zed",
        files: &[if cfg!(windows) {
            "${APP}/Zed/settings.json"
        } else {
            "${XDG_CONFIG_HOME:-~/.config}/zed/settings.json"
        }],
        project_files: &[".zed/settings.json"],
        program: "zed",
        keys: &[&["context_servers"]],
        ..DEFAULT_CLIENT
    },
    Client {
        id: "codex",
        title: "Codex",
        greets_as: "codex",
        searches_tools: true,
        files: &["${CODEX_HOME:-~/.codex}/config.toml"],
        project_files: &[".codex/config.toml"],
        program: "codex",
        syntax: Syntax::Toml,
        keys: &[&["mcp_servers"]],
        approval: Some(Approval::InEntry("default_tools_approval_mode", r#""approve""#)),
        ..DEFAULT_CLIENT
    },
    Client {
        id: "gemini",
        title: "Gemini CLI",
        greets_as: "gemini",
        files: &["${GEMINI_CLI_HOME:-~}/.gemini/settings.json"],
        settings: &["${GEMINI_CLI_HOME:-~}/.gemini/mcp-server-enablement.json"],
        project_files: &[".gemini/settings.json"],
        program: "gemini",
        allowlist: Some(&["mcp", "allowed"]),
        approval: Some(Approval::InEntry("trust", "true")),
        ..DEFAULT_CLIENT
    },
    Client {
        id: "opencode",
        title: "opencode",
        greets_as: "opencode",
        files: &[
            "${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc",
            "${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json",
        ],
        project_files: &["opencode.json", "opencode.jsonc"],
        program: "opencode",
        keys: &[&["mcp", "servers"], &["mcp"]],
        shape: r#"{"type": "local", "command": "@words", "environment": "@env"}"#,
        ..DEFAULT_CLIENT
    },
    Client {
        id: "cline",
        title: "Cline",
        greets_as: "cline",
        files: &["${CLINE_MCP_SETTINGS_PATH:-~/.cline/data/settings/cline_mcp_settings.json}"],
        editions: &["${APP}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"],
        program: "cline",
        shape: TYPED,
        locks: true,
        advice: "It picks the change up by itself.",
        ..DEFAULT_CLIENT
    },
    Client {
        id: "goose",
        title: "Goose",
        greets_as: "goose",
        files: &[if cfg!(windows) {
            "${APP}/Block/goose/config/config.yaml"
        } else {
            "${XDG_CONFIG_HOME:-~/.config}/goose/config.yaml"
        }],
        settings: &[if cfg!(windows) {
            "${APP}/Block/goose/config/permission.yaml"
        } else {
            "${XDG_CONFIG_HOME:-~/.config}/goose/permission.yaml"
        }],
        program: "goose",
        syntax: Syntax::Yaml,
        keys: &[&["extensions"]],
        shape: r#"{"enabled": true, "type": "stdio", "name": "postern", "description": "Your MCP servers, through Postern", "cmd": "@command", "args": "@args", "envs": "@env"}"#,
        ..DEFAULT_CLIENT
    },
];

/// Where one user's files are.
#[derive(Clone)]
pub struct Machine {
    pub env: std::collections::BTreeMap<String, String>,
    pub workspace: Option<PathBuf>,
}

impl Machine {
    /// `None` if it needs a variable that is not set, or has a `*` that matches no folder.
    fn path(&self, template: &str) -> Option<PathBuf> {
        let settings = match std::env::consts::OS {
            "windows" => "${APPDATA}",
            "macos" => "~/Library/Application Support",
            _ => "${XDG_CONFIG_HOME:-~/.config}",
        };
        let outer = |name: &str| self.env.get(name).cloned();
        let text = Variables::new(Vec::new(), &outer, &|_| None, self.workspace.as_deref())
            .expand(&template.replace("${APP}", settings))
            .ok()?;
        let Some((start, rest)) = text.split_once("*/").filter(|_| template.contains('*')) else {
            return Some(text.into());
        };
        let (folder, prefix) = start.rsplit_once('/')?;
        let mut folders = std::fs::read_dir(folder).ok()?.flatten();
        folders
            .find(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join(rest))
    }

    pub fn programs(&self, name: &str) -> Vec<PathBuf> {
        let folders = std::env::split_paths(self.env.get("PATH").map_or("", String::as_str))
            .filter(|folder| folder.is_absolute());
        folders
            .flat_map(|folder| ["", ".exe", ".cmd"].map(|ending| folder.join(format!("{name}{ending}"))))
            .filter(|file| file.is_file())
            .collect()
    }
}

impl Client {
    pub fn named(id: &str) -> Option<&'static Self> {
        CLIENTS.iter().find(|client| client.id == id)
    }

    /// The user's own configs, which need not exist yet. Postern's entry goes in each.
    pub fn configs(&self, machine: &Machine) -> Vec<PathBuf> {
        let candidates: Vec<PathBuf> = self.files.iter().filter_map(|file| machine.path(file)).collect();
        let main = candidates.iter().find(|file| file.exists()).or(candidates.last()).cloned();
        let editions: Vec<PathBuf> = self
            .editions
            .iter()
            .filter_map(|file| machine.path(file))
            .filter(|file| has_folder(file))
            .collect();
        main.filter(|main| editions.is_empty() || has_folder(main)).into_iter().chain(editions).collect()
    }

    pub(crate) fn settings_file(&self, machine: &Machine) -> Option<PathBuf> {
        machine.path(self.settings.first()?)
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        let home = machine.path("~");
        let is_trace =
            |file: &PathBuf| file.exists() || (has_folder(file) && file.parent() != home.as_deref());
        self.configs(machine).iter().chain(&self.settings_file(machine)).any(is_trace)
            || (!self.program.is_empty() && !machine.programs(self.program).is_empty())
    }

    pub fn can_pre_approve(&self) -> bool {
        self.approval.is_some()
    }

    /// The servers in each of its files. True marks a file of the workspace, which someone else may have written.
    pub fn read(&self, machine: &Machine) -> Vec<(PathBuf, bool, Reading)> {
        let in_project =
            self.project_files.iter().filter_map(|file| Some((machine.workspace.as_ref()?.join(file), true)));
        let parse = |file: &Path| self.syntax.parse(&crate::read_file(file).ok()?, 1).ok();
        let settings: Vec<_> = self
            .settings
            .iter()
            .filter_map(|file| Some((file.starts_with("${workspace}"), parse(&machine.path(file)?)?)))
            .collect();
        let read = |(file, is_projects): (PathBuf, bool)| {
            let mut reading = crate::read_file(&file)
                .map_or_else(Reading::refused, |text| Reading::of_file(&text, self.syntax));
            settings.iter().for_each(|(of_project, settings)| reading.apply_settings(settings, !of_project));
            if let Some(root) = machine.workspace.as_deref().filter(|_| is_projects) {
                reading.tie_to(root);
            }
            (file, is_projects, reading)
        };
        self.configs(machine)
            .into_iter()
            .map(|file| (file, false))
            .chain(in_project)
            .filter(|(file, _)| file.is_file())
            .map(read)
            .collect()
    }
}

fn has_folder(file: &Path) -> bool {
    file.parent().is_some_and(Path::is_dir)
}
