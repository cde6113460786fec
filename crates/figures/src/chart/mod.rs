//! A figure as data: panels, axes and layers. `render` draws any of them.

mod axis;
mod canvas;
mod layout;
mod legend;
mod panel;
mod plotted;
mod render;
mod style;

pub(crate) use self::axis::Axis;
pub(crate) use self::layout::Sizes;
pub(crate) use self::plotted::{COLUMNS, Plotted};
pub(crate) use self::render::{Rendered, render};
pub(crate) use self::style::{BLACK, Dash, Fill, GREY, MARKERS, Marker, Style, Styles, pale};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
    /// The ends of its error bar.
    pub(crate) bar: Option<(f64, f64)>,
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y, bar: None }
    }
}

/// Where a label's text lies, as seen from its point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Corner {
    AboveLeft,
    AboveRight,
    BelowLeft,
    BelowRight,
}

/// Something that is drawn in a panel. The text of each kind but a label is its name in the figure's table.
pub(crate) enum Layer {
    /// Markers, a line through them, or both. They set the axes' ranges.
    Series(String, Style, Vec<Point>),
    /// A function of `x`, drawn across the panel.
    Curve(String, Style, Box<dyn Fn(f64) -> f64 + Send + Sync>),
    /// A grey area, by rising `x`, between the two ends of each point's bar. It sets the axes' ranges.
    Band(String, u8, Vec<Point>),
    /// A grey ground between two values of `x`.
    Shade(String, u8, f64, f64),
    /// Words beside a point. They are moved as far as it takes to stay inside the frame.
    Label(String, Corner, Point),
}

pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    /// From the bottom up.
    pub(crate) layers: Vec<Layer>,
    /// Its frame's height, against the usual one. A row is as high as its first panel.
    pub(crate) height: f64,
    /// Whether it takes the width of its whole row, in which it must be alone.
    pub(crate) is_wide: bool,
}

/// Which panels have one range of `y`. Only the first in a row then shows its numbers.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Sharing {
    #[default]
    None,
    Rows,
    All,
}

/// What a legend shows beside a text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sample {
    Style(Style),
    Shade(u8),
    ErrorBar,
}

#[derive(Default)]
pub(crate) struct Chart {
    pub(crate) caption: String,
    pub(crate) panels: Vec<Panel>,
    /// The panels in a row, unless their number is to decide.
    pub(crate) columns: Option<usize>,
    pub(crate) sharing: Sharing,
    pub(crate) legend: Vec<(String, Sample)>,
}

impl Panel {
    pub(crate) fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, layers: Vec::new(), height: 1.0, is_wide: false }
    }

    pub(crate) fn series(&mut self, name: &str, style: Style, points: impl IntoIterator<Item = impl Into<Point>>) {
        self.layers.push(Layer::Series(name.into(), style, points.into_iter().map(Into::into).collect()));
    }

    pub(crate) fn curve(&mut self, name: &str, style: Style, function: impl Fn(f64) -> f64 + Send + Sync + 'static) {
        self.layers.push(Layer::Curve(name.into(), style, Box::new(function)));
    }

    /// Takes each `x` with the band's lower and upper edge there.
    pub(crate) fn band(&mut self, name: &str, grey: u8, edges: impl IntoIterator<Item = (f64, f64, f64)>) {
        let points = edges.into_iter().map(|(x, low, high)| Point { x, y: high, bar: Some((low, high)) });
        self.layers.push(Layer::Band(name.into(), grey, points.collect()));
    }

    pub(crate) fn label(&mut self, text: impl Into<String>, corner: Corner, point: impl Into<Point>) {
        self.layers.push(Layer::Label(text.into(), corner, point.into()));
    }

    /// The points of its series.
    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.layers.iter().flat_map(|layer| if let Layer::Series(.., points) = layer { &points[..] } else { &[] })
    }

    /// The corners of its bands.
    fn edges(&self) -> impl Iterator<Item = (f64, f64)> {
        let points =
            self.layers.iter().flat_map(|layer| if let Layer::Band(.., points) = layer { &points[..] } else { &[] });
        points.flat_map(|point| point.bar.into_iter().flat_map(|(low, high)| [(point.x, low), (point.x, high)]))
    }
}

impl Chart {
    /// Whether its rows and columns mean something.
    fn is_grid(&self) -> bool {
        self.columns.is_some() || self.sharing == Sharing::Rows
    }

    /// Puts a style in the legend, once, and gives it back.
    pub(crate) fn key(&mut self, text: impl Into<String>, style: Style) -> Style {
        self.note(text, Sample::Style(style));
        style
    }

    pub(crate) fn note(&mut self, text: impl Into<String>, sample: Sample) {
        let text = text.into();
        if !self.legend.iter().any(|entry| entry.0 == text) {
            self.legend.push((text, sample));
        }
    }
}
