//! Takes the values of secrets out of text that is about to be kept or shown.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind, packed};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

pub const MASK: &str = "[secret]";
/// Starts each token of Postern's HTTP endpoint. Only hashes of those are stored, so they are masked by format.
pub const TOKEN_PREFIX: &str = "pst_";
const TOKEN_DIGIT_COUNT: usize = 48;
static TOKEN_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(TOKEN_PREFIX));

/// Masking anything shorter would give it away, by the gaps that it leaves in ordinary words.
const MIN_SECRET_LENGTH: usize = 4;
const MIN_SECRET_LINE_LENGTH: usize = 12;
const MIN_PREFILTERED_BYTES: usize = 256;
const MAX_DFA_PATTERN_LENGTH: usize = 128;
/// A shorter value yields a Base64 fragment that unrelated data could contain.
const MIN_EMBEDDED_BASE64_BYTES: usize = 6;
const MAX_COMMON_WORD_BYTES: usize = 8;
const MAX_COMMON_NUMBER_BYTES: usize = 6;
/// Common setting values and default passwords that are longer than [`MAX_COMMON_WORD_BYTES`].
const COMMON_VALUES: [&str; 8] = [
    "127.0.0.1",
    "anonymous",
    "development",
    "localhost",
    "minioadmin",
    "postgresql",
    "production",
    "lm-studio",
];

const RFC_3986_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// The characters escaped by RFC 3986, by Python's `quote`, by JavaScript's `encodeURIComponent`, and in forms.
const URL_ESCAPE_SETS: [&AsciiSet; 4] = [
    RFC_3986_ESCAPED,
    &RFC_3986_ESCAPED.remove(b'/'),
    &RFC_3986_ESCAPED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')'),
    &RFC_3986_ESCAPED.remove(b'*').add(b'~'),
];

/// True for a short word or number, such as `postgres` or `1000`, which unrelated text is likely to contain.
pub fn is_common_value(value: &str) -> bool {
    let value = value.trim();
    let is_word = value
        .bytes()
        .enumerate()
        .all(|(index, byte)| byte.is_ascii_lowercase() || (index == 0 && byte.is_ascii_uppercase()));
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    (is_word && value.len() <= MAX_COMMON_WORD_BYTES)
        || (is_number && value.len() <= MAX_COMMON_NUMBER_BYTES)
        || COMMON_VALUES.contains(&value)
}

#[derive(Default)]
pub struct Mask {
    finder: Option<AhoCorasick>,
    /// Tells many times faster that a long text has none. There is one only for up to some dozens of forms.
    sieve: Option<packed::Searcher>,
    forms: BTreeSet<String>,
}

impl Mask {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut forms = BTreeSet::new();
        for value in values.into_iter().map(str::trim).filter(|value| value.len() >= MIN_SECRET_LENGTH) {
            // Results often carry JSON inside a JSON string, and logs are split into lines.
            for escaped in [in_json(value), in_ascii_json(value), in_json(value).replace('/', "\\/")] {
                forms.extend([in_json(&escaped), escaped]);
            }
            forms.extend([value.to_owned(), BASE64_STANDARD_NO_PAD.encode(value)]);
            forms.extend(list_url_encodings(value));
            forms.extend(list_embedded_base64_encodings(value));
            forms.extend(
                value
                    .lines()
                    .map(str::trim)
                    .filter(|line| line.len() >= MIN_SECRET_LINE_LENGTH)
                    .map(str::to_owned),
            );
        }
        // A DFA searches fastest, but takes quadratic time to build for a long value.
        let kind = forms
            .iter()
            .any(|form| form.len() > MAX_DFA_PATTERN_LENGTH)
            .then_some(AhoCorasickKind::ContiguousNFA);
        let build =
            || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).kind(kind).build(&forms).ok();
        Self {
            finder: if forms.is_empty() { None } else { build() },
            sieve: packed::Searcher::new(&forms),
            forms,
        }
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.apply_to_start(text, text.len())
    }

    /// How far past a cut a secret that starts before it can reach.
    pub fn reach(&self) -> usize {
        self.finder
            .as_ref()
            .map_or(0, AhoCorasick::max_pattern_len)
            .max(TOKEN_PREFIX.len() + TOKEN_DIGIT_COUNT)
    }

    /// Where the end of a text that is still growing could be the start of a secret; else its length.
    pub fn unfinished_from(&self, text: &str) -> usize {
        let starts_secret = |end: &str| {
            let from_end = (std::ops::Bound::Included(end), std::ops::Bound::Unbounded);
            let starts_token = end
                .strip_prefix(TOKEN_PREFIX)
                .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
            starts_token
                || self.forms.range::<str, _>(from_end).next().is_some_and(|form| form.starts_with(end))
        };
        let mut starts = text.len().saturating_sub(self.reach())..text.len();
        starts.find(|at| text.get(*at..).is_some_and(starts_secret)).unwrap_or(text.len())
    }

    /// The first `length` bytes, masked. A secret that the cut would split is masked too.
    pub fn apply_to_start<'a>(&self, text: &'a str, length: usize) -> Cow<'a, str> {
        let end = text.floor_char_boundary(length);
        let searched = &text.as_bytes()[..text.len().min(end + self.reach())];
        let mut secret_ranges = self.find_values(searched);
        secret_ranges.extend(find_tokens(searched));
        secret_ranges.retain(|range| range.start < end);
        if secret_ranges.is_empty() {
            return text[..end].into();
        }
        secret_ranges.sort_by_key(|range| range.start);
        let mut masked = String::new();
        let mut copied_until = 0;
        for range in secret_ranges {
            if range.start >= copied_until {
                masked.extend([&text[copied_until..range.start], MASK]);
            }
            copied_until = copied_until.max(range.end);
        }
        (masked + text.get(copied_until..end).unwrap_or_default()).into()
    }

    fn find_values(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_ruled_out = text.len() > MIN_PREFILTERED_BYTES
            && self.sieve.as_ref().is_some_and(|sieve| sieve.find(text).is_none());
        match &self.finder {
            Some(finder) if !is_ruled_out => finder.find_iter(text).map(|found| found.range()).collect(),
            _ => Vec::new(),
        }
    }
}

fn find_tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let candidates =
        TOKEN_FINDER.find_iter(text).map(|start| start..start + TOKEN_PREFIX.len() + TOKEN_DIGIT_COUNT);
    candidates.filter(|range| {
        text.get(range.start + TOKEN_PREFIX.len()..range.end)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    })
}

fn list_url_encodings(value: &str) -> impl Iterator<Item = String> {
    URL_ESCAPE_SETS
        .into_iter()
        .flat_map(move |escaped| {
            let pieces = utf8_percent_encode(value, escaped);
            let lowercase_escapes = pieces.clone().map(|piece| {
                if piece.starts_with('%') { piece.to_ascii_lowercase() } else { piece.to_owned() }
            });
            [pieces.to_string(), lowercase_escapes.collect()]
        })
        .flat_map(|encoded| [encoded.replace("%20", "+"), encoded])
}

/// Returns the Base64 characters that `value` alone determines, at each of its three possible alignments within
/// longer data, such as the `user:password` of HTTP Basic authentication.
fn list_embedded_base64_encodings(value: &str) -> Vec<String> {
    if value.len() < MIN_EMBEDDED_BASE64_BYTES {
        return Vec::new();
    }
    let encode_at_offset = |offset: usize| {
        let bytes = [&[0; 2][..offset], value.as_bytes()].concat();
        BASE64_STANDARD_NO_PAD.encode(&bytes)[(offset * 8).div_ceil(6)..bytes.len() * 8 / 6].to_owned()
    };
    (0..3).map(encode_at_offset).collect()
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// As Python and Go write it.
fn in_ascii_json(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() && !(text.is_ascii() && b"<>&".contains(&byte)) => {
            char::from(byte).to_string()
        }
        _ => format!("\\u{unit:04x}"),
    };
    in_json(text).encode_utf16().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_is_masked() {
        let mask = Mask::new(["pa\"ss/wörd", "a&b<c>d"]);
        for spelling in [
            r#"pa"ss/wörd"#,
            r#"pa\"ss/wörd"#,
            r#"pa\\\"ss/wörd"#,
            r#"pa\"ss/w\u00f6rd"#,
            "pa%22ss%2Fw%C3%B6rd",
            r"a\u0026b\u003cc\u003ed",
        ] {
            assert_eq!(mask.apply(&format!("<{spelling}>")), "<[secret]>", "{spelling}");
        }
    }

    #[test]
    fn url_and_basic_encodings_are_masked() {
        let secret = "Tr0ub4dor &3/(horse)!";
        let mask = Mask::new([secret]);
        for encoded in [
            "Tr0ub4dor%20%263%2F(horse)!",
            "Tr0ub4dor%20%263/%28horse%29%21",
            "Tr0ub4dor+%263%2F%28horse%29%21",
            "Tr0ub4dor%20%263%2f%28horse%29%21",
        ] {
            assert_eq!(mask.apply(encoded), MASK, "{encoded}");
        }
        for user in ["a", "ab", "abc"] {
            let masked = mask.apply(&BASE64_STANDARD_NO_PAD.encode(format!("{user}:{secret}"))).into_owned();
            let (before, after) = masked.split_once(MASK).unwrap();
            assert!(before.len() <= 6 && after.len() <= 1, "{masked}");
        }
    }

    #[test]
    fn endpoint_tokens_are_masked_without_being_known() {
        let token = format!("{TOKEN_PREFIX}{}", crate::random_token().unwrap());
        assert_eq!(Mask::default().apply(&format!("/t/{token}/mcp pst_1")), "/t/[secret]/mcp pst_1");
        assert_eq!(Mask::new([&*token]).apply_to_start(&format!("a {token}"), 9), "a [secret]");
    }

    #[test]
    fn only_short_words_and_numbers_are_common() {
        for value in ["postgres", "1000", "ollama", "Admin", "localhost", "true"] {
            assert!(is_common_value(value), "{value}");
        }
        for value in ["hunter2", "swordfish", "aBcDeF", "12345678", "pa$$"] {
            assert!(!is_common_value(value), "{value}");
        }
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_secret() {
        assert_eq!(Mask::new(["swordfish"]).apply_to_start("my swordfish is long", 8), "my [secret]");
        assert_eq!(Mask::default().apply_to_start("aé", 2), "a");
    }
}
