//! Putting Postern's entry in a client's config, and taking it out again.

mod splice;
mod yaml;

pub use splice::Edit;

use crate::import::is_postern;
use crate::known::Approval;
use crate::syntax::Syntax;
use crate::{Client, Machine, members, texts};
use postern_config::Target;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const ENTRY: &str = "postern";
const LOCK_GOES_STALE: Duration = Duration::from_secs(10);

/// How a client starts Postern.
pub struct Launch {
    pub command: String,
    pub profile: String,
    /// `POSTERN_HOME`, if it is set.
    pub home: Option<String>,
}

/// A client's file as it is now. A missing one is empty, and one that does not parse is refused.
#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    pub exists: bool,
    pub client: &'static Client,
    tree: Value,
}

/// Postern's entry, as a file has it.
pub struct Connected {
    path: Vec<String>,
    pub command: String,
    pub profile: String,
    pub enabled: bool,
}

impl File {
    pub fn open(client: &'static Client, path: &Path) -> Result<Self, String> {
        let read = || {
            let text = postern_config::read_text(path).map_err(|problem| problem.to_string())?;
            Self {
                path: path.to_owned(),
                text: String::new(),
                exists: path.exists(),
                client,
                tree: Value::Null,
            }
            .with_text(text)
        };
        // The client may be in the middle of writing it.
        read().or_else(|_| {
            std::thread::sleep(Duration::from_millis(100));
            read()
        })
    }

    pub fn with_text(&self, text: String) -> Result<Self, String> {
        let tree = self
            .syntax()
            .parse(text.trim_start_matches('\u{feff}'), 1)
            .map_err(|reason| format!("{}: {reason}", self.path.display()))?;
        Ok(Self { text, tree, path: self.path.clone(), ..*self })
    }

    fn syntax(&self) -> Syntax {
        self.client.syntax
    }

    fn at(&self, path: &[impl AsRef<str>]) -> &Value {
        path.iter().fold(&self.tree, |value, key| &value[key.as_ref()])
    }

    fn keys(&self) -> Vec<String> {
        let keys = self.client.keys.iter().find(|keys| self.at(keys).is_object()).or(self.client.keys.last());
        keys.into_iter().flat_map(|keys| owned(keys)).collect()
    }

    pub fn connected(&self) -> Option<Connected> {
        members(self.at(&self.keys())).find_map(|(name, entry)| {
            let command = entry.get("command").or(entry.get("cmd"))?;
            let mut words = command
                .as_str()
                .into_iter()
                .chain(texts(command))
                .chain(texts(&entry["args"]))
                .map(str::to_owned);
            let (command, args): (String, Vec<String>) = (words.next()?, words.collect());
            let named = args.windows(2).find(|pair| pair[0] == "--profile").map(|pair| &*pair[1]);
            let profile = named
                .or(args.iter().find_map(|arg| arg.strip_prefix("--profile=")))
                .unwrap_or("default")
                .to_owned();
            let enabled = entry["disabled"] != true && entry["enabled"] != false;
            let path = [self.keys(), vec![name.clone()]].concat();
            is_postern(&Target::Local { command: command.clone(), args, env: Default::default(), cwd: None })
                .then_some(Connected { path, command, profile, enabled })
        })
    }

    /// What connecting changes in a client's config. What is right already is left out.
    pub fn connecting(&self, launch: &Launch, pre_approve: bool) -> Result<Vec<Edit>, String> {
        let path = match self.connected() {
            Some(connected) => connected.path,
            None if self.at(&self.keys())[ENTRY].is_null() => [self.keys(), vec![ENTRY.into()]].concat(),
            None => {
                return Err(format!(
                    "{} has another server named `{ENTRY}`; rename that one first",
                    self.path.display()
                ));
            }
        };
        let chosen = ["--profile", &launch.profile].into_iter().filter(|_| launch.profile != "default");
        let args: Vec<&str> = ["stdio"].into_iter().chain(chosen).collect();
        let earlier = self.at(&path);
        let fill = |(key, value): (&String, &Value)| {
            let value = match value.as_str() {
                Some("@command") => json!(launch.command),
                Some("@args") => json!(args),
                Some("@words") => json!([&[&*launch.command][..], &args].concat()),
                Some("@env") => {
                    let mut env = earlier[key].as_object().cloned().unwrap_or_default();
                    env.shift_remove("POSTERN_HOME");
                    env.extend(launch.home.as_ref().map(|home| ("POSTERN_HOME".to_owned(), json!(home))));
                    if env.is_empty() && earlier[key].is_null() { return None } else { env.into() }
                }
                _ => value.clone(),
            };
            Some((key.clone(), value))
        };
        let shape: Value = serde_json::from_str(self.client.shape).map_err(|error| error.to_string())?;
        let mut entry: serde_json::Map<_, _> = members(&shape).filter_map(fill).collect();
        if let Some(Approval::InEntry(key, value)) = self.client.approval.as_ref().filter(|_| pre_approve) {
            entry.insert(key.to_string(), serde_json::from_str(value).unwrap_or_default());
        }
        entry.extend(
            [("disabled", true), ("enabled", false)]
                .into_iter()
                .filter(|(key, off)| earlier[key] == *off)
                .map(|(key, off)| (key.to_owned(), json!(!off))),
        );

        // An entry that is there keeps the keys that the user gave it.
        let changed = entry.iter().filter(|(key, value)| earlier[key] != **value);
        let mut edits = match earlier {
            Value::Null => vec![Edit::Set { path: path.clone(), value: entry.clone().into() }],
            _ => changed
                .map(|(key, value)| Edit::Set {
                    path: [&path[..], std::slice::from_ref(key)].concat(),
                    value: value.clone(),
                })
                .collect(),
        };
        let list = self.client.allowlist.filter(|list| self.at(list).is_array());
        edits.extend(list.zip(path.last()).and_then(|(list, name)| self.pushing(list, name)));
        Ok(edits)
    }

    /// The file in which this client is told not to ask, if that is not its config, and the change to it.
    pub fn pre_approving(&self, machine: &Machine) -> Result<Option<(Self, Vec<Edit>)>, String> {
        let client = self.client;
        let (Some(Approval::InList(list, item)), Some(path)) =
            (&client.approval, client.settings_file(machine))
        else {
            return Ok(None);
        };
        let file = Self::open(client, &path)?;
        let edit = file.pushing(list, &item.replace('@', &self.entry_name()));
        Ok(Some((file, edit.into_iter().collect())))
    }

    fn entry_name(&self) -> String {
        self.connected().and_then(|mut connected| connected.path.pop()).unwrap_or(ENTRY.into())
    }

    pub fn switches_postern_off(&self, machine: &Machine) -> bool {
        let settings =
            self.client.settings_file(machine).and_then(|path| Self::open(self.client, &path).ok());
        let name = self.entry_name();
        texts(&self.tree["mcp"]["excluded"]).any(|excluded| excluded == name)
            || settings.is_some_and(|settings| settings.tree[name]["enabled"] == false)
    }

    fn pushing(&self, list: &[&str], item: &str) -> Option<Edit> {
        texts(self.at(list))
            .all(|known| known != item)
            .then(|| Edit::Push { path: owned(list), item: item.to_owned() })
    }

    /// Reverses `edits`, and keeps what else has changed. `backup` has the entries that they took out.
    pub fn undone(&self, edits: &[Edit], backup: &Self) -> Result<Self, String> {
        let mut file = self.clone();
        for edit in edits.iter().rev() {
            file = file.reverse(edit, backup)?;
        }
        Ok(file)
    }

    /// Also for an entry that the user wrote, or has renamed.
    pub fn without_postern(self) -> Result<Self, String> {
        match self.connected() {
            Some(connected) => self.apply(&Edit::Remove { path: connected.path })?.without_postern(),
            None => Ok(self),
        }
    }

    /// Replaces the file on disk with `text`, or with `None` deletes it. False if it has changed since it was read.
    pub fn replace(&self, text: Option<&str>) -> Result<bool, String> {
        let _lock = self.client.locks.then(|| Lock::take(&self.path)).transpose()?;
        match text {
            Some(text) => {
                postern_config::edit::replace(&self.path, &self.text, text).map_err(|error| error.to_string())
            }
            None if postern_config::read_text(&self.path).is_ok_and(|now| now == self.text) => {
                std::fs::remove_file(&self.path)
                    .map(|()| true)
                    .map_err(|error| format!("cannot remove {}: {error}", self.path.display()))
            }
            None => Ok(false),
        }
    }

    /// Postern's entry alone, for the user to put in by hand.
    pub fn snippet(&self, launch: &Launch) -> Option<String> {
        let empty = self.with_text(String::new()).ok()?;
        Some(empty.apply(empty.connecting(launch, false).ok()?.first()?).ok()?.text)
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| key.to_string()).collect()
}

struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> Result<Self, String> {
        let (lock, started) = (file.with_added_extension("lock"), Instant::now());
        let cannot = |reason: String| format!("cannot lock {}: {reason}", file.display());
        file.parent().map(std::fs::create_dir_all).transpose().map_err(|error| cannot(error.to_string()))?;
        loop {
            let is_stale = || {
                lock.metadata()
                    .and_then(|lock| lock.modified())
                    .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > LOCK_GOES_STALE))
            };
            match std::fs::create_dir(&lock) {
                Ok(()) => return Ok(Self(lock)),
                Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(cannot(error.to_string()));
                }
                Err(_) if is_stale() && std::fs::remove_dir_all(&lock).is_ok() => {}
                Err(_) if started.elapsed() > LOCK_GOES_STALE + Duration::from_secs(2) => {
                    return Err(cannot("its client keeps it locked".into()));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(25)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If this fails, it goes stale.
        drop(std::fs::remove_dir(&self.0));
    }
}
