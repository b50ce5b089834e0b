//! BM25 over a document's fields, with exact names first.

use crate::Document;
use crate::words::{squeezed, term, words};
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Excluded, Unbounded};

/// For the name, the group, the text and the details: how much a word counts, and how much a long field thins it.
const FIELDS: [(f32, f32); 4] = [(2.0, 0.5), (1.0, 0.0), (1.0, 0.75), (0.3, 0.75)];
const SATURATION: f32 = 1.2;
/// A term that only starts alike, as `repo` and `repository` do.
const ALIKE: f32 = 0.4;
const MIN_SIMILAR_TERM_LENGTH: usize = 4;
const MAX_SIMILAR_TERM_COUNT: usize = 32;

pub struct Index {
    size: usize,
    /// Each document that has the term, with its weighted count.
    postings: BTreeMap<String, Vec<(u32, f32)>>,
    names: HashMap<String, Vec<u32>>,
}

impl Index {
    pub fn new(documents: &[Document]) -> Self {
        // Each distinct word is stemmed once.
        let (mut ids_of_words, mut ids_of_terms) =
            (HashMap::<String, Option<usize>>::new(), HashMap::<String, usize>::new());
        let mut read = |text: &str| {
            let mut ids = Vec::new();
            words(text, true, |word| {
                let known = ids_of_words.get(word).copied().unwrap_or_else(|| {
                    let next = ids_of_terms.len();
                    let id = term(word).map(|term| *ids_of_terms.entry(term).or_insert(next));
                    *ids_of_words.entry(word.to_owned()).or_insert(id)
                });
                ids.extend(known);
            });
            ids
        };
        let fields: Vec<[Vec<usize>; 4]> = documents
            .iter()
            .map(|one| [&one.name, &one.group, &one.text, &one.details].map(|text| read(text)))
            .collect();
        let usual_lengths: [f32; 4] = std::array::from_fn(|field| {
            (fields.iter().map(|one| one[field].len()).sum::<usize>() as f32 / fields.len() as f32).max(1.0)
        });

        let (mut postings, mut names) =
            (vec![Vec::<(u32, f32)>::new(); ids_of_terms.len()], HashMap::<String, Vec<u32>>::new());
        for ((number, document), fields) in (0..).zip(documents).zip(fields) {
            for ((ids, (weight, thinning)), usual) in fields.iter().zip(FIELDS).zip(usual_lengths) {
                let count = weight / (1.0 - thinning + thinning * ids.len() as f32 / usual);
                for id in ids {
                    match postings[*id].last_mut() {
                        Some((last, sum)) if *last == number => *sum += count,
                        _ => postings[*id].push((number, count)),
                    }
                }
            }
            // As the server, a client and a rule name it.
            for prefix in ["", &document.group, &format!("mcp{}", document.group)] {
                names.entry(squeezed(&format!("{prefix}{}", document.name))).or_default().push(number);
            }
        }
        names.remove("");
        let postings =
            ids_of_terms.into_iter().map(|(term, id)| (term, std::mem::take(&mut postings[id]))).collect();
        Self { size: documents.len(), postings, names }
    }

    /// The documents that share a word with the query, the best first.
    pub fn search(&self, query: &str, limit: usize) -> Vec<usize> {
        self.best(query, &self.scores(query), limit)
    }

    /// Those that the query names, then those that score above 0.
    pub(crate) fn best(&self, query: &str, scores: &[f32], limit: usize) -> Vec<usize> {
        let mut exactness = vec![0_u8; self.size];
        let identifiers = query.split_whitespace().filter(|word| word.trim_matches('_').contains('_'));
        for (name, level) in identifiers.map(|word| (word, 1)).chain([(query, 2)]) {
            self.names
                .get(&squeezed(name))
                .into_iter()
                .flatten()
                .for_each(|number| exactness[*number as usize] = level);
        }
        let mut found: Vec<usize> =
            (0..self.size).filter(|at| scores[*at] > 0.0 || exactness[*at] > 0).collect();
        let order = |a: &usize, b: &usize| {
            exactness[*b].cmp(&exactness[*a]).then(scores[*b].total_cmp(&scores[*a])).then(a.cmp(b))
        };
        if limit < found.len() {
            found.select_nth_unstable_by(limit, order);
            found.truncate(limit);
        }
        found.sort_unstable_by(order);
        found
    }

    pub(crate) fn scores(&self, query: &str) -> Vec<f32> {
        let mut terms = BTreeMap::<String, f32>::new();
        words(query, false, |word| {
            term(word).into_iter().for_each(|term| *terms.entry(term).or_default() += 1.0)
        });
        let (mut scores, mut counts, mut having) =
            (vec![0.0; self.size], vec![0.0_f32; self.size], Vec::new());
        for (term, repeats) in &terms {
            let exact = self.postings.get(term);
            for (postings, weight) in exact
                .map(|postings| (postings, 1.0))
                .into_iter()
                .chain(self.alike(term).map(|postings| (postings, ALIKE)))
            {
                for (number, count) in postings {
                    let best = &mut counts[*number as usize];
                    having.extend((*best == 0.0).then_some(*number as usize));
                    *best = best.max(count * weight);
                }
            }
            let spread = exact.map_or(having.len(), Vec::len) as f32;
            let rarity =
                (1.0 + (self.size as f32 - spread + 0.5) / (spread + 0.5)).ln() * (1.0 + repeats.ln() / 2.0);
            for number in having.drain(..) {
                let count = std::mem::take(&mut counts[number]);
                scores[number] += rarity * count * (SATURATION + 1.0) / (count + SATURATION);
            }
        }
        scores
    }

    /// Those of the terms that start with this one, or that it starts with.
    fn alike<'a>(&'a self, term: &'a str) -> impl Iterator<Item = &'a Vec<(u32, f32)>> {
        let is_long = term.chars().count() >= MIN_SIMILAR_TERM_LENGTH;
        let longer = self
            .postings
            .range::<str, _>((Excluded(term), Unbounded))
            .take_while(move |(other, _)| is_long && other.starts_with(term));
        let shorter = term
            .char_indices()
            .skip(MIN_SIMILAR_TERM_LENGTH)
            .filter_map(|(end, _)| self.postings.get(&term[..end]));
        longer.take(MAX_SIMILAR_TERM_COUNT).map(|(_, postings)| postings).chain(shorter)
    }
}
