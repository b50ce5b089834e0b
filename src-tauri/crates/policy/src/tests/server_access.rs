use super::properties::{generate_calls, generate_spec};
use super::{create_proptest_config, decide_call};
use crate::{Profile, ProfileSpec, Verdict, server_of};
use proptest::prelude::*;

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn revoking_access_never_widens_and_leaves_no_allow_of_the_server(spec in generate_spec(), calls in generate_calls()) {
        let mut revoked = spec.clone();
        revoked.revoke_server_access("p", "mcp.a");
        let mut unnamed = spec.clone();
        unnamed.levels.retain(|id, _| server_of(id) != "mcp.a");
        unnamed.rules.retain(|rule| server_of(&rule.tool) != "mcp.a");
        for (id, read_only, arguments) in &calls {
            let get_verdict =
                |spec: &ProfileSpec| decide_call(&Profile::new("p", spec.clone()).unwrap(), id, *read_only, arguments).verdict;
            if get_verdict(&revoked) == Verdict::Allow {
                prop_assert_eq!(get_verdict(&spec), Verdict::Allow);
                prop_assert_eq!(get_verdict(&unnamed), Verdict::Allow);
            }
        }
    }
}
