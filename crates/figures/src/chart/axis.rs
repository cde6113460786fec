//! Axes: their ranges, and ticks at round values.

use welfare_tables::{magnitude, significant};

use crate::numbers::{printed, superscript};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    /// Logarithmic, with ticks at powers of this base.
    Log(f64),
}

#[derive(Debug, Clone)]
pub(crate) struct Axis {
    pub(super) label: String,
    scale: Scale,
    /// Values past these do not widen the range, and are drawn only as far as the frame.
    floor: f64,
    ceiling: f64,
    /// Values that the range takes in, whatever the data.
    pub(super) includes: Vec<f64>,
    /// A user's ends for the range. They rise, and both have a place on the axis.
    pub(super) limits: Option<[f64; 2]>,
}

/// An axis with its range settled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Span {
    scale: Scale,
    /// The ends, as logarithms on a logarithmic axis.
    low: f64,
    high: f64,
    /// Whether the ends are a user's, and so have no margin.
    pub(super) is_limited: bool,
}

/// The least range of a logarithmic axis that the data decide, in decades. It holds two round values.
const LEAST_DECADES: f64 = 0.8;
/// What rounding may add to a place, so that a value at a limit still counts as inside it.
const ROUNDING: f64 = 1e-9;

impl Scale {
    fn forward(self, value: f64) -> f64 {
        if let Self::Log(_) = self { libm::log10(value.max(0.0)) } else { value }
    }
}

impl Axis {
    fn new(label: &str, scale: Scale) -> Self {
        Self {
            label: label.into(),
            scale,
            floor: f64::NEG_INFINITY,
            ceiling: f64::INFINITY,
            includes: Vec::new(),
            limits: None,
        }
    }

    pub(crate) fn linear(label: &str) -> Self {
        Self::new(label, Scale::Linear)
    }

    pub(crate) fn log(label: &str) -> Self {
        Self::new(label, Scale::Log(10.0))
    }

    /// The number of strata, in powers of two.
    pub(crate) fn strata() -> Self {
        Self::new("strata, d", Scale::Log(2.0))
    }

    pub(crate) fn up_to(self, ceiling: f64) -> Self {
        Self { ceiling, ..self }
    }

    pub(crate) fn down_to(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    pub(crate) fn including(self, values: &[f64]) -> Self {
        Self { includes: values.into(), ..self }
    }

    /// Sets a user's ends. It returns false, and sets nothing, if the lower has no place on the axis.
    pub(crate) fn limit(&mut self, limits: [f64; 2]) -> bool {
        let has_place = !self.lacks(limits[0]);
        if has_place {
            self.limits = Some(limits);
        }
        has_place
    }

    /// The range between the user's ends, or else the one that the data gave.
    pub(super) fn limited(&self, natural: Span) -> Span {
        let Some([low, high]) = self.limits.map(|ends| ends.map(|end| self.scale.forward(end))) else { return natural };
        Span { scale: self.scale, low, high, is_limited: true }
    }

    pub(super) fn scale_name(&self) -> &'static str {
        if self.scale == Scale::Linear { "linear" } else { "log" }
    }

    /// Whether a value has no place on it: 0 on a logarithmic axis.
    pub(super) fn lacks(&self, value: f64) -> bool {
        self.scale.forward(value) == f64::NEG_INFINITY
    }

    /// The range of some values, with a margin that keeps markers off the frame.
    pub(super) fn span(&self, values: impl Iterator<Item = f64>) -> Span {
        let places = values
            .chain(self.includes.iter().copied())
            .map(|value| self.scale.forward(value.clamp(self.floor, self.ceiling)));
        let (low, high) = places
            .filter(|place| place.is_finite())
            .fold((f64::MAX, f64::MIN), |(low, high), place| (low.min(place), high.max(place)));
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let least = match self.scale {
            Scale::Log(_) => LEAST_DECADES,
            _ if high > low => 1e-12 * high.abs(),
            _ => (0.2 * high.abs()).max(1e-12),
        };
        let margin = (0.06 * (high - low)).max((least - (high - low)) / 2.0);
        Span { scale: self.scale, low: low - margin, high: high + margin, is_limited: false }
    }
}

impl Span {
    /// A value's place, from 0 at one end to 1 at the other.
    pub(super) fn place(&self, value: f64) -> f64 {
        (self.scale.forward(value) - self.low) / (self.high - self.low)
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        (-ROUNDING..=1.0 + ROUNDING).contains(&self.place(value))
    }

    /// A value, or the end that it lies beyond.
    pub(super) fn nearest(&self, value: f64) -> f64 {
        if self.holds(value) { value } else { self.value(self.place(value).clamp(0.0, 1.0)) }
    }

    pub(super) fn value(&self, place: f64) -> f64 {
        let scaled = self.low + place * (self.high - self.low);
        if let Scale::Log(_) = self.scale { libm::exp10(scaled) } else { scaled }
    }

    /// Sets of ticks, from the finest to the coarsest.
    fn candidates(&self) -> Vec<Vec<(f64, String)>> {
        let multiples = |step: f64, unit: f64| {
            (self.low / unit / step - ROUNDING).ceil() as i64..=(self.high / unit / step + ROUNDING).floor() as i64
        };
        match self.scale {
            Scale::Linear => {
                let power = magnitude((self.high - self.low) / 20.0);
                let steps = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|step| step * libm::exp10(power.into()));
                let text = |value: f64| {
                    if value == significant(value, 3) { printed(value) } else { value.to_string().replace('-', "−") }
                };
                let tick = |value: f64| (value, text(significant(value, 14)));
                steps.iter().map(|step| multiples(*step, 1.0).map(|k| tick(k as f64 * step)).collect()).collect()
            }
            Scale::Log(_) if self.is_limited && self.high - self.low < LEAST_DECADES => {
                Self { scale: Scale::Linear, low: self.value(0.0), high: self.value(1.0), ..*self }.candidates()
            }
            Scale::Log(base) => {
                let unit = libm::log10(base);
                let power =
                    |exponent: i64| (libm::pow(base, exponent as f64), format!("{base}{}", superscript(exponent)));
                let powers = [1, 2, 3, 4, 5, 10, 20, 50, 100]
                    .map(|step| multiples(step as f64, unit).map(|k| power(k * step)).collect());
                // A short range has too few powers of ten, and gets ticks between them.
                let decades = self.low.floor() as i32..=self.high.ceil() as i32;
                let between = |digits: &[f64]| {
                    let values = decades
                        .clone()
                        .flat_map(|decade| digits.iter().map(move |digit| digit * libm::exp10(decade.into())));
                    values.filter(|value| self.holds(*value)).map(|value| (value, printed(value))).collect()
                };
                let (length, is_plain) = (self.high - self.low, self.low > -3.3 && self.high < 5.0);
                let is_bare = self.low.ceil() >= self.high.floor();
                let is_short = base == 10.0 && (is_bare || (is_plain && length < 3.0));
                [between(&[1.0, 2.0, 5.0]), between(&[1.0, 3.0])]
                    .into_iter()
                    .filter(|_| is_short)
                    .chain(powers)
                    .collect()
            }
        }
    }

    /// The finest ticks, as places and labels, whose labels each have the `room` that they need.
    pub(super) fn ticks(&self, room: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
        let placed = self
            .candidates()
            .into_iter()
            .map(|ticks| ticks.into_iter().map(|(value, text)| (self.place(value), text)).collect::<Vec<_>>());
        let fits = |ticks: &Vec<(f64, String)>| {
            ticks.array_windows().all(|[tick, next]| next.0 - tick.0 >= room(&tick.1).midpoint(room(&next.1)))
        };
        placed.into_iter().find(fits).unwrap_or_default()
    }
}
