use super::Cli;
use crate::output::{self, count, print_error, print_line, printable, prompted, table};
use postern_api::*;
use serde_json::json;
use std::process::ExitCode;

impl Cli {
    pub(super) fn list_sign_ins(&self) -> Result<ExitCode> {
        self.show(self.client.send(ListSignIns {})?, |all| {
            let row = |one: SignInSummary| {
                let life = match (one.status, one.expires) {
                    (SignInStatus::SignedIn, _) if one.renews => "renews by itself".to_owned(),
                    (SignInStatus::SignedIn, Some(at)) => format!("until {}", output::time(at)),
                    _ => String::new(),
                };
                [
                    format!("{} {}", one.status.icon(), one.name),
                    word(one.status),
                    one.issuer.unwrap_or_default(),
                    life,
                ]
            };
            table(all.into_iter().map(row), "No remote servers.");
        })
    }

    pub(super) fn sign_in_command(&self, name: Option<String>) -> Result<ExitCode> {
        let name = name.map_or_else(|| self.pick_server(), Ok)?;
        self.sign_in(&name)?;
        // So that clients get its tools at once.
        let connected = self.client.send(DescribeServer { name: name.clone(), connect: true });
        let tools = connected
            .inspect_err(|error| print_error(&format!("⚠ {error}")))
            .map(|details| format!(": {}", count(details.tools.len(), "tool")));
        self.show(json!({"name": name, "status": SignInStatus::SignedIn}), |_| {
            print_line(&format!("Signed in to `{name}`{}", tools.unwrap_or_default()))
        })
    }

    pub fn sign_in(&self, name: &str) -> Result<()> {
        self.client.stream(SignIn { name: name.to_owned() }, |event| {
            let Event::Browse { url } = event else { return };
            let lead = if open_in_browser(&url).is_ok() {
                "Sign in through your browser. If it did not open, go to"
            } else {
                "Open this in a browser to sign in"
            };
            (if self.json { print_error } else { print_line })(&format!("{lead}:\n\n{url}\n"));
            if output::can_prompt() {
                print_error("If the browser is on another machine, paste here the address that it ends on.");
            }
            self.take_pasted();
        })
    }

    fn take_pasted(&self) {
        let (home, context) = (self.client.home.clone(), self.client.context.clone());
        std::thread::spawn(move || {
            for url in
                std::io::stdin().lines().map_while(std::io::Result::ok).filter(|line| !line.trim().is_empty())
            {
                match Connection::open(&home)
                    .and_then(|service| service.command(&context, FinishSignIn { url }, None, drop))
                {
                    Err(error) if error.code == ErrorCode::NotFound => print_error(&error.message),
                    // The sign-in itself reports how it ended.
                    _ => break,
                }
            }
        });
    }

    fn pick_server(&self) -> Result<String> {
        let mut all = self.client.send(ListSignIns {})?;
        all.sort_by_key(|one| (one.status == SignInStatus::SignedIn, !one.needed));
        match &all[..] {
            [] => Err(Error::failed(
                "there is no remote server to sign in to; add one with `postern mcp add NAME --url URL`",
            )),
            [only] => Ok(only.name.clone()),
            _ if !output::can_prompt() => Err(Error::invalid(format!(
                "name a server: {}",
                all.iter().map(|one| &*one.name).collect::<Vec<_>>().join(", ")
            ))),
            _ => {
                let choices: Vec<_> = all
                    .iter()
                    .map(|one| (one.name.clone(), printable(&one.name), word(one.status)))
                    .collect();
                prompted(cliclack::select("Sign in to").items(&choices).interact())
            }
        }
    }

    pub(super) fn sign_out(&self, name: String) -> Result<ExitCode> {
        self.show(self.client.send(SignOut { name: name.clone() })?, |outcome| {
            print_line(&match outcome {
                SignedOut { had_tokens: false, .. } => format!("`{name}` was not signed in"),
                SignedOut { problem: Some(reason), .. } => format!(
                    "Signed out of `{name}`. Its tokens are deleted here, and were not revoked: {reason}"
                ),
                SignedOut { revoked: true, .. } => format!("Signed out of `{name}`, and revoked its tokens"),
                _ => format!("Signed out of `{name}`"),
            });
        })
    }
}
