//! Finds out which era a server speaks. One that speaks both is met in the era that is asked for.

use super::{Link, Outgoing, Upstream};
use crate::catalog::Hello;
use crate::revision::{self, MODERN, SERVER_KEY, error_code};
use crate::{Era, Failure, FailureKind, Json, Message, Object, Reply, Revision};
use rmcp::model::{ClientCapabilities, ElicitationCapability, ErrorCode, InitializeRequestParams};
use std::sync::Arc;
use std::time::Duration;

/// Some legacy servers never answer a method that they do not know.
const DISCOVER_TIMEOUT: Duration = Duration::from_secs(2);
/// Over HTTP a server refuses such a method, so silence means that it is slow.
const HTTP_DISCOVER_TIMEOUT: Duration = Duration::from_secs(15);

type Met = Result<(Revision, Hello), Failure>;

impl Upstream {
    pub async fn handshake(self: &Arc<Self>, preferred: Era) -> Result<(), Failure> {
        let (revision, hello) = match preferred {
            Era::Legacy => or_else(self.initialize().await, self.discover()).await,
            Era::Modern => self.discover_first().await,
        }?;
        if Era::of(revision) != preferred {
            self.rule_out_other_era();
        }
        self.agreed.get_or_init(|| (revision, hello));
        if self.era() == Era::Legacy {
            let initialized = Message::notification("notifications/initialized", Object::default());
            match &self.link {
                Link::Stream(outbox) => drop(outbox.send(initialized)),
                Link::Http(session) => {
                    session.notify(self, initialized).await?;
                    self.spawn(session.clone().listen(self.clone()));
                }
            }
        }
        Ok(())
    }

    /// What Postern can answer, given a caller that can.
    pub(super) fn capabilities(&self) -> ClientCapabilities {
        let mut capabilities = ClientCapabilities::default();
        capabilities.sampling = Some(Default::default());
        capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(Default::default()).with_url(Default::default()));
        capabilities.roots = self.roots().map(|_| Default::default());
        capabilities
    }

    async fn discover_first(self: &Arc<Self>) -> Met {
        let mut discover = std::pin::pin!(self.discover());
        let timeout_duration =
            if matches!(self.link, Link::Http(_)) { HTTP_DISCOVER_TIMEOUT } else { DISCOVER_TIMEOUT };
        if let Ok(met) = tokio::time::timeout(timeout_duration, &mut discover).await {
            return or_else(met, self.initialize()).await;
        }
        // A server that is only slow to start answers in order, so a late discovery still wins.
        let mut initialize = std::pin::pin!(self.initialize());
        tokio::select! {
            biased;
            met = &mut discover => or_else(met, initialize).await,
            met = &mut initialize => or_else(met, discover).await,
        }
    }

    async fn initialize(self: &Arc<Self>) -> Met {
        let params = InitializeRequestParams::new(self.capabilities(), crate::identity())
            .with_protocol_version(revision::LAST_LEGACY.clone());
        let result = accepted("initialize", self.ask("initialize", Object::of(&params)).await?)?;
        let version = result.string("protocolVersion").unwrap_or_default();
        // A revision from between the known ones is spoken to like the nearest before it.
        let known = rmcp::model::ProtocolVersion::known_up_to(&revision::LAST_LEGACY);
        let revision = known.iter().rfind(|revision| revision.as_str() <= &*version).or(known.first());
        let revision = revision.unwrap_or(&revision::LAST_LEGACY);
        Ok((revision, hello(revision, &result, result.get("serverInfo"))))
    }

    async fn discover(self: &Arc<Self>) -> Met {
        let ask = async || self.request("server/discover", Outgoing::default()).reply().await;
        let offers_ours = |versions: Option<Vec<String>>| {
            versions.is_some_and(|versions| versions.iter().any(|version| version == MODERN.as_str()))
        };
        let mut reply = ask().await?;
        if let Err(error) = &reply
            && error_code(error) == Some(ErrorCode::UNSUPPORTED_PROTOCOL_VERSION)
            && offers_ours(error.object().and_then(|error| error.object("data")?.parse("supported")))
        {
            reply = ask().await?;
        }
        let result = accepted("server/discover", reply)?;
        if !offers_ours(result.parse("supportedVersions")) {
            return Err(Failure::bad_reply("it speaks no protocol revision that Postern knows"));
        }
        Ok((&MODERN, hello(&MODERN, &result, result.object("_meta").unwrap_or_default().get(SERVER_KEY))))
    }
}

/// Tries the other era, unless the failure says nothing about eras.
async fn or_else(first: Met, second: impl Future<Output = Met>) -> Met {
    match first {
        Err(first) if matches!(first.kind, FailureKind::BadReply | FailureKind::Status(_)) => {
            match second.await {
                Err(second)
                    if first.message.contains("server/discover")
                        || matches!(second.kind, FailureKind::Unauthorized { .. }) =>
                {
                    Err(second)
                }
                second => second.map_err(|_| first),
            }
        }
        first => first,
    }
}

fn accepted(method: &str, reply: Reply) -> Result<Object, Failure> {
    reply.map_err(|error| Failure::refused(method, &error))
}

/// Part by part, so that one odd field does not lose the server.
fn hello(revision: Revision, result: &Object, identity: Option<&Json>) -> Hello {
    Hello {
        revision: revision.to_string(),
        capabilities: result.parse("capabilities").unwrap_or_default(),
        identity: identity.and_then(Json::parse),
        instructions: result.parse("instructions"),
        has_one_era: false,
    }
}
