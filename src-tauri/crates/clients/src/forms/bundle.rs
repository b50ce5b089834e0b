//! `.mcpb` bundles: a zip with a server and its `manifest.json`. It is unpacked only when its server is saved.

use super::Form;
use crate::{members, pattern, texts, word};
use postern_config::variables::escape;
use postern_config::{ServerDraft, Target};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

const MAX_BUNDLE_BYTES: u64 = 512 << 20;
const MAX_UNPACKED_BYTES: u128 = 2 << 30;
const PLATFORM: &str = if cfg!(windows) {
    "win32"
} else if cfg!(target_os = "macos") {
    "darwin"
} else {
    "linux"
};

pub struct Bundle {
    path: PathBuf,
    archive: ZipArchive<Cursor<Vec<u8>>>,
    pub manifest: Value,
    /// Where it is unpacked. The name changes with the content, so what was shown is what is saved.
    pub folder: PathBuf,
}

impl Bundle {
    pub fn has_extension(path: &Path) -> bool {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("mcpb") || ending.eq_ignore_ascii_case("dxt"))
    }

    pub fn open(path: &Path, bundles: &Path) -> Result<Self, String> {
        let open = || {
            let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            if file.metadata()?.len() > MAX_BUNDLE_BYTES {
                return Err(io::Error::other("it is over the limit of 512 MiB"));
            }
            file.take(MAX_BUNDLE_BYTES).read_to_end(&mut bytes)?;
            let folder = bundles.join(hex::encode(&Sha256::digest(&bytes)[..10]));
            let mut archive = ZipArchive::new(Cursor::new(bytes))?;
            let mut size = 0;
            for index in 0..archive.len() {
                let entry = archive.by_index_raw(index)?;
                size += u128::from(entry.size());
                if entry.enclosed_name().is_none()
                    || entry.name_raw().first().is_some_and(|first| b"/\\".contains(first))
                {
                    return Err(io::Error::other("it has a file that would land outside its folder"));
                }
            }
            if size > MAX_UNPACKED_BYTES {
                return Err(io::Error::other("unpacked, it is over the limit of 2 GiB"));
            }
            let manifest = crate::read_text(
                archive.by_name("manifest.json").map_err(|_| io::Error::other("it has no manifest.json"))?,
            )?;
            let manifest = serde_json::from_str(&manifest)
                .map_err(|error| io::Error::other(format!("its manifest.json is not valid: {error}")))?;
            Ok(Self { path: path.to_owned(), archive, manifest, folder })
        };
        open().map_err(|error| format!("cannot use the bundle {}: {error}", path.display()))
    }

    /// What the user must have installed.
    pub fn runtimes(&self) -> Vec<String> {
        members(&self.manifest["compatibility"]["runtimes"])
            .filter_map(|(name, version)| Some(format!("{name} {}", version.as_str()?)))
            .collect()
    }

    pub fn fill(&self, form: &mut Form, home: &Path) -> Result<ServerDraft, String> {
        let (platforms, server) = (&self.manifest["compatibility"]["platforms"], &self.manifest["server"]);
        if texts(platforms).next().is_some() && !texts(platforms).any(|platform| platform == PLATFORM) {
            return Err(format!(
                "the bundle is only for {}",
                texts(platforms).collect::<Vec<_>>().join(", ")
            ));
        }
        let place = |name: &str| match name {
            "__dirname" => Some(self.folder.clone()),
            "HOME" => Some(home.to_owned()),
            "DESKTOP" | "DOCUMENTS" | "DOWNLOADS" => {
                Some(home.join(name[..1].to_owned() + &name[1..].to_lowercase()))
            }
            "/" | "pathSeparator" => Some(std::path::MAIN_SEPARATOR_STR.into()),
            _ => None,
        };
        let reference = pattern!(r"\$\{([^{}]+)\}");
        let with_places = |text: &str| {
            reference
                .replace_all(text, |found: &regex::Captures| {
                    place(&found[1]).map_or(found[0].to_owned(), |path| path.display().to_string())
                })
                .into_owned()
        };
        let answers: Vec<(String, Vec<String>)> = members(&self.manifest["user_config"])
            .map(|(key, spec)| (format!("user_config.{key}"), form.ask(key, spec, with_places)))
            .collect();
        let answer = |name: &str| answers.iter().find(|(key, _)| key == name).map(|(_, values)| values);
        // A setting that stands alone gives one word for each of its values, and none if it has none.
        let expand = |text: &str| -> Vec<String> {
            if let Some(values) = text.strip_prefix("${").and_then(|rest| answer(rest.strip_suffix('}')?)) {
                return values.clone();
            }
            let fill = |found: &regex::Captures| {
                found
                    .get(1)
                    .and_then(|name| answer(name.as_str()))
                    .map_or(escape(&found[0]), |values| values.join(","))
            };
            vec![pattern!(r"\$\{([^{}]+)\}|\$").replace_all(&with_places(text), fill).into_owned()]
        };

        let (usual, own) = (&server["mcp_config"], &server["mcp_config"]["platform_overrides"][PLATFORM]);
        let pick = |key: &str| own.get(key).unwrap_or(&usual[key]);
        let words: Vec<String> = match (pick("command").as_str(), server["entry_point"].as_str()) {
            (Some(command), _) => std::iter::once(command.to_owned())
                .chain(crate::items(pick("args")).filter_map(word))
                .collect(),
            (None, Some(script)) if server["type"] == "uv" => {
                ["uv", "run", "--directory", "${__dirname}", script].map(String::from).into()
            }
            _ => return Err("the bundle's manifest names no command".into()),
        };
        let mut words = words.iter().flat_map(|word| expand(word));
        let env = members(&usual["env"])
            .chain(members(&own["env"]))
            .filter_map(|(name, value)| Some((name.clone(), expand(&word(value)?))));
        let env = env
            .filter(|(_, values)| !values.is_empty())
            .map(|(name, values)| (name, values.join(",")))
            .collect();
        let target = Target::Local {
            command: words.next().unwrap_or_default(),
            args: words.collect(),
            env,
            cwd: Some(escape(&self.folder.display().to_string())),
        };
        let draft = form.draft(self.manifest["name"].as_str().unwrap_or_default().to_owned(), target);
        Ok(ServerDraft { bundle: Some(self.path.display().to_string()), ..draft })
    }

    pub fn unpack(mut self) -> Result<(), String> {
        let mut unpack = || {
            let staging = tempfile::tempdir_in(self.folder.parent().unwrap_or(&self.folder))?;
            // Sizes in a zip are its author's claim, so what really comes out is counted first.
            let mut room = MAX_UNPACKED_BYTES as u64;
            for index in 0..self.archive.len() {
                let size = io::copy(&mut self.archive.by_index(index)?.take(room + 1), &mut io::sink())?;
                room = room
                    .checked_sub(size)
                    .ok_or_else(|| io::Error::other("unpacked, it is over the limit of 2 GiB"))?;
            }
            self.archive.extract(staging.path())?;
            // A zip that was made on Windows marks nothing as executable.
            #[cfg(unix)]
            if let Some(program) = self.manifest["server"]["entry_point"]
                .as_str()
                .filter(|_| self.manifest["server"]["type"] == "binary")
                && let Some(program) = staging.path().join(program).canonicalize().ok().filter(|program| {
                    staging.path().canonicalize().is_ok_and(|root| program.starts_with(root))
                })
            {
                std::fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            }
            std::fs::rename(staging.path(), &self.folder)
        };
        if self.folder.is_dir() {
            Ok(())
        } else {
            unpack().map_err(|error| format!("cannot unpack {}: {error}", self.path.display()))
        }
    }
}
