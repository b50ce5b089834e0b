use super::Command;
use super::import::Declared;
use postern_api::diff;
use postern_api::*;
use postern_clients::connect::{Edit, File, Launch};
use postern_clients::{CLIENTS, Client, Machine};
use postern_config::{closest, sensitive};
use postern_process::environment;
use postern_store::{path_to_string, run_blocking};

/// A client that keeps rewriting its file gets this many chances to pause.
const TRIES: usize = 5;

impl ClientCommands for Command {
    async fn list_clients(&self, _: ListClients) -> Result<Vec<ClientSummary>> {
        let (machine, routing_table) = (self.machine().await, self.caller.get_routing_table().await);
        let (declared, last_calls) =
            (self.load_declared_servers().await, self.service.audit.get_last_call_times().await?);
        if self.caller.is_window {
            self.service
                .client_files
                .watch(self.service, CLIENTS.iter().flat_map(|client| client.configs(&machine)).collect());
        }
        let running: Vec<String> = self
            .service
            .gateway
            .callers
            .clients
            .lock()
            .values()
            .map(|client| client.name.to_lowercase())
            .collect();
        let summary = move |client: &'static Client| {
            let (configs, readings) = (client.configs(&machine), client.read(&machine));
            let files: Result<Vec<File>, String> =
                configs.iter().map(|path| File::open(client, path)).collect();
            let connected =
                files.iter().flatten().find_map(File::connected).filter(|connected| connected.enabled);
            let profile =
                connected.as_ref().map(|connected| routing_table.config.profile(&connected.profile));
            let gone = connected.as_ref().filter(|connected| {
                std::path::Path::new(&connected.command).is_absolute()
                    && !std::path::Path::new(&connected.command).exists()
            });
            let problem = gone
                .map(|connected| format!("it starts {}, which is gone; connect it again", connected.command));
            let is_excluded =
                connected.is_some() && files.iter().flatten().any(|file| file.switches_postern_off(&machine));
            let problem = problem.or(is_excluded.then(|| "its own settings switch Postern off".to_owned()));
            let direct = readings
                .iter()
                .flat_map(|(file, _, reading)| reading.servers.iter().map(move |found| (file, found)));
            let ungated = direct.filter(|(_, found)| found.enabled && !found.off_elsewhere);
            let reached = |binding: &&postern_gateway::ServerBinding| matches!(&profile, Some(Ok(profile)) if binding.declaration.is_ok() && !profile.denies_server(&binding.id()));
            ClientSummary {
                name: client.id.into(),
                title: client.title.into(),
                installed: client.is_installed(&machine),
                connected: connected.is_some(),
                files: configs.iter().map(|path| path_to_string(path)).collect(),
                ungated: ungated
                    .map(|(file, found)| UngatedServer {
                        name: found.name.clone(),
                        file: path_to_string(file),
                        imported: declared.has(found),
                    })
                    .collect(),
                reaches: routing_table
                    .bindings
                    .values()
                    .filter(reached)
                    .map(|binding| binding.name.clone())
                    .collect(),
                last_call: last_calls
                    .iter()
                    .filter(|(name, _)| name.to_lowercase().contains(client.greets_as))
                    .map(|(_, at)| *at)
                    .max(),
                can_pre_approve: client.can_pre_approve(),
                running: running.iter().any(|name| name.contains(client.greets_as)),
                advice: client.advice.into(),
                problem: files
                    .err()
                    .or(problem)
                    .or(profile.and_then(Result::err).map(|problem| problem.message)),
                profile: connected.map(|connected| connected.profile),
            }
        };
        run_blocking(move || Ok(CLIENTS.iter().map(summary).collect())).await
    }

    async fn connect_client(&self, input: ConnectClient) -> Result<Vec<FileChange>> {
        let (client, machine, routing_table) =
            (named(&input.name)?, self.machine().await, self.caller.get_routing_table().await);
        let present = || {
            client
                .configs(&machine)
                .iter()
                .find_map(|path| Some(File::open(client, path).ok()?.connected()?.profile))
        };
        let profile = input.profile.clone().or_else(present).unwrap_or_else(|| self.caller.profile.clone());
        // A client starts in any folder, so a profile that only one workspace has would refuse its calls elsewhere.
        postern_config::Config { user: routing_table.config.user.clone(), workspace: None, enclosing: None }
            .profile(&profile)
            .map_err(|problem| Error::not_found(problem.message).in_field("profile"))?;
        let is_usual_home = !self.caller.env.contains_key("POSTERN_HOME");
        let launch = Launch {
            command: self.lasting_path(&machine),
            profile,
            home: (!is_usual_home).then(|| path_to_string(self.service.home.path())),
        };
        let declared =
            if input.remove_imported { self.load_declared_servers().await } else { Declared::default() };

        let (_alone, mut changes) = (self.service.client_files.changing.lock().await, Vec::new());
        'tries: for _ in 0..TRIES {
            let (readings, mut planned) = (client.read(&machine), Vec::new());
            for path in client.configs(&machine) {
                let file = File::open(client, &path).map_err(Error::failed)?;
                let found = readings
                    .iter()
                    .filter(|(other, ..)| *other == path)
                    .flat_map(|(.., reading)| &reading.servers);
                let mut edits = file.connecting(&launch, input.pre_approve).map_err(Error::failed)?;
                edits.extend(
                    found
                        .filter(|found| declared.has(found) && !found.path.is_empty())
                        .map(|found| Edit::Remove { path: found.path.clone() }),
                );
                planned.push((file, edits));
            }
            if input.pre_approve {
                let approval = planned.first().map(|(config, _)| config.pre_approving(&machine));
                planned.extend(approval.transpose().map_err(Error::failed)?.flatten());
            }
            let by_hand = |file: &File, reason: String| {
                Error::failed(format!(
                    "{reason}. To connect it by hand, add:\n{}",
                    file.snippet(&launch).unwrap_or_default()
                ))
            };
            let edited = |(file, edits): (File, Vec<Edit>)| match edits
                .iter()
                .try_fold(file.clone(), |file, edit| file.apply(edit))
            {
                Ok(after) => Ok((file, after, edits)),
                Err(reason) => Err(by_hand(&file, reason)),
            };
            for (file, after, edits) in planned
                .into_iter()
                .filter(|(_, edits)| !edits.is_empty())
                .map(edited)
                .collect::<Result<Vec<_>>>()?
            {
                if !input.dry_run {
                    let before =
                        self.service.client_files.undone(self.service, &self.caller.env, &file).await?;
                    let write = async {
                        self.write(&file, Some(&after)).await.map_err(|error| by_hand(&file, error.message))
                    };
                    if !self
                        .service
                        .client_files
                        .record(self.service, &self.caller.env, before, &after, edits, write)
                        .await?
                    {
                        continue 'tries;
                    }
                }
                changes.push(self.describe_change(&file, &after.text));
            }
            return Ok(changes);
        }
        Err(keeps_changing(client))
    }

    async fn disconnect_client(
        &self,
        DisconnectClient { name, dry_run }: DisconnectClient,
    ) -> Result<Vec<FileChange>> {
        let (client, client_files) = (named(&name)?, &self.service.client_files);
        let (_alone, mut changes) = (client_files.changing.lock().await, Vec::new());
        let paths: indexmap::IndexSet<_> =
            client.configs(&self.machine().await).into_iter().chain(client_files.files_of(client)).collect();
        'files: for path in paths {
            for _ in 0..TRIES {
                let file = File::open(client, &path).map_err(Error::failed)?;
                let undone = client_files.undone(self.service, &self.caller.env, &file).await?;
                let lost = undone.lost.join(", ");
                let problem = (!lost.is_empty()).then(|| format!("its backup cannot be read, so these servers are not put back, and are only in Postern: {lost}"));
                let after = undone.file.without_postern().map_err(Error::failed)?;
                let differs = file.exists && after.text != file.text;
                if !dry_run
                    && differs
                    && !self.write(&file, Some(&after).filter(|after| after.exists)).await?
                {
                    continue;
                }
                if !dry_run {
                    client_files.forget(self.service, &path).await?;
                }
                changes.extend(
                    differs.then(|| FileChange { problem, ..self.describe_change(&file, &after.text) }),
                );
                continue 'files;
            }
            return Err(keeps_changing(client));
        }
        Ok(changes)
    }
}

fn named(name: &str) -> Result<&'static Client> {
    let known = || CLIENTS.iter().map(|client| client.id);
    let hint = || {
        closest(name, known()).map_or_else(
            || format!("Postern knows {}", known().collect::<Vec<_>>().join(", ")),
            |meant| format!("did you mean `{meant}`?"),
        )
    };
    Client::named(name).ok_or_else(|| Error::invalid(format!("there is no client `{name}`; {}", hint())))
}

fn keeps_changing(client: &Client) -> Error {
    Error::failed(format!("{} keeps rewriting its config; quit it and try again", client.title))
}

impl Command {
    pub(super) async fn machine(&self) -> Machine {
        Machine {
            env: environment::combined(
                &self.service.login_shell.load_environment().await.env,
                &self.caller.env,
            ),
            workspace: self.caller.workspace().map(Into::into),
        }
    }

    /// A package manager's link outlasts the version folder that it points into.
    fn lasting_path(&self, machine: &Machine) -> String {
        let real = dunce::canonicalize(&self.service.executable).ok();
        let link = machine
            .programs("postern")
            .into_iter()
            .find(|program| program.is_symlink() && dunce::canonicalize(program).ok() == real);
        path_to_string(link.as_ref().unwrap_or(&self.service.executable))
    }

    async fn write(&self, file: &File, after: Option<&File>) -> Result<bool> {
        let (file, text) = (file.clone(), after.map(|after| after.text.clone()));
        run_blocking(move || file.replace(text.as_deref()).map_err(Error::failed))
            .await
            .inspect(|_| self.service.events.publish(Topic::Clients))
    }

    fn describe_change(&self, file: &File, after: &str) -> FileChange {
        let mut values = Vec::new();
        for mut found in [&file.text, after]
            .into_iter()
            .flat_map(|text| postern_clients::import::Reading::of(text).servers)
        {
            sensitive::replace(&mut found.target, &mut |_, value| {
                values.push(value.replace("$$", "$"));
                String::new()
            });
        }
        let mask = postern_secrets::Mask::new(values.iter().map(String::as_str));
        let hide = |line: DiffLine| DiffLine {
            text: self.service.redactor.redact_diagnostic(&sensitive::redacted_text(&mask.apply(&line.text))),
            ..line
        };
        FileChange {
            problem: None,
            file: path_to_string(&file.path),
            diff: diff::compare_lines(&file.text, after).into_iter().map(hide).collect(),
        }
    }
}
