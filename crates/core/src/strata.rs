//! A population given stratum by stratum.

use rand::{Rng, RngExt};
use xxhash_rust::xxh3::Xxh3;

use crate::design::{Bounds, MAX_LISTED_STRATA, Model};
use crate::error::{Result, require};
use crate::sums::TILE;

/// One line of a population table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stratum {
    /// Its size, in any unit.
    pub weight: f64,
    /// The mean outcome without treatment.
    pub control: f64,
    /// The mean outcome with treatment.
    pub treated: f64,
}

/// A table of strata.
///
/// ```
/// use welfare_core::{Strata, Stratum};
///
/// let strata = Strata::from_arms(vec![
///     Stratum { weight: 3.0, control: 0.2, treated: 0.6 },
///     Stratum { weight: 1.0, control: 0.8, treated: 0.4 },
/// ])?;
/// assert_eq!(strata.d(), 2);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Strata {
    digest: u128,
    contrasts: Vec<f64>,
    tile_masses: Vec<f64>,
    /// The stratum with the largest `|τ|`.
    widest: usize,
    arms: Option<Arms>,
}

#[derive(Debug)]
struct Arms {
    /// Here each weight is the sum of the weights so far.
    cumulative: Vec<Stratum>,
    baseline: f64,
    /// Why the table is outside the paper's model, if it is.
    outside_paper: Option<String>,
}

fn check_length(length: usize) -> Result<()> {
    require!(
        (2..=MAX_LISTED_STRATA as usize).contains(&length),
        "a table must have from 2 to 2^24 strata, and this one has {length}"
    );
    Ok(())
}

impl Strata {
    /// Equal strata with these contrasts, around a baseline that the pattern gives.
    pub fn from_contrasts(contrasts: Vec<f64>) -> Result<Self> {
        check_length(contrasts.len())?;
        for (number, theta) in (1..).zip(&contrasts) {
            require!(theta.abs() <= 1.0, "stratum {number} has theta = {theta:?}, outside -1 to 1");
        }
        Ok(Self::new(contrasts, None))
    }

    /// Strata with these weights and arm means.
    pub fn from_arms(mut strata: Vec<Stratum>) -> Result<Self> {
        check_length(strata.len())?;
        let mut outside_paper = None;
        for (number, &Stratum { weight, control, treated }) in (1..).zip(&strata) {
            require!(
                (0.0..1e300).contains(&weight),
                "stratum {number} has weight = {weight:?}, which must be 0 or more"
            );
            for (arm, mean) in [("control", control), ("treated", treated)] {
                require!((0.0..=1.0).contains(&mean), "stratum {number} has {arm} = {mean:?}, outside 0 to 1");
                if !(0.25..=0.75).contains(&mean) {
                    outside_paper
                        .get_or_insert_with(|| format!("stratum {number} has {arm} = {mean:?}, outside 0.25 to 0.75"));
                }
            }
            if weight != strata[0].weight {
                outside_paper.get_or_insert_with(|| format!("stratum {number} has another weight than stratum 1"));
            }
        }
        let total: f64 = strata.iter().map(|stratum| stratum.weight).sum();
        require!(total > 0.0, "every stratum has weight 0");
        let mean_weight = total / strata.len() as f64;
        let contrasts = strata.iter().map(|s| s.weight / mean_weight * (s.treated - s.control)).collect();
        let baseline = strata.iter().map(|s| s.weight * (s.control + s.treated)).sum::<f64>() / (2.0 * total);
        let mut so_far = 0.0;
        for stratum in &mut strata {
            so_far += stratum.weight;
            stratum.weight = so_far / total;
        }
        Ok(Self::new(contrasts, Some(Arms { cumulative: strata, baseline, outside_paper })))
    }

    fn new(contrasts: Vec<f64>, arms: Option<Arms>) -> Self {
        let mut hasher = Xxh3::new();
        let means = arms.iter().flat_map(|arms| &arms.cumulative).flat_map(|s| [s.weight, s.control]);
        contrasts.iter().copied().chain(means).for_each(|value| hasher.update(&(value + 0.0).to_le_bytes()));
        let tile_masses = contrasts.chunks(TILE as usize).map(|tile| tile.iter().map(|tau| tau.abs()).sum()).collect();
        let widest =
            (0..contrasts.len()).fold(0, |best, j| if contrasts[j].abs() > contrasts[best].abs() { j } else { best });
        Self { digest: hasher.digest128(), contrasts, tile_masses, widest, arms }
    }

    /// The number of strata.
    pub fn d(&self) -> u64 {
        self.contrasts.len() as u64
    }

    /// A digest of its content, which names it in cells and in stored work.
    pub fn digest(&self) -> u128 {
        self.digest
    }

    pub(crate) fn contrasts(&self) -> &[f64] {
        &self.contrasts
    }

    pub(crate) fn largest_contrast(&self) -> f64 {
        self.contrasts[self.widest].abs()
    }

    pub(crate) fn tile_masses(&self) -> &[f64] {
        &self.tile_masses
    }

    /// The baseline, if the table's arm means set it.
    pub(crate) fn baseline(&self) -> Option<f64> {
        self.arms.as_ref().map(|arms| arms.baseline)
    }

    /// Checks the table against a model in which a contrast around the baseline can be `room`.
    pub(crate) fn check(&self, model: &Model, room: f64) -> Result<()> {
        match &self.arms {
            Some(Arms { outside_paper: Some(cause), .. }) => {
                require!(model.bounds == Bounds::Any, "{cause}, which needs bounds = \"any\"");
            }
            Some(_) => {}
            None => {
                let (number, theta) = (self.widest + 1, self.contrasts[self.widest]);
                require!(
                    theta.abs() <= room + 1e-12,
                    "stratum {number} has theta = {theta:?}, outside the model, which allows ±{room:.6} at this baseline"
                );
            }
        }
        Ok(())
    }

    /// The share of the people in each stratum, if the table lists them.
    pub(crate) fn shares(&self) -> Option<impl Iterator<Item = f64>> {
        let strata = &self.arms.as_ref()?.cumulative;
        Some(
            strata.iter().scan(0.0, |before, stratum| Some(stratum.weight - std::mem::replace(before, stratum.weight))),
        )
    }

    /// A random person's stratum and its arm means, if the table lists them.
    pub(crate) fn draw(&self, generator: &mut impl Rng) -> Option<(u64, [f64; 2])> {
        let strata = &self.arms.as_ref()?.cumulative;
        let place: f64 = generator.random();
        let index = strata.partition_point(|stratum| stratum.weight <= place);
        Some((index as u64, [strata[index].control, strata[index].treated]))
    }

    /// See [`Population::quadrature`](crate::Population). A long table is replaced, between each
    /// two breaks, by four Chebyshev nodes whose weights reproduce its mean of any cubic.
    pub(crate) fn quadrature(&self, breaks: &[f64]) -> Vec<(f64, f64)> {
        const NODES: [f64; 4] =
            [0.038_060_233_744_357, 0.308_658_283_817_455, 0.691_341_716_182_545, 0.961_939_766_255_643];
        let share = 1.0 / self.contrasts.len() as f64;
        if breaks.len() < 2 {
            return vec![(0.0, 1.0)];
        }
        if self.contrasts.len() <= 4 * breaks.len() {
            return self.contrasts.iter().map(|tau| (tau.abs(), share)).collect();
        }
        let mut products = vec![[0.0; 4]; breaks.len() - 1];
        let basis = |node: usize, x: f64| (0..4).filter(|&k| k != node).map(|k| x - NODES[k]).product::<f64>();
        for tau in self.contrasts.iter().map(|tau| tau.abs()) {
            let bin = breaks.partition_point(|&at| at <= tau).min(breaks.len() - 1) - 1;
            let x = (tau - breaks[bin]) / (breaks[bin + 1] - breaks[bin]);
            (0..4).for_each(|node| products[bin][node] += basis(node, x));
        }
        let nodes = breaks.array_windows().zip(products).flat_map(|(&[low, high], sums)| {
            [0, 1, 2, 3].map(|k| (low + NODES[k] * (high - low), share * sums[k] / basis(k, NODES[k])))
        });
        nodes.filter(|(_, weight)| *weight != 0.0).collect()
    }
}
