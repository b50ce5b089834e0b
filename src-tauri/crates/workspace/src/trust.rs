//! Workspace trust. Trusting a workspace stores a copy of its config under the directory's canonical path. That copy
//! stays in effect until the user reviews a changed file.

use crate::ConfigFiles;
use parking_lot::Mutex;
use postern_api::{Error, ErrorCode, Fix, Result, Topic, TrustState};
use postern_config::edit::{Document, EditError, Edited, rewrite};
use postern_config::{ConfigFile, Layer, workspace};
use postern_store::{EventBus, JsonStore, path_to_string};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The user's stored decisions about one workspace.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TrustRecord {
    /// The config as it was reviewed, or `None` if the workspace is not trusted.
    #[serde(rename = "copy")]
    pub trusted_text: Option<String>,
    /// If true, a worktree does not inherit trust from its main worktree.
    pub revoked: bool,
    pub archived: bool,
}

pub struct TrustStore {
    files: Arc<ConfigFiles>,
    events: Arc<EventBus>,
    records: JsonStore<BTreeMap<PathBuf, TrustRecord>>,
    /// The roots that callers have used since the service started.
    visited_roots: Mutex<BTreeSet<PathBuf>>,
    /// Each root's parsed `trusted_text`.
    parse_cache: Mutex<BTreeMap<PathBuf, Arc<ConfigFile>>>,
}

/// A snapshot of one workspace's config and trust.
#[derive(Clone)]
pub struct WorkspaceConfig {
    /// The file as it is on disk.
    pub current: Arc<ConfigFile>,
    /// The reviewed version, which is the one in effect, or `None` if the workspace is not trusted.
    pub trusted: Option<Arc<ConfigFile>>,
    /// The trusted config of the nearest ancestor directory; see [`postern_config::Config::enclosing`]. It still
    /// applies if a `git pull` adds a subdirectory that looks like a workspace of its own.
    pub enclosing: Option<Arc<ConfigFile>>,
    pub archived: bool,
}

/// The error for an action that requires the workspace at `root` to be trusted.
pub fn create_untrusted_error(root: &Path) -> Error {
    let root = path_to_string(root);
    Error::new(ErrorCode::Config, format!("it needs trust in {root}; review it with `postern trust`"))
        .with_fix(Fix::TrustWorkspace { root })
}

impl TrustStore {
    pub fn open(data_directory: &Path, files: Arc<ConfigFiles>, events: Arc<EventBus>) -> Result<Self> {
        Ok(Self {
            files,
            events,
            records: JsonStore::open(data_directory.join("workspaces.json"))?,
            visited_roots: Mutex::default(),
            parse_cache: Mutex::default(),
        })
    }

    pub fn record_visit(&self, root: &Path) {
        if self.visited_roots.lock().insert(root.to_owned()) {
            self.events.publish(Topic::Workspaces);
        }
    }

    /// Returns the roots that are trusted or archived, and the visited roots that still exist.
    pub fn list_known_roots(&self) -> BTreeSet<PathBuf> {
        let records = self.records.get();
        let stored_roots = records
            .iter()
            .filter(|(_, record)| record.trusted_text.is_some() || record.archived)
            .map(|(root, _)| root);
        stored_roots.chain(self.visited_roots.lock().iter().filter(|root| root.is_dir())).cloned().collect()
    }

    pub fn list_trusted_roots(&self) -> Vec<PathBuf> {
        let records = self.records.get();
        records
            .iter()
            .filter(|(_, record)| record.trusted_text.is_some())
            .map(|(root, _)| root.clone())
            .collect()
    }

    pub fn get_workspace_config(&self, root: &Path) -> WorkspaceConfig {
        let current = self.files.get_workspace_file(root);
        let trusted = self
            .get_trusted_copy(root)
            .map(|copy| if is_equivalent(&copy, &current) { current.clone() } else { copy });
        let enclosing = root.ancestors().skip(1).find_map(|ancestor| self.get_trusted_copy(ancestor));
        WorkspaceConfig { current, trusted, enclosing, archived: self.is_archived(root) }
    }

    pub async fn update_record(&self, root: &Path, update: impl FnOnce(&mut TrustRecord)) -> Result<()> {
        let update_records = |records: &mut BTreeMap<PathBuf, TrustRecord>| {
            update(records.entry(root.to_owned()).or_default());
            Ok(())
        };
        self.records.update(update_records).await?;
        self.events.invalidate(Topic::Config);
        self.events.publish(Topic::Workspaces);
        Ok(())
    }

    /// Keeps `root` trusted after the user's own `edit`, unless the file had unreviewed changes before it.
    pub async fn apply_user_edit(&self, root: &Path, edit: &Edited) -> Result<()> {
        if self.get_trusted_copy(root).is_some_and(|copy| is_equivalent(&copy, &edit.before)) {
            self.update_record(root, |record| record.trusted_text = Some(edit.after.text.clone())).await?;
        }
        Ok(())
    }

    /// True if `root` is in an archived workspace, or in a worktree of one.
    fn is_archived(&self, root: &Path) -> bool {
        let records = self.records.get();
        let archived_roots: Vec<&PathBuf> =
            records.iter().filter(|(_, record)| record.archived).map(|(path, _)| path).collect();
        if archived_roots.is_empty() {
            return false;
        }
        let is_in_archived_root =
            |path: &Path| archived_roots.iter().any(|archived| path.starts_with(archived));
        let get_path_in_main_worktree = |ancestor: &Path| {
            Some(workspace::main_worktree(ancestor)?.join(root.strip_prefix(ancestor).ok()?))
        };
        is_in_archived_root(root)
            || root.ancestors().filter_map(get_path_in_main_worktree).any(|path| is_in_archived_root(&path))
    }

    /// A worktree without a trusted copy of its own inherits that of its main worktree.
    fn get_trusted_copy(&self, root: &Path) -> Option<Arc<ConfigFile>> {
        let records = self.records.get();
        let text = match records.get(root) {
            Some(TrustRecord { trusted_text: Some(text), .. }) => text,
            Some(TrustRecord { revoked: true, .. }) => return None,
            _ => records.get(&workspace::main_worktree(root)?)?.trusted_text.as_ref()?,
        };
        let mut parse_cache = self.parse_cache.lock();
        if parse_cache.get(root).is_none_or(|file| file.text != *text) {
            let file = ConfigFile::parse(&workspace::config_path(root), Layer::Workspace, text.clone());
            parse_cache.insert(root.to_owned(), Arc::new(file));
        }
        parse_cache.get(root).cloned()
    }
}

impl WorkspaceConfig {
    pub fn get_trust_state(&self) -> TrustState {
        match &self.trusted {
            None => TrustState::Untrusted,
            Some(trusted) if Arc::ptr_eq(trusted, &self.current) => TrustState::Trusted,
            Some(_) => TrustState::Changed,
        }
    }

    /// Returns the trusted copy's text with `change` applied, or `None` if the copy needs no separate edit.
    ///
    /// While the file awaits review, the user's own edit must also reach the copy, or a new deny would have no
    /// effect. The result is discarded if it would add a server or agent that only the unreviewed file has.
    pub(crate) fn edit_trusted_copy(
        &self,
        root: &Path,
        change: &dyn Fn(&mut Document) -> Result<(), EditError>,
    ) -> Result<Option<String>> {
        let Some(copy) = self.trusted.as_ref().filter(|_| self.get_trust_state() == TrustState::Changed)
        else {
            return Ok(None);
        };
        let text = match rewrite(copy.text.trim_start_matches('\u{feff}'), change) {
            Ok(text) => text,
            Err(EditError::Missing(_)) => return Ok(None),
            Err(_) => return Err(create_untrusted_error(root)),
        };
        let is_unreviewed_server =
            |name: &String| !copy.servers.contains_key(name) && self.current.servers.contains_key(name);
        let is_unreviewed_agent =
            |name: &String| !copy.agents.contains_key(name) && self.current.agents.contains_key(name);
        let edited = ConfigFile::parse(&copy.path, Layer::Workspace, text.clone());
        let adds_unreviewed_entry =
            edited.servers.keys().any(is_unreviewed_server) || edited.agents.keys().any(is_unreviewed_agent);
        Ok((!adds_unreviewed_entry).then_some(text))
    }
}

/// True if both files parse to the same values, whatever their comments and formatting.
fn is_equivalent(left: &ConfigFile, right: &ConfigFile) -> bool {
    !left.meaning.is_null() && left.meaning == right.meaning
}

#[cfg(test)]
mod tests {
    use super::*;

    const REVIEWED_TEXT: &str = "[servers.git]\ncommand = \"git-server\"\n";

    struct Fixture {
        directory: tempfile::TempDir,
        root: PathBuf,
        files: Arc<ConfigFiles>,
        trust: TrustStore,
    }

    impl Fixture {
        fn new() -> Self {
            let directory = tempfile::tempdir().unwrap();
            let root = directory.path().join("project");
            std::fs::create_dir_all(root.join(".postern")).unwrap();
            let user_path = directory.path().join("config.toml");
            let files = Arc::new(ConfigFiles::new(user_path, Arc::default(), Arc::default()));
            let trust = TrustStore::open(directory.path(), files.clone(), Arc::default()).unwrap();
            Self { directory, root, files, trust }
        }

        fn replace_config(&self, text: &str) {
            let temporary_path = self.directory.path().join("new.toml");
            std::fs::write(&temporary_path, text).unwrap();
            std::fs::rename(temporary_path, workspace::config_path(&self.root)).unwrap();
            self.files.refresh(Some(&self.root));
        }

        async fn trust_reviewed_text(&self) {
            let update = |record: &mut TrustRecord| record.trusted_text = Some(REVIEWED_TEXT.to_owned());
            self.trust.update_record(&self.root, update).await.unwrap();
        }
    }

    #[tokio::test]
    async fn only_a_change_of_values_requires_another_review() {
        let fixture = Fixture::new();
        fixture.replace_config(REVIEWED_TEXT);
        let get_config = || fixture.trust.get_workspace_config(&fixture.root);
        assert_eq!(get_config().get_trust_state(), TrustState::Untrusted);

        fixture.trust_reviewed_text().await;
        fixture.replace_config(&format!("# A comment.\n{REVIEWED_TEXT}"));
        assert_eq!(get_config().get_trust_state(), TrustState::Trusted);

        fixture.replace_config(&format!("{REVIEWED_TEXT}args = [\"--unreviewed\"]\n"));
        assert_eq!(get_config().get_trust_state(), TrustState::Changed);
        assert_eq!(get_config().trusted.unwrap().text, REVIEWED_TEXT);
    }

    #[tokio::test]
    async fn a_nested_workspace_gets_the_enclosing_config_and_archived_state() {
        let fixture = Fixture::new();
        fixture.trust_reviewed_text().await;
        fixture.trust.update_record(&fixture.root, |record| record.archived = true).await.unwrap();

        let nested = fixture.trust.get_workspace_config(&fixture.root.join("vendor/library"));
        assert_eq!(nested.get_trust_state(), TrustState::Untrusted);
        assert_eq!(nested.enclosing.unwrap().text, REVIEWED_TEXT);
        assert!(nested.archived);
    }

    #[test]
    fn a_record_keeps_its_stored_field_names() {
        let stored = r#"{"copy":"","revoked":false,"archived":true}"#;
        let record: TrustRecord = serde_json::from_str(stored).unwrap();
        assert_eq!(record.trusted_text.as_deref(), Some(""));
        assert_eq!(serde_json::to_string(&record).unwrap(), stored);
    }
}
