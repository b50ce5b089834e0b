//! Records one call, from its arrival to its outcome.

use crate::Audit;
use crate::journal::{CallEnd, CallStart, Entry, JournalPayload};
use postern_api::{Outcome, Verdict};
use postern_mcp::{Json, Object};
use postern_policy::Decision;
use postern_store::get_unix_millis;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

/// Arguments and results are each truncated to this size.
pub(crate) const MAX_PAYLOAD_BYTES: usize = 64 << 10;
const TYPICAL_REASON_BYTES: usize = 96;

/// Where a call comes from.
#[derive(Clone, Copy)]
pub struct CallOrigin<'a> {
    /// From [`Audit::allocate_connection_id`].
    pub connection_id: u64,
    pub run_id: Option<u64>,
    pub profile: &'a str,
    pub workspace: Option<&'a Path>,
}

/// What is known of a call before it is sent.
pub struct CallMetadata {
    pub client: Arc<str>,
    /// The client's own id for the conversation turn.
    pub turn: Option<String>,
    pub tool: Arc<str>,
    pub read_only: bool,
    pub arguments: Json,
    pub records_payloads: bool,
    pub decision: Decision,
}

/// If it is dropped before [`Self::finish`], the call is recorded as cancelled.
pub struct CallRecorder<'a> {
    audit: &'a Audit,
    origin: CallOrigin<'a>,
    pub metadata: CallMetadata,
    /// Appended to the decision's text: what was previewed, and how the user answered.
    explanations: Vec<String>,
    received_at: i64,
    /// The duration is measured from here, so that it excludes a wait for approval.
    started: Instant,
    /// Set once the call's start is in the journal.
    call_id: Option<u64>,
    is_finished: bool,
}

impl<'a> CallRecorder<'a> {
    pub fn new(audit: &'a Audit, origin: CallOrigin<'a>, metadata: CallMetadata) -> Self {
        Self {
            audit,
            origin,
            metadata,
            explanations: Vec::new(),
            received_at: get_unix_millis(),
            started: Instant::now(),
            call_id: None,
            is_finished: false,
        }
    }

    /// In Unix milliseconds.
    pub fn received_at(&self) -> i64 {
        self.received_at
    }

    /// Replaces the decision, and discards the explanations of the previous one.
    pub fn set_decision(&mut self, decision: Decision) {
        self.metadata.decision = decision;
        self.explanations.clear();
    }

    pub fn add_explanation(&mut self, explanation: &str) {
        self.explanations.push(explanation.to_owned());
    }

    pub fn render_reason(&self) -> String {
        let mut reason = String::with_capacity(TYPICAL_REASON_BYTES);
        // Writing to a `String` cannot fail.
        _ = write!(reason, "{}", self.metadata.decision);
        for explanation in &self.explanations {
            reason.extend(["; ", explanation]);
        }
        reason
    }

    /// Returns once the record would survive the service being killed.
    pub async fn commit(&mut self) -> Result<(), Arc<std::io::Error>> {
        self.started = Instant::now();
        let call_id = self.append_start();
        yield_to_ready_tasks().await;
        self.audit.journal.lock().commit(call_id)
    }

    /// `reply` is the result or the JSON-RPC error that the caller gets.
    pub fn finish(mut self, outcome: Outcome, reply: Option<Result<&Object, &Json>>) {
        let Some(reply) = reply.filter(|_| self.metadata.records_payloads) else {
            return self.append_end(outcome, None);
        };
        let mask = (self.audit.get_mask)();
        let (text, size) = match reply {
            Ok(result) => (result.start(MAX_PAYLOAD_BYTES + mask.reach()), result.size()),
            Err(error) => (error.text().to_owned(), error.text().len()),
        };
        let masked_text = mask.apply_to_start(&text, MAX_PAYLOAD_BYTES);
        self.append_end(outcome, Some(JournalPayload { text: &masked_text, size: size as u64 }));
    }

    fn append_start(&mut self) -> u64 {
        if let Some(call_id) = self.call_id {
            return call_id;
        }
        let mask = (self.audit.get_mask)();
        let metadata = &self.metadata;
        let arguments = metadata
            .records_payloads
            .then(|| mask.apply_to_start(metadata.arguments.text(), MAX_PAYLOAD_BYTES));
        let reason = self.render_reason();
        // The reason for an allow quotes only the config.
        let reason =
            if metadata.decision.verdict == Verdict::Allow { (&*reason).into() } else { mask.apply(&reason) };
        let call_id = self.audit.journal.lock().allocate_call_id();
        self.append(&Entry::CallStart(CallStart {
            id: call_id,
            at: self.received_at,
            client: &metadata.client,
            connection: self.origin.connection_id,
            turn: metadata.turn.as_deref(),
            run: self.origin.run_id,
            profile: self.origin.profile,
            workspace: self.origin.workspace.and_then(Path::to_str),
            tool: &metadata.tool,
            read_only: metadata.read_only,
            is_system_decision: metadata.decision.is_system_decision(),
            decision: metadata.decision.verdict,
            reason: &reason,
            arguments: arguments
                .as_deref()
                .map(|text| JournalPayload { text, size: metadata.arguments.text().len() as u64 }),
        }));
        *self.call_id.insert(call_id)
    }

    fn append_end(&mut self, outcome: Outcome, result: Option<JournalPayload>) {
        let was_committed = self.call_id.is_some();
        let id = self.append_start();
        let duration_us = self.started.elapsed().as_micros() as u64;
        self.append(&Entry::CallEnd(CallEnd { id, outcome, duration_us, result }));
        self.is_finished = true;
        if !was_committed {
            // A refusal stands whether or not it can be recorded, and the journal logs the error.
            _ = self.audit.journal.lock().commit(id);
        }
    }

    fn append(&self, entry: &Entry) {
        let mut journal = self.audit.journal.lock();
        if journal.is_idle() {
            self.audit.entry_appended.notify_one();
        }
        journal.append(entry);
    }
}

impl Drop for CallRecorder<'_> {
    fn drop(&mut self) {
        if !self.is_finished {
            self.append_end(Outcome::Cancelled, None);
        }
    }
}

/// Lets the calls that arrived in the same read append their entries, so that one write commits them all.
/// Unlike `tokio::task::yield_now`, it does not wait for the next iteration of the event loop.
async fn yield_to_ready_tasks() {
    let mut has_yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests {
    use super::*;
    use postern_api::{CallFilter, CallRecord};
    use postern_secrets::Mask;

    const SECRET: &str = "s3cret-value";

    fn open_audit(directory: &Path) -> Arc<Audit> {
        let mask = Arc::new(Mask::new([SECRET]));
        Audit::open(directory.into(), directory, Arc::default(), Box::new(move || mask.clone())).unwrap()
    }

    fn start_call(audit: &Audit, records_payloads: bool) -> CallRecorder<'_> {
        let metadata = CallMetadata {
            client: "client".into(),
            turn: None,
            tool: "mcp.s.t".into(),
            read_only: false,
            arguments: Json::of(&serde_json::json!({"key": SECRET})),
            records_payloads,
            decision: Decision::guard("reason"),
        };
        CallRecorder::new(
            audit,
            CallOrigin { connection_id: 1, run_id: None, profile: "default", workspace: None },
            metadata,
        )
    }

    async fn list_all_records(audit: &Arc<Audit>) -> Vec<CallRecord> {
        audit.list_records(CallFilter::default(), None, 10).await.unwrap()
    }

    #[tokio::test]
    async fn payloads_are_masked_or_omitted() {
        let directory = tempfile::tempdir().unwrap();
        let audit = open_audit(directory.path());
        let result = Object::default().with("text", Json::of(SECRET));
        for records_payloads in [true, false] {
            start_call(&audit, records_payloads).finish(Outcome::Ok, Some(Ok(&result)));
        }
        let [omitted, masked] = &list_all_records(&audit).await[..] else { panic!("expected two records") };
        assert_eq!((&omitted.arguments, &omitted.result), (&None, &None));
        assert_eq!(masked.arguments.as_ref().unwrap().text, r#"{"key":"[secret]"}"#);
        assert_eq!(masked.result.as_ref().unwrap().text, r#"{"text":"[secret]"}"#);
    }

    #[tokio::test]
    async fn a_committed_call_survives_a_crash_and_a_dropped_one_is_cancelled() {
        let directory = tempfile::tempdir().unwrap();
        let audit = open_audit(directory.path());
        drop(start_call(&audit, true));
        let mut running_call = start_call(&audit, true);
        running_call.commit().await.unwrap();
        std::mem::forget(running_call);
        drop(audit);

        let records = list_all_records(&open_audit(directory.path())).await;
        let outcomes: Vec<Outcome> = records.iter().map(|record| record.summary.outcome).collect();
        assert_eq!(outcomes, [Outcome::Interrupted, Outcome::Cancelled]);
    }
}
