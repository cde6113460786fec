//! Finds files that hold the same reports, where those have no `id` to tell by.
//!
//! Two files are one if they agree in more than chance can explain. That depends on the
//! information in them, which at a large ε can be next to none: a baseline sign is then all but
//! fixed by the outcome. A vector message has a public part, which is uniform whatever the record,
//! a sign and perhaps a group. Groups of one stratum leave no public part, and such messages often agree by
//! chance. A copy may be whole and in any order, or be the opening run of one file inside another.

use std::collections::VecDeque;
use std::f64::consts::LN_2;

use foldhash::HashMap;
use welfare_tables::{Error, Result, Source};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::protocol::Protocol;
use crate::reports::{Report, ReportReader, Symbol};

/// Whole files are called copies by mistake with a chance of at most 2⁻²⁰, over all pairs.
const WHOLE_BITS: f64 = 20.0;
/// A run that is sought at up to 2⁴⁰ places is called a copy by mistake with a chance of at most 2⁴⁰⁻⁶⁰.
const RUN_BITS: f64 = 60.0;
/// A file with more kinds of group and public part than this has hundreds of bits, and they need no counting.
const MOST_KINDS: usize = 4096;
/// No value of a sum of independent coins has a chance above this over its standard deviation
/// (Baillon, Cominetti and Vaisman, 2016).
const PEAK: f64 = 0.4689;
/// Any odd number serves as the base of a polynomial hash.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

fn hash(symbol: Symbol) -> u64 {
    // A public part has at most 63 bits.
    let number = 2 * symbol.public.unwrap_or(u64::MAX >> 1) + u64::from(symbol.plus);
    let kind = 2 * u64::from(symbol.group) + u64::from(symbol.public.is_some());
    xxh3_64_with_seed(&number.to_le_bytes(), kind)
}

/// How often symbols rise and fall from one to the next.
#[derive(Default)]
struct Order {
    /// The last one's block, group and rank.
    last: Option<(bool, u32, u64)>,
    rises: u64,
    falls: u64,
}

impl Order {
    fn add(&mut self, symbol: Symbol) {
        let place = (symbol.public.is_some(), symbol.group, symbol.rank);
        let last = self.last.replace(place).unwrap_or(place);
        self.rises += u64::from(place > last);
        self.falls += u64::from(place < last);
    }

    /// Whether they go both ways, as they do unless someone has sorted them. A sorted order says nothing.
    fn is_shuffled(&self) -> bool {
        let (fewer, more) = (self.rises.min(self.falls), self.rises.max(self.falls));
        fewer >= 2 && 4 * fewer >= more
    }
}

/// A digest of the last few vector reports, in their order.
struct Run {
    length: usize,
    hashes: VecDeque<u64>,
    digest: u64,
    /// `BASE` to the power `length`.
    weight: u64,
}

impl Run {
    fn new(protocol: &Protocol) -> Self {
        let (design, mut bits) = (protocol.design(), protocol.public_bits());
        if design.is_grouped() {
            // No pair of a group and a sign has a chance above this, whatever the record.
            bits -= (design.naming_chance(1.0) * protocol.truth_chance()).log2();
        }
        let length = (RUN_BITS / bits).ceil() as usize;
        Self { length, hashes: VecDeque::new(), digest: 0, weight: BASE.wrapping_pow(length as u32) }
    }

    /// The digest, once the run is whole.
    fn add(&mut self, hash: u64) -> Option<u64> {
        self.hashes.push_back(hash);
        let oldest = if self.hashes.len() > self.length { self.hashes.pop_front() } else { None };
        self.digest = self
            .digest
            .wrapping_mul(BASE)
            .wrapping_add(hash)
            .wrapping_sub(self.weight.wrapping_mul(oldest.unwrap_or(0)));
        (self.hashes.len() == self.length).then_some(self.digest)
    }
}

/// What one file holds.
#[derive(Default)]
struct Content {
    lacks_ids: bool,
    /// Digests of its reports in any order, and in theirs.
    unordered: u64,
    ordered: u64,
    order: Order,
    /// For each group and public part, the count of each sign. It stops growing past `MOST_KINDS`.
    counts: HashMap<(u32, Option<u64>), [u64; 2]>,
}

fn ln_factorial(count: u64) -> f64 {
    libm::lgamma(count as f64 + 1.0)
}

impl Content {
    /// Minus the binary logarithm of the most chance that another file has the same reports, whoever is in it.
    fn bits(&self, protocol: &Protocol, in_this_order: bool) -> f64 {
        if self.counts.len() > MOST_KINDS {
            return f64::INFINITY;
        }
        let total: u64 = self.counts.values().flatten().sum();
        let mut by_public = HashMap::<Option<u64>, u64>::default();
        for ((_, public), [minus, plus]) in &self.counts {
            *by_public.entry(*public).or_default() += minus + plus;
        }
        let baseline = by_public.get(&None).copied().unwrap_or(0);
        let mut ln_chance = ln_factorial(total);
        for (public, &count) in &by_public {
            // The blocks are given the chances that make these counts likeliest.
            let (block, ln_kinds) = match public {
                None => (baseline, 0.0),
                Some(_) => (total - baseline, protocol.public_bits() * LN_2),
            };
            ln_chance += count as f64 * ((block as f64 / total as f64).ln() - ln_kinds) - ln_factorial(count);
        }
        // The groups may be all but fixed by the records. Given those, each sign is at least as random as a lone one.
        let sign_variance = protocol.truth_chance() * (1.0 - protocol.truth_chance());
        for [minus, plus] in self.counts.values() {
            ln_chance += (PEAK / ((minus + plus) as f64 * sign_variance).sqrt()).min(1.0).ln();
        }
        if in_this_order && self.order.is_shuffled() {
            // Groups in a client's file may follow the order of its records, so there only public parts count.
            let ln_ties: f64 = if protocol.design().is_grouped() {
                by_public.values().map(|count| ln_factorial(*count)).sum()
            } else {
                self.counts.values().flatten().map(|count| ln_factorial(*count)).sum()
            };
            ln_chance -= ln_factorial(total) - ln_ties;
        }
        -ln_chance / LN_2
    }
}

/// Watches the reports of several files, one file after another.
pub(crate) struct Copies<'a> {
    protocol: &'a Protocol,
    files: &'a [Source],
    /// By the digest of a file's opening run: the first file that has it, and whether it has ids there.
    openings: HashMap<u64, (usize, bool)>,
    /// By a file's digest in any order: its number, its digest in its own, and whether it lacks ids.
    earlier: HashMap<u64, Vec<(usize, u64, bool)>>,
    /// The file in hand.
    file: usize,
    content: Content,
    run: Run,
}

/// The digest of a file's opening run, unless it is short or sorted, and whether all of that has ids.
fn opening(protocol: &Protocol, file: &Source) -> Result<(Option<u64>, bool)> {
    let (mut reader, mut run, mut order, mut has_ids) =
        (ReportReader::open(protocol, file)?, Run::new(protocol), Order::default(), true);
    while let Some((report, id)) = reader.next()? {
        has_ids &= id.is_some();
        let symbol = report.symbol(protocol);
        if symbol.public.is_some() {
            order.add(symbol);
            if let Some(digest) = run.add(hash(symbol)) {
                return Ok((order.is_shuffled().then_some(digest), has_ids));
            }
        }
    }
    Ok((None, has_ids))
}

impl<'a> Copies<'a> {
    /// Nothing where there is no need: for one file, or if all begin with ids.
    pub(crate) fn watch(protocol: &'a Protocol, files: &'a [Source]) -> Result<Option<Self>> {
        if files.len() < 2 {
            return Ok(None);
        }
        let (mut openings, mut paths, mut all_have_ids) = (HashMap::default(), HashMap::default(), true);
        for (number, file) in files.iter().enumerate() {
            let (digest, has_ids) = if file.can_be_reread() { opening(protocol, file)? } else { (None, false) };
            if let Some(digest) = digest {
                openings.entry(digest).or_insert((number, has_ids));
            }
            if let Ok(path) = file.name().canonicalize()
                && let Some(first) = paths.insert(path, number).filter(|_| !has_ids)
            {
                return Err(given_twice(files, number, first));
            }
            all_have_ids &= has_ids;
        }
        let (earlier, content, run) = (HashMap::default(), Content::default(), Run::new(protocol));
        Ok((!all_have_ids).then_some(Self { protocol, files, openings, earlier, file: 0, content, run }))
    }

    /// Notes the next report of the file in hand.
    pub(crate) fn add(&mut self, report: Report, has_id: bool) -> Result<()> {
        let symbol = report.symbol(self.protocol);
        let (hash, content) = (hash(symbol), &mut self.content);
        content.lacks_ids |= !has_id;
        content.unordered = content.unordered.wrapping_add(hash);
        content.ordered = content.ordered.wrapping_mul(BASE).wrapping_add(hash);
        content.order.add(symbol);
        if content.counts.len() <= MOST_KINDS {
            content.counts.entry((symbol.group, symbol.public)).or_default()[usize::from(symbol.plus)] += 1;
        }
        if symbol.public.is_some()
            && let Some(digest) = self.run.add(hash)
            && let Some(&(other, other_has_ids)) = self.openings.get(&digest)
            && other != self.file
            && !(has_id && other_has_ids)
        {
            return Err(given_twice(self.files, self.file, other));
        }
        Ok(())
    }

    /// Compares the file in hand with the earlier ones, and goes on to the next.
    pub(crate) fn end_file(&mut self) -> Result<()> {
        let content = std::mem::take(&mut self.content);
        let needed = WHOLE_BITS + 2.0 * (self.files.len() as f64).log2() - 1.0;
        let alike = self.earlier.entry(content.unordered).or_default();
        for &(other, ordered, lacks_ids) in alike.iter() {
            if (lacks_ids || content.lacks_ids) && content.bits(self.protocol, ordered == content.ordered) >= needed {
                return Err(given_twice(self.files, self.file, other));
            }
        }
        alike.push((self.file, content.ordered, content.lacks_ids));
        (self.file, self.run) = (self.file + 1, Run::new(self.protocol));
        Ok(())
    }
}

fn given_twice(files: &[Source], file: usize, other: usize) -> Error {
    let other = files[other].name().display();
    let cause =
        format!("reports are given twice: it holds those of {other}, and they have no `id` to count them once by");
    Error::at(files[file].name(), cause)
}
