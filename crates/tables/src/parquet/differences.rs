//! Parquet's [encoding of whole numbers by their differences][spec].
//!
//! polars writes one miniblock of 256, which the format allows, but which R's `nanoparquet` 0.4.3 reads as other
//! numbers, with no error. This is the layout of the reference writer, which every reader has met.
//!
//! [spec]: https://parquet.apache.org/docs/file-format/data-pages/encodings/

use polars_parquet::parquet::encoding::zigzag_leb128;

use super::push_varint;

const MINIBLOCK: usize = 32;
const MINIBLOCKS: usize = 4;
const BLOCK: usize = MINIBLOCKS * MINIBLOCK;

fn push_signed(bytes: &mut Vec<u8>, number: i64) {
    let (encoded, length) = zigzag_leb128::encode(number);
    bytes.extend(&encoded[..length]);
}

fn header(first: i64, count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    [BLOCK, MINIBLOCKS, count].into_iter().for_each(|number| push_varint(&mut bytes, number as u64));
    push_signed(&mut bytes, first);
    bytes
}

/// Appends the low `width` bits of each number, the lowest first. They make a whole number of 32-bit words.
fn push_packed(bytes: &mut Vec<u8>, numbers: &[u64; MINIBLOCK], width: u32) {
    let (mut waiting, mut bits) = (0u128, 0);
    for number in numbers {
        waiting |= u128::from(*number) << bits;
        bits += width;
        while bits >= 32 {
            bytes.extend((waiting as u32).to_le_bytes());
            (waiting, bits) = (waiting >> 32, bits - 32);
        }
    }
}

/// A block holds its least difference, the width of each miniblock, and what each difference has over the least.
pub(super) fn encode(values: &[i64]) -> Vec<u8> {
    let mut bytes = header(values.first().copied().unwrap_or(0), values.len());
    let differences: Vec<i64> = values.array_windows().map(|&[value, next]| next.wrapping_sub(value)).collect();
    for block in differences.chunks(BLOCK) {
        let least = block.iter().copied().min().unwrap_or(0);
        let mut excesses = [[0; MINIBLOCK]; MINIBLOCKS];
        for (excess, difference) in excesses.as_flattened_mut().iter_mut().zip(block) {
            *excess = difference.abs_diff(least);
        }
        let widths = excesses.map(|numbers| u64::BITS - numbers.iter().fold(0, |all, one| all | one).leading_zeros());
        push_signed(&mut bytes, least);
        bytes.extend(widths.map(|width| width as u8));
        for (numbers, width) in excesses.iter().zip(widths).filter(|(_, width)| *width > 0) {
            push_packed(&mut bytes, numbers, width);
        }
    }
    bytes
}

/// What [`encode`] gives for `count` numbers that count up from `first`, without looking at each.
pub(super) fn encode_counting(first: i64, count: usize) -> Vec<u8> {
    let (mut bytes, mut block) = (header(first, count), Vec::new());
    push_signed(&mut block, 1);
    block.extend([0; MINIBLOCKS]);
    bytes.extend(block.repeat(count.saturating_sub(1).div_ceil(BLOCK)));
    bytes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::{Column, Kind, ParquetWriter, Rows, Source};

    /// Through a file, and polars' own decoder.
    fn read_back(values: &[i64]) -> Vec<i64> {
        let columns = [("a".into(), Kind::Integer, false)];
        let mut writer = ParquetWriter::new(Vec::new(), "a".as_ref(), &columns, false).unwrap();
        writer.write(values.len(), [Column::Integers(values.into())]).unwrap();
        let mut rows = Rows::open(Source::bytes("a.parquet", writer.finish(&[]).unwrap()), &["a"]).unwrap();
        std::iter::from_fn(|| Some(rows.next_row().unwrap()?.text(0).unwrap().parse::<i64>().unwrap())).collect()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn polars_reads_back_numbers_of_any_width(values in prop::collection::vec(any::<i64>(), 1..400), shift in 0..64) {
            let values: Vec<i64> = values.iter().map(|value| value >> shift).collect();
            prop_assert_eq!(read_back(&values), values);
        }

        #[test]
        fn counting_has_the_bytes_of_its_numbers(first in -1000..1i64 << 40, count in 1..400usize) {
            prop_assert_eq!(encode_counting(first, count), encode(&(first..).take(count).collect::<Vec<_>>()));
        }
    }
}
