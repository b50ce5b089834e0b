//! A workspace's notes: Markdown files in its `.postern/knowledge`, which count once it is trusted.

use crate::note_reviews::{self, PinnedNotes};
use postern_api::{Error, Note, NoteDraft, NoteType, Result};
use postern_config::{read_text, real_path};
use postern_gateway::RoutingTable;
use postern_store::{Fingerprint, path_to_string};
use postern_tools::markdown::{front_matter, rewritten};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "knowledge";
pub const DEFAULT_TYPE: &str = "fact";
const TYPES: [(&str, &str); 5] = [
    (DEFAULT_TYPE, "Something that is so"),
    ("decision", "What was decided, and why"),
    ("convention", "How things are done here"),
    ("how-to", "The steps of a job"),
    ("pitfall", "What goes wrong, and what to do instead"),
];
const MAX_NOTE_BYTES: usize = 256 << 10;
const MAX_PINNED_BYTES: usize = 32 << 10;
const MAX_ID_LENGTH: usize = 60;

#[derive(Clone)]
pub struct NoteRepository {
    pub root: PathBuf,
    pub folder: PathBuf,
    /// `None` if every pinned note counts, as it does for a caller that sets `POSTERN_TRUST_WORKSPACE`.
    reviewed: Option<PinnedNotes>,
}

impl NoteRepository {
    pub fn of(note_reviews: &crate::note_reviews::NoteReviews, routing_table: &RoutingTable) -> Result<Self> {
        let root = routing_table.launch_context.workspace.as_ref().ok_or_else(|| {
            Error::invalid(
                "notes belong to a workspace: go to a project's folder, or name one with --workspace",
            )
        })?;
        if !routing_table.launch_context.trusted {
            return Err(untrusted(root));
        }
        let reviewed =
            (!routing_table.launch_context.trusted_by_caller).then(|| note_reviews.get_reviewed(root));
        Ok(Self { reviewed, ..Self::in_trusted(root) })
    }

    pub fn in_trusted(root: &Path) -> Self {
        Self { root: root.to_owned(), folder: root.join(".postern").join(FOLDER), reviewed: None }
    }

    /// A link that a `git pull` brought must not lead to a key, or out of the workspace.
    pub fn path(&self, id: &str) -> Result<PathBuf> {
        if id.is_empty() || id.starts_with('.') || id.contains(['/', '\\', ':', '\0']) {
            return Err(Error::invalid(format!("`{id}` is not a note's id")));
        }
        let path = self.folder.join(format!("{id}.md"));
        let is_note = |real: PathBuf| {
            real.starts_with(&self.root) && real.extension().is_some_and(|ending| ending == "md")
        };
        match real_path(&path).is_some_and(is_note) {
            true => Ok(path),
            false => Err(Error::failed(format!(
                "{}: it leads to no Markdown file in the workspace",
                path_to_string(&path)
            ))),
        }
    }

    pub fn read(&self, id: &str) -> Result<Note> {
        let path = self.path(id)?;
        let file = path.metadata().map_err(|_| Error::not_found(format!("there is no note `{id}`")))?;
        if file.len() > MAX_NOTE_BYTES as u64 {
            return Err(Error::failed(format!("{}: it is over the limit of 256 KiB", path_to_string(&path))));
        }
        let text = read_text(&path).map_err(Error::failed)?;
        let updated =
            file.modified().ok().and_then(|at| jiff::Timestamp::try_from(at).ok()).unwrap_or_default();
        let draft = parse(id, &text)
            .map_err(|reason| Error::failed(format!("{}: {reason}", path_to_string(&path))))?;
        Ok(Note { id: id.to_owned(), draft, updated: updated.as_millisecond(), digest: digest(&text) })
    }

    /// Pinned ones first, then by title; and what is wrong with the files that are left out.
    pub fn all(&self) -> (Vec<Note>, Vec<String>) {
        let (mut notes, mut problems) = (Vec::new(), Vec::new());
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            match entry.file_name().to_string_lossy().strip_suffix(".md") {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                Some(id) => {
                    self.read(id).map_or_else(|error| problems.push(error.message), |note| notes.push(note))
                }
                None if entry.path().is_dir() => problems
                    .push(format!("{}: notes in a folder are not read", path_to_string(&entry.path()))),
                None if [".md", ".markdown"]
                    .iter()
                    .any(|ending| entry.file_name().to_string_lossy().to_lowercase().contains(ending))
                    && !path_to_string(&entry.path()).ends_with('~') =>
                {
                    problems.push(format!(
                        "{}: only a name that ends in .md is read",
                        path_to_string(&entry.path())
                    ))
                }
                None => {}
            }
        }
        notes.sort_by_cached_key(|note| {
            (!note.draft.pinned, note.draft.title.to_lowercase(), note.id.clone())
        });
        (notes, problems)
    }

    /// Those that agents and clients see.
    pub fn current(&self) -> Vec<Note> {
        self.all()
            .0
            .into_iter()
            .filter(|note| !note.draft.retired)
            .map(|note| self.apply_review(note))
            .collect()
    }

    /// Returns `note` as agents and clients see it.
    pub fn apply_review(&self, note: Note) -> Note {
        match &self.reviewed {
            Some(reviewed) => note_reviews::apply_review(reviewed, note),
            None => note,
        }
    }

    pub fn needs_review(&self, note: &Note) -> bool {
        self.reviewed
            .as_ref()
            .is_some_and(|reviewed| note_reviews::needs_review(reviewed, &note.id, &note.draft))
    }

    /// The pinned notes, for a run's context.
    pub fn briefing(&self) -> Option<String> {
        let (mut parts, mut room, mut left_out) = (Vec::new(), MAX_PINNED_BYTES, Vec::new());
        for Note { id, draft, .. } in self.current().into_iter().filter(|note| note.draft.pinned) {
            let part = format!("## {} ({})\n\n{}", draft.title, draft.kind, draft.text.trim());
            match room.checked_sub(part.len()) {
                Some(rest) => (room, _) = (rest, parts.push(part)),
                None => left_out.push(id),
            }
        }
        parts.extend(
            (!left_out.is_empty())
                .then(|| format!("Too long to show here, for knowledge_get: {}", left_out.join(", "))),
        );
        (!parts.is_empty())
            .then(|| format!("The user has pinned these notes for this workspace.\n\n{}", parts.join("\n\n")))
    }
}

/// True if a change at `path` can affect a workspace's notes.
pub fn is_note_path(path: &Path) -> bool {
    path.ancestors().take(2).any(|path| path.ends_with(FOLDER) || path.ends_with(".postern"))
}

pub fn untrusted(root: &Path) -> Error {
    Error {
        message: format!("the notes need trust in {}; review it with `postern trust`", path_to_string(root)),
        ..postern_workspace::create_untrusted_error(root)
    }
}

pub fn digest(text: &str) -> String {
    Fingerprint::of(&text).to_hex()
}

pub fn id_for(title: &str) -> String {
    let lower = title.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let id: String = words.join("-").chars().take(MAX_ID_LENGTH).collect();
    if id.is_empty() { "note".into() } else { id.trim_end_matches('-').into() }
}

/// A file with no front matter is a note too.
pub fn parse(id: &str, file: &str) -> Result<NoteDraft, String> {
    let (head, text) = front_matter(file);
    let value = |key: &str| {
        let (_, value) = head
            .as_object()?
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .filter(|(_, value)| !value.is_null())?;
        Some(value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned()))
            .filter(|text| !text.is_empty())
    };
    let flag = |key: &str| match value(key).unwrap_or_default().to_lowercase().as_str() {
        "true" | "yes" => Ok(true),
        "false" | "no" | "" => Ok(false),
        _ => Err(format!("`{key}` must be true or false")),
    };
    let heading = text.lines().find(|line| !line.trim().is_empty()).and_then(|line| line.strip_prefix("# "));
    Ok(NoteDraft {
        title: value("title").unwrap_or_else(|| heading.unwrap_or(id).trim().to_owned()),
        kind: value("type").map_or(DEFAULT_TYPE.into(), |kind| kind.to_lowercase()),
        pinned: flag("pinned")?,
        retired: flag("retired")?,
        text,
    })
}

/// The file with this draft in it. What is the same stays as it was written.
pub fn written(id: &str, file: &str, draft: &NoteDraft) -> Result<String> {
    let (title, kind) =
        (draft.title.split_whitespace().collect::<Vec<_>>().join(" "), draft.kind.trim().to_lowercase());
    for (field, is_wrong, reason) in [
        ("title", title.is_empty(), "a note needs a title"),
        ("type", kind.is_empty() || kind.contains(char::is_whitespace), "a note's type is one word"),
        (
            "text",
            title.len() + kind.len() + draft.text.len() > MAX_NOTE_BYTES / 2,
            "a note that is written here has up to 128 KiB",
        ),
    ] {
        if is_wrong {
            return Err(Error::invalid(reason).in_field(field));
        }
    }
    let old = parse(id, file).map_err(Error::failed)?;
    let new_text = (old.text.trim() != draft.text.trim()).then_some(&*draft.text);
    // The title may have come from the heading, which a new text changes.
    let keys: [(&str, bool, Value); 4] = [
        (
            "title",
            file.is_empty()
                || old.title != title
                || (new_text.is_some() && front_matter(file).0["title"].is_null()),
            json!(title),
        ),
        ("type", file.is_empty() || old.kind != kind, json!(kind)),
        ("pinned", old.pinned != draft.pinned, json!(draft.pinned)),
        ("retired", old.retired != draft.retired, json!(draft.retired)),
    ];
    let changed: Vec<_> =
        keys.into_iter().filter(|(_, differs, _)| *differs).map(|(key, _, value)| (key, value)).collect();
    Ok(if changed.is_empty() && new_text.is_none() {
        file.to_owned()
    } else {
        rewritten(file, &changed, new_text)
    })
}

/// The usual ones, then any other that a note has.
pub fn types(notes: &[Note]) -> Vec<NoteType> {
    let mut types: indexmap::IndexMap<&str, (&str, usize)> =
        TYPES.map(|(name, description)| (name, (description, 0))).into();
    notes
        .iter()
        .filter(|note| !note.draft.retired)
        .for_each(|note| types.entry(&note.draft.kind).or_default().1 += 1);
    types
        .into_iter()
        .map(|(name, (description, notes))| NoteType {
            name: name.into(),
            description: description.into(),
            notes,
        })
        .collect()
}

/// The best first. Without any word, all of them.
pub fn search(notes: Vec<Note>, query: &str) -> Vec<Note> {
    if query.trim().is_empty() {
        return notes;
    }
    let document = |Note { id, draft, .. }: &Note| postern_search::Document {
        name: draft.title.clone(),
        group: draft.kind.clone(),
        text: draft.text.clone(),
        details: id.clone(),
    };
    let index = postern_search::Index::new(&notes.iter().map(document).collect::<Vec<_>>());
    index.search(query, notes.len()).into_iter().map(|at| notes[at].clone()).collect()
}
