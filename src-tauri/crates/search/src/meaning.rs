//! Ranking by a model's vectors, together with the words.

use crate::Index;

/// What the words count against the meaning, with both in standard deviations.
const WORDS: f32 = 0.25;

/// A unit vector for each document of an [`Index`], in its order.
pub struct Embeddings(pub Vec<Vec<f32>>);

/// In lanes, so that the compiler can use vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<16>(), b.as_chunks::<16>(), [0.0; 16]);
    a.iter().zip(b).for_each(|(a, b)| (0..16).for_each(|lane| lanes[lane] += a[lane] * b[lane]));
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// How far each is above the least, in standard deviations.
fn standardized(scores: Vec<f32>) -> impl Iterator<Item = f32> {
    let count = scores.len() as f32;
    let (mean, least) = (scores.iter().sum::<f32>() / count, scores.iter().copied().fold(f32::MAX, f32::min));
    let deviation = (scores.iter().map(|one| (one - mean).powi(2)).sum::<f32>() / count).sqrt().max(1e-6);
    scores.into_iter().map(move |one| (one - least) / deviation)
}

impl Embeddings {
    /// The best first. Scores are fused, not ranks, so that a clear winner of either kind stays one.
    pub fn search(&self, index: &Index, query: &str, vector: &[f32], limit: usize) -> Vec<usize> {
        let likeness = standardized(self.0.iter().map(|own| dot(own, vector)).collect());
        let scores =
            likeness.zip(standardized(index.scores(query))).map(|(like, words)| 1.0 + like + WORDS * words);
        index.best(query, &scores.collect::<Vec<_>>(), limit)
    }
}
