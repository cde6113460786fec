//! The population table of a trial file. It is not private.

use std::io::{self, Write};

use serde::Serialize;
use welfare_core::Stratum;
use welfare_tables::{Result, Source, write_csv};

use crate::protocol::Protocol;
use crate::records::{Count, for_each_record};

#[derive(Clone, Copy, Default)]
struct Arm {
    people: u64,
    total: f64,
}

/// One stratum of a [`Table`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TableRow {
    /// Its number, from 0.
    pub stratum: usize,
    /// Its levels, in words.
    pub description: String,
    /// Its share of the participants.
    pub weight: f64,
    /// The mean outcome under control.
    pub control: f64,
    /// The mean outcome under treatment.
    pub treated: f64,
    /// The people under control.
    pub n_control: u64,
    /// The people under treatment.
    pub n_treated: u64,
}

/// The size and the mean outcome of each arm in each stratum.
pub struct Table<'a> {
    pub(crate) protocol: &'a Protocol,
    /// Control, then treated.
    arms: Vec<[Arm; 2]>,
    /// What became of the file's rows.
    pub count: Count,
}

/// Counts a trial file.
pub fn tabulate<'a>(protocol: &'a Protocol, data: &Source) -> Result<Table<'a>> {
    let mut arms = vec![[Arm::default(); 2]; protocol.design().d() as usize];
    let count = for_each_record(protocol, data, |record| {
        let arm = &mut arms[record.stratum as usize][usize::from(record.treated)];
        *arm = Arm { people: arm.people + 1, total: arm.total + record.outcome };
        Ok(())
    })?;
    Ok(Table { protocol, arms, count })
}

impl Table<'_> {
    /// Each stratum's share and means. An arm with nobody in it takes the other arm's mean, which
    /// makes a tie, and an empty stratum has 1/2 for both.
    fn strata(&self) -> impl Iterator<Item = Stratum> {
        self.arms.iter().map(|arms| {
            let [control, treated] = arms.map(|arm| (arm.people > 0).then(|| arm.total / arm.people as f64));
            let weight = (arms[0].people + arms[1].people) as f64 / self.count.kept as f64;
            Stratum { weight, control: control.or(treated).unwrap_or(0.5), treated: treated.or(control).unwrap_or(0.5) }
        })
    }

    /// The mean outcome if each stratum got its better arm.
    pub fn welfare(&self) -> f64 {
        self.strata().map(|stratum| stratum.weight * stratum.control.max(stratum.treated)).sum()
    }

    /// The mean outcome under a fair coin.
    pub fn baseline(&self) -> f64 {
        self.strata().map(|stratum| stratum.weight * stratum.control.midpoint(stratum.treated)).sum()
    }

    /// The number of strata that have people in one arm only.
    pub fn one_armed(&self) -> usize {
        self.arms.iter().filter(|[control, treated]| (control.people == 0) != (treated.people == 0)).count()
    }

    /// A row for each stratum. There can be millions, so they are made as they are read.
    pub fn rows(&self) -> impl Iterator<Item = TableRow> {
        self.strata().zip(&self.arms).enumerate().map(|(number, (stratum, arms))| TableRow {
            stratum: number,
            description: self.protocol.describe(number),
            weight: stratum.weight,
            control: stratum.control,
            treated: stratum.treated,
            n_control: arms[0].people,
            n_treated: arms[1].people,
        })
    }

    /// Writes it as the CSV that a `file` pattern reads.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let header =
            ["stratum", "description", "weight", "control", "treated", "n_control", "n_treated"].map(String::from);
        let rows = self.rows().map(|row| {
            let [weight, control, treated] = [row.weight, row.control, row.treated].map(|value| value.to_string());
            let [n_control, n_treated] = [row.n_control, row.n_treated].map(|people| people.to_string());
            [row.stratum.to_string(), row.description, weight, control, treated, n_control, n_treated]
        });
        write_csv(out, [header].into_iter().chain(rows))
    }
}
