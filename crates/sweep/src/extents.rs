//! The ranges of a few figures over some rows.

use serde::Serialize;
use welfare_tables::brief;

/// The least and the greatest of some values, if there were any.
#[derive(Debug, Clone, Copy, Default, Serialize)]
struct Extent(Option<(f64, f64)>);

/// A number of rows, and the extent of each of their `N` figures.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Extents<const N: usize> {
    pub(crate) rows: u64,
    /// Empty until the first row, and then of length `N`.
    extents: Vec<Extent>,
}

impl<const N: usize> Extents<N> {
    pub(crate) fn add(&mut self, figures: [Option<f64>; N]) {
        self.rows += 1;
        self.extents.resize(N, Extent::default());
        for (Extent(extent), figure) in self.extents.iter_mut().zip(figures) {
            if let Some(value) = figure {
                let (low, high) = extent.unwrap_or((value, value));
                *extent = Some((low.min(value), high.max(value)));
            }
        }
    }

    /// Each extent as `0.1 to 0.3`, as one number, or as `-`.
    pub(crate) fn texts(&self) -> [String; N] {
        std::array::from_fn(|column| match self.extents.get(column) {
            Some(&Extent(Some((low, high)))) if brief(low) == brief(high) => brief(low),
            Some(&Extent(Some((low, high)))) => format!("{} to {}", brief(low), brief(high)),
            _ => "-".into(),
        })
    }
}
