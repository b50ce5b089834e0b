use super::Cli;
use crate::arguments::{Secrets, Token};
use crate::output::{self, print_line, prompted, table};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn secrets(&self, command: Secrets) -> Result<ExitCode> {
        match command {
            Secrets::Set { name } => {
                self.client.send(SetSecret { name: name.clone(), value: read_secret(&name)? })?;
                self.done(&format!("Stored `{name}`. Refer to it as ${{secret:{name}}}"))
            }
            Secrets::List => self.show(self.client.send(ListSecrets {})?.secrets, |secrets| {
                table(
                    secrets.into_iter().map(|secret| [secret.name, secret.used_by.join(", ")]),
                    "No secrets.",
                );
            }),
            Secrets::Remove { name } => self
                .client
                .send(RemoveSecret { name: name.clone() })
                .and_then(|()| self.done(&format!("Removed `{name}`"))),
        }
    }

    pub(super) fn token(&self, command: Token) -> Result<ExitCode> {
        match command {
            Token::Create { name, discovery } => {
                let created = self.client.send(CreateToken { name, discovery })?;
                created.problem.iter().for_each(|problem| output::print_error(&format!("⚠ {problem}")));
                self.show(created, |NewToken { token, url, url_with_token, .. }| {
                    print_line(&format!("{token}\n\nIt is shown only now. Send it to {url} as `Authorization: Bearer`, or use\n{url_with_token}"));
                })
            }
            Token::List => self.show(self.client.send(ListTokens {})?, |tokens| {
                let row = |token: TokenSummary| {
                    [
                        token.name,
                        token.profile,
                        token.workspace.unwrap_or_default(),
                        if token.discovery { "discovery" } else { "" }.into(),
                        output::time(token.created),
                    ]
                };
                table(tokens.into_iter().map(row), "No tokens.");
            }),
            Token::Revoke { name } => self
                .client
                .send(RevokeToken { name: name.clone() })
                .and_then(|()| self.done(&format!("Revoked `{name}`"))),
        }
    }
}

pub(super) fn read_secret(name: &str) -> Result<String> {
    if output::can_prompt() {
        return prompted(cliclack::password(format!("Value of `{name}`")).mask('•').interact());
    }
    let text = std::io::read_to_string(std::io::stdin())?;
    // `echo` adds a line end, and PowerShell a byte order mark. Neither is part of the value.
    let text = text.trim_start_matches('\u{feff}');
    Ok(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).to_owned())
}
