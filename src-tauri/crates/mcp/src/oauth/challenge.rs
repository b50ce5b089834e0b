use regex::Regex;
use std::sync::LazyLock;

/// Servers leave out quotes that the grammar demands, so this is looser than it.
static PARAMETER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?-u:([\w-]+) *= *)(?:"((?:[^"\\]|\\.)*)"|([^ ,]+))"#).ok());

/// A `WWW-Authenticate` header.
#[derive(Clone, Default, PartialEq)]
pub struct Challenge(pub String);

impl Challenge {
    pub fn get(&self, name: &str) -> Option<String> {
        let found =
            PARAMETER.as_ref()?.captures_iter(&self.0).find(|found| found[1].eq_ignore_ascii_case(name))?;
        Some(found.get(2).or(found.get(3))?.as_str().replace('\\', "")).filter(|value| !value.is_empty())
    }

    pub fn scopes(&self) -> Vec<String> {
        self.get("scope").unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }

    pub fn wants_more_scope(&self) -> bool {
        self.get("error").is_some_and(|error| error == "insufficient_scope")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_read_with_or_without_quotes() {
        let challenge = Challenge(r#"Bearer error_description="no scope=\"x\", sorry", Scope="a b",resource_metadata=https://x/y?z=1"#.into());
        assert_eq!(challenge.scopes(), ["a", "b"]);
        assert_eq!(challenge.get("resource_metadata").as_deref(), Some("https://x/y?z=1"));
        assert_eq!(challenge.get("error"), None);
    }
}
