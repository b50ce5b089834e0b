//! Tool and prompt names that every client accepts.

use sha2::{Digest, Sha256};
use std::collections::HashMap;

/// 64, less the longest prefix that a client adds.
const MAX_WIRE_NAME_LENGTH: usize = 46;
const SUFFIX_BYTES: usize = 5;

/// A name for each `(server, name)`. All that would collide get a suffix, so none takes over another's name.
pub fn wire_names(pairs: &[(&str, &str)]) -> Vec<String> {
    let plain = |(server, name): &(&str, &str)| {
        format!("{server}__{name}").replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    };
    let mut names: Vec<String> = pairs.iter().map(plain).collect();
    // The second round is for a name that was chosen to equal another's suffixed one.
    for _ in 0..2 {
        let mut uses = HashMap::<String, usize>::new();
        names.iter().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
        for (name, pair) in names
            .iter_mut()
            .zip(pairs)
            .filter(|(name, _)| name.len() > MAX_WIRE_NAME_LENGTH || uses[&**name] > 1)
        {
            let digest = Sha256::digest(format!("{}.{}", pair.0, pair.1));
            *name = format!(
                "{:.1$}_{2}",
                plain(pair),
                MAX_WIRE_NAME_LENGTH - 2 * SUFFIX_BYTES - 1,
                hex::encode(&digest[..SUFFIX_BYTES])
            );
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_plain_short_and_distinct() {
        let long = ["x".repeat(69) + "1", "x".repeat(69) + "2"];
        let names = wire_names(&[
            ("git", "log"),
            ("s", "a.b"),
            ("s", "a_b"),
            ("s", &long[0]),
            ("s", &long[1]),
            ("é", "get-sum"),
        ]);
        assert_eq!((&*names[0], &*names[5]), ("git__log", "___get_sum"));
        assert!(names.iter().all(|name| name.len() <= MAX_WIRE_NAME_LENGTH));
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }

    #[test]
    fn a_suffixed_name_cannot_be_taken_over() {
        let long = "x".repeat(70);
        let first = wire_names(&[("s", &long)]).remove(0);
        let both = wire_names(&[("s", &long), ("s", &first["s__".len()..])]);
        assert_eq!(both[0], first);
        assert_ne!(both[1], first);
    }
}
