//! `mcp add` in a terminal: scope, name, type, configuration, then a real connection.

use crate::commands::{Cli, describe_saved};
use crate::output::{count, printable, prompted, truncate_cell};
use postern_api::*;
use std::process::ExitCode;

pub fn add_server(
    cli: &Cli,
    name: Option<String>,
    layer: Option<Layer>,
    env: Vec<(String, String)>,
) -> Result<ExitCode> {
    cliclack::intro("Add an MCP server")?;
    let layer = match layer {
        Some(layer) => layer,
        None => prompted(
            cliclack::select("Scope")
                .item(Layer::User, "User", "everywhere")
                .item(Layer::Workspace, "Workspace", "this project only")
                .interact(),
        )?,
    };
    let taken: Vec<String> = cli
        .client
        .send(ListServers { check: false })?
        .into_iter()
        .filter(|server| server.layer == layer)
        .map(|server| server.name)
        .collect();
    let is_free = move |name: &String| {
        if taken.contains(name) { Err("a server has that name already") } else { check_server_name(name) }
    };
    if let Some(source) = name.as_deref().map(|name| pick_from_catalog(cli, name)).transpose()?.flatten() {
        let draft = fill_form(cli, source)?;
        return finish(
            cli,
            ServerDraft {
                name: name
                    .filter(|name| is_free(name).is_ok() && !name.contains('/'))
                    .unwrap_or(draft.name.clone()),
                layer,
                ..draft
            },
        );
    }
    let name = match name.filter(|name| is_free(name).is_ok()) {
        Some(name) => name,
        None => prompted(cliclack::input("Name").placeholder("github").validate(is_free).interact())?,
    };
    let remote = prompted(
        cliclack::select("Type").item(false, "Local", "a command").item(true, "Remote", "a URL").interact(),
    )?;

    let mut draft = ServerDraft::new(name, layer, ask_target(remote)?);
    match &mut draft.target {
        Target::Local { env: named, .. } => {
            named.extend(env.into_iter().chain(ask_pairs("Environment variable")?))
        }
        Target::Remote { headers, .. } => headers.extend(ask_pairs("Header")?),
    }
    finish(cli, draft)
}

/// `None` if nothing matches, or if the user would rather go by hand.
fn pick_from_catalog(cli: &Cli, name: &str) -> Result<Option<FormSource>> {
    let mut entries = cli.client.send(SearchCatalog { words: name.to_owned(), limit: 8 })?.entries;
    entries.retain(|entry| {
        name.len() > 2
            && format!("{} {}", entry.name, entry.title).to_lowercase().contains(&name.to_lowercase())
    });
    let ways = entries
        .iter()
        .flat_map(|entry| entry.ways.iter().enumerate().map(move |(way, label)| (entry, way, label)));
    let mut choices: Vec<_> = ways
        .map(|(entry, way, label)| {
            (
                Some((entry.name.clone(), way)),
                printable(&format!("{}: {label}", entry.name)),
                printable(&truncate_cell(&entry.description)),
            )
        })
        .collect();
    if choices.is_empty() {
        return Ok(None);
    }
    choices.push((None, "None of these".into(), "enter a command or a URL".into()));
    Ok(prompted(cliclack::select("From the catalog").items(&choices).interact())?
        .map(|(name, way)| FormSource::Catalog { name, way }))
}

pub fn fill_form(cli: &Cli, source: FormSource) -> Result<ServerDraft> {
    let form = cli.client.send(ReadForm { source: source.clone() })?;
    let mut answers = form
        .fields
        .iter()
        .map(|field| Ok((field.key.clone(), ask_field(field)?)))
        .collect::<Result<Vec<_>>>()?;
    loop {
        let filled =
            cli.client.send(FillForm { source: source.clone(), answers: answers.iter().cloned().collect() });
        let wrong = filled.as_ref().err().and_then(|error| {
            Some((error, form.fields.iter().find(|field| error.field.as_ref() == Some(&field.key))?))
        });
        let Some((error, field)) = wrong else { return filled };
        cliclack::log::error(printable(&error.message))?;
        answers.push((field.key.clone(), ask_field(field)?));
    }
}

fn ask_field(field: &FormField) -> Result<Vec<String>> {
    let (label, mut values) = (
        printable(&format!(
            "{}{} {}",
            field.label,
            if field.required { "" } else { " (optional)" },
            truncate_cell(&field.description)
        )),
        Vec::new(),
    );
    loop {
        let value: String = prompted(match (field.secret, field.default.get(values.len())) {
            (true, _) => cliclack::password(&label).mask('•').allow_empty().interact(),
            (_, Some(default)) => cliclack::input(&label).default_input(&printable(default)).interact(),
            _ => cliclack::input(if values.is_empty() { &label } else { "Another (leave empty to go on)" })
                .required(false)
                .interact(),
        })?;
        let is_last = value.is_empty() || !field.multiple;
        values.push(value);
        if is_last {
            return Ok(values);
        }
    }
}

/// Shows what will run, saves it, and connects.
pub fn finish(cli: &Cli, draft: ServerDraft) -> Result<ExitCode> {
    let (name, remote) = (draft.name.clone(), draft.target.is_remote());
    let preview = cli.client.send(PreviewServer { draft: draft.clone() })?;
    cliclack::note(
        if remote { "Postern will connect to" } else { "Postern will run" },
        printable(&[&[preview.target][..], &preview.details].concat().join("\n")),
    )?;
    if !prompted(cliclack::confirm("Add it and connect?").initial_value(true).interact())? {
        cliclack::outro_cancel("Nothing was changed")?;
        return Ok(ExitCode::FAILURE);
    }
    cliclack::log::success(printable(&describe_saved(
        &name,
        &cli.client.send(SaveServer { draft, replace: false })?,
    )))?;

    connect(cli, &name, true)
}

fn connect(cli: &Cli, name: &str, may_sign_in: bool) -> Result<ExitCode> {
    let spinner = cliclack::spinner();
    spinner.start("Connecting");
    match cli.client.send(DescribeServer { name: name.to_owned(), connect: true }) {
        Err(Error { fix: Some(Fix::SignIn { .. }), .. }) if may_sign_in => {
            spinner.stop("It needs a sign-in");
            if !prompted(cliclack::confirm("Sign in now?").initial_value(true).interact())? {
                cliclack::outro(format!("Sign in later with `postern mcp auth {name}`"))?;
                return Ok(ExitCode::SUCCESS);
            }
            cli.sign_in(name).and_then(|()| connect(cli, name, false))
        }
        Ok(details) => {
            let free = details.tools.iter().filter(|tool| tool.access.decision == Verdict::Allow).count();
            spinner.stop("Connected");
            cliclack::outro(format!(
                "{}; {free} will run without asking",
                count(details.tools.len(), "tool")
            ))?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            spinner.error("It did not connect");
            cliclack::log::error(printable(&error.to_string()))?;
            cliclack::outro_cancel(format!(
                "The entry is kept. Try `postern mcp debug {name}`, or `postern mcp remove {name}`"
            ))?;
            Ok(ExitCode::FAILURE)
        }
    }
}

fn ask_target(remote: bool) -> Result<Target> {
    let read = move |line: &String| match ServerDraft::from_line(line)
        .and_then(|draft| draft.check().map(|()| draft.target))
    {
        Ok(target) if target.is_remote() == remote => Ok(target),
        Ok(_) => Err(if remote {
            "the URL must start with https:// or http://"
        } else {
            "that is a URL, not a command"
        }
        .to_owned()),
        Err(error) => Err(error.to_string()),
    };
    let (label, example) = if remote {
        ("URL", "https://mcp.example.com/mcp")
    } else {
        ("Command", "npx -y @modelcontextprotocol/server-memory")
    };
    read(&prompted(
        cliclack::input(label)
            .placeholder(example)
            .validate(move |line: &String| read(line).map(drop))
            .interact(),
    )?)
    .map_err(Error::invalid)
}

fn ask_pairs(what: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    loop {
        let name: String =
            prompted(cliclack::input(format!("{what} (leave empty to go on)")).required(false).interact())?;
        match name.trim().split_once('=') {
            Some((name, value)) => pairs.push((name.to_owned(), value.to_owned())),
            None if name.trim().is_empty() => return Ok(pairs),
            None => pairs.push((
                name.trim().to_owned(),
                prompted(cliclack::password("Its value").mask('•').interact())?,
            )),
        }
    }
}
