//! One `[grid]` table: the designs that it spans.

use welfare_core::{Design, Model, Rate, log_factor};
use welfare_tables::{Fields, Node, Result};

use super::axis::{self, RANGE_KEYS};

/// The keys of a grid that are axes.
pub(super) const AXIS_KEYS: [&str; 4] = ["d", "epsilon", "n", "t"];
/// The axes of a formula for `t`.
pub(super) const FORMULA_KEYS: [&str; 3] = ["scale", "d-power", "log-power"];

/// What sets the number of people.
enum People {
    Given(Vec<u64>),
    /// `t = scale · d^power · L^power`.
    Resource {
        scales: Vec<f64>,
        d_powers: Vec<f64>,
        log_powers: Vec<f64>,
    },
}

pub(super) struct Grid<'a> {
    /// Nothing if the grid leaves `d` to its pattern files.
    pub(super) strata: Option<Vec<u64>>,
    epsilons: Vec<f64>,
    people: People,
    /// The value of `n` or `t`, which is blamed for a design that is out of bounds.
    people_node: &'a Node,
}

fn read_resource(node: &Node) -> Result<People> {
    if node.is_table() {
        // A mistyped key may have been meant for a formula or for a range.
        node.fields(&[FORMULA_KEYS, RANGE_KEYS].concat())?;
    }
    let is_formula = FORMULA_KEYS.iter().any(|key| node.child(key).is_some());
    if !is_formula {
        return Ok(People::Resource { scales: axis::numbers(node, Ok)?, d_powers: vec![0.0], log_powers: vec![0.0] });
    }
    let fields = node.fields(&FORMULA_KEYS)?;
    let values = |key, default| match fields.get(key) {
        Some(node) => axis::numbers(node, Ok),
        None => Ok(vec![default]),
    };
    let [scale, d_power, log_power] = FORMULA_KEYS;
    Ok(People::Resource {
        scales: values(scale, 1.0)?,
        d_powers: values(d_power, 0.0)?,
        log_powers: values(log_power, 0.0)?,
    })
}

impl<'a> Grid<'a> {
    pub(super) const KEYS: [&'static str; 8] = {
        let [d, epsilon, n, t] = AXIS_KEYS;
        [d, epsilon, n, t, "estimators", "patterns", "replicates", "engine"]
    };

    pub(super) fn read(node: &Node, fields: Fields<'a>) -> Result<Self> {
        let [d, epsilon, n, t] = AXIS_KEYS;
        let (key, people_node) = fields.one_of(&[n, t])?.ok_or_else(|| node.error("the grid needs `n` or `t`"))?;
        let people = if key == n {
            People::Given(axis::whole_numbers(people_node, Design::check_people)?)
        } else {
            read_resource(people_node)?
        };
        let strata = fields.read(d, |node| axis::whole_numbers(node, Design::check_strata))?;
        let epsilons = axis::numbers(fields.require(epsilon)?, Design::check_epsilon)?;
        Ok(Self { strata, epsilons, people, people_node })
    }

    pub(super) fn designs(&self, d: u64, model: Model) -> Result<Vec<Design>> {
        let mut designs = Vec::new();
        for &epsilon in &self.epsilons {
            let mut add =
                |n| self.people_node.blame(Design::new(n, d, epsilon, model)).map(|design| designs.push(design));
            match &self.people {
                People::Given(values) => values.iter().try_for_each(|n| add(*n))?,
                People::Resource { scales, d_powers, log_powers } => {
                    for (p, q) in d_powers.iter().flat_map(|p| log_powers.iter().map(move |q| (*p, *q))) {
                        let unit = libm::pow(d as f64, p) * libm::pow(log_factor(d as f64), q);
                        for t in scales.iter().map(|scale| scale * unit) {
                            let n = self.people_node.blame(Design::people_for(t, epsilon))?;
                            // Rounding must not move a cell at `t = d²L` out of the dense regime.
                            let dense = Rate::boundaries(d as f64).1;
                            add(n + u64::from(t >= dense && n as f64 * (epsilon * epsilon) < dense))?;
                        }
                    }
                }
            }
        }
        Ok(designs)
    }
}
