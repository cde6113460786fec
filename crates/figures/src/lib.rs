//! Figures, tables and the HTML report, all from summaries alone.
//!
//! A [`Pool`] holds the results of one or more folders. [`draw`] gives every figure that they
//! support, [`table`] the summary for a manuscript, and [`report`] one page with verdicts.

mod chart;
mod earlier;
mod export;
mod figures;
mod font;
mod numbers;
mod paths;
mod pool;
mod report;
mod table;

pub use earlier::{check_figure_path, check_report_path, remove_stale};
pub use export::{Drawing, ImageFormat};
pub use figures::{Gallery, draw};
pub use numbers::{brief, grouped};
pub use pool::Pool;
pub use report::report;
pub use table::{TableFormat, table};
pub use welfare_tables::{Error, Result};
