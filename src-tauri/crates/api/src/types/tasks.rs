use super::RunSummary;

data! {
    /// A conversation with a title, a state and perhaps a schedule. Its messages are its comments.
    pub struct Task {
        /// Also its conversation's.
        pub id: u64,
        #[serde(flatten)]
        pub draft: TaskDraft,
        pub state: TaskState,
        pub workspace: Option<String>,
        pub updated: i64,
        /// Its schedule in words, with the next times.
        pub timing: Option<Timing>,
        pub last_run: Option<RunSummary>,
        /// What its scheduled runs keep from one to the next, as JSON text.
        pub memory: Option<String>,
    }

    #[derive(Default)]
    pub struct TaskDraft {
        pub title: String,
        pub text: String,
        /// Without it, the one named `default`, else the only one.
        pub agent: Option<String>,
        /// Without it, the agent's.
        pub profile: Option<String>,
        /// A cron expression of five fields.
        pub schedule: Option<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum TaskState {
        Open,
        Running,
        /// Its agent has asked a question, which the next comment answers.
        Waiting,
        Done,
        Failed,
    }

    pub struct Timing {
        pub description: String,
        /// Such as `Europe/Berlin`.
        pub zone: String,
        /// Empty for a task that was marked done, which is not run again until it is reopened.
        pub next: Vec<i64>,
    }
}
