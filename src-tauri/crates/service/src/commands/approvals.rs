use super::Command;
use postern_api::diff;
use postern_api::*;
use postern_gateway::{ApprovalDecision, suggestions};
use postern_mcp::{Json, Object};
use postern_policy::ArgumentKind;

/// The names under which tools take the two sides of an edit.
const EDIT_PAIRS: [(&str, &str); 6] = [
    ("oldText", "newText"),
    ("old_text", "new_text"),
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("old", "new"),
    ("search", "replace"),
];

impl ApprovalCommands for Command {
    async fn list_approvals(&self, _: ListApprovals) -> Result<ApprovalQueue> {
        Ok(self.service.gateway.approvals.get_queue())
    }

    async fn describe_approval(&self, input: DescribeApproval) -> Result<ApprovalDetails> {
        let ask = self.service.gateway.approvals.find(&input.id)?;
        let (routing_table, approval) = (ask.caller.get_routing_table().await, ask.to_summary());
        let tool = routing_table
            .find_route(&approval.tool)
            .and_then(|route| route.tool.as_ref()?.get_effective_tool().view().ok());
        let arguments = Json::from_text(&approval.arguments).ok().and_then(|arguments| arguments.object());
        let as_one_text = || {
            vec![ArgumentField {
                name: "arguments".into(),
                kind: FieldKind::Json,
                text: approval.arguments.clone(),
            }]
        };
        let (preview, masked) =
            (ask.scope.preview.as_deref(), |text: &str| self.service.redactor.redact(text));
        let previewed = preview.iter().flat_map(|preview| &preview.fields).map(|(name, text)| {
            ArgumentField { name: name.to_string(), kind: FieldKind::Text, text: masked(text) }
        });
        let given =
            arguments.as_ref().map_or_else(as_one_text, |arguments| arguments.iter().map(field).collect());
        let given = given.into_iter().filter(|field| preview.is_none() || field.name != "branch");
        Ok(ApprovalDetails {
            description: self
                .service
                .redactor
                .redact(&tool.and_then(|tool| tool.description).unwrap_or_default()),
            fields: previewed.chain(given).collect(),
            diff: preview
                .map(|preview| diff::parse_git_patch(&masked(&preview.diff)))
                .or(arguments.as_ref().map(edits))
                .unwrap_or_default(),
            offers: suggestions::find_suggestions(
                ask.caller.clone(),
                approval.tool.clone(),
                ask.arguments.text().into(),
                Verdict::Allow,
            )
            .await?,
            approval,
        })
    }

    async fn answer_approval(&self, AnswerApproval { id, answer }: AnswerApproval) -> Result<()> {
        let (approvals, ask) = (&self.service.gateway.approvals, self.service.gateway.approvals.find(&id)?);
        let place = if self.caller.is_window { "in the window" } else { "in a terminal" };
        let allowed = |how: &str| ApprovalDecision {
            allowed: true,
            explanation: format!("the user allowed it {how}, {place}"),
        };
        match answer {
            ApprovalAnswer::Deny { note } => {
                let note = note
                    .filter(|note| !note.trim().is_empty())
                    .map(|note| format!(", saying: {}", note.trim()))
                    .unwrap_or_default();
                approvals.resolve_approval(
                    &id,
                    ApprovalDecision {
                        allowed: false,
                        explanation: format!("the user denied it {place}{note}"),
                    },
                    false,
                )
            }
            ApprovalAnswer::Hour if !ask.scope.is_grantable() => {
                approvals.resolve_approval(&id, allowed("once"), true)
            }
            ApprovalAnswer::Once => approvals.resolve_approval(&id, allowed("once"), true),
            ApprovalAnswer::Hour => approvals
                .resolve_approval(&id, allowed("for an hour"), false)
                .map(|()| approvals.grant(&ask, None)),
            ApprovalAnswer::Always { offer } => {
                if !self.describe_approval(DescribeApproval { id: id.clone() }).await?.offers.contains(&offer)
                {
                    return Err(Error::new(ErrorCode::Stale, "that change would no longer allow this call"));
                }
                self.as_caller(ask.caller.clone())
                    .change_profile(ChangeProfile {
                        name: Some(ask.scope.key.profile.clone()),
                        changes: vec![offer.change],
                    })
                    .await?;
                // The change may have let the call through already.
                approvals.resolve_approval(&id, allowed("always"), false).or(Ok(()))
            }
        }
    }

    async fn revoke_grant(&self, input: RevokeGrant) -> Result<()> {
        self.service
            .gateway
            .approvals
            .revoke(&input.id)
            .map(|()| self.service.events.publish(Topic::Approvals))
    }

    async fn attend(&self, _: Attend) -> Result<()> {
        let _attending = self.service.gateway.approvals.subscribers.token();
        self.service.gateway.approvals.subscriber_added.notify_waiters();
        self.watch(Watch {}).await
    }
}

fn field((name, value): (&str, &Json)) -> ArgumentField {
    let kind = value.string().map_or(FieldKind::Json, |text| match ArgumentKind::from_value(name, &text) {
        ArgumentKind::Url => FieldKind::Url,
        ArgumentKind::Path => FieldKind::Path,
        ArgumentKind::Shell => FieldKind::Shell,
        ArgumentKind::Sql => FieldKind::Sql,
        ArgumentKind::Other => FieldKind::Text,
    });
    ArgumentField {
        name: name.to_owned(),
        kind,
        text: value.string().unwrap_or(value.text().into()).into_owned(),
    }
}

fn edits(arguments: &Object) -> Vec<DiffLine> {
    let listed = arguments.get("edits").and_then(Json::items).unwrap_or_default();
    let of_one = |edit: &Object| {
        let (old, new) =
            EDIT_PAIRS.iter().find_map(|(old, new)| Some((edit.string(old)?, edit.string(new)?)))?;
        Some(diff::compare_lines(&format!("{old}\n"), &format!("{new}\n")))
    };
    let all: Vec<_> = listed
        .iter()
        .filter_map(Json::object)
        .chain([arguments.clone()])
        .filter_map(|edit| of_one(&edit))
        .collect();
    all.join(&DiffLine { kind: DiffKind::Gap, text: String::new() })
}
