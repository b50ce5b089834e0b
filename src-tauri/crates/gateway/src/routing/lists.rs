//! The lists that a caller is served, and the way back from what is in them to its server.

use super::deferred::SEARCH;
use super::{CallKind, Route, RoutingTable, ServerBinding};
use postern_mcp::catalog::{ListKind, Listed, fits_template};
use postern_mcp::{Era, Json};
use postern_policy::groups::TOOLS;
use postern_policy::server_of;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

const MAX_CACHED_LIST_COUNT: usize = 8;
/// A URI that an earlier server also lists is served as this, the server's name, a slash, and the URI.
const SECOND_OWNER: &str = "postern-resource://";

impl RoutingTable {
    /// One complete page. `client` is the name that the client gives itself.
    pub fn list(&self, kind: ListKind, era: Era, client: &str) -> Json {
        match kind {
            ListKind::Tools => self.tools(era, &client.to_lowercase()),
            ListKind::Prompts => {
                let shown =
                    self.get_routes(CallKind::Prompt).iter().filter(|(_, route)| self.is_visible(route));
                Json::list(
                    &shown
                        .filter_map(|(name, route)| renamed(route.get_effective_definition()?, "name", name))
                        .collect::<Vec<_>>(),
                )
            }
            ListKind::Resources | ListKind::Templates => {
                let mut seen = HashSet::new();
                let served =
                    self.resources(kind).filter_map(|(binding, item)| match seen.insert(&item.key) {
                        true => Some(item.definition.clone()),
                        false => renamed(
                            &item.definition,
                            kind.key(),
                            &format!("{SECOND_OWNER}{}/{}", binding.name, item.key),
                        ),
                    });
                Json::list(&served.collect::<Vec<_>>())
            }
        }
    }

    fn tools(&self, era: Era, client: &str) -> Json {
        let mut last = self.tool_lists.lock();
        if let Some((_, _, list)) =
            last.iter().find(|(for_era, for_client, _)| (*for_era, &**for_client) == (era, client))
        {
            return list.clone();
        }
        let servers = self.deferred_lines();
        let offered = self.listed_tools().filter_map(|(name, route)| {
            if server_of(&route.id) == TOOLS && servers.is_empty() {
                return None;
            }
            if &*route.id == SEARCH {
                let definition = route.tool.as_ref()?.get_effective_tool().offered(name, era);
                return renamed(
                    &definition,
                    "description",
                    &(definition.object()?.string("description")? + &*servers),
                );
            }
            let (tool, remote) =
                (route.tool.as_ref()?.get_effective_tool(), route.declaration.entry.target.is_remote());
            (!tool.flaws.iter().any(|flaw| flaw.troubles(client, remote))).then(|| tool.offered(name, era))
        });
        let made = Json::list(&offered.collect::<Vec<_>>());
        // Most clients get the same, and then share its memory.
        let list = last.iter().map(|(_, _, list)| list).find(|list| **list == made).cloned().unwrap_or(made);
        last.insert(0, (era, client.to_owned(), list.clone()));
        last.truncate(MAX_CACHED_LIST_COUNT);
        list
    }

    fn listed_tools(&self) -> impl Iterator<Item = (&String, &Route)> {
        self.get_routes(CallKind::Tool)
            .iter()
            .filter(|(_, route)| !self.is_deferred(route) && self.is_visible(route))
    }

    /// Changes whenever that list does.
    pub fn digest(&self, kind: ListKind) -> u64 {
        *self.digests[kind as usize].get_or_init(|| self.hash(kind))
    }

    fn hash(&self, kind: ListKind) -> u64 {
        let mut hasher = DefaultHasher::new();
        // A server that has never listed does so when the client asks, so the client must hear of it.
        self.list_usable_servers()
            .filter(|(binding, _)| binding.catalog.is_none())
            .for_each(|(_, declaration)| declaration.list_key.hash(&mut hasher));
        match kind {
            ListKind::Tools => {
                self.deferred_lines().hash(&mut hasher);
                self.listed_tools().for_each(|(name, route)| {
                    (name, route.tool.as_ref().map(|tool| &tool.get_effective_tool().definition))
                        .hash(&mut hasher)
                });
            }
            _ => self.list(kind, Era::Modern, "").hash(&mut hasher),
        }
        hasher.finish()
    }

    fn readable(&self) -> impl Iterator<Item = &ServerBinding> {
        self.get_routes(CallKind::Resource)
            .iter()
            .filter(|(_, route)| self.is_visible(route))
            .filter_map(|(server, _)| self.bindings.get(server))
    }

    fn resources(&self, kind: ListKind) -> impl Iterator<Item = (&ServerBinding, &Listed)> {
        self.readable().flat_map(move |binding| {
            binding
                .catalog
                .iter()
                .flat_map(move |catalog| catalog.listed(kind))
                .map(move |item| (binding, item))
        })
    }

    /// The server that a URI or template belongs to, and what it is called there.
    pub fn owner_of<'a>(&self, uri: &'a str) -> Option<(&ServerBinding, &'a str)> {
        if let Some((server, own)) = uri.strip_prefix(SECOND_OWNER).and_then(|rest| rest.split_once('/')) {
            return Some((self.bindings.get(server)?, own));
        }
        let all = || self.resources(ListKind::Resources).chain(self.resources(ListKind::Templates));
        let listed = all()
            .find(|(_, item)| item.key == uri)
            .or_else(|| self.resources(ListKind::Templates).find(|(_, item)| fits_template(&item.key, uri)));
        // A tool may link to a resource that is in no list. That is sent on only if one server can be meant.
        let same_scheme = all()
            .filter(|(_, item)| item.key.split(':').next() == uri.split(':').next())
            .map(|(binding, _)| binding);
        let owner = listed
            .map(|(binding, _)| binding)
            .or_else(|| sole(same_scheme))
            .or_else(|| sole(self.readable()));
        Some((owner?, uri))
    }

    pub fn instructions(&self) -> Option<String> {
        let parts = self.list_usable_servers().filter_map(|(binding, _)| {
            let text = self.get_prompts(binding).last()?.get_effective_instructions()?;
            Some(if self.uses_unprefixed_names {
                text
            } else {
                format!("# {0} (tools named {0}__…)\n\n{text}", binding.name)
            })
        });
        Some(parts.collect::<Vec<_>>().join("\n\n")).filter(|text| !text.is_empty())
    }
}

fn renamed(definition: &Json, key: &'static str, name: &str) -> Option<Json> {
    Some(definition.object()?.with(key, Json::of(name)).to_json())
}

fn sole<'a>(mut bindings: impl Iterator<Item = &'a ServerBinding>) -> Option<&'a ServerBinding> {
    let first = bindings.next()?;
    bindings.all(|other| other.name == first.name).then_some(first)
}
