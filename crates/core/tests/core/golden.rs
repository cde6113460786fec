//! Pins the bits of everything that stored work depends on, each under its own version.
//!
//! Work is reused for as long as those versions stay the same. So when a line here fails, raise that
//! version and give the line its new digest. Never change the digest of a version that has been released.

use std::sync::Arc;

use welfare_core::*;
use xxhash_rust::xxh3::Xxh3;

use crate::{design, pattern};

/// A name, its version and its digest.
const PINNED: &[(&str, u32, u64)] = &[
    ("minimax", 2, 3244080641305356771),
    ("tapered", 1, 10685925384050022633),
    ("calibrated", 1, 4647210490265107415),
    ("hybrid", 1, 4501184299954039721),
    ("polynomial", 1, 15846422133523224239),
    ("plug-in", 1, 13253431085746171238),
    ("paper", 1, 10859694656091860568),
    ("cross-fit", 1, 17439389262238945659),
    ("softmax", 1, 17497317844127320053),
    ("table", 1, 8528419734186556863),
    ("baseline-only", 1, 10960053653013689565),
    ("no-data", 1, 5125051960605040031),
    ("mean", 1, 15752093657120928152),
    ("counts", 1, 14507598108667099196),
    ("participants", 1, 1149162283895582594),
    ("totals", 3, 2931666261496591168),
    ("patterns", 1, 17087527846026550526),
    ("bounds", 2, 8861729229049755379),
];

#[derive(Default)]
struct Digest(Xxh3);

impl Digest {
    fn add(&mut self, values: &[f64]) {
        values.iter().for_each(|value| self.0.update(&value.to_le_bytes()));
    }
}

/// Every regime, both bounds, every target, another chance of treatment and another level.
fn designs() -> Vec<Design> {
    let any = Model { bounds: Bounds::Any, treatment_probability: 0.3, level: 0.95, ..Model::default() };
    let others = [
        (50_000, 37, 3.0, any),
        (9_000_000, 37, 0.8, Model { target: Target::PairedTv, ..Model::default() }),
        (3000, 37, 0.8, Model { target: Target::Ate, ..Model::default() }),
        (3000, 37, 2.0, Model { target: Target::Ate, ..any }),
    ];
    let plain = [(40, 2), (3000, 37), (9_000_000, 300), (1 << 50, 5000)].map(|(n, d)| design(n, d, 0.8));
    plain.into_iter().chain(others.map(|(n, d, epsilon, model)| Design::new(n, d, epsilon, model).unwrap())).collect()
}

/// Every kind of pattern that the design allows, but the one that depends on the estimator.
fn patterns(design: &Design) -> Vec<Pattern> {
    let (size, wave) = (Size::Sigmas(2.0), |j: u64| (j * 7 % 11) as f64 / 25.0);
    let contrasts = Strata::from_contrasts((0..design.d()).map(|j| wave(j) - 0.2).collect());
    let arms = (0..design.d()).map(|j| Stratum { weight: wave(j + 1), control: wave(j), treated: 2.0 * wave(j + 3) });
    let layouts = [
        Layout::Ties,
        Layout::Constant(Size::Theta(0.1)),
        Layout::Alternating(size),
        Layout::Ramp(size),
        Layout::Sparse(size, 0.3),
        Layout::MomentMatched(size, Side::High, 6),
        Layout::File(Arc::new(contrasts.unwrap())),
        Layout::File(Arc::new(Strata::from_arms(arms.collect()).unwrap())),
    ];
    let shifted = Pattern { layout: Layout::Constant(size), baseline: Some(0.4) };
    layouts.into_iter().map(pattern).chain([shifted]).filter(|pattern| pattern.check(design).is_ok()).collect()
}

/// Blocks of fixed shares, so that the draws owe nothing to any estimator.
struct Fixed(Design);

impl Method for Fixed {
    fn design(&self) -> &Design {
        &self.0
    }

    fn blocks(&self) -> Blocks {
        Blocks { baseline: self.0.n() / 5, pilot: self.0.n() / 4, evaluation: self.0.n() / 2 }
    }

    fn answer(&self, batch: &Batch) -> Result<Vec<Answer>> {
        Ok(batch.trials().map(|_| Answer { estimate: batch.seed().into(), interval: None }).collect())
    }
}

/// A design whose replicates are drawn in three parts.
fn of_several_parts() -> Design {
    design(1 << 50, 2_200_000, 0.8)
}

fn of_family(name: &str) -> (u32, u64) {
    let (mut digest, knots) =
        (Digest::default(), Arc::new(Knots::new(vec![(0.0, -0.5), (0.7, 0.9), (3.0, 3.0)]).unwrap()));
    let plain = Options { table: (name == "table").then_some(knots), ..Options::default() };
    let variants = [
        Options { objective: Some(Objective::Length), ..plain.clone() },
        Options { interval: Some(Interval::BiasAware), ..plain.clone() },
        Options { baseline_share: Some(0.2), interval: Some(Interval::Certified), ..plain.clone() },
    ];
    let designs = designs();
    let mut cases: Vec<_> = designs.iter().map(|design| (plain.clone(), *design)).collect();
    cases.extend(variants.into_iter().zip([designs[2], designs[1], designs[4]]));
    cases.push((plain.clone(), of_several_parts()));
    for (options, design) in cases {
        let Ok(procedure) = Estimator::new(name, options).and_then(|estimator| estimator.fit(&design)) else {
            continue;
        };
        let stored = StoredProcedure::new(&procedure);
        assert_eq!(stored.restore(&design).as_ref(), Ok(&procedure));
        digest.0.update(serde_json::to_string(&stored).unwrap().as_bytes());
        let is_large = design == of_several_parts();
        let patterns = if is_large { vec![Pattern::TIES] } else { patterns(&design) };
        for pattern in patterns.into_iter().chain((!is_large).then(|| pattern(Layout::LeastFavourable))) {
            let population = pattern.population(&procedure).unwrap();
            let Prediction { bias, mse, least_mse, squared_error_sd, tail } = procedure.predict(&population).unwrap();
            digest.add(&[bias, mse, least_mse, squared_error_sd, tail]);
            let simulation = Simulation::new(&procedure, &population, Engine::Counts, 5).unwrap();
            let replicates = 3..if is_large { 4 } else { 9 };
            digest.add(&simulation.raw_estimates(replicates.clone()));
            if procedure.has_second_rule() {
                digest.add(&simulation.estimates_and_centres_by(replicates, |parts, draw| parts.map(draw).collect()));
            }
        }
    }
    (Estimator::new(name, plain).unwrap().version(), digest.0.digest())
}

fn of_engine(engine: Engine) -> (u32, u64) {
    let mut digest = Digest::default();
    let in_reach = |design: &Design| engine == Engine::Counts || design.n() <= 50_000;
    for design in designs().into_iter().chain([of_several_parts()]).filter(in_reach) {
        let (method, is_large) = (Fixed(design), design == of_several_parts());
        for pattern in if is_large { vec![pattern(Layout::Sparse(Size::Sigmas(2.0), 0.7))] } else { patterns(&design) }
        {
            let population = pattern.population(&method).unwrap();
            let simulation = Simulation::new(&method, &population, engine, 5).unwrap();
            for sums in simulation.column_sums(3..if is_large { 4 } else { 9 }) {
                [&[sums.baseline][..], &sums.pilot, &sums.evaluation].into_iter().for_each(|values| digest.add(values));
            }
            if design.n() < 100 {
                digest.add(
                    &simulation.answers(255..257).unwrap().iter().map(|answer| answer.estimate).collect::<Vec<_>>(),
                );
            }
        }
    }
    (engine.version(), digest.0.digest())
}

fn of_totals() -> (u32, u64) {
    let mut digest = Digest::default();
    let table = Some(Knots::new(vec![(0.0, 0.3), (0.7, -0.2), (2.5, 2.0)]).unwrap().into());
    let estimator =
        Estimator::new("table", Options { table, baseline_share: Some(0.2), ..Options::default() }).unwrap();
    for (n, d) in [(11, 3), (100_000, 300), (1 << 30, 5000), (1 << 50, 1 << 22)] {
        let procedure = estimator.fit(&crate::design(n, d, 1.0)).unwrap();
        let population = Pattern::TIES.population(&procedure).unwrap();
        digest.add(&Simulation::new(&procedure, &population, Engine::Totals, 5).unwrap().raw_estimates(3..9));
    }
    (Engine::Totals.version(), digest.0.digest())
}

fn of_patterns() -> (u32, u64) {
    let mut digest = Digest::default();
    for design in designs() {
        let all = patterns(&design).into_iter().chain([pattern(Layout::Hardest(Side::Low))]);
        for population in all.map(|pattern| pattern.population(&Fixed(design)).unwrap()) {
            digest.add(&[population.truth(design.model()), population.baseline(), population.size().unwrap_or(-1.0)]);
            digest.add(&population.contrasts());
        }
    }
    (Pattern::VERSION, digest.0.digest())
}

fn of_bounds() -> (u32, u64) {
    let mut digest = Digest::default();
    for design in designs() {
        let bound = LowerBound::optimised(&design);
        digest.add(&[bound.risk, bound.length, LowerBound::of_channel(&design).unwrap_or(-1.0)]);
    }
    (LowerBound::VERSION, digest.0.digest())
}

#[test]
fn numbers_are_those_of_their_versions_on_every_instruction_set() {
    for set in [InstructionSet::Portable, InstructionSet::Avx2, InstructionSet::Avx512] {
        set.set_as_widest();
        let families = Estimator::names().map(|name| (name, of_family(name)));
        let engines = [Engine::Counts, Engine::Participants].map(|engine| (engine.name(), of_engine(engine)));
        let all = families.chain(engines).chain([
            ("totals", of_totals()),
            ("patterns", of_patterns()),
            ("bounds", of_bounds()),
        ]);
        let lines = all.map(|(name, (version, digest))| (name, version, digest));
        let changed: Vec<_> = lines.filter(|line| !PINNED.contains(line)).collect();
        assert!(changed.is_empty(), "{set}: {changed:?}");
    }
}
