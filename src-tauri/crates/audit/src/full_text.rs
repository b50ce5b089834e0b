//! The full-text index, in the table `words`. It is updated while no calls arrive, or when a search needs it.

use rusqlite::{Connection, params};

const MAX_BATCH_CALL_COUNT: i64 = 2000;
const MAX_BATCH_BYTES: usize = 4 << 20;
/// Thai starts here. It and several later scripts have no spaces between words, so the index cannot tokenize them.
const FIRST_UNTOKENIZED_CHAR: char = '\u{e00}';

/// The two parts of a search. A call must match both.
#[derive(Debug, PartialEq)]
pub struct SearchTerms {
    /// An FTS5 query.
    pub index_query: Option<String>,
    /// Substrings that the index cannot find: those with punctuation, or in a script without spaces.
    pub literals: Vec<String>,
}

/// Returns false once no call is left to index.
pub fn index_next_batch(connection: &Connection) -> rusqlite::Result<bool> {
    let Some(last_id) = index_calls(connection, get_last_indexed_id(connection)? + 1, i64::MAX)? else {
        return Ok(false);
    };
    connection.execute("UPDATE indexed SET last_id = ?", [last_id])?;
    Ok(true)
}

/// For a call whose result arrived after it was indexed.
pub fn reindex_call(connection: &Connection, id: i64) -> rusqlite::Result<()> {
    if id <= get_last_indexed_id(connection)? {
        index_calls(connection, id, id)?;
    }
    Ok(())
}

fn get_last_indexed_id(connection: &Connection) -> rusqlite::Result<i64> {
    connection.prepare_cached("SELECT last_id FROM indexed")?.query_row([], |row| row.get(0))
}

/// Indexes one batch from `first_id..=last_id`, and returns the highest id in it.
fn index_calls(connection: &Connection, first_id: i64, last_id: i64) -> rusqlite::Result<Option<i64>> {
    let mut select_calls = connection.prepare_cached(
        "SELECT id, concat_ws(' ', tool, arguments, result) FROM calls LEFT JOIN payloads USING (id) \
         WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?",
    )?;
    let mut insert_text =
        connection.prepare_cached("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)")?;
    let mut rows = select_calls.query([first_id, last_id, MAX_BATCH_CALL_COUNT])?;
    let mut highest_id = None;
    let mut byte_count = 0;
    while byte_count < MAX_BATCH_BYTES
        && let Some(row) = rows.next()?
    {
        let id: i64 = row.get(0)?;
        let text = unescape_json(row.get_ref(1)?.as_str()?);
        insert_text.execute(params![id, text])?;
        highest_id = Some(id);
        byte_count += text.len();
    }
    Ok(highest_id)
}

/// Makes `line\nnext` two words and `caf\u00e9` one. `json` may be truncated, so it cannot be parsed.
fn unescape_json(json: &str) -> String {
    let mut pieces = json.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let hex_digits = piece.strip_prefix('u').and_then(|rest| rest.get(..4));
        if let Some(character) =
            hex_digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
        {
            text.push(character);
            text += &piece["uXXXX".len()..];
        } else {
            text.push(' ');
            text += piece.strip_prefix(['n', 'r', 't']).unwrap_or(piece);
        }
    }
    text
}

pub fn parse_search(text: &str) -> SearchTerms {
    let is_indexed = |c: char| c.is_alphanumeric() && c < FIRST_UNTOKENIZED_CHAR;
    let is_tokenizable = |word: &&str| word.chars().all(|c| is_indexed(c) || !c.is_alphanumeric());
    let prefix_terms: Vec<String> = text
        .split_whitespace()
        .filter(is_tokenizable)
        .flat_map(|word| word.split(|c| !is_indexed(c)))
        .filter(|term| !term.is_empty())
        .map(|term| format!("\"{term}\"*"))
        .collect();
    let literals = text
        .split_whitespace()
        .flat_map(|word| word.split(['"', '\\']))
        .filter(|part| !part.chars().all(is_indexed));
    SearchTerms {
        index_query: (!prefix_terms.is_empty()).then(|| prefix_terms.join(" ")),
        literals: literals.map(str::to_owned).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_split_into_index_terms_and_literals() {
        for (text, index_query, literals) in [
            ("invoice 2041", Some(r#""invoice"* "2041"*"#), vec![]),
            ("a.txt", Some(r#""a"* "txt"*"#), vec!["a.txt"]),
            ("\" OR", Some(r#""OR"*"#), vec![]),
            ("東京", None, vec!["東京"]),
            (" ", None, vec![]),
        ] {
            let terms = parse_search(text);
            assert_eq!(terms.index_query.as_deref(), index_query, "{text}");
            assert_eq!(terms.literals, literals, "{text}");
        }
    }

    #[test]
    fn escapes_are_decoded_in_truncated_json() {
        assert_eq!(unescape_json(r"line\nnext caf\u00e9 \u00"), "line next café  u00");
    }
}
