data! {
    pub struct ChartBucket {
        /// Its start.
        pub at: i64,
        pub calls: u64,
        /// Refused or missed; they are among `calls`.
        pub refused: u64,
    }

    /// What there is to filter by, and how much is kept.
    pub struct AuditSummary {
        pub clients: Vec<String>,
        pub servers: Vec<String>,
        pub profiles: Vec<String>,
        pub workspaces: Vec<String>,
        pub calls: u64,
        pub oldest: Option<i64>,
        pub bytes: u64,
        pub keep_days: u32,
        pub max_mb: u32,
    }

    #[derive(Copy)]
    #[serde(rename_all = "kebab-case")]
    pub enum ExportFormat {
        Jsonl,
        Csv,
    }
}
