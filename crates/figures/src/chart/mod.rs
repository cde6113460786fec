//! A figure as data: panels, axes and layers. `render` draws any of them.

mod axis;
mod canvas;
mod legend;
mod panel;
mod render;
mod style;

pub(crate) use self::axis::Axis;
pub(crate) use self::render::render;
pub(crate) use self::style::{BLACK, Dash, Fill, GREY, Marker, Style, Styles, pale};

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

pub(crate) enum Layer {
    /// Markers, a line through them, or both. They set the axes' ranges.
    Series(Style, Vec<Point>),
    /// A function of `x`, drawn across the panel.
    Curve(Style, Box<dyn Fn(f64) -> f64 + Send + Sync>),
    /// A grey ground between two values of `x`.
    Shade(u8, f64, f64),
}

pub(crate) struct Panel {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    /// From the bottom up.
    pub(crate) layers: Vec<Layer>,
}

/// What a legend shows beside a text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sample {
    Style(Style),
    Shade(u8),
}

#[derive(Default)]
pub(crate) struct Chart {
    pub(crate) caption: String,
    pub(crate) panels: Vec<Panel>,
    /// Whether the panels have one range of `y`.
    pub(crate) shares_y: bool,
    pub(crate) legend: Vec<(String, Sample)>,
}

impl Panel {
    pub(crate) fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, layers: Vec::new() }
    }

    pub(crate) fn series(&mut self, style: Style, points: impl IntoIterator<Item = impl Into<Point>>) {
        self.layers.push(Layer::Series(style, points.into_iter().map(Into::into).collect()));
    }

    pub(crate) fn curve(&mut self, style: Style, function: impl Fn(f64) -> f64 + Send + Sync + 'static) {
        self.layers.push(Layer::Curve(style, Box::new(function)));
    }

    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.layers.iter().flat_map(|layer| if let Layer::Series(_, points) = layer { &points[..] } else { &[] })
    }
}

impl Chart {
    /// Puts a style in the legend, once, and gives it back.
    pub(crate) fn key(&mut self, text: impl Into<String>, style: Style) -> Style {
        self.note(text.into(), Sample::Style(style));
        style
    }

    pub(crate) fn note(&mut self, text: String, sample: Sample) {
        if !self.legend.iter().any(|entry| entry.0 == text) {
            self.legend.push((text, sample));
        }
    }
}
