//! The trait for any estimator, and values that a caller should not have passed.

use welfare_core::*;

use crate::{constant, design, tuned};

#[test]
fn a_procedure_answers_a_batch_as_it_does_a_stream() {
    for (name, d) in [("minimax", 3), ("cross-fit", 100), ("hybrid", 5000), ("paper", 70_000), ("baseline-only", 9)] {
        let procedure = tuned(name, &design(1 << 40, d, 1.0));
        let population = constant(0.01).population(&procedure).unwrap();
        let simulation = Simulation::new(&procedure, &population, Engine::Counts, 1).unwrap();
        let replicates = 1..Batch::whole_size(d) + 3;
        let answers = simulation.answers(replicates.clone()).unwrap();
        assert!(answers.iter().map(|answer| answer.estimate).eq(simulation.raw_estimates(replicates)), "{name}");
        assert!(answers.iter().all(|answer| answer.interval.is_some_and(|(lower, upper)| lower < upper)));
    }
}

#[test]
fn a_range_that_runs_backwards_is_empty() {
    let procedure = tuned("plug-in", &design(1000, 4, 1.0));
    let population = Pattern::TIES.population(&procedure).unwrap();
    let (simulation, backwards) =
        (Simulation::new(&procedure, &population, Engine::Counts, 1).unwrap(), std::ops::Range { start: 5, end: 3 });
    assert!(
        simulation.raw_estimates(backwards.clone()).is_empty() && simulation.column_sums(backwards.clone()).is_empty()
    );
    assert_eq!(simulation.answers(backwards), Ok(Vec::new()));
}

#[test]
fn a_design_is_validated_when_it_is_read() {
    let text = serde_json::to_string(&design(1000, 4, 1.0)).unwrap();
    assert_eq!(serde_json::from_str::<Design>(&text).unwrap(), design(1000, 4, 1.0));
    assert!(
        serde_json::from_str::<Design>(&text.replace("\"d\":4", "\"d\":0")).unwrap_err().to_string().contains("d = 0")
    );
}

#[test]
fn a_population_outside_the_model_keeps_its_truth_and_is_not_simulated() {
    let wide = Design::new(1000, 4, 1.0, Model { bounds: Bounds::Any, ..Model::default() }).unwrap();
    let population = constant(0.8).population(&tuned("plug-in", &wide)).unwrap();
    assert_eq!(population.truth(&Model::default()), 0.9);
    let procedure = tuned("plug-in", &design(1000, 4, 1.0));
    assert!(
        procedure.predict(&population).is_err() && Simulation::new(&procedure, &population, Engine::Counts, 1).is_err()
    );
}
