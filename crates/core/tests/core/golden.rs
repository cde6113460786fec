//! Pins the bits of fits, predictions and draws, on every instruction set.

use welfare_core::*;
use xxhash_rust::xxh3::Xxh3;

use crate::{design, pattern};

/// The digest of each released `NUMERICS_VERSION`. Never edit one: raise the version and add a line.
const DIGESTS: &[(u32, u64)] = &[(1, 8_794_014_685_166_200_419)];

const PINNED: &str = "minimax calibrated hybrid polynomial plug-in paper cross-fit softmax table baseline-only no-data";

fn digest() -> u64 {
    let mut hasher = Xxh3::new();
    let mut add = |values: &[f64]| values.iter().for_each(|value| hasher.update(&value.to_le_bytes()));
    let knots = Knots::new(vec![(0.0, -0.5), (0.7, 0.9), (3.0, 3.0)]).unwrap().into();
    for (n, d) in [(40, 2), (3000, 37), (9_000_000, 300), (1 << 50, 5000)] {
        let design = design(n, d, 0.8);
        let bound = LowerBound::optimised(&design);
        add(&[bound.risk, bound.length]);
        for name in PINNED.split(' ') {
            let table = (name == "table").then(|| std::sync::Arc::clone(&knots));
            let objective = (name == "minimax" && d == 300).then_some(Objective::Length);
            let interval = (d == 37).then_some(Interval::BiasAware);
            let procedure = crate::fit(name, Options { table, objective, interval, ..Options::default() }, &design);
            add(&[procedure.worst_mse(), procedure.radius(), procedure.least_favourable()]);
            let size = Size::Sigmas(2.0);
            for layout in [
                Layout::Ties,
                Layout::Ramp(size),
                Layout::Sparse(size, 0.3),
                Layout::MomentMatched(size, Side::High, 6),
            ] {
                let population = pattern(layout).population(&procedure).unwrap();
                let Prediction { bias, mse, least_mse, squared_error_sd, tail } =
                    procedure.predict(&population).unwrap();
                add(&[bias, mse, least_mse, squared_error_sd, tail]);
                for engine in [Engine::Counts, Engine::Participants].into_iter().take(if n < 10_000 { 2 } else { 1 }) {
                    add(&Simulation::new(&procedure, &population, engine, 5).unwrap().raw_estimates(3..20));
                }
            }
        }
    }
    hasher.digest()
}

#[test]
fn numbers_are_those_of_this_numerics_version_on_every_instruction_set() {
    for set in [InstructionSet::Portable, InstructionSet::Avx2, InstructionSet::Avx512] {
        set.set_as_widest();
        assert_eq!(DIGESTS.last(), Some(&(NUMERICS_VERSION, digest())), "{set}");
    }
}
