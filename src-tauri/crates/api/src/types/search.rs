use super::Verdict;

data! {
    pub struct ToolSearch {
        /// The best first.
        pub tools: Vec<FoundTool>,
        /// Why only words were searched, although the model is switched on.
        pub note: Option<String>,
        /// The time of the search itself, once its index was there.
        pub duration_us: u64,
    }

    pub struct FoundTool {
        pub id: String,
        /// Absent for one of Postern's own.
        pub server: Option<String>,
        /// What its server calls it.
        pub name: String,
        pub description: String,
        /// What a call that no condition matches gets.
        pub access: Verdict,
    }

    pub struct SearchStatus {
        /// `[search] semantic`.
        pub semantic: bool,
        /// Its name on Hugging Face, or a folder.
        pub model: String,
        /// Why the model could not be had the last time that it was needed.
        pub problem: Option<String>,
    }

    pub struct DeferralAdvice {
        /// The large servers that are not deferred, the largest first.
        pub servers: Vec<String>,
        /// The connected clients that search tools themselves, and whose profile does not say `deferred = false`.
        /// While there are any, deferring is not offered: a second search would cost them more than it saves.
        pub self_searching: Vec<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "kebab-case")]
    pub enum ModelStage {
        /// In bytes.
        Downloading,
        /// In tools.
        Reading,
    }
}
