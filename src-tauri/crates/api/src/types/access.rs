use super::SecretStore;

data! {
    pub struct SecretList {
        pub store: SecretStore,
        pub secrets: Vec<SecretSummary>,
    }

    pub struct SecretSummary {
        pub name: String,
        /// The servers and profiles that refer to it.
        pub used_by: Vec<String>,
        /// Postern made it for itself, so it cannot be set by hand.
        pub managed: bool,
        /// It holds the tokens of this server's sign-in.
        pub sign_in: Option<String>,
    }

    /// Shown once: only its hash is stored.
    pub struct NewToken {
        pub token: String,
        pub url: String,
        /// For clients that cannot set a header.
        pub url_with_token: String,
        /// Why the endpoint does not listen.
        pub problem: Option<String>,
    }

    pub struct TokenSummary {
        pub name: String,
        pub profile: String,
        pub workspace: Option<String>,
        /// It lists and never calls.
        pub discovery: bool,
        pub created: i64,
    }
}
