//! How long calls are kept. A limit that disappears from the config never shortens that, because pruning is final.

use parking_lot::Mutex;
use postern_api::Result;
use postern_store::JsonStore;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The limits that the config sets.
#[derive(Clone, Copy, Default)]
pub struct RetentionSettings {
    pub keep_days: Option<u32>,
    pub max_mb: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub keep_days: u32,
    pub max_mb: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { keep_days: 90, max_mb: 2000 }
    }
}

pub struct RetentionStore {
    /// The limits that were last in effect.
    saved: JsonStore<Retention>,
    /// `None` while pruning is suspended.
    active: Mutex<Option<Retention>>,
}

impl RetentionStore {
    pub fn open(data_directory: &Path) -> Result<Self> {
        Ok(Self { saved: JsonStore::open(data_directory.join("retention.json"))?, active: Mutex::default() })
    }

    pub fn get_active(&self) -> Option<Retention> {
        *self.active.lock()
    }

    pub fn get_latest(&self) -> Retention {
        self.get_active().unwrap_or_else(|| *self.saved.get())
    }

    /// An unset limit becomes the larger of its default and its previous value.
    pub async fn apply(&self, settings: Option<RetentionSettings>) -> Result<()> {
        let previous = self.get_latest();
        let default = Retention::default();
        let retention = settings.map(|settings| Retention {
            keep_days: settings.keep_days.unwrap_or(previous.keep_days.max(default.keep_days)),
            max_mb: settings.max_mb.unwrap_or(previous.max_mb.max(default.max_mb)),
        });
        *self.active.lock() = retention;
        if let Some(retention) = retention.filter(|retention| *retention != *self.saved.get()) {
            self.saved.update(|saved| Ok(std::mem::replace(saved, retention))).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_an_explicit_limit_shortens_retention() {
        let directory = tempfile::tempdir().unwrap();
        for (keep_days, expected) in [(None, 90), (Some(3650), 3650), (None, 3650), (Some(7), 7), (None, 90)]
        {
            // Each step reopens the store, as after a restart.
            let store = RetentionStore::open(directory.path()).unwrap();
            assert_eq!(store.get_active(), None);
            store.apply(Some(RetentionSettings { keep_days, max_mb: None })).await.unwrap();
            assert_eq!(store.get_active().unwrap().keep_days, expected, "{keep_days:?}");
        }
    }
}
