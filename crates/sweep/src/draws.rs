//! The column sums behind replicates: all of an experiment's as a table, or one replayed.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use welfare_core::{Answer, ColumnSums, Engine, MAX_LISTED_STRATA, Method};
use welfare_tables::{
    Column, Error, Footer, Form, Kind, ParquetWriter, Result, Staged, Stop, Value, check_replaceable,
};

use crate::computed::{Computed, Fit};
use crate::experiment::{Experiment, MAX_REPLICATES, Row, blame, cell_name};
use crate::external::Programs;
use crate::observer::{Observer, Silent};
use crate::provenance::{Provenance, metadata};
use crate::summary::{SHARED_COLUMNS, SummaryRow, repeated, shared_columns_and};

/// The most sums that are drawn, or written, at a time.
const GROUP: u64 = 1 << 19;
const OWN_COLUMNS: [(&str, Kind); 6] = [
    ("delta", Kind::Float),
    ("block", Kind::Text),
    ("people", Kind::Integer),
    ("replicate", Kind::Integer),
    ("column", Kind::Integer),
    ("sum", Kind::Integer),
];

/// One replicate, drawn again.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Replay {
    /// The sum of the one-sign messages.
    pub baseline_sum: i64,
    /// The pilot block's sum in each column, if it has people.
    pub pilot_sums: Vec<i64>,
    /// The evaluation block's sum in each column, if it has people.
    pub evaluation_sums: Vec<i64>,
    /// The people of that block who named each group, if there is more than one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group_counts: Vec<i64>,
    /// The estimate before clipping, from those sums.
    pub raw_estimate: f64,
    /// The estimate.
    pub estimate: f64,
    /// Its interval's lower end, if it has an interval.
    pub ci_lower: Option<f64>,
    /// Its interval's upper end.
    pub ci_upper: Option<f64>,
    /// The row that the replicate belongs to, with nothing measured.
    #[serde(flatten)]
    pub row: SummaryRow,
}

fn whole(sums: &[f64]) -> Vec<i64> {
    sums.iter().map(|sum| *sum as i64).collect()
}

/// Refuses a row whose column sums do not exist, or are too many to list.
fn check_listed(experiment: &Experiment, row: &Row) -> Result<()> {
    if experiment.engine_used(row, || Fit::new(&row.design, experiment.entries(row).1))? == Engine::Totals {
        return Err(Error::Input(format!(
            "{} has no column sums, since engine = \"totals\" draws only the rule's total over them; \
             engine = \"counts\" draws column sums of the same law",
            experiment.describe(row)
        )));
    }
    match row.design.d() {
        d if d > MAX_LISTED_STRATA => {
            Err(Error::Input(format!("d = {d} is past the limit of 2^24 for column sums that are listed one by one")))
        }
        _ => Ok(()),
    }
}

/// A row's computed columns, its description and its number of replicates.
fn prepare(experiment: &Experiment, row: &Row, fit: &Fit) -> Result<(Computed, SummaryRow, u64)> {
    let (pattern, estimator) = experiment.entries(row);
    let computed = fit.on(pattern)?;
    let described =
        computed.describe(&row.design, pattern, estimator, experiment.engine_used(row, || Ok(fit))?, experiment.seed);
    let count = row.replicates.count(&computed.prediction);
    Ok((computed, described, count))
}

/// The column sums of some of a row's replicates. No program is started.
fn column_sums(experiment: &Experiment, row: &Row, fit: &Fit, replicates: Range<u64>) -> Result<Vec<ColumnSums>> {
    if experiment.entries(row).1.external().is_none() {
        return Ok(experiment.simulation(row, &fit.procedure)?.column_sums(replicates));
    }
    let programs = Programs::new(&experiment.estimators);
    Ok(experiment.simulation(row, &programs.method(experiment, row, fit.blocks)?)?.column_sums(replicates))
}

/// What a row's estimator answers to one replicate.
fn answer(experiment: &Experiment, row: &Row, fit: &Fit, replicate: u64) -> Result<Answer> {
    fn ask(
        experiment: &Experiment,
        row: &Row,
        method: &impl Method,
        replicate: u64,
    ) -> Result<welfare_core::Result<Answer>> {
        Ok(experiment.simulation(row, method)?.answers(replicate..replicate + 1).map(|answers| answers[0]))
    }
    if experiment.entries(row).1.external().is_none() {
        return blame(&experiment.describe(row), &row.design, ask(experiment, row, &fit.procedure, replicate)?);
    }
    let programs = Programs::new(&experiment.estimators);
    let method = programs.method(experiment, row, fit.blocks)?;
    programs.run(&Silent, || ask(experiment, row, &method, replicate)?.map_err(|cause| method.failure(&cause)))
}

/// Draws one replicate of the row with this `cell` and `estimator`. It needs no result folder.
pub fn replay(experiment: &Experiment, cell: &str, estimator: &str, replicate: u64) -> Result<Replay> {
    let rows = experiment.cells().find(|rows| cell_name(&rows[0].design, experiment.entries(&rows[0]).0) == cell);
    let rows = rows.ok_or_else(|| {
        Error::Input(format!("the experiment has no cell `{cell}`; `welfare sweep --dry-run` lists them"))
    })?;
    let labelled = |label: &str| rows.iter().find(|row| experiment.entries(row).1.label == label);
    // An estimator's name is a keyword, whose label is in lower case however it was typed.
    let row = labelled(estimator).or_else(|| labelled(&estimator.to_lowercase()));
    let row = row.ok_or_else(|| Error::Input(format!("cell {cell} has no estimator with the label `{estimator}`")))?;
    check_listed(experiment, row)?;
    let fit = Fit::new(&row.design, experiment.entries(row).1)?;
    let (computed, described, count) = prepare(experiment, row, &fit)?;
    if replicate >= count {
        return Err(Error::Input(format!("there is no replicate {replicate}: the row has {count}, counted from 0")));
    }
    let sums = column_sums(experiment, row, &fit, replicate..replicate + 1)?.remove(0);
    let Answer { estimate: raw_estimate, interval } = answer(experiment, row, &fit, replicate)?;
    let clipping = computed.clipping(&row.design, experiment.entries(row).1);
    let estimate = clipping.apply_to_ends(raw_estimate, interval.unwrap_or_default());
    Ok(Replay {
        baseline_sum: sums.baseline as i64,
        pilot_sums: whole(&sums.pilot),
        evaluation_sums: whole(&sums.evaluation),
        group_counts: whole(&sums.counts),
        raw_estimate,
        estimate: estimate.value,
        ci_lower: interval.map(|_| estimate.lower),
        ci_upper: interval.map(|_| estimate.upper),
        row: described,
    })
}

/// Picks one block's sums.
type Block = fn(&ColumnSums) -> &[f64];

/// Sums that wait to be written as one row group, and the runs of rows that they belong to.
#[derive(Default)]
struct Pending {
    runs: Vec<(SummaryRow, &'static str, u64, usize)>,
    /// The replicate, the column and the sum.
    numbers: [Vec<i64>; 3],
}

impl Pending {
    fn add(&mut self, row: &SummaryRow, first: u64, trials: &[ColumnSums]) {
        let blocks: [(_, _, Block); 4] = [
            ("baseline", row.baseline_block, |trial| std::slice::from_ref(&trial.baseline)),
            ("pilot", row.pilot_block, |trial| &trial.pilot),
            ("evaluation", row.evaluation_block, |trial| &trial.evaluation),
            ("groups", if row.groups > 1 { row.evaluation_block } else { 0 }, |trial| &trial.counts),
        ];
        let [replicates, columns, sums] = &mut self.numbers;
        for (block, people, of) in blocks.into_iter().filter(|block| block.1 > 0) {
            for (replicate, trial) in (first as i64..).zip(trials) {
                replicates.extend(std::iter::repeat_n(replicate, of(trial).len()));
                columns.extend(0..of(trial).len() as i64);
                sums.extend(of(trial).iter().map(|sum| *sum as i64));
            }
            self.runs.push((row.clone(), block, people, trials.len() * of(&trials[0]).len()));
        }
    }

    fn flush(&mut self, writer: &mut ParquetWriter<&std::fs::File>) -> Result<()> {
        let Self { runs, numbers } = std::mem::take(self);
        let mut columns = repeated(runs.iter().map(|run| (&run.0, run.3)), SHARED_COLUMNS);
        let scale =
            |row: &SummaryRow, block| if block == "baseline" { row.channel().delta() } else { row.channel().kappa() };
        columns.push(Column::Runs(runs.iter().map(|run| (Value::Float(scale(&run.0, run.1)), run.3)).collect()));
        columns.push(Column::Runs(runs.iter().map(|run| (Value::Text(run.1), run.3)).collect()));
        columns.push(Column::Runs(runs.iter().map(|run| (Value::Integer(run.2 as i64), run.3)).collect()));
        let rows = numbers[0].len();
        columns.extend(numbers.map(Column::Integers));
        if rows == 0 { Ok(()) } else { writer.write(rows, columns) }
    }
}

/// Whether this program wrote the file, and as draws: a summary has the same metadata.
fn holds_draws(path: &Path) -> bool {
    let Ok(table) = Footer::read(path) else { return false };
    matches!(Provenance::read(path, &table), Ok(Some(_))) && OWN_COLUMNS.iter().all(|(name, _)| table.has_column(name))
}

/// Writes a Parquet table with a row for each replicate, block and column.
///
/// It replaces an earlier table of draws, and no other file.
pub fn write_draws(experiment: &Experiment, path: &Path, observer: &dyn Observer) -> Result<()> {
    if Form::of(path) != Ok(Form::Parquet) {
        return Err(Error::at(path, "the table of draws is Parquet, so its name must end in .parquet"));
    }
    check_replaceable(path, "a table of draws", holds_draws)?;
    experiment.rows.iter().try_for_each(|row| check_listed(experiment, row))?;
    let sums = |row: &Row| row.replicates.max as f64 * row.design.d() as f64;
    let total: f64 = experiment.rows.iter().map(sums).sum();
    if total > MAX_REPLICATES as f64 {
        return Err(Error::Input(format!(
            "the experiment has up to {total} column sums in a block, past the limit of 10^10 rows"
        )));
    }
    let (columns, staged) = (shared_columns_and(&OWN_COLUMNS), Staged::new(path)?);
    let (mut writer, mut pending) = (ParquetWriter::new(staged.file(), path, &columns, false)?, Pending::default());
    observer.stage("drawing", total as u64);
    for rows in experiment.rows.chunk_by(|a, b| a.design == b.design) {
        let mut estimators: Vec<usize> = rows.iter().map(|row| row.estimator).collect();
        estimators.sort_unstable();
        estimators.dedup();
        let fits = estimators.par_iter().map(|number| Fit::new(&rows[0].design, &experiment.estimators[*number]));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        for row in rows {
            let fit = &fits[estimators.partition_point(|number| *number < row.estimator)];
            let (_, described, count) = prepare(experiment, row, fit)?;
            let step = (GROUP / row.design.d()).max(1);
            for first in (0..count).step_by(step as usize) {
                Stop::check()?;
                pending.add(&described, first, &column_sums(experiment, row, fit, first..count.min(first + step))?);
                if pending.numbers[0].len() as u64 >= GROUP || pending.runs.len() >= 1 << 13 {
                    pending.flush(&mut writer)?;
                }
            }
            observer.advance(sums(row) as u64);
        }
    }
    pending.flush(&mut writer)?;
    writer.finish(&metadata(&experiment.name, experiment.seed))?;
    staged.publish()
}
