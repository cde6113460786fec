//! Figures, tables and the HTML report, from result folders.
//!
//! A [`Pool`] holds the results of one or more folders. [`draw`] gives every figure that they
//! support, [`table`] the summary for a manuscript, and [`report`] one page with verdicts.
//! [`write_figures`] and [`write_report`] put them on disk. [`Pool::keeping`] chooses rows, and
//! [`Pool::styled`] gives the figures a [`StyleSheet`].
//!
//! ```
//! use welfare_figures::{ImageFormat, Pool, Ruling, claims, write_figures};
//! use welfare_sweep::{Experiment, Results, Silent, Sweep};
//!
//! let text = "replicates = 500\n[grid]\nd = 16\nepsilon = 1\nn = 1e6";
//! let experiment = Experiment::parse("small.toml".as_ref(), text)?;
//! let folder = tempfile::tempdir().unwrap();
//! Sweep::new(&experiment, folder.path(), None).run(&Silent)?;
//!
//! let pool = Pool::new(vec![Results::open(folder.path())?]);
//! let written = write_figures(&pool, None, &[ImageFormat::Svg])?;
//! assert!(written.files.contains(&folder.path().join("figures/risk-vs-rate.svg")));
//! assert!(claims(&pool).iter().all(|claim| claim.ruling != Ruling::Failed));
//! # Ok::<(), welfare_figures::Error>(())
//! ```

mod chart;
mod earlier;
mod export;
mod figures;
mod files;
mod filter;
mod font;
mod numbers;
mod paths;
mod pool;
mod report;
mod style_sheet;
mod table;

pub use export::{Drawing, ImageFormat};
pub use figures::{Gallery, draw, draw_only};
pub use files::{Written, remove_drawn, write_drawing, write_figures, write_only, write_report};
pub use filter::Condition;
pub use pool::Pool;
pub use report::{Basis, Claimant, JudgedClaim, Ruling, claims, report};
pub use style_sheet::StyleSheet;
pub use table::{TableFormat, TableOptions, WrittenTable, table};
pub use welfare_tables::{Error, Result};
