//! Asks a server for a list, page after page.

use crate::revision::error_code;
use crate::upstream::Upstream;
use crate::{Failure, Json, MAX_MESSAGE_BYTES, Object};
use rmcp::model::{ErrorCode, ServerCapabilities};
use std::collections::HashSet;
use std::sync::Arc;

const MAX_ITEM_COUNT: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl ListKind {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Prompts, Self::Resources, Self::Templates];

    pub fn method(self) -> &'static str {
        ["tools/list", "prompts/list", "resources/list", "resources/templates/list"][self as usize]
    }

    /// The notification that says that it changed.
    pub fn changed(self) -> &'static str {
        match self {
            Self::Tools => "notifications/tools/list_changed",
            Self::Prompts => "notifications/prompts/list_changed",
            Self::Resources | Self::Templates => "notifications/resources/list_changed",
        }
    }

    /// The member of the result that holds the items.
    pub fn member(self) -> &'static str {
        ["tools", "prompts", "resources", "resourceTemplates"][self as usize]
    }

    /// The member of an item that names it.
    pub fn key(self) -> &'static str {
        ["name", "name", "uri", "uriTemplate"][self as usize]
    }

    pub fn is_declared(self, capabilities: &ServerCapabilities) -> bool {
        match self {
            Self::Tools => capabilities.tools.is_some(),
            Self::Prompts => capabilities.prompts.is_some(),
            Self::Resources | Self::Templates => capabilities.resources.is_some(),
        }
    }

    pub async fn fetch(self, server: &Arc<Upstream>) -> Result<Vec<Json>, Failure> {
        let declared = self.is_declared(&server.hello().capabilities);
        // Some servers have tools without saying so.
        if !declared && self != Self::Tools {
            return Ok(Vec::new());
        }
        let (mut items, mut cursors, mut size, mut params) =
            (Vec::new(), HashSet::new(), 0, Object::default());
        loop {
            let page = match server.ask(self.method(), params).await? {
                Ok(page) => page,
                Err(error) if !declared || error_code(&error) == Some(ErrorCode::METHOD_NOT_FOUND) => {
                    return Ok(items);
                }
                Err(error) => return Err(Failure::refused(self.method(), &error)),
            };
            size += page.size();
            items
                .extend(page.get(self.member()).and_then(|list| list.detached().items()).unwrap_or_default());
            if items.len().max(cursors.len()) > MAX_ITEM_COUNT || size > MAX_MESSAGE_BYTES {
                return Err(Failure::bad_reply(format!(
                    "it lists more {} than the limit of 10,000, or over 64 MiB of them",
                    self.member()
                )));
            }
            match page.get("nextCursor").filter(|cursor| cursor.string().is_some()) {
                Some(cursor) if cursors.insert(cursor.detached()) => {
                    params = Object::default().with("cursor", cursor.clone())
                }
                _ => return Ok(items),
            }
        }
    }
}
