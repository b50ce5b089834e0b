//! The request flow, in one process: what reaches the server, and what the audit log records.
#![cfg(test)]

mod fake_server;
mod fixture;

use fixture::Fixture;
use postern_api::{Outcome, Verdict};
use postern_gateway::ApprovalDecision;

fn resolve_approval(fixture: &Fixture, approval_id: &str, allowed: bool) {
    let decision = ApprovalDecision { allowed, explanation: "decided by the test".to_owned() };
    fixture.gateway.approvals.resolve_approval(approval_id, decision, true).unwrap();
}

#[tokio::test]
async fn only_an_allowed_call_is_sent_and_every_call_is_recorded() {
    let fixture = Fixture::new("level = 'deny-writes'").await;
    assert_eq!(fixture.start_call("read").wait_for_outcome().await, Outcome::Ok);
    assert_eq!(fixture.start_call("delete").wait_for_outcome().await, Outcome::Refused);

    assert_eq!(fixture.server.list_called_tools(), ["read"]);
    let expected_records = [
        ("mcp.fake.read".to_owned(), Verdict::Allow, Outcome::Ok),
        ("mcp.fake.delete".to_owned(), Verdict::Deny, Outcome::Refused),
    ];
    assert_eq!(fixture.list_records().await, expected_records);
}

#[tokio::test]
async fn a_write_is_sent_only_after_the_user_allows_it() {
    for (allowed, expected_outcome, expected_call_count) in
        [(true, Outcome::Ok, 1), (false, Outcome::Refused, 0)]
    {
        let fixture = Fixture::new("level = 'ask-writes'").await;
        let mut call = fixture.start_call("write");
        let approval_id = call.wait_for_approval_id().await;
        assert!(fixture.server.list_called_tools().is_empty());

        resolve_approval(&fixture, &approval_id, allowed);
        assert_eq!(call.wait_for_outcome().await, expected_outcome);
        assert_eq!(fixture.server.list_called_tools().len(), expected_call_count);
        assert_eq!(
            fixture.list_records().await,
            [("mcp.fake.write".to_owned(), Verdict::Ask, expected_outcome)]
        );
    }
}

#[tokio::test]
async fn a_deny_that_is_added_while_a_call_waits_overrides_its_approval() {
    let fixture = Fixture::new("level = 'ask-writes'").await;
    let mut call = fixture.start_call("write");
    let approval_id = call.wait_for_approval_id().await;

    fixture.replace_profile("level = 'deny-writes'");
    resolve_approval(&fixture, &approval_id, true);
    assert_eq!(call.wait_for_outcome().await, Outcome::Refused);
    assert!(fixture.server.list_called_tools().is_empty());
}

#[tokio::test]
async fn allowing_a_missed_call_grants_exactly_one_retry() {
    let fixture = Fixture::new("level = 'ask-writes'\nask_timeout = 0.01").await;
    let mut call = fixture.start_call("write");
    let approval_id = call.wait_for_approval_id().await;
    assert_eq!(call.wait_for_outcome().await, Outcome::Missed);

    resolve_approval(&fixture, &approval_id, true);
    assert_eq!(fixture.start_call("write").wait_for_outcome().await, Outcome::Ok);
    assert_eq!(fixture.start_call("write").wait_for_outcome().await, Outcome::Missed);
    assert_eq!(fixture.server.list_called_tools(), ["write"]);
}
