//! A call as a caller requests it, before it is routed.

use super::MAX_RECORDED_NAME_BYTES;
use crate::{CallKind, Caller, Route, RoutingTable};
use postern_audit::CallMetadata;
use postern_mcp::relay::Requester;
use postern_mcp::revision::Meta;
use postern_mcp::{Json, Object};
use postern_policy::Decision;
use std::sync::Arc;

pub struct CallRequest {
    pub kind: CallKind,
    pub name: CallTarget,
    pub params: Object,
    pub meta: Meta,
    pub asker: Requester,
    pub client: Arc<str>,
}

#[derive(Clone)]
pub enum CallTarget {
    Wire(String),
    Id(String),
}

impl CallTarget {
    /// If `called` is `tools.call`, returns the tool inside it and replaces `params` with that tool's.
    pub fn unwrap_deferred_call(called: &str, params: &mut Object) -> Option<Self> {
        let name = crate::routing::unwrap_call(called, params)?;
        Some(if name.contains('.') && CallKind::of_id(&name) == CallKind::Tool {
            Self::Id(name)
        } else {
            Self::Wire(name)
        })
    }
}

impl CallRequest {
    /// For a caller that is not an MCP client, and so cannot receive elicitation or sampling requests.
    pub fn new_non_interactive(
        caller: &Caller,
        kind: CallKind,
        name: CallTarget,
        mut params: Object,
    ) -> Self {
        let (CallTarget::Wire(called) | CallTarget::Id(called)) = &name;
        let name = CallTarget::unwrap_deferred_call(called, &mut params).unwrap_or(name);
        let revision = &postern_mcp::revision::LAST_LEGACY;
        let asker = Requester { id: caller.id, revision, capabilities: Json::EMPTY_OBJECT, log_level: None };
        Self { kind, name, params, meta: Meta::default(), asker, client: caller.name.clone() }
    }

    pub fn arguments(&self) -> Json {
        extract_arguments(self.kind, &self.params)
    }

    pub(super) fn route<'a>(&self, routing_table: &'a RoutingTable) -> Option<&'a Route> {
        match &self.name {
            CallTarget::Wire(name) => routing_table.get_routes(self.kind).get(name),
            CallTarget::Id(id) => routing_table.find_route(id),
        }
    }

    /// True if a duplicate or look-alike key could make the server read other values than those authorized.
    pub(super) fn is_ambiguous(&self) -> bool {
        ["name", "arguments", "uri"].into_iter().any(|field_name| {
            let mut matching_keys = self
                .params
                .iter()
                .map(|(key, _)| key)
                .filter(|key| key.eq_ignore_ascii_case(field_name) || !key.is_ascii());
            matching_keys.next().is_some_and(|first| first != field_name || matching_keys.next().is_some())
        })
    }

    pub(super) fn to_call_metadata(&self) -> CallMetadata {
        static UNDECIDED: std::sync::LazyLock<Decision> =
            std::sync::LazyLock::new(|| Decision::guard("it was cancelled before it was decided"));
        let (CallTarget::Wire(name) | CallTarget::Id(name)) = &self.name;
        let meta_fields = &self.meta.rest;
        let turn = meta_fields
            .object("x-codex-turn-metadata")
            .and_then(|turn| turn.parse("turn_id"))
            .or_else(|| meta_fields.parse("vscode.requestId"));
        CallMetadata {
            client: self.client.clone(),
            turn: turn.filter(|turn: &String| turn.len() <= MAX_RECORDED_NAME_BYTES),
            tool: name[..name.floor_char_boundary(MAX_RECORDED_NAME_BYTES)].into(),
            read_only: false,
            arguments: self.arguments(),
            records_payloads: false,
            decision: UNDECIDED.clone(),
        }
    }
}

pub(super) fn extract_arguments(kind: CallKind, params: &Object) -> Json {
    match kind {
        CallKind::Resource => {
            Object::default().with("uri", params.get("uri").cloned().unwrap_or(Json::NULL)).to_json()
        }
        _ => params
            .get("arguments")
            .cloned()
            .filter(|arguments| *arguments != Json::NULL)
            .unwrap_or(Json::EMPTY_OBJECT),
    }
}
