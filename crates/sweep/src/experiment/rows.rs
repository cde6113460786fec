//! Lists the union of an experiment's grids.

use std::collections::{BTreeMap, HashMap};

use welfare_core::{Engine, Estimator, Model, Objective, PatternKind};
use welfare_tables::{Fields, Node, Result};

use super::grid::Grid;
use super::supplied::Surroundings;
use super::{EstimatorEntry, Experiment, KEYS, PatternEntry, Replicates, Row, blame};
use crate::key::Key;

pub(super) const DEFAULT_PATTERNS: [&str; 2] = ["ties", "least-favourable"];
/// A grid that names no estimator runs the leading one for each of these.
pub(super) const DEFAULT_OBJECTIVES: [Objective; 1] = [Objective::Mse];

/// What a grid runs: its own lists, or else those at the top of the file.
#[derive(Clone)]
struct Lists {
    estimators: Vec<usize>,
    patterns: Vec<usize>,
    replicates: Replicates,
    engine: Engine,
}

/// Gives each distinct estimator and pattern one number, whichever grids name it.
struct Catalogue<'a> {
    experiment: &'a mut Experiment,
    around: Surroundings<'a>,
    labels: HashMap<String, usize>,
    patterns: HashMap<(Key, String), usize>,
}

impl Catalogue<'_> {
    fn estimators(&mut self, items: &[Node]) -> Result<Vec<usize>> {
        let (known, mut numbers) = (&mut self.experiment.estimators, Vec::new());
        for item in items {
            let entry = EstimatorEntry::read_in(item, self.around)?;
            let number = *self.labels.entry(entry.label.clone()).or_insert(known.len());
            known.extend((number == known.len()).then(|| entry.clone()));
            if numbers.contains(&number)
                || (known[number].key, &known[number].expect_fail) != (entry.key, &entry.expect_fail)
            {
                return Err(
                    item.error(format!("two estimators have the label `{}`; give one another `label`", entry.label))
                );
            }
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn patterns(&mut self, items: &[Node]) -> Result<Vec<usize>> {
        let (known, mut numbers) = (&mut self.experiment.patterns, Vec::new());
        for item in items {
            for entry in PatternEntry::read_in(item, self.around)? {
                let number = *self.patterns.entry((entry.key, entry.label.clone())).or_insert(known.len());
                known.extend((number == known.len()).then_some(entry));
                numbers.push(number);
            }
        }
        Ok(numbers)
    }

    fn lists(&mut self, fields: Fields, outer: &Lists) -> Result<Lists> {
        Ok(Lists {
            estimators: fields
                .read("estimators", |node| self.estimators(node.items()?))?
                .unwrap_or_else(|| outer.estimators.clone()),
            patterns: fields
                .read("patterns", |node| self.patterns(node.items()?))?
                .unwrap_or_else(|| outer.patterns.clone()),
            replicates: fields.read("replicates", Replicates::read)?.unwrap_or(outer.replicates),
            engine: fields.read("engine", Node::parse)?.unwrap_or(outer.engine),
        })
    }

    /// Fills the lists that neither the grid nor the file gives.
    fn with_defaults(&mut self, mut lists: Lists, model: Model) -> Result<Lists> {
        if lists.estimators.is_empty() {
            let names = DEFAULT_OBJECTIVES.map(|objective| Estimator::leading(model.target, objective).name());
            let nodes = names.iter().map(|name| Node::argument("the default estimator", name));
            lists.estimators = self.estimators(&nodes.collect::<Result<Vec<_>>>()?)?;
        }
        if lists.patterns.is_empty() {
            let kinds = DEFAULT_PATTERNS.iter().map(|kind| Node::argument("the default pattern", kind));
            lists.patterns = self.patterns(&kinds.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(lists)
    }
}

/// The patterns of a grid, by the `d` that their table sets, or by nothing if the grid sets it.
fn by_strata(patterns: &[PatternEntry], numbers: &[usize]) -> BTreeMap<Option<u64>, Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    numbers.iter().for_each(|&number| groups.entry(patterns[number].strata()).or_default().push(number));
    groups
}

impl Experiment {
    pub(super) fn list_rows(&mut self, fields: Fields, models: &[Model], around: Surroundings) -> Result<()> {
        let mut catalogue = Catalogue { experiment: self, around, labels: HashMap::new(), patterns: HashMap::new() };
        let top = catalogue.lists(
            fields,
            &Lists {
                estimators: Vec::new(),
                patterns: Vec::new(),
                replicates: Replicates::DEFAULT,
                engine: Engine::default(),
            },
        )?;
        let (grids, mut blocks) = (fields.require("grid")?, Vec::new());
        for node in grids.items()? {
            if let Some((key, stray)) =
                KEYS.iter().filter(|key| !Grid::KEYS.contains(key)).find_map(|key| Some((key, node.child(key)?)))
            {
                return Err(stray.error(format!("`{key}` is not a key of a grid; move it above the first [grid]")));
            }
            let fields = node.fields(&Grid::KEYS)?;
            let (grid, lists) = (Grid::read(node, fields)?, catalogue.lists(fields, &top)?);
            let lists = catalogue.with_defaults(lists, models[0])?;
            let groups = by_strata(&catalogue.experiment.patterns, &lists.patterns);
            let axis = grid.strata.clone().unwrap_or_else(|| groups.keys().flatten().copied().collect());
            if axis.is_empty() {
                return Err(node.error("the grid needs `d`, or a `file` pattern that sets it"));
            }
            let groups: Vec<_> =
                groups.into_iter().map(|(d, patterns)| (d.map_or(axis.clone(), |d| vec![d]), patterns)).collect();
            blocks.push((node.place(), grid, lists, groups));
        }
        for (place, grid, lists, groups) in blocks {
            for (d, patterns) in groups.iter().flat_map(|(strata, patterns)| strata.iter().map(move |d| (*d, patterns)))
            {
                let designs = models.iter().map(|model| grid.designs(d, *model)).collect::<Result<Vec<_>>>()?;
                for design in designs.concat() {
                    blame(&place, &design, lists.engine.check(&design))?;
                    for entry in lists.estimators.iter().map(|&number| &self.estimators[number]) {
                        blame(&entry.place, &design, entry.check(&design))?;
                    }
                    for &pattern in patterns {
                        blame(&self.patterns[pattern].place, &design, self.patterns[pattern].pattern.check(&design))?;
                        let row = |&estimator| Row {
                            design,
                            pattern,
                            estimator,
                            replicates: lists.replicates,
                            engine: lists.engine,
                        };
                        // A user's estimator does not know its own worst contrast.
                        let is_own_worst = self.patterns[pattern].pattern.kind() == PatternKind::LeastFavourable;
                        let has_row = |number: &&usize| !is_own_worst || self.estimators[**number].external().is_none();
                        self.rows.extend(lists.estimators.iter().filter(has_row).map(row));
                    }
                }
            }
        }
        if self.rows.is_empty() {
            return Err(grids.error("an `external` estimator has no `least-favourable` row, so there is no row at all"));
        }
        let order = |&Row { design, pattern, estimator, .. }: &Row| {
            (design.d(), design.epsilon().to_bits(), design.n(), design.model().level.to_bits(), pattern, estimator)
        };
        self.rows.sort_unstable_by_key(order);
        for repeats in self.rows.chunk_by_mut(|a, b| order(a) == order(b)) {
            if let Some(row) = repeats.iter().find(|row| row.engine != repeats[0].engine) {
                let cause = "two grids ask for one row with different `engine`; give them one, or keep them apart";
                let (n, d, epsilon) = (row.design.n(), row.design.d(), row.design.epsilon());
                return Err(grids.error(format!("{cause} (at n = {n}, d = {d}, epsilon = {epsilon})")));
            }
            let larger = repeats.iter().try_fold(repeats[0].replicates, |larger, row| larger.or(row.replicates));
            let cause = "two grids ask for one row with different `precision`; give them one, or keep them apart";
            repeats[0].replicates = larger.ok_or_else(|| grids.error(cause))?;
        }
        self.rows.dedup_by_key(|row| order(row));
        Ok(())
    }
}
