data! {
    pub struct SignInSummary {
        /// The server's.
        pub name: String,
        pub status: SignInStatus,
        /// The server has asked for a sign-in, or its entry says that it will.
        pub needed: bool,
        pub issuer: Option<String>,
        pub scopes: Vec<String>,
        /// When the access token ends.
        pub expires: Option<i64>,
        /// There is a refresh token, so it goes on past `expires`.
        pub renews: bool,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum SignInStatus { SignedIn, Expired, SignedOut }

    pub struct SignedOut {
        /// There were tokens to delete.
        pub had_tokens: bool,
        /// The provider has confirmed that they no longer work.
        pub revoked: bool,
        /// Why it could not be told.
        pub problem: Option<String>,
    }
}

impl SignInStatus {
    pub fn icon(self) -> char {
        ['✓', '⚠', '○'][self as usize]
    }
}
