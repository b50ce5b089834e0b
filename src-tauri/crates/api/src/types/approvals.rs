use super::{DiffLine, Offer};

data! {
    #[derive(Default)]
    pub struct ApprovalQueue {
        /// Oldest first.
        pub waiting: Vec<Approval>,
        /// Nobody answered in time. Allowing one lets that exact call through once, if it is retried.
        pub missed: Vec<Approval>,
        pub grants: Vec<Grant>,
    }

    pub struct Approval {
        pub id: String,
        pub at: i64,
        pub expires: i64,
        pub client: String,
        pub run: Option<u64>,
        pub profile: String,
        pub workspace: Option<String>,
        pub tool: String,
        /// Why it asks.
        pub reason: String,
        /// It asks whatever was answered before, so "for an hour" counts as once.
        pub every_time: bool,
        /// JSON text, whole, with stored secrets masked.
        pub arguments: String,
    }

    pub struct ApprovalDetails {
        pub approval: Approval,
        pub description: String,
        /// Every argument, in order.
        pub fields: Vec<ArgumentField>,
        /// Old text against new, where the arguments are an edit. Empty otherwise.
        pub diff: Vec<DiffLine>,
        /// The changes that would really allow this call, narrowest first.
        pub offers: Vec<Offer>,
    }

    pub struct ArgumentField {
        pub name: String,
        pub kind: FieldKind,
        pub text: String,
    }

    #[derive(Copy)]
    #[serde(rename_all = "kebab-case")]
    pub enum FieldKind {
        Text,
        Path,
        Url,
        Shell,
        Sql,
        Json,
    }

    #[serde(tag = "kind", rename_all = "kebab-case")]
    pub enum ApprovalAnswer {
        Deny { note: Option<String> },
        Once,
        /// This client's calls to this tool, in this profile and workspace, that have no cause but those shown.
        Hour,
        Always { offer: Offer },
    }

    /// An answer that still stands. It ends with the service.
    pub struct Grant {
        pub id: String,
        pub client: String,
        pub tool: String,
        pub profile: String,
        pub workspace: Option<String>,
        /// It is good for one retry of one exact call.
        pub exact: bool,
        pub expires: i64,
    }
}
