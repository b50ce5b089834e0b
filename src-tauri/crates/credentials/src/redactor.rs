//! Replaces known secret values in text.

use parking_lot::{Mutex, RwLock};
use postern_secrets::{Mask, is_common_value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Older tokens no longer work, and would otherwise accumulate without limit.
const MAX_ROTATING_VALUES_PER_OWNER: usize = 8;

#[derive(Default)]
pub struct Redactor {
    /// Held while the masks are rebuilt, so that an older mask never replaces a newer one.
    values: Mutex<KnownValues>,
    mask: RwLock<Arc<Mask>>,
    diagnostic_mask: RwLock<Arc<Mask>>,
}

#[derive(Default)]
struct KnownValues {
    /// Every secret seen since the service started. A running server may still hold one that has been replaced.
    permanent: BTreeSet<String>,
    /// Short-lived tokens by owner, newest first.
    rotating: BTreeMap<String, Vec<String>>,
}

impl Redactor {
    /// For schemas and messages. It omits common values such as `postgres`, which would corrupt ordinary text.
    pub fn get_mask(&self) -> Arc<Mask> {
        self.mask.read().clone()
    }

    /// For logs, errors and the audit log. It includes common values.
    pub fn get_diagnostic_mask(&self) -> Arc<Mask> {
        self.diagnostic_mask.read().clone()
    }

    /// Applies [`Self::get_mask`] to `text`.
    pub fn redact(&self, text: &str) -> String {
        self.get_mask().apply(text).into_owned()
    }

    /// Applies [`Self::get_diagnostic_mask`] to `text`.
    pub fn redact_diagnostic(&self, text: &str) -> String {
        self.get_diagnostic_mask().apply(text).into_owned()
    }

    /// Redacts `new_values` until the service stops.
    pub fn add_values(&self, new_values: impl IntoIterator<Item = String>) {
        let mut values = self.values.lock();
        let previous_count = values.permanent.len();
        values.permanent.extend(new_values);
        if values.permanent.len() > previous_count {
            self.rebuild_masks(&values);
        }
    }

    /// Redacts `new_values` until newer values of `owner` displace them.
    pub fn add_rotating_values(&self, owner: &str, new_values: Vec<String>) {
        let mut values = self.values.lock();
        let owner_values = values.rotating.entry(owner.to_owned()).or_default();
        owner_values.retain(|value| !new_values.contains(value));
        owner_values.splice(..0, new_values);
        owner_values.truncate(MAX_ROTATING_VALUES_PER_OWNER);
        self.rebuild_masks(&values);
    }

    pub fn remove_rotating_values(&self, owner: &str) {
        let mut values = self.values.lock();
        if values.rotating.remove(owner).is_some() {
            self.rebuild_masks(&values);
        }
    }

    fn rebuild_masks(&self, values: &KnownValues) {
        let get_values =
            || values.permanent.iter().chain(values.rotating.values().flatten()).map(String::as_str);
        let diagnostic_mask = Arc::new(Mask::new(get_values()));
        let mask = if get_values().any(is_common_value) {
            Arc::new(Mask::new(get_values().filter(|value| !is_common_value(value))))
        } else {
            diagnostic_mask.clone()
        };
        *self.mask.write() = mask;
        *self.diagnostic_mask.write() = diagnostic_mask;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_value_is_redacted_only_in_diagnostics() {
        let redactor = Redactor::default();
        redactor.add_values(["postgres".to_owned(), "k3y-7f9a2c41d8".to_owned()]);
        let text = "postgres rejected k3y-7f9a2c41d8";
        assert!(redactor.redact(text).starts_with("postgres rejected "));
        assert!(!redactor.redact(text).contains("k3y-7f9a2c41d8"));
        assert!(!redactor.redact_diagnostic(text).contains("postgres"));
    }

    #[test]
    fn only_the_newest_rotating_values_are_redacted() {
        let redactor = Redactor::default();
        let create_token = |index: usize| format!("tok-{index}-5b8e0d37a1");
        for index in 0..=MAX_ROTATING_VALUES_PER_OWNER {
            redactor.add_rotating_values("account", vec![create_token(index)]);
        }
        assert_eq!(redactor.redact(&create_token(0)), create_token(0));
        assert_ne!(redactor.redact(&create_token(1)), create_token(1));

        redactor.remove_rotating_values("account");
        assert_eq!(redactor.redact(&create_token(1)), create_token(1));
    }
}
