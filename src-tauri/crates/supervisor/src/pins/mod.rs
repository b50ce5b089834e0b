//! The reviewed definition of each tool and prompt, by config file and server name.

mod prompts;

pub use prompts::PinnedPrompt;

use parking_lot::Mutex;
use postern_api::{ChangeKind, DiffLine, Error, ErrorCode, Result, ToolChange, Topic, diff};
use postern_config::ServerEntry;
use postern_credentials::Redactor;
use postern_mcp::catalog::{Catalog, Tool};
use postern_mcp::{Era, Json, revision};
use postern_store::{EventBus, Fingerprint, JsonStore};
use prompts::PromptPins;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

pub struct PinStore {
    directory: PathBuf,
    redactor: Arc<Redactor>,
    events: Arc<EventBus>,
    servers: Mutex<HashMap<Fingerprint, Arc<ServerPins>>>,
}

/// `tools` and `prompts` are `None` until the server's first catalog.
struct ServerPins {
    events: Arc<EventBus>,
    tools: JsonStore<Option<ToolPins>>,
    prompts: JsonStore<Option<PromptPins>>,
}

/// The pins of a removed server, kept for Undo.
pub struct RemovedPins {
    server_pins: Arc<ServerPins>,
    tools: Option<ToolPins>,
    prompts: Option<PromptPins>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ToolPins {
    file: String,
    server: String,
    tools: BTreeMap<String, Pin>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pin {
    /// The server's own JSON text, with secrets masked.
    definition: String,
    /// A server may describe its output differently in the other era.
    modern: bool,
}

/// A tool, compared with its pin.
#[derive(Clone)]
pub struct PinnedTool {
    pub current: Arc<Tool>,
    /// The pinned definition, where it differs.
    pub pinned: Option<Arc<Tool>>,
    pub change: Option<ChangeKind>,
}

impl PinStore {
    pub fn new(directory: PathBuf, redactor: Arc<Redactor>, events: Arc<EventBus>) -> Self {
        Self { directory, redactor, events, servers: Mutex::default() }
    }

    fn get_server_pins(&self, file: &str, server: &str) -> Arc<ServerPins> {
        let key = Fingerprint::of(&(file, server));
        let open = || ServerPins {
            events: self.events.clone(),
            tools: open_pin_file(self.directory.join(format!("{}.json", key.to_hex()))),
            prompts: open_pin_file(self.directory.join(format!("{}.prompts.json", key.to_hex()))),
        };
        self.servers.lock().entry(key).or_insert_with(|| Arc::new(open())).clone()
    }

    /// An agent's own server shares no pins with another of its name.
    fn get_entry_pins(&self, entry: &ServerEntry) -> Arc<ServerPins> {
        let owner = entry.agent.as_ref().map(|agent| format!("{agent}.")).unwrap_or_default();
        self.get_server_pins(&entry.place.file, &(owner + &entry.name))
    }

    /// Pins a server's first list. With `review_changes = false`, pins every list.
    pub async fn pin_catalog(&self, entry: &ServerEntry, catalog: &Catalog) -> Result<()> {
        let pins = self.get_entry_pins(entry);
        let accepts_changes = !entry.options.reviews_changes();
        if accepts_changes || pins.tools.get().is_none() {
            pins.pin_tools(&self.redactor, entry, catalog, |_| true).await?;
        }
        if accepts_changes || pins.prompts.get().is_none() {
            pins.pin_prompts(&self.redactor, catalog, |_| true).await?;
        }
        Ok(())
    }

    /// Pins the items of `catalog` that have one of `digests`. Fails if any of them is no longer listed.
    pub async fn accept(
        &self,
        entry: &ServerEntry,
        catalog: &Catalog,
        digests: BTreeSet<String>,
    ) -> Result<()> {
        let tool_digests = catalog.tools.iter().map(|tool| get_tool_digest(tool));
        let current_digests: BTreeSet<String> =
            tool_digests.chain(prompts::list_items(catalog).map(|item| item.get_digest())).collect();
        if !digests.is_subset(&current_digests) {
            return Err(Error::new(ErrorCode::Stale, "its tools have changed again; review them once more"));
        }
        let pins = self.get_entry_pins(entry);
        pins.pin_tools(&self.redactor, entry, catalog, |digest| digests.contains(digest)).await?;
        pins.pin_prompts(&self.redactor, catalog, |digest| digests.contains(digest)).await
    }

    /// True if a server of this name has listed its tools, and has not been removed through Postern since.
    pub fn contains(&self, file: &str, server: &str) -> bool {
        self.get_server_pins(file, server).tools.get().is_some()
    }

    pub async fn remove(&self, file: &str, server: &str) -> Result<RemovedPins> {
        let server_pins = self.get_server_pins(file, server);
        let tools = replace_pins(&server_pins.tools, None).await?;
        let prompts = replace_pins(&server_pins.prompts, None).await?;
        Ok(RemovedPins { server_pins, tools, prompts })
    }

    pub fn compare_prompts(&self, entry: &ServerEntry, catalog: &Catalog) -> Vec<PinnedPrompt> {
        let items = prompts::list_items(catalog);
        match &*self.get_entry_pins(entry).prompts.get() {
            Some(pins) if entry.options.reviews_changes() => {
                items.map(|item| pins.compare(&self.redactor, item)).collect()
            }
            _ => items.collect(),
        }
    }

    pub fn compare_tools(&self, entry: &ServerEntry, catalog: &Catalog) -> Vec<PinnedTool> {
        let stored = self.get_entry_pins(entry).tools.get();
        let pins = stored.as_ref().as_ref().filter(|_| entry.options.reviews_changes());
        let compare_with_pin = |current: &Arc<Tool>| {
            let (change, pin) = match pins.map(|pins| pins.tools.get(&current.name)) {
                None => (None, None),
                Some(None) => (Some(ChangeKind::New), None),
                Some(Some(pin)) => {
                    (compare_tool(&self.redactor, pin, current, is_modern(catalog)), Some(pin))
                }
            };
            let pinned =
                pin.filter(|_| change.is_some()).and_then(|pin| Json::from_text(&pin.definition).ok());
            PinnedTool {
                current: current.clone(),
                pinned: pinned.map(|pinned| Arc::new(Tool::new(current.name.clone(), pinned))),
                change,
            }
        };
        catalog.tools.iter().map(compare_with_pin).collect()
    }
}

impl ServerPins {
    async fn pin_tools(
        &self,
        redactor: &Redactor,
        entry: &ServerEntry,
        catalog: &Catalog,
        is_selected: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let insert = |pinned: &mut Option<ToolPins>| {
            let pinned = pinned.get_or_insert_with(|| ToolPins {
                file: entry.place.file.clone(),
                server: entry.name.clone(),
                tools: BTreeMap::new(),
            });
            for tool in catalog.tools.iter().filter(|tool| is_selected(&get_tool_digest(tool))) {
                let definition = redactor.redact(tool.definition.text());
                pinned.tools.insert(tool.name.clone(), Pin { definition, modern: is_modern(catalog) });
            }
            Ok(())
        };
        self.tools.update(insert).await?;
        self.events.invalidate(Topic::Servers);
        Ok(())
    }

    async fn pin_prompts(
        &self,
        redactor: &Redactor,
        catalog: &Catalog,
        is_selected: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let insert = |pins: &mut Option<PromptPins>| {
            pins.get_or_insert_default().insert(redactor, catalog, is_selected);
            Ok(())
        };
        self.prompts.update(insert).await?;
        self.events.invalidate(Topic::Servers);
        Ok(())
    }
}

impl RemovedPins {
    pub async fn restore(&self) -> Result<()> {
        replace_pins(&self.server_pins.tools, self.tools.clone()).await?;
        replace_pins(&self.server_pins.prompts, self.prompts.clone()).await?;
        self.server_pins.events.invalidate(Topic::Servers);
        Ok(())
    }
}

/// If the file cannot be read, nothing counts as reviewed.
fn open_pin_file<T: Clone + Default + Serialize + DeserializeOwned>(path: PathBuf) -> JsonStore<Option<T>> {
    JsonStore::open(path.clone()).unwrap_or_else(|error| {
        tracing::warn!(%error, "ignoring an unreadable pin file");
        JsonStore::new(path, Some(T::default()))
    })
}

/// Returns the previous value. Writes no file for a server that has no pins and gets none.
async fn replace_pins<T: Clone + Serialize + DeserializeOwned>(
    store: &JsonStore<Option<T>>,
    pins: Option<T>,
) -> Result<Option<T>> {
    if pins.is_none() && store.get().is_none() {
        return Ok(None);
    }
    store.update(|stored| Ok(std::mem::replace(stored, pins))).await
}

impl PinnedTool {
    pub fn get_effective_tool(&self) -> &Arc<Tool> {
        self.pinned.as_ref().unwrap_or(&self.current)
    }

    pub fn is_read_only(&self) -> bool {
        self.current.read_only && self.get_effective_tool().read_only
    }

    pub fn describe_change(&self, redactor: &Redactor, id: &str) -> Option<ToolChange> {
        let pinned = self.pinned.as_ref().map(|tool| &tool.definition);
        Some(ToolChange {
            id: id.to_owned(),
            kind: self.change?,
            diff: describe_definition_change(redactor, pinned, &self.current.definition),
            digest: get_tool_digest(&self.current),
        })
    }
}

fn describe_definition_change(redactor: &Redactor, pinned: Option<&Json>, current: &Json) -> Vec<DiffLine> {
    let format_definition = |definition: &Json| {
        let mut value: Value = serde_json::from_str(&redactor.redact(definition.text())).unwrap_or_default();
        value.sort_all_objects();
        format!("{value:#}\n")
    };
    diff::compare_lines(&pinned.map(format_definition).unwrap_or_default(), &format_definition(current))
}

pub fn get_tool_digest(tool: &Tool) -> String {
    Fingerprint::of(&tool.definition.text()).to_hex()
}

fn is_modern(catalog: &Catalog) -> bool {
    revision::known(&catalog.hello.revision).is_some_and(|revision| Era::of(revision) == Era::Modern)
}

fn compare_tool(redactor: &Redactor, pin: &Pin, current: &Tool, modern: bool) -> Option<ChangeKind> {
    let members = ["title", "description", "inputSchema", "annotations", "outputSchema"];
    // A server may describe its output differently in the other protocol generation.
    let member_count = members.len() - usize::from(pin.modern != modern);
    compare_definitions(redactor, &pin.definition, current.definition.text(), &members[..member_count])
}

/// Compares the given top-level members of two definitions. Secrets are masked in `pinned_text`.
fn compare_definitions(
    redactor: &Redactor,
    pinned_text: &str,
    text: &str,
    member_names: &[&str],
) -> Option<ChangeKind> {
    // A stored pin may have had common values, such as `postgres`, masked too.
    if pinned_text == text
        || pinned_text == redactor.redact(text)
        || pinned_text == redactor.redact_diagnostic(text)
    {
        return None;
    }
    let read = |text: &str| {
        let definition: Value = serde_json::from_str(&redactor.redact(text)).ok()?;
        let mut compared: Value = member_names
            .iter()
            .filter_map(|member_name| Some((*member_name, definition.get(member_name)?.clone())))
            .collect();
        normalize_definition(&mut compared, false);
        Some(compared)
    };
    let (Some(mut pinned_value), Some(mut current_value)) = (read(pinned_text), read(text)) else {
        return Some(ChangeKind::Changed);
    };
    if pinned_value == current_value {
        return None;
    }
    normalize_definition(&mut pinned_value, true);
    normalize_definition(&mut current_value, true);
    Some(if pinned_value == current_value { ChangeKind::Reworded } else { ChangeKind::Changed })
}

/// Sorts `required`, whose order some servers randomize. With `remove_descriptions`, removes titles and descriptions.
fn normalize_definition(value: &mut Value, remove_descriptions: bool) {
    match value {
        Value::Object(members) => {
            members.retain(|key, value| {
                !(remove_descriptions && value.is_string() && matches!(key.as_str(), "title" | "description"))
            });
            if let Some(Value::Array(names)) = members.get_mut("required") {
                names.sort_by_key(Value::to_string);
            }
            let is_literal_value = |key: &str| matches!(key, "default" | "const" | "enum");
            for (key, member) in members {
                if !is_literal_value(key) {
                    normalize_definition(member, remove_descriptions);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                normalize_definition(item, remove_descriptions);
            }
        }
        _ => {}
    }
}
