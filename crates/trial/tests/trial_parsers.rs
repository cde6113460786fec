//! Protocols and report files, respelt and damaged.

#[path = "../../tables/tests/tables/fuzzing.rs"]
mod fuzzing;

use proptest::prelude::*;
use proptest::sample::select;
use welfare_core::Estimator;
use welfare_trial::{Analysis, Protocol, Result, Source, estimate, tabulate};

use crate::fuzzing::{damage, seeded};

const PROTOCOL: &str = r#"epsilon = 2
expected-participants = 5000
treatment = { column = "arm", treated = [1], control = ["0"] }
outcome = { column = "y", range = [0, 10], cap = true, skip = ["", 99] }
[[stratum]]
column = "site"
levels = ["a", "250.10"]
treatment-probability = [0.5, 0.25]
[[stratum]]
column = "age"
cuts = [40, 65.5]
"#;
const TRIAL: &str = "arm,y,site,age\n1,2.5,a,30\n0,11,250.10,70\n1,99,a,41\n0,0,a,65.5\n";
const CSV_WORDS: &[&str] = &["\"", ",", ".", ";", "\n", " ", "x", "-", "vector", "\nblock,message,protocol\n"];

fn protocol(text: &str) -> Result<Protocol> {
    Protocol::parse("p.toml".as_ref(), text)
}

fn with_channel(has_signs: bool) -> Protocol {
    protocol(&format!("channel = '{}'\n{PROTOCOL}", if has_signs { "signs" } else { "hadamard" })).unwrap()
}

/// The rows of a report file: one baseline report, and then a report of either block for each number.
fn reports(has_signs: bool, numbers: &[u8]) -> Vec<[String; 4]> {
    let fingerprint = with_channel(has_signs).fingerprint();
    let row = |(id, number): (usize, &u8)| {
        let (block, message) = match number {
            0 | 1 => ("baseline", number.to_string()),
            _ if has_signs => ("vector", format!("x{number:02x}")),
            _ => ("vector", (number % 16).to_string()),
        };
        [block.into(), message, fingerprint.clone(), format!("r{id}")]
    };
    let header = ["block", "message", "protocol", "id"].map(String::from);
    [header].into_iter().chain([1].iter().chain(numbers).enumerate().map(row)).collect()
}

fn as_written(rows: &[[String; 4]]) -> String {
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

fn analyse(has_signs: bool, bytes: impl Into<Vec<u8>>) -> Result<Analysis> {
    let files = [Source::bytes("r.csv", bytes.into())];
    estimate(&with_channel(has_signs), &files, &Estimator::named("plug-in").unwrap(), 0.9)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_damaged_protocol_is_refused_or_usable(
        damage in damage(&["[", "]", ",", "\"", "\n", "-", "\nskip = 1\n", "\ncuts = 1\n", "\nlevels = 1.0\n"]),
    ) {
        match protocol(&String::from_utf8_lossy(&damage.done_to(PROTOCOL))) {
            Err(error) => prop_assert!(error.to_string().starts_with("p.toml"), "{error}"),
            Ok(protocol) => {
                prop_assert_eq!(protocol.fingerprint().len(), 17);
                prop_assert!((0..protocol.design().d()).all(|stratum| !protocol.describe(stratum as usize).is_empty()));
                if let Ok(table) = tabulate(&protocol, &Source::bytes("t.csv", TRIAL.as_bytes())) {
                    prop_assert!((0.0..=1.0).contains(&table.welfare()));
                }
            }
        }
    }

    #[test]
    fn a_damaged_trial_is_refused_or_within_the_model(damage in damage(CSV_WORDS)) {
        match tabulate(&protocol(PROTOCOL)?, &Source::bytes("t.csv", damage.done_to(TRIAL))) {
            Err(error) => prop_assert!(error.to_string().starts_with("t.csv"), "{error}"),
            Ok(table) => prop_assert!((0.0..=1.0).contains(&table.welfare())),
        }
    }

    #[test]
    fn reports_say_the_same_after_a_spreadsheet_has_saved_them(
        has_signs: bool,
        numbers in prop::collection::vec(0..64u8, 4..30),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
        separator in select(&[";", ",", "\t"][..]),
        fraction in select(&["", ".0", ",00"][..]),
    ) {
        let rows = reports(has_signs, &numbers);
        let respelt = |field: &String| {
            let fraction = if field.parse::<u8>().is_ok() { fraction } else { "" };
            format!("\" {}{fraction}\"", field.to_uppercase())
        };
        let line = |row: &[String; 4]| order.map(|column| respelt(&row[column])).join(separator) + "\r\n";
        // The second copy must count for nothing.
        let saved = analyse(has_signs, rows.iter().map(line).collect::<String>().repeat(2))?;
        let written = analyse(has_signs, as_written(&rows))?;
        prop_assert_eq!(saved.welfare.raw, written.welfare.raw);
        prop_assert_eq!(saved.baseline_reports, 1 + numbers.iter().filter(|number| **number < 2).count() as u64);
        prop_assert_eq!(saved.repeats, 1 + numbers.len() as u64);
    }

    #[test]
    fn damaged_reports_are_refused_or_give_an_interval(has_signs: bool, damage in damage(CSV_WORDS)) {
        let sound = as_written(&reports(has_signs, &[0, 5, 63, 1, 17, 40]));
        if let Ok(analysis) = analyse(has_signs, damage.done_to(sound)) {
            prop_assert!(analysis.welfare.clipped.lower <= analysis.welfare.clipped.upper);
        }
    }
}
