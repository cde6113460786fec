//! The tapered rule against the minimax one.

use welfare_core::*;

use crate::{constant, fit};

/// The reference values are from a separate solver, for normal columns: 1.08, 0.08 and 0.02.
#[test]
fn a_slightly_larger_worst_case_buys_a_far_smaller_error_away_from_ties() {
    // With no baseline block, all of the error is the rule's.
    let design = Design::new(1 << 40, 4096, 1.0, Model { target: Target::PairedTv, ..Model::default() }).unwrap();
    let [minimax, tapered] = ["minimax", "tapered"].map(|name| fit(name, Options::default(), &design));
    let share = |procedure: &Procedure, sigmas: f64| {
        let population = constant(sigmas * design.sigma()).population(procedure).unwrap();
        procedure.predict(&population).unwrap().mse / minimax.worst_mse()
    };
    let ratios = [tapered.worst_mse() / minimax.worst_mse(), share(&tapered, 4.0), share(&tapered, 6.0)];
    for (ours, reference) in ratios.into_iter().zip([1.08, 0.08, 0.02]) {
        assert!((ours - reference).abs() < 0.01, "{ratios:?}");
    }
    assert!(share(&minimax, 4.0) > 0.5);
    assert_eq!((tapered.blocks(), tapered.radius()), (minimax.blocks(), minimax.radius()));
}
