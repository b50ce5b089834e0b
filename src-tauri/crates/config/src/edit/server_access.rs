//! Removes a server's permissions from every profile of a file, and restores them.

use super::{Document, EditError, save_profile};
use crate::{ConfigFile, Layer};
use postern_policy::ProfileSpec;

/// See [`ProfileSpec::revoke_server_access`].
pub fn revoke_server_access(document: &mut Document, server_name: &str) -> Result<(), EditError> {
    update_profiles(document, |profile_name, spec| {
        spec.revoke_server_access(profile_name, &format!("mcp.{server_name}"))
    })
}

/// `original` is the file from before [`revoke_server_access`].
pub fn restore_server_access(
    document: &mut Document,
    original: &ConfigFile,
    server_name: &str,
) -> Result<(), EditError> {
    update_profiles(document, |profile_name, spec| {
        if let Some(Ok((original_spec, _))) = original.profiles.get(profile_name) {
            spec.restore_server_access(original_spec, &format!("mcp.{server_name}"));
        }
    })
}

/// Rewrites only the profiles that `update` changes. A profile with an error refuses every call, and is skipped.
fn update_profiles(
    document: &mut Document,
    update: impl Fn(&str, &mut ProfileSpec),
) -> Result<(), EditError> {
    let file = ConfigFile::parse("config.toml".as_ref(), Layer::User, document.to_string());
    for (name, profile) in &file.profiles {
        let Ok((spec, _)) = profile else { continue };
        let mut updated = spec.clone();
        update(name, &mut updated);
        if updated != *spec {
            save_profile(document, name, &updated)?;
        }
    }
    Ok(())
}
