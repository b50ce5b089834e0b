//! Tells a command line that runs the workspace's code from one that is only given its folder to work on.

use crate::Target;
use crate::variables::names_in;
use indexmap::IndexMap;
use std::path::Path;

/// They run what their first word names.
const RUNNERS: &str = "bash bun bunx cargo deno dotnet go java make node npm npx perl php pipx pnpm poetry py python ruby sh tsx uv uvx yarn zsh";
const VERBS: [&str; 5] = ["dlx", "exec", "run", "tool", "x"];
/// A runner takes its code or its project from these.
const CODE_OPTIONS: &str = "-C -r --cwd --dir --directory --from --import --manifest-path --package --prefix --project --require --with --with-editable";
/// A runner's other options that are followed by a value.
const VALUE_OPTIONS: &str = "-p --env-file --extra --group --index --index-url --python --registry";
const CODE_ENDINGS: [&str; 11] = ["cjs", "dll", "jar", "js", "mjs", "php", "py", "rb", "sh", "so", "ts"];
const CODE_VARIABLES: [&str; 8] = [
    "BASH_ENV",
    "CLASSPATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "NODE_OPTIONS",
    "NODE_PATH",
    "PATH",
    "PYTHONPATH",
];

impl Target {
    /// Its folder counts too, since `npx` and the like run the code of the folder that they are in.
    pub fn runs_workspace_code(&self, profile_env: &IndexMap<String, String>) -> bool {
        let Self::Local { command, args, env, cwd } = self else { return false };
        let variables = || env.iter().chain(profile_env);
        let is_in = |value: &str| value.contains("${workspace}");
        let names_it = |value: &String| {
            is_in(value)
                || names_in(value)
                    .iter()
                    .any(|name| variables().any(|(own, value)| own == name && is_in(value)))
        };
        let is_script = |value: &String| {
            Path::new(value).extension().is_some_and(|ending| CODE_ENDINGS.iter().any(|code| ending == *code))
        };
        // A runner may come after a wrapper, as in `env A=1 node …`.
        let runners = std::iter::once(command).chain(args).enumerate().filter(|(_, word)| is_runner(word));
        cwd.iter().chain([command]).any(names_it)
            || variables().any(|(name, value)| CODE_VARIABLES.contains(&name.as_str()) && names_it(value))
            || args.iter().any(|arg| is_script(arg) && names_it(arg))
            || runners.flat_map(|(at, _)| code_of_runner(&args[at..])).any(names_it)
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_runner(word: &str) -> bool {
    let name =
        word.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe").trim_end_matches(".cmd");
    is_among(RUNNERS, name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// It ends with the program. What follows that is the program's own.
fn code_of_runner(args: &[String]) -> Vec<&String> {
    let (mut words, mut code) = (args.iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, _)) if word.starts_with('-') => {
                code.extend(is_among(CODE_OPTIONS, option).then_some(word))
            }
            _ if is_among(CODE_OPTIONS, word) => code.extend(words.next()),
            _ if is_among(VALUE_OPTIONS, word) => drop(words.next()),
            _ if word.starts_with('-') || VERBS.contains(&word.as_str()) => {}
            _ => return [code, vec![word]].concat(),
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use crate::ServerDraft;

    #[test]
    fn code_is_told_from_data() {
        for (line, is_code) in [
            ("${workspace}/server", true),
            ("/usr/bin/python3.12 ${workspace}", true),
            ("node --no-warnings ${workspace}/dist", true),
            ("uv --directory ${workspace} run server", true),
            ("uv run --directory=${workspace} server", true),
            ("uv run --with rich --project ${workspace} server", true),
            ("wrapper --quiet python ${workspace}/s.py", true),
            ("sh -c 'cd ${workspace} && make'", true),
            ("PYTHONPATH=${workspace} server", true),
            ("uv run --python 3.12 --directory ${workspace} server", true),
            ("npx -y tsx ${workspace}/src", true),
            ("env A=1 node ${workspace}/dist", true),
            ("cmd /c npx.cmd ${workspace}", true),
            ("ROOT=${workspace} node ${ROOT}/dist", true),
            ("uvx --from git+https://example.com/a server --project ${workspace}", false),
            ("go-mcp-server ${workspace}", false),
            ("npx -y @scope/filesystem ${workspace}", false),
            ("uvx mcp-server-git --repository ${workspace}", false),
            ("DB_PATH=${workspace}/a.db server ${workspace}/docs", false),
        ] {
            assert_eq!(
                ServerDraft::from_line(line).unwrap().target.runs_workspace_code(&Default::default()),
                is_code,
                "{line}"
            );
        }
    }
}
