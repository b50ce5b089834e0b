//! Recognizes the text of a config file that was read while it was being saved.

/// True if `text` looks like an incomplete copy of `previous`: it is empty, stops partway, or lacks the last tables.
pub fn is_truncation_of(text: &str, previous: &str) -> bool {
    let text = text.trim_end();
    let previous = previous.trim_end();
    if text.len() < previous.len() && previous.starts_with(text) {
        return true;
    }
    let headers = find_table_headers(text);
    let previous_headers = find_table_headers(previous);
    headers.len() < previous_headers.len() && previous_headers.starts_with(&headers)
}

fn find_table_headers(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| line.starts_with('[')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str =
        "[audit]\nkeep_days = 3650\n\n[mcp_servers.a]\ncommand = 'é'\n\n[profile.default]\nlevel = 'deny'\n";

    #[test]
    fn every_proper_prefix_is_a_truncation() {
        for (length, _) in CONFIG.trim_end().char_indices() {
            assert!(is_truncation_of(&CONFIG[..length], CONFIG), "{length} bytes");
        }
    }

    #[test]
    fn an_edit_is_a_truncation_only_if_it_lacks_the_last_tables() {
        let edited = CONFIG.replace("3650", "30");
        for (text, expected) in [
            (edited.split("[profile").next().unwrap(), true),
            (&edited, false),
            (CONFIG.trim_end(), false),
            (&CONFIG.replace("deny", "ask"), false),
            (&CONFIG.replace("[mcp_servers.a]\ncommand = 'é'", ""), false),
            (&format!("{CONFIG}[http]\nport = 0\n"), false),
        ] {
            assert_eq!(is_truncation_of(text, CONFIG), expected, "{text}");
        }
        assert!(!is_truncation_of("", ""));
    }
}
