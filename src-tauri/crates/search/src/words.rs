//! From text to the terms that it is found by.

use rust_stemmers::{Algorithm, Stemmer};
use std::collections::HashSet;
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;

/// Anything longer is data, such as base64.
const MAX_WORD_LENGTH: usize = 40;
static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about all also am an and any are as at be been but by can could d did do does for from had has have he help her his \
    how i if in into is it its let like ll m me might my need no not of on or our please re s shall she should so some t than \
    that the their them then there these they this those to us ve want was we were what when where which who why will with \
    would you your"
        .split(' ')
        .collect()
});

/// Han and kana are written without spaces, and Hangul joins particles to its words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{2ffff}')
}

/// `getHTTPResponse` has three.
fn parts(word: &[char]) -> impl Iterator<Item = &[char]> {
    let is_lower = |at: usize| word.get(at).is_some_and(|c| c.is_lowercase());
    let starts_part = move |at: &usize| {
        word[*at].is_uppercase() && (!word[at - 1].is_uppercase() || (is_lower(at + 1) && is_lower(at + 2)))
    };
    let mut start = 0;
    (1..word.len())
        .filter(starts_part)
        .chain([word.len()])
        .map(move |end| &word[std::mem::replace(&mut start, end)..end])
}

fn runs(text: &str, mut each: impl FnMut(&[char])) {
    // Makes full-width letters and half-width kana the ordinary ones.
    let letters: Vec<char> = if text.is_ascii() { text.chars().collect() } else { text.nfkc().collect() };
    let runs = letters
        .split(|c| !c.is_alphanumeric())
        .flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)));
    runs.for_each(&mut each);
}

/// A name as plain words.
pub fn spaced(name: &str) -> String {
    let mut words = Vec::new();
    runs(name, |run| words.extend(parts(run).map(String::from_iter)));
    words.join(" ")
}

/// Equal for all the ways in which one name is written.
pub fn squeezed(name: &str) -> String {
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Each word in lower case, or each pair of characters where there are no words. With `singles`, each of those
/// characters too, so that a query of one finds it.
pub fn words(text: &str, singles: bool, mut each: impl FnMut(&str)) {
    let mut word = String::new();
    let mut emit = |letters: &[char]| {
        word.clear();
        word.extend(letters.iter().flat_map(|c| c.to_lowercase()));
        each(&word);
    };
    runs(text, |run| {
        if run.first().copied().is_some_and(is_unspaced) {
            run.windows(2).chain(run.chunks(1).filter(|_| singles || run.len() == 1)).for_each(&mut emit);
        } else if run.len() < MAX_WORD_LENGTH {
            parts(run).filter(|part| part.len() < run.len()).chain([run]).for_each(&mut emit);
        }
    });
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

/// `None` for a word that says nothing.
pub fn term(word: &str) -> Option<String> {
    (!is_stop_word(word)).then(|| Stemmer::create(Algorithm::English).stem(word).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_and_unspaced_text_is_paired() {
        for (text, expected) in [
            ("getHTTPResponse", "get http respons gethttprespons"),
            ("list_the-PDFs", "list pdfs"),
            ("查询天气API", "查询 询天 天气 api"),
            ("ﾒｰﾙ ＳＱＬ 猫", "メー ール sql 猫"),
        ] {
            let mut found = Vec::new();
            words(text, false, |word| found.extend(term(word)));
            assert_eq!(found.join(" "), expected);
        }
    }
}
