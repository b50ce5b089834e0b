data! {
    pub struct Knowledge {
        pub folder: String,
        /// Pinned ones first, then by title; for a search, the best first.
        pub notes: Vec<Note>,
        pub types: Vec<NoteType>,
        /// The files that cannot be read, and why.
        pub problems: Vec<String>,
        /// The ids of pinned notes that changed outside Postern. Runs get their reviewed copy, if there is one.
        pub unreviewed: Vec<String>,
        /// The profiles whose clients are not offered the `knowledge` tools.
        pub unshared: Vec<String>,
    }

    pub struct Note {
        /// Its file's name, without `.md`.
        pub id: String,
        #[serde(flatten)]
        pub draft: NoteDraft,
        pub updated: i64,
        /// Names the file's present text.
        pub digest: String,
    }

    pub struct NoteVersion {
        pub id: String,
        pub digest: String,
    }

    pub struct NoteDraft {
        pub title: String,
        #[serde(rename = "type")]
        pub kind: String,
        /// It goes into each run's context.
        pub pinned: bool,
        /// It stays on disk, and no agent or client sees it.
        pub retired: bool,
        /// Markdown.
        pub text: String,
    }

    pub struct NoteType {
        pub name: String,
        pub description: String,
        /// Retired ones aside.
        pub notes: usize,
    }

    /// Something that a run found worth keeping, until the user makes a note of it or dismisses it.
    pub struct Fact {
        pub id: u64,
        pub at: i64,
        pub conversation: u64,
        pub by: String,
        pub text: String,
        /// A later run found that it no longer holds.
        pub stale: bool,
        /// The note that it would make.
        pub note: NoteDraft,
    }
}
