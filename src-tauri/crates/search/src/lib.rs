//! Finding tools and notes: by their words, and by meaning with a local model.

mod document;
mod index;
mod meaning;
pub mod model;
mod words;

pub use document::Document;
pub use index::Index;
pub use meaning::Embeddings;
