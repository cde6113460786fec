//! A row of `summary.parquet`. One list of fields gives the struct, the schema, the writer and the reader.

use std::path::Path;
use std::sync::LazyLock;

use serde::ser::{Serialize, SerializeMap, Serializer};
use welfare_core::{Bounds, Design, Engine, Interval, Model, PatternKind, Prediction, Regime, Target};
use welfare_tables::{Column, Kind, Result, Row, Rows, Value};

use crate::verdict::Check;

/// A mean over replicates, and its Monte Carlo standard error (Morris, White and Crowther, 2019).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured {
    /// Nothing without replicates.
    pub value: Option<f64>,
    /// Nothing with fewer than two.
    pub mcse: Option<f64>,
}

impl Measured {
    pub(crate) const NONE: Self = Self { value: None, mcse: None };
}

/// A type that fills one column.
trait Scalar: Sized {
    const KIND: Kind;
    const NULLABLE: bool = false;
    fn value(&self) -> Value<'_>;
    fn parse(text: &str) -> Option<Self>;
}

macro_rules! scalars {
    ($($($type:ty),+ => $kind:ident(|$this:ident| $value:expr), |$parsed:pat_param| $valid:expr;)+) => {$($(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;
            fn value(&self) -> Value<'_> {
                let $this = self;
                Value::$kind($value)
            }
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok().filter(|$parsed: &Self| $valid)
            }
        }
    )+)+};
}

scalars! {
    u64 => Integer(|number| *number as i64), |_| true;
    f64 => Float(|number| *number), |number| number.is_finite();
    String => Text(|text| text), |_| true;
    Regime, Interval, Target, Bounds, Engine, PatternKind => Text(|choice| choice.name()), |_| true;
}

/// A flag is 1 or 0.
impl Scalar for bool {
    const KIND: Kind = Kind::Integer;
    fn value(&self) -> Value<'_> {
        Value::Integer(i64::from(*self))
    }
    fn parse(text: &str) -> Option<Self> {
        u64::parse(text).filter(|flag| *flag <= 1).map(|flag| flag == 1)
    }
}

impl<T: Scalar> Scalar for Option<T> {
    const KIND: Kind = T::KIND;
    const NULLABLE: bool = true;
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { T::parse(text).map(Some) }
    }
}

/// A set of checks is their names, in order and between commas, or null if there is none.
impl Scalar for Vec<Check> {
    const KIND: Kind = Kind::Text;
    const NULLABLE: bool = true;
    fn value(&self) -> Value<'_> {
        /// A value borrows its text, so every set's is kept, at the index whose bits are its members.
        static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| {
            let text = |set: usize| {
                let members = Check::ALL.into_iter().filter(|check| set & (1 << *check as usize) != 0);
                members.map(Check::name).collect::<Vec<_>>().join(",")
            };
            (0..1 << Check::ALL.len()).map(text).collect()
        });
        let set = self.iter().fold(0, |set, check| set | (1 << *check as usize));
        if set == 0 { Value::Null } else { Value::Text(&TEXTS[set]) }
    }
    fn parse(text: &str) -> Option<Self> {
        text.split_terminator(',').map(|name| Check::ALL.into_iter().find(|check| check.name() == name)).collect()
    }
}

/// A type that fills one or more columns, whose names are the field's with these endings.
trait Field: Sized {
    const COLUMNS: &[(&str, Kind, bool)];
    fn push<'a>(&'a self, values: &mut Vec<Value<'a>>);
    fn read(row: &Row, column: &mut usize) -> Result<Self>;
}

impl<T: Scalar> Field for T {
    const COLUMNS: &[(&str, Kind, bool)] = &[("", T::KIND, T::NULLABLE)];
    fn push<'a>(&'a self, values: &mut Vec<Value<'a>>) {
        values.push(self.value());
    }
    fn read(row: &Row, column: &mut usize) -> Result<Self> {
        *column += 1;
        T::parse(row.text(*column - 1)?).ok_or_else(|| row.error(*column - 1, "does not belong in this column"))
    }
}

impl Field for Measured {
    const COLUMNS: &[(&str, Kind, bool)] = &[("", Kind::Float, true), ("_mcse", Kind::Float, true)];
    fn push<'a>(&'a self, values: &mut Vec<Value<'a>>) {
        values.extend([self.value.value(), self.mcse.value()]);
    }
    fn read(row: &Row, column: &mut usize) -> Result<Self> {
        Ok(Self { value: Field::read(row, column)?, mcse: Field::read(row, column)? })
    }
}

/// Reads the field that starts at `column`, or takes its default if it has one and the table lacks it.
fn read_or<T: Field>(row: &Row, column: &mut usize, default: Option<T>) -> Result<T> {
    match default {
        Some(default) if !row.has(*column) => {
            *column += T::COLUMNS.len();
            Ok(default)
        }
        _ => T::read(row, column),
    }
}

/// Declares the row. A field that earlier summaries lack is listed as `name: type = default`.
macro_rules! summary_row {
    (@default) => { None };
    (@default $default:expr) => { Some($default) };
    ($($name:ident: $type:ty $(= $default:expr)?,)+) => {
        /// One estimator in one cell. The fields are the columns of `summary.parquet`, which
        /// `docs/results.md` describes, and it serialises under those names.
        #[derive(Debug, Clone, PartialEq)]
        pub struct SummaryRow {
            $(#[doc = concat!("The column `", stringify!($name), "`.")] pub $name: $type,)+
        }

        impl SummaryRow {
            /// The name and type of each column, and whether it can be null.
            pub fn schema() -> Vec<(String, Kind, bool)> {
                let fields = [$((stringify!($name), <$type>::COLUMNS),)+].into_iter();
                fields.flat_map(|(name, columns)| columns.iter().map(move |(end, kind, nullable)| (format!("{name}{end}"), *kind, *nullable))).collect()
            }

            /// For each column, whether every summary must have it.
            fn required() -> Vec<bool> {
                let mut required = Vec::new();
                $(
                    let default: Option<$type> = summary_row!(@default $($default)?);
                    required.extend(<$type>::COLUMNS.iter().map(|_| default.is_none()));
                )+
                required
            }

            /// The value of each column, in the order of [`Self::schema`].
            pub fn values(&self) -> Vec<Value<'_>> {
                let mut values = Vec::with_capacity(64);
                $(Field::push(&self.$name, &mut values);)+
                values
            }

            fn read_fields(row: &Row) -> Result<Self> {
                let mut column = 0;
                Ok(Self { $($name: read_or(row, &mut column, summary_row!(@default $($default)?))?,)+ })
            }
        }
    };
}

summary_row! {
    cell: String, n: u64, d: u64, epsilon: f64, t: f64, rho: Option<f64>, regime: Option<Regime>,
    pattern: String, estimator: String, interval: Interval, truth: f64,

    replicates: u64, bias: Measured, mse: Measured, raw_bias: Measured, raw_mse: Measured,
    coverage: Measured, length: Measured,

    target: Target, bounds: Bounds, treatment_probability: f64, level: f64, engine: Engine, seed: u64,
    kind: PatternKind, theta: Option<f64>, sigmas: Option<f64>, baseline: Option<f64>, expect_fail: Vec<Check>,

    family: String, method: String, baseline_block: u64, pilot_block: u64, evaluation_block: u64,
    radius: Option<f64>, predicted_bias: Option<f64>, predicted_mse: Option<f64>, least_predicted_mse: Option<f64>,
    predicted_squared_error_sd: Option<f64>, predicted_tail: Option<f64>, worst_mse: Option<f64>,
    lower_bound: Option<f64>, length_lower_bound: Option<f64>,

    groups: u64 = 1, private: bool = true, channel_bound: Option<f64> = None,
}

/// The leading columns, from `cell` to `truth`, which the table of replicates has too.
pub(crate) const SHARED_COLUMNS: usize = 11;

/// The schema of a table that has those columns and some of its own, which are never null.
pub(crate) fn shared_columns_and(own: &[(&str, Kind)]) -> Vec<(String, Kind, bool)> {
    SummaryRow::schema()
        .into_iter()
        .take(SHARED_COLUMNS)
        .chain(own.iter().map(|(name, kind)| (name.to_string(), *kind, false)))
        .collect()
}

/// The first `width` columns of some rows, each of which is repeated a number of times.
pub(crate) fn repeated<'a>(rows: impl Iterator<Item = (&'a SummaryRow, usize)>, width: usize) -> Vec<Column<'a>> {
    let mut columns = vec![Vec::new(); width];
    for (row, times) in rows {
        columns.iter_mut().zip(row.values()).for_each(|(column, value)| column.push((value, times)));
    }
    columns.into_iter().map(Column::Runs).collect()
}

impl SummaryRow {
    /// The `family` of a user's estimator.
    pub const EXTERNAL_FAMILY: &str = "external";

    /// Opens a summary, which must have every column that has no default.
    pub(crate) fn open(path: &Path) -> Result<Rows> {
        let schema = Self::schema();
        let names: Vec<_> = schema.iter().map(|column| column.0.as_str()).collect();
        let required =
            names.iter().zip(Self::required()).filter_map(|(name, is_required)| is_required.then_some(*name));
        let wanted = format!("the columns {}", required.collect::<Vec<_>>().join(", "));
        let is_enough =
            |found: &[bool]| found.iter().zip(Self::required()).all(|(has, is_required)| *has || !is_required);
        Rows::open_some(path, &names, &wanted, is_enough)
    }

    /// Reads a row of a table from [`Self::open`].
    pub(crate) fn read(row: &Row) -> Result<Self> {
        let read = Self::read_fields(row)?;
        let design = Design::new(read.n, read.d, read.epsilon, read.model());
        let design = design.and_then(|design| design.with_channel(read.groups, read.private));
        design.map_err(|cause| row.error(0, format!("names a cell that cannot be: {cause}")))?;
        if read.coverage.value.is_some_and(|coverage| !(0.0..=1.0).contains(&coverage) || read.replicates == 0) {
            return Err(row.error(0, "names a cell whose coverage is not a share of its replicates"));
        }
        if !read.is_external() && (read.prediction().is_none() || read.worst_mse.is_none()) {
            return Err(row.error(0, "names a cell in which a built-in estimator lacks its predictions"));
        }
        Ok(read)
    }

    /// Whether the estimator is a user's.
    pub fn is_external(&self) -> bool {
        self.family == Self::EXTERNAL_FAMILY
    }

    /// The predicted moments of the raw error, if the row has them all.
    pub(crate) fn prediction(&self) -> Option<Prediction> {
        Some(Prediction {
            bias: self.predicted_bias?,
            mse: self.predicted_mse?,
            least_mse: self.least_predicted_mse?,
            squared_error_sd: self.predicted_squared_error_sd?,
            tail: self.predicted_tail?,
        })
    }

    /// Whether its pattern has a size, and that is 0. Every stratum is then an exact tie.
    pub fn is_tied(&self) -> bool {
        self.theta == Some(0.0)
    }

    /// The measured MSE, or else the predicted one before clipping.
    pub fn risk(&self) -> Option<f64> {
        self.mse.value.or(self.predicted_mse)
    }

    /// The interval's radius or, where it has no fixed one, half its mean length.
    pub fn half_length(&self) -> Option<f64> {
        self.radius.or(self.length.value.map(|length| length / 2.0))
    }

    /// What rows must have in common to be compared.
    pub fn model(&self) -> Model {
        Model {
            target: self.target,
            bounds: self.bounds,
            treatment_probability: self.treatment_probability,
            level: self.level,
        }
    }

    /// The cell's design, with the paper's channel.
    ///
    /// # Panics
    /// If its fields have been changed to values past the limits.
    pub fn design(&self) -> Design {
        Design::new(self.n, self.d, self.epsilon, self.model()).expect("rows are validated when they are made or read")
    }

    /// The design with the row's own channel. It panics where [`Self::design`] does.
    pub fn channel(&self) -> Design {
        self.design().with_channel(self.groups, self.private).expect("rows are validated when they are made or read")
    }

    /// The number of intervals that covered the truth.
    pub fn covered(&self) -> Option<u64> {
        self.coverage.value.map(|share| (share * self.replicates as f64).round() as u64)
    }

    /// Whether the mean length is vacuous: see [`Model::is_vacuous`].
    pub fn is_vacuous(&self) -> bool {
        self.length.value.is_some_and(|length| self.model().is_vacuous(length))
    }
}

impl Serialize for SummaryRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for ((name, ..), value) in Self::schema().iter().zip(self.values()) {
            match value {
                Value::Null => map.serialize_entry(name, &()),
                Value::Integer(number) => map.serialize_entry(name, &number),
                Value::Float(number) => map.serialize_entry(name, &number),
                Value::Text(text) => map.serialize_entry(name, text),
            }?;
        }
        map.end()
    }
}
