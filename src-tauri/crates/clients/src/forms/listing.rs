//! The registry's `server.json`.

use super::Form;
use crate::import::secret_reference;
use crate::{items, pattern, word};
use indexmap::IndexMap;
use postern_config::variables::escape;
use postern_config::{ServerDraft, Target};
use serde_json::{Value, json};

/// Gives a setting's values in the config's syntax. The flag is true for a `{name}` inside another value.
type Ask<'a> = &'a mut dyn FnMut(&str, &Value, bool) -> Vec<String>;

pub fn is_listing(value: &Value) -> bool {
    value["name"].is_string() && (value["packages"].is_array() || value["remotes"].is_array())
}

fn runner(package: &Value) -> Option<&'static str> {
    let kinds = [("npm", "npx"), ("pypi", "uvx"), ("oci", "docker"), ("nuget", "dnx")];
    let speaks_stdio = package["transport"]["type"].as_str().is_none_or(|kind| kind == "stdio");
    kinds
        .into_iter()
        .find(|(kind, _)| package["registryType"] == *kind && speaks_stdio)
        .map(|(_, runner)| runner)
}

/// The ways to run it that Postern knows, remote ones first, each with a label.
pub fn ways_of(listing: &Value) -> Vec<(String, &Value)> {
    let remotes = items(&listing["remotes"]).filter_map(|remote| {
        Some((format!("Remote, at {}", remote["url"].as_str()?.split('/').nth(2)?), remote))
    });
    let packages = items(&listing["packages"])
        .filter_map(|package| Some((format!("Local, with {}", runner(package)?), package)));
    remotes.chain(packages).collect()
}

fn name_of(listing: &Value) -> String {
    listing["name"].as_str().and_then(|name| name.rsplit('/').next()).unwrap_or_default().to_owned()
}

fn way(listing: &Value, index: usize) -> Result<&Value, String> {
    ways_of(listing).get(index).map(|(_, way)| *way).ok_or_else(|| "it has no url, and no package with a command that Postern can run (npm, PyPI, OCI or NuGet, over stdio)".into())
}

/// With nobody to ask, what must be given becomes a secret for the user to set.
pub fn import_listing(listing: &Value) -> Result<(String, Target), String> {
    let mut ask = |key: &str, spec: &Value, is_inner: bool| match word(&spec["default"]).filter(|_| !is_inner)
    {
        Some(default) => vec![escape(&default)],
        None => (is_inner || spec["isRequired"] == true)
            .then(|| secret_reference(key.trim_start_matches('-')))
            .into_iter()
            .collect(),
    };
    Ok((name_of(listing), target(listing, way(listing, 0)?, &mut ask)?))
}

pub fn fill_listing(listing: &Value, index: usize, form: &mut Form) -> Result<ServerDraft, String> {
    let target =
        target(listing, way(listing, index)?, &mut |key, spec, _| form.ask(key, spec, str::to_owned))?;
    // Many are named only `mcp` or `server`, after their owner.
    let name = Some(name_of(listing))
        .filter(|name| !pattern!(r"^(?:mcp|server|mcp-server)$").is_match(name))
        .unwrap_or_else(|| target.suggest_name());
    Ok(form
        .draft(pattern!(r"^mcp-(?:server-)?|-mcp(?:-server)?$").replace_all(&name, "").into_owned(), target))
}

fn target(listing: &Value, way: &Value, ask: Ask) -> Result<Target, String> {
    if way["url"].is_string() {
        let url = values(
            "url",
            &json!({"value": way["url"], "variables": way["variables"], "isRequired": true}),
            ask,
        )
        .pop()
        .unwrap_or_else(|| escape(way["url"].as_str().unwrap_or_default()));
        return Ok(Target::remote(url, named(&way["headers"], ask)));
    }
    let id = way["identifier"].as_str().filter(|id| !id.starts_with('-')).ok_or("its package has no name")?;
    let version =
        word(&way["version"]).filter(|version| version != "latest").or_else(|| word(&listing["version"]));
    let pinned = |joint: &str| {
        escape(&version.as_ref().map_or(id.to_owned(), |version| format!("{id}{joint}{version}")))
    };
    let (command, env) = (runner(way).unwrap_or_default(), named(&way["environmentVariables"], ask));
    let (before, package): (&[&str], _) = match command {
        "npx" => (&["-y"], pinned("@")),
        "dnx" => (&["--yes"], pinned("@")),
        "docker" if id.rsplit('/').next().is_some_and(|image| image.contains([':', '@'])) => {
            (&["run", "-i", "--rm"], escape(id))
        }
        "docker" => (&["run", "-i", "--rm"], pinned(":")),
        _ => (&[], pinned("@")),
    };
    let mut args: Vec<String> = before.iter().map(|word| word.to_string()).collect();
    args.extend(
        arguments(&way["runtimeArguments"], ask).into_iter().filter(|word| !before.contains(&word.as_str())),
    );
    args.extend(env.keys().filter(|_| command == "docker").flat_map(|name| ["-e".to_owned(), escape(name)]));
    args.push(package);
    let own = arguments(&way["packageArguments"], ask);
    args.extend((command == "dnx" && !own.is_empty()).then(|| "--".to_owned()).into_iter().chain(own));
    Ok(Target::Local { command: command.into(), args, env, cwd: None })
}

fn named(inputs: &Value, ask: Ask) -> IndexMap<String, String> {
    items(inputs)
        .filter_map(|input| {
            input["name"].as_str().and_then(|name| Some((name.to_owned(), values(name, input, ask).pop()?)))
        })
        .collect()
}

fn arguments(inputs: &Value, ask: Ask) -> Vec<String> {
    let mut words = Vec::new();
    for (index, input) in items(inputs).enumerate() {
        let flag = input["name"].as_str().filter(|_| input["type"] == "named");
        let takes_value = [
            "value",
            "default",
            "valueHint",
            "format",
            "choices",
            "isSecret",
            "placeholder",
            "description",
            "isRequired",
        ]
        .iter()
        .any(|key| !input[key].is_null());
        let key = flag
            .or(input["valueHint"].as_str())
            .or(input["name"].as_str())
            .map_or(format!("argument_{}", index + 1), str::to_owned);
        match flag {
            Some(flag) if !takes_value => words.push(escape(flag)),
            _ => words.extend(
                values(&key, input, ask)
                    .into_iter()
                    .flat_map(|value| flag.map(escape).into_iter().chain([value])),
            ),
        }
    }
    words
}

/// A preset value is left out if a `{name}` in it is not given.
fn values(key: &str, input: &Value, ask: Ask) -> Vec<String> {
    let Some(preset) = word(&input["value"]) else { return ask(key, input, false) };
    let (mut filled, mut done, mut is_whole) = (String::new(), 0, true);
    for found in pattern!(r"\{([\w.-]+)\}").captures_iter(&preset) {
        let mut spec = input["variables"]
            .get(&found[1])
            .filter(|spec| spec.is_object())
            .cloned()
            .unwrap_or_else(|| json!({"description": input["description"]}));
        ["isRequired", "isSecret"]
            .into_iter()
            .filter(|flag| input[flag] == true)
            .for_each(|flag| spec[flag] = true.into());
        let value = ask(&found[1], &spec, true).pop();
        is_whole &= value.is_some();
        filled += &(escape(&preset[done..found.get_match().start()]) + &value.unwrap_or_default());
        done = found.get_match().end();
    }
    is_whole.then(|| filled + &escape(&preset[done..])).into_iter().collect()
}
