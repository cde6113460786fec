//! An estimator that looks at all columns at once, raced against the built-in ones.
//!
//! It takes the contrasts to be normal, with a variance that it estimates from the whole vector,
//! and averages the posterior mean of each `|τ|`. No rule of one column at a time can do that.
//!
//! ```sh
//! cargo run --release --example whole_vector -- results/whole-vector
//! ```

use std::f64::consts::{FRAC_2_PI, SQRT_2};
use std::path::Path;

use welfare_core::{Answer, Batch, Blocks, Design, Method, Trial};
use welfare_sweep::{Experiment, Result, Results, Silent, Supplied, Sweep};

const EXPERIMENT: &str = r#"
seed = 7
replicates = 1000
estimators = ["minimax", { name = "external", label = "normal prior", version = 1 }]
patterns = ["ties", { kind = "ramp", sigmas = 2 }, { kind = "sparse", sigmas = 4, share = 0.1 }]
grid = { d = 1024, epsilon = 1, t = { scale = 16, d-power = 2, log-power = 1 } }
"#;

struct NormalPrior {
    design: Design,
    blocks: Blocks,
}

/// The mean of `|X|` for a normal `X`.
fn folded_mean(mean: f64, sd: f64) -> f64 {
    if sd == 0.0 {
        return mean.abs();
    }
    let z = mean / sd;
    sd * FRAC_2_PI.sqrt() * libm::exp(-z * z / 2.0) + mean * libm::erf(z / SQRT_2)
}

impl NormalPrior {
    fn estimate(&self, trial: Trial) -> f64 {
        let (d, root) = (self.design.d() as f64, (self.blocks.evaluation as f64).sqrt());
        // In units of σ, a column is its contrast plus a standard normal.
        let columns = || trial.evaluation.iter().map(|sum| sum / root);
        let variance = (columns().map(|x| x * x).sum::<f64>() / d - 1.0).max(0.0);
        let shrink = variance / (1.0 + variance);
        let magnitude = columns().map(|x| folded_mean(shrink * x, shrink.sqrt())).sum::<f64>() / d;
        let baseline = 0.5 + trial.baseline / (2.0 * self.design.delta() * self.blocks.baseline as f64);
        baseline + self.design.noise(self.blocks.evaluation) * magnitude / 2.0
    }
}

impl Method for NormalPrior {
    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> welfare_core::Result<Vec<Answer>> {
        Ok(batch.trials().map(|trial| Answer { estimate: self.estimate(trial), interval: None }).collect())
    }
}

fn race(folder: &Path) -> Result<Results> {
    let supplied =
        Supplied::default().with_method("normal prior", |design, blocks| NormalPrior { design: *design, blocks });
    let experiment = Experiment::parse_with(Path::new("whole-vector.toml"), EXPERIMENT, &supplied)?;
    Sweep::new(&experiment, folder, None).run(&Silent)?;
    Results::open(folder)
}

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).unwrap_or("results/whole-vector".into());
    for row in race(folder.as_ref())?.rows {
        println!("{:30} {:14} mse {:.2e}", row.pattern, row.estimator, row.mse.value.unwrap_or(f64::NAN));
    }
    Ok(())
}

#[test]
fn its_row_is_that_of_a_direct_simulation() {
    use welfare_core::{Engine, Model, Pattern, Simulation};

    let folder = tempfile::tempdir().unwrap();
    let rows = race(folder.path()).unwrap().rows;
    let row = &rows[1];
    let design = Design::new(row.n, row.d, row.epsilon, Model::default()).unwrap();
    let blocks = Blocks { baseline: row.baseline_block, pilot: 0, evaluation: row.evaluation_block };
    let method = NormalPrior { design, blocks };
    let ties = Pattern::TIES.population(&method).unwrap();
    let answers = Simulation::new(&method, &ties, Engine::Counts, 7).unwrap().answers(0..1000).unwrap();
    let mse = answers.iter().map(|answer| (answer.estimate - 0.5).powi(2)).sum::<f64>() / 1000.0;
    assert!((row.mse.value.unwrap() / mse - 1.0).abs() < 1e-9);
    assert!(row.predicted_mse.is_none() && row.coverage.value.is_none());
    assert_eq!(race(folder.path()).unwrap().rows, rows);
}
