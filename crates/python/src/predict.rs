//! `risk`, `plan` and `bounds`, which simulate nothing. Their `options` are the command's.

use ldp_welfare::{BoundsArguments, PlanArguments, RiskArguments, parse};
use pyo3::prelude::*;
use welfare_sweep::SummaryRow;
use welfare_tables::Node;

use crate::job::run;
use crate::reply::{Reply, json_lines, reply};
use crate::settings::Settings;
use crate::trial::Protocol;

/// The name and the kind of each column of a summary, in order.
#[pyfunction]
pub(crate) fn summary_columns() -> Vec<(String, String)> {
    SummaryRow::schema().into_iter().map(|(name, kind, _)| (name, format!("{kind:?}"))).collect()
}

/// `lists` may have `estimators` and `patterns`.
#[pyfunction]
pub(crate) fn risk(console: &Bound<PyAny>, options: Vec<String>, lists: Settings) -> PyResult<Vec<u8>> {
    run(console, move |caller| {
        let (arguments, lists): (RiskArguments, _) = (parse(&options)?, lists.open(caller)?);
        let document = lists.document()?;
        let items = |key| document.child(key).map_or(Ok(&[][..]), Node::items);
        json_lines(arguments.predict(items("estimators")?, items("patterns")?, &lists.supplied)?.rows())
    })
}

#[pyfunction]
pub(crate) fn plan(console: &Bound<PyAny>, mut options: Vec<String>, protocol: Option<&Protocol>) -> PyResult<Reply> {
    let protocol = protocol.map(|given| given.protocol.clone());
    // The option is given so that the command's rules on what goes with it apply.
    options.extend(protocol.is_some().then(|| "--protocol=given".into()));
    run(console, move |_| {
        let given = |_: &_| Ok(protocol.as_deref().expect("the option is there only with a protocol").clone());
        reply(&parse::<PlanArguments>(&options)?.size(given)?)
    })
}

#[pyfunction]
pub(crate) fn bounds(console: &Bound<PyAny>, options: Vec<String>) -> PyResult<Reply> {
    run(console, move |_| reply(&parse::<BoundsArguments>(&options)?.bounds()?))
}
