//! Numbers with either decimal mark.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use welfare_tables::{DecimalMark, Result, Rows, Scale, Source};

use crate::fuzzing::seeded;

const MARKS: &[DecimalMark] = &[DecimalMark::Point, DecimalMark::Comma];

fn read(fields: &[String], separator: char, declared: Option<DecimalMark>, scale: Scale) -> Result<Vec<f64>> {
    let lines: String = fields.iter().map(|field| format!("a{separator}\"{field}\"\n")).collect();
    let mut source = Source::bytes("t.csv", format!("id{separator}x\n{lines}").into_bytes());
    source.decimal_mark = declared;
    let (mut rows, mut values) = (Rows::open(source, &["x"])?, Vec::new());
    rows.set_scale(0, scale);
    while let Some(row) = rows.next_row()? {
        values.push(row.number(0)?);
    }
    Ok(values)
}

/// Text that has a decimal point, as it is written where `mark` is the custom.
fn localised(text: &str, mark: DecimalMark) -> String {
    let swap = |character| match (mark, character) {
        (DecimalMark::Comma, '.') => ',',
        (DecimalMark::Comma, ',') => '.',
        _ => character,
    };
    text.chars().map(swap).collect()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn small_numbers_keep_every_bit(values in vec(-999.0..999.0f64, 1..6), mark in select(MARKS), has_exponent: bool) {
        let text = |value: &f64| localised(&if has_exponent { format!("{value:e}") } else { value.to_string() }, mark);
        let fields: Vec<_> = values.iter().map(text).collect();
        let separator = if mark == DecimalMark::Comma { ';' } else { ',' };
        prop_assert_eq!(read(&fields, separator, None, Scale::Small)?, values);
    }

    #[test]
    fn grouped_thousands_are_read_rightly_or_refused(
        texts in vec("-?[1-9][0-9]{0,2}(,[0-9]{3}){0,2}(\\.[0-9]{1,3})?", 1..5),
        mark in select(MARKS),
        separator in select(&[',', ';', '\t'][..]),
    ) {
        let values: Vec<f64> = texts.iter().map(|text| text.replace(',', "").parse().unwrap()).collect();
        let fields: Vec<_> = texts.iter().map(|text| localised(text, mark)).collect();
        prop_assert_eq!(&read(&fields, separator, Some(mark), Scale::Large)?, &values);
        match read(&fields, separator, None, Scale::Large) {
            Ok(undeclared) => prop_assert_eq!(undeclared, values),
            Err(error) => prop_assert!(error.to_string().contains("decimal-mark"), "{error}"),
        }
    }

    #[test]
    fn any_field_is_a_finite_number_or_an_error(
        fields in vec("[-+−]{0,2}([0-9]{1,3}|[.,e ]|inf|nan|é){0,6}", 1..4),
        declared in prop::option::of(select(MARKS)),
    ) {
        match read(&fields, ';', declared, Scale::Unknown) {
            Ok(values) => prop_assert!(values.len() == fields.len() && values.iter().all(|value| value.is_finite())),
            Err(error) => prop_assert!(error.to_string().contains("column `x`"), "{error}"),
        }
    }
}
