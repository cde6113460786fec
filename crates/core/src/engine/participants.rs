//! The trial as the paper describes it: every record and every message. It tests the fast engine.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::{Draws, Tile};
use crate::channel::{Channel, Record};
use crate::design::Target;
use crate::tally::SignTally;

impl Draws {
    fn draw_record(&self, generator: &mut impl Rng) -> Record {
        let (stratum, means) = self.population.draw_stratum(generator);
        let treated = generator.random_bool(self.design.model().treatment_probability);
        let success = generator.random::<f64>() < means[usize::from(treated)];
        Record { stratum: stratum as u32, treated, outcome: f64::from(u8::from(success)) }
    }

    pub(super) fn draw_participants(&self, people: [u64; 2], replicates: Range<u64>, mut visit: impl FnMut(&Tile)) {
        let (channel, d) = (Channel::for_design(&self.design), self.design.d());
        let mut message = Vec::new();
        for replicate in replicates {
            let [(pilot, _), (evaluation, counts)] = [(1, people[0]), (2, people[1])].map(|(block, people)| {
                let mut generator = self.key.child(block).child(replicate).generator();
                let mut tally = if people == 0 { SignTally::new(0) } else { SignTally::for_design(&self.design) };
                for _ in 0..people {
                    let group = channel.signs(&self.draw_record(&mut generator), &mut generator, &mut message);
                    tally.add_to_group(group, &message);
                }
                let counts = tally.counts();
                (tally.column_sums(), counts)
            });
            visit(&Tile {
                replicates: replicate..replicate + 1,
                columns: 0..d,
                pilot: &pilot,
                evaluation: &evaluation,
                counts: &counts,
            });
        }
    }

    pub(super) fn draw_sign_participants(&self, replicates: Range<u64>) -> Vec<f64> {
        let channel = Channel::for_design(&self.design);
        let block = |replicate| {
            let mut generator = self.key.child(0).child(replicate).generator();
            (0..self.blocks.baseline).fold(0.0, |sum, _| {
                let record = self.draw_record(&mut generator);
                let plus = match self.design.model().target {
                    Target::Ate => channel.contrast_sign(&record, &mut generator),
                    Target::Welfare | Target::PairedTv => channel.baseline(&record, &mut generator),
                };
                sum + if plus { 1.0 } else { -1.0 }
            })
        };
        replicates.map(block).collect()
    }
}
