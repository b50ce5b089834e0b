//! The reviewed copy of each pinned note. A pinned note instructs every run, so it is reviewed like the config.

use crate::Service;
use crate::knowledge::NoteRepository;
use postern_api::{DiffKind, DiffLine, Note, NoteDraft, Result, Topic, diff};
use postern_config::workspace;
use postern_store::{JsonStore, run_blocking};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// By note id.
pub type PinnedNotes = BTreeMap<String, PinnedNote>;

/// The parts of a note that reach a run's context.
#[derive(Clone, Hash, PartialEq, Serialize, Deserialize)]
pub struct PinnedNote {
    title: String,
    #[serde(rename = "type")]
    kind: String,
    text: String,
}

pub struct NoteReviews {
    /// By workspace root.
    reviewed: JsonStore<BTreeMap<PathBuf, PinnedNotes>>,
    is_new_store: bool,
}

impl PinnedNote {
    /// Returns `None` if the note reaches no run's context.
    fn from_draft(draft: &NoteDraft) -> Option<Self> {
        (draft.pinned && !draft.retired).then(|| Self {
            title: draft.title.clone(),
            kind: draft.kind.clone(),
            text: draft.text.trim().replace("\r\n", "\n"),
        })
    }

    fn render(&self) -> String {
        format!("{} ({})\n{}\n", self.title, self.kind, self.text)
    }
}

impl NoteReviews {
    pub fn open(data_directory: &Path) -> Result<Self> {
        let path = data_directory.join("notes.json");
        Ok(Self { is_new_store: !path.exists(), reviewed: JsonStore::open(path)? })
    }

    /// Migrates a home that has no reviewed copies: the pinned notes of its trusted workspaces stay in effect.
    pub async fn migrate_existing_notes(&self, service: &Service) -> Result<()> {
        if self.is_new_store {
            for root in service.trust.list_trusted_roots() {
                self.accept_all(service, &root, read_pinned_notes(&root).await?).await?;
            }
        }
        Ok(())
    }

    /// A worktree has the reviewed copies of its repository until it has its own.
    pub fn get_reviewed(&self, root: &Path) -> PinnedNotes {
        let reviewed = self.reviewed.get();
        reviewed
            .get(root)
            .or_else(|| reviewed.get(&workspace::main_worktree(root)?))
            .cloned()
            .unwrap_or_default()
    }

    pub async fn accept_all(&self, service: &Service, root: &Path, notes: PinnedNotes) -> Result<()> {
        self.reviewed.update(|reviewed| Ok(reviewed.insert(root.to_owned(), notes))).await?;
        service.events.publish(Topic::Knowledge);
        service.events.publish(Topic::Workspaces);
        Ok(())
    }

    /// Records a note that the user wrote or approved in Postern.
    pub async fn accept_note(
        &self,
        service: &Service,
        root: &Path,
        id: &str,
        draft: &NoteDraft,
    ) -> Result<()> {
        let mut notes = self.get_reviewed(root);
        match PinnedNote::from_draft(draft) {
            Some(note) => notes.insert(id.to_owned(), note),
            None => notes.remove(id),
        };
        self.accept_all(service, root, notes).await
    }
}

pub async fn read_pinned_notes(root: &Path) -> Result<PinnedNotes> {
    let repository = NoteRepository::in_trusted(root);
    let to_entry = |note: Note| Some((note.id, PinnedNote::from_draft(&note.draft)?));
    run_blocking(move || Ok(repository.all().0.into_iter().filter_map(to_entry).collect())).await
}

pub fn needs_review(reviewed: &PinnedNotes, id: &str, draft: &NoteDraft) -> bool {
    PinnedNote::from_draft(draft).is_some_and(|note| reviewed.get(id) != Some(&note))
}

/// Replaces an unreviewed pinned note with its reviewed copy, or unpins it if it has none.
pub fn apply_review(reviewed: &PinnedNotes, mut note: Note) -> Note {
    if needs_review(reviewed, &note.id, &note.draft) {
        match reviewed.get(&note.id).cloned() {
            Some(PinnedNote { title, kind, text }) => {
                note.draft = NoteDraft { title, kind, text, ..note.draft }
            }
            None => note.draft.pinned = false,
        }
    }
    note
}

/// Returns a heading and a diff for each note in `current` that is new or changed.
pub fn describe_changes(reviewed: &PinnedNotes, current: &PinnedNotes) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    for (id, note) in current.iter().filter(|(id, note)| reviewed.get(*id) != Some(note)) {
        lines.push(DiffLine { kind: DiffKind::Heading, text: format!("{id}.md") });
        lines.extend(diff::compare_lines(
            &reviewed.get(id).map(PinnedNote::render).unwrap_or_default(),
            &note.render(),
        ));
    }
    lines
}
