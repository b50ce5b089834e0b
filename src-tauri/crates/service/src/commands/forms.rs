//! Servers from the catalog and from bundles, each of which has a form to fill in.

use super::Command;
use super::entries::free_name;
use postern_api::*;
use postern_clients::forms::{Bundle, Form, fill_listing};
use postern_config::sensitive;
use postern_store::{path_to_string, run_blocking};
use std::path::Path;

impl FormCommands for Command {
    async fn sync_catalog(&self, input: SyncCatalog) -> Result<()> {
        let report = |done| drop(self.events.try_send(Event::Progress { done, total: 0 }));
        self.service.catalog.sync(self.service, &self.machine().await.env, input.force, report).await
    }

    async fn search_catalog(&self, input: SearchCatalog) -> Result<CatalogPage> {
        self.service.catalog.search(self.service, &input.words, input.limit).await
    }

    async fn read_form(&self, input: ReadForm) -> Result<ServerForm> {
        self.go_through(input.source, Form::default()).await.map(|(form, ..)| form)
    }

    async fn fill_form(&self, FillForm { source, answers }: FillForm) -> Result<ServerDraft> {
        let (_, mut draft, faults) = self.go_through(source, Form::with(answers)).await?;
        if let Some((key, fault)) = faults.into_iter().next() {
            return Err(Error::invalid(fault).in_field(&key));
        }
        let routing_table = self.caller.get_routing_table().await;
        draft.name = free_name(&draft.name, |name| routing_table.get_server(name).is_ok());
        Ok(draft)
    }
}

impl Command {
    async fn go_through(
        &self,
        source: FormSource,
        mut form: Form,
    ) -> Result<(ServerForm, ServerDraft, Vec<(String, String)>)> {
        let (title, description, version, needs, draft) = match source {
            FormSource::Catalog { name, way } => {
                let (listing, entry) = self.service.catalog.listing(self.service, name).await?;
                (
                    entry.title,
                    entry.description,
                    entry.version,
                    Vec::new(),
                    fill_listing(&listing, way, &mut form),
                )
            }
            FormSource::Bundle { path } => {
                let bundle = self.open_bundle(path).await?;
                let text = |keys: &[&str]| {
                    keys.iter().find_map(|key| bundle.manifest[key].as_str()).unwrap_or_default().to_owned()
                };
                let draft = bundle.fill(&mut form, self.caller.get_home_directory().unwrap_or("".as_ref()));
                (
                    text(&["display_name", "name"]),
                    text(&["description"]),
                    text(&["version"]),
                    bundle.runtimes(),
                    draft,
                )
            }
        };
        let draft = draft.map_err(Error::failed)?;
        let target = sensitive::redacted_line(&draft.target);
        Ok((
            ServerForm {
                title,
                description,
                version,
                needs,
                target,
                fields: form.fields.into_values().collect(),
            },
            draft,
            form.faults,
        ))
    }

    pub(super) async fn open_bundle(&self, path: String) -> Result<Bundle> {
        let (path, bundles) =
            (self.caller.folder.clone().unwrap_or_default().join(path), self.service.home.folder("bundles")?);
        run_blocking(move || Bundle::open(Path::new(&path_to_string(&path)), &bundles).map_err(Error::failed))
            .await
    }
}
