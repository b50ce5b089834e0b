use super::Command;
use postern_api::*;
use postern_config::edit;

impl ActivityCommands for Command {
    async fn list_calls(&self, ListCalls { filter, before, limit }: ListCalls) -> Result<Vec<CallSummary>> {
        self.service.audit.list_summaries(filter, before, limit).await
    }

    async fn list_records(
        &self,
        ListRecords { filter, before, limit }: ListRecords,
    ) -> Result<Vec<CallRecord>> {
        self.service.audit.list_records(filter, before, limit).await
    }

    async fn read_call(&self, input: ReadCall) -> Result<CallRecord> {
        self.service.audit.get_record(input.id).await
    }

    async fn server_activity(&self, _: ServerActivity) -> Result<Vec<ServerCalls>> {
        self.service.audit.get_hourly_counts().await
    }

    async fn chart_calls(&self, ChartCalls { filter, buckets }: ChartCalls) -> Result<Vec<ChartBucket>> {
        self.service.audit.build_chart(filter, buckets.clamp(1, 1000)).await
    }

    async fn summarize_audit(&self, _: SummarizeAudit) -> Result<AuditSummary> {
        // An edit of the config may not have been applied yet.
        self.service.apply_retention().await;
        self.service.audit.get_summary().await
    }

    async fn set_retention(&self, SetRetention { keep_days, max_mb }: SetRetention) -> Result<()> {
        let change = move |document: &mut edit::Document| {
            [("keep_days", keep_days), ("max_mb", max_mb)]
                .into_iter()
                .try_for_each(|(key, value)| edit::set_setting(document, "audit", key, &value.into()))
        };
        self.service.config_editor.edit(None, change).await?;
        self.service.apply_retention().await;
        self.service.audit.prune().await
    }

    async fn export_calls(&self, ExportCalls { filter, format }: ExportCalls) -> Result<u64> {
        let (events, total) =
            (self.events.downgrade(), self.service.audit.count_calls(filter.clone()).await?);
        let send = move |text, done| {
            let events = events.upgrade()?;
            events
                .blocking_send(Event::Text { text })
                .and_then(|()| events.blocking_send(Event::Progress { done, total }))
                .ok()
        };
        self.service.audit.export_calls(filter, format, send).await
    }
}
