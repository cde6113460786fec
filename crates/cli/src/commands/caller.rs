//! Estimators that the calling program answers for, as the R package does.
//!
//! `docs/estimators.md` describes the exchange.

use std::io::{self, Read, Write};

use welfare_core::{Answer, Batch, Blocks, Design, Error, Method};
use welfare_sweep::{ANSWER_BYTES, Supplied, batch_header, read_answers};

use crate::output::say;

/// The caller, as the method with one label at one design.
struct Caller {
    label: String,
    design: Design,
    blocks: Blocks,
}

/// A method for each of these labels.
pub(super) fn methods(labels: &[String]) -> Supplied {
    labels.iter().fold(Supplied::default(), |methods, label| {
        let own = label.clone();
        methods.with_method(label, move |design, blocks| Caller { label: own.clone(), design: *design, blocks })
    })
}

impl Caller {
    fn exchange(&self, batch: &Batch) -> io::Result<Vec<Answer>> {
        let mut header = batch_header(batch);
        header["label"] = self.label.as_str().into();
        let numbers: Vec<_> = batch.numbers().iter().map(|number| number.to_le_bytes()).collect();
        let mut answers = vec![0; batch.trials().len() * ANSWER_BYTES];
        // Its lock makes the threads take turns.
        let mut input = io::stdin().lock();
        say(format!("batch: {header}"));
        io::stdout().write_all(numbers.as_flattened())?;
        io::stdout().flush()?;
        input.read_exact(&mut answers)?;
        Ok(read_answers(&answers))
    }
}

impl Method for Caller {
    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> welfare_core::Result<Vec<Answer>> {
        self.exchange(batch).map_err(|cause| Error::Method(format!("the calling program did not answer: {cause}")))
    }
}
