//! The bytes that pass to and from a user's program. `docs/estimators.md` describes them.

use std::io::{self, Write};

use serde_json::{Value, json};
use welfare_core::{Answer, Batch};

/// The bytes of one replicate's answer: three numbers.
pub const ANSWER_BYTES: usize = 24;
const _: () = assert!(cfg!(target_endian = "little"), "numbers are sent as they lie in memory");

/// All that is public about a batch, under the names that a user's estimator sees.
pub fn batch_header(batch: &Batch) -> Value {
    let (design, blocks) = (batch.design(), batch.blocks());
    json!({
        "replicates": batch.trials().len(),
        "width": batch.width(),
        "n": design.n(),
        "d": design.d(),
        "epsilon": design.epsilon(),
        "delta": design.delta(),
        "level": design.model().level,
        "target": design.model().target,
        "bounds": design.model().bounds,
        "baseline_block": blocks.baseline,
        "pilot_block": blocks.pilot,
        "evaluation_block": blocks.evaluation,
        "groups": design.groups(),
        "kappa": design.kappa(),
        "seed": batch.seed(),
    })
}

pub(super) fn write_batch(out: &mut impl Write, batch: &Batch) -> io::Result<()> {
    out.write_all(format!("{}\n", batch_header(batch)).as_bytes())?;
    out.write_all(bytemuck::cast_slice(batch.numbers()))
}

/// The start of some output, if it is text. Three numbers look like text with a chance near 10⁻¹⁰.
pub(super) fn as_text(bytes: &[u8]) -> Option<String> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let text = &bytes[..bytes.iter().take(200).take_while(|byte| is_text(byte)).count()];
    (text.len() >= ANSWER_BYTES.min(bytes.len()).max(1)).then(|| String::from_utf8_lossy(text).into())
}

/// The answers in some whole triples of little-endian numbers: the estimate, and two ends or two NaNs.
pub fn read_answers(bytes: &[u8]) -> Vec<Answer> {
    let answer = |triple: &[[u8; 8]; 3]| {
        let [estimate, lower, upper] = triple.map(f64::from_le_bytes);
        Answer { estimate, interval: (!(lower.is_nan() && upper.is_nan())).then_some((lower, upper)) }
    };
    bytes.as_chunks().0.as_chunks().0.iter().map(answer).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn answers_read_back_and_are_not_taken_for_text(triples in prop::collection::vec((-2.0..2.0, prop::option::of((-2.0..2.0, -2.0..2.0))), 1..20)) {
            let answers: Vec<_> = triples.into_iter().map(|(estimate, interval)| Answer { estimate, interval }).collect();
            let numbers = |answer: &Answer| {
                let (lower, upper) = answer.interval.unwrap_or((f64::NAN, f64::NAN));
                [answer.estimate, lower, upper].map(f64::to_le_bytes)
            };
            let bytes: Vec<u8> = answers.iter().flat_map(numbers).flatten().collect();
            prop_assert_eq!(as_text(&bytes), None);
            prop_assert_eq!(read_answers(&bytes), answers);
        }

        #[test]
        fn any_bytes_give_whole_answers_and_printing_is_seen(line in "[ -~]{23,60}", bytes in prop::collection::vec(any::<u8>(), 0..200)) {
            prop_assert_eq!(read_answers(&bytes).len(), bytes.len() / ANSWER_BYTES);
            let printed = [line.as_bytes(), b"\n", &bytes].concat();
            prop_assert!(as_text(&printed).is_some_and(|text| text.starts_with(&line)));
        }
    }
}
