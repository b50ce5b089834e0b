use super::Command;
use super::entries::free_name;
use crate::chat::facts;
use crate::knowledge::{self, NoteRepository};
use postern_api::*;
use postern_config::{edit, read_text};
use postern_store::{path_to_string, run_blocking};

impl KnowledgeCommands for Command {
    async fn list_notes(&self, ListNotes { text }: ListNotes) -> Result<Knowledge> {
        let routing_table = self.caller.get_routing_table().await;
        let repository = NoteRepository::of(&self.service.note_reviews, &routing_table)?;
        // Until the notes directory exists, its nearest ancestor reports its creation.
        if let Some(directory) = repository.folder.ancestors().find(|path| path.is_dir()) {
            self.service.file_watcher.watch_directory(directory);
        }
        let lacks_tools = |name: &&str| {
            routing_table.config.profile(name).is_ok_and(|profile| !profile.reaches("knowledge"))
        };
        let unshared =
            routing_table.config.profile_names().into_iter().filter(lacks_tools).map(str::to_owned).collect();
        run_blocking(move || {
            let (notes, problems) = repository.all();
            let (folder, types) = (path_to_string(&repository.folder), knowledge::types(&notes));
            let unreviewed = notes
                .iter()
                .filter(|note| repository.needs_review(note))
                .map(|note| note.id.clone())
                .collect();
            Ok(Knowledge {
                unreviewed,
                folder,
                types,
                notes: knowledge::search(notes, &text),
                problems,
                unshared,
            })
        })
        .await
    }

    async fn save_note(&self, SaveNote { replaces, draft, fact }: SaveNote) -> Result<Note> {
        let repository =
            NoteRepository::of(&self.service.note_reviews, &*self.caller.get_routing_table().await)?;
        // Notes are committed and given to models, and masking one would change what its author wrote.
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        if [&draft.title, &draft.kind, &draft.text]
            .iter()
            .any(|&text| self.service.redactor.redact(text) != *text)
        {
            return Err(Error::invalid("the note holds the value of a stored secret; take it out"));
        }
        let root = repository.root.clone();
        let note = run_blocking(move || {
            let is_taken = |id: &str| repository.folder.join(format!("{id}.md")).symlink_metadata().is_ok();
            let new = || (free_name(&knowledge::id_for(&draft.title), is_taken), knowledge::digest(""));
            let (id, digest) = replaces.map_or_else(new, |NoteVersion { id, digest }| (id, digest));
            let path = repository.path(&id)?;
            let before = read_text(&path).map_err(Error::failed)?;
            if knowledge::digest(&before) != digest
                || !edit::replace(&path, &before, &knowledge::written(&id, &before, &draft)?)?
            {
                return Err(edit::EditError::Stale(format!("the note `{id}`")).into());
            }
            repository.read(&id)
        });
        let note = note.await?;
        self.service.note_reviews.accept_note(self.service, &root, &note.id, &note.draft).await?;
        if let Some(id) = fact {
            self.dismiss_fact(DismissFact { id, dismissed: true }).await?;
        }
        Ok(note)
    }

    async fn list_facts(&self, _: ListFacts) -> Result<Vec<Fact>> {
        match self.caller.workspace().map(path_to_string).filter(|_| self.service.chat.exists()) {
            Some(workspace) => {
                self.service.chat.with(move |database| facts::list(database, &workspace)).await
            }
            None => Ok(Vec::new()),
        }
    }

    async fn dismiss_fact(&self, DismissFact { id, dismissed }: DismissFact) -> Result<()> {
        let found = self
            .service
            .chat
            .change(self.service, move |database| facts::set(database, id, "dismissed", dismissed));
        found.await?.then_some(()).ok_or_else(|| Error::not_found(format!("there is no fact {id}")))
    }
}
