//! Each `check` panics if its input breaks a rule. `make fuzz` looks for such inputs, starting from those in `seeds`.
//! What it finds is added there, where `make test` checks it from then on.

pub mod conditions;
pub mod framing;
pub mod import;
pub mod variables;

#[test]
fn every_seed_passes() {
    let checks: [fn(&[u8]); 4] = [conditions::check, framing::check, import::check, variables::check];
    for (name, check) in ["conditions", "framing", "import", "variables"].into_iter().zip(checks) {
        let seeds: Vec<_> = std::fs::read_dir(format!("seeds/{name}")).unwrap().flatten().collect();
        assert!(!seeds.is_empty());
        for seed in seeds {
            println!("{}", seed.path().display());
            check(&std::fs::read(seed.path()).unwrap());
        }
    }
}
