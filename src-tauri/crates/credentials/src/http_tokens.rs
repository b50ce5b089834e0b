//! Bearer tokens for the HTTP endpoint. Only their hashes are stored.

use postern_api::{Error, ErrorCode, Result, TokenSummary};
use postern_store::JsonStore;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Default, Serialize, Deserialize)]
struct TokenFile {
    by_hash: BTreeMap<String, TokenSummary>,
    /// The port that the OS last assigned for `port = 0`. It is tried first, so that URLs stay valid after a restart.
    #[serde(rename = "picked_port")]
    assigned_port: Option<u16>,
}

pub struct HttpTokens {
    file: JsonStore<TokenFile>,
}

pub fn hash_token(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub fn generate_token() -> Result<String> {
    Ok(format!("{}{}", postern_secrets::TOKEN_PREFIX, postern_secrets::random_token()?))
}

impl HttpTokens {
    pub fn open(data_directory: &Path) -> Result<Self> {
        Ok(Self { file: JsonStore::open(data_directory.join("tokens.json"))? })
    }

    /// Returns the oldest token first.
    pub fn list(&self) -> Vec<TokenSummary> {
        let mut tokens: Vec<_> = self.file.get().by_hash.values().cloned().collect();
        tokens.sort_by_key(|token| token.created);
        tokens
    }

    pub fn find_by_hash(&self, hash: &str) -> Option<TokenSummary> {
        self.file.get().by_hash.get(hash).cloned()
    }

    /// Returns the new token, which cannot be retrieved later.
    pub async fn create(&self, summary: TokenSummary) -> Result<String> {
        let token = generate_token()?;
        let insert_token = |file: &mut TokenFile| {
            if file.by_hash.values().any(|existing| existing.name == summary.name) {
                let message = format!("a token named `{}` exists already", summary.name);
                return Err(Error::new(ErrorCode::Exists, message).in_field("name"));
            }
            file.by_hash.insert(hash_token(&token), summary);
            Ok(token)
        };
        self.file.update(insert_token).await
    }

    pub async fn revoke(&self, name: &str) -> Result<()> {
        let remove_token =
            |file: &mut TokenFile| match file.by_hash.extract_if(.., |_, token| token.name == name).next() {
                Some(_) => Ok(()),
                None => Err(Error::not_found(format!("there is no token named `{name}`"))),
            };
        self.file.update(remove_token).await
    }

    /// Rebinds the tokens of a renamed profile. `root` is the workspace that defines it, or `None` for the user's config.
    pub async fn rename_profile(&self, old_name: &str, new_name: &str, root: Option<&Path>) -> Result<()> {
        let rebind_tokens = |file: &mut TokenFile| {
            for token in file.by_hash.values_mut() {
                if token.profile == old_name
                    && root.is_none_or(|root| token.workspace.as_deref() == root.to_str())
                {
                    new_name.clone_into(&mut token.profile);
                }
            }
            Ok(())
        };
        self.file.update(rebind_tokens).await
    }

    pub fn get_assigned_port(&self) -> Option<u16> {
        self.file.get().assigned_port
    }

    pub async fn set_assigned_port(&self, port: u16) -> Result<()> {
        let set_port = |file: &mut TokenFile| {
            file.assigned_port = Some(port);
            Ok(())
        };
        self.file.update(set_port).await
    }
}
