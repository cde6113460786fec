//! Report files, with the columns `block`, `message`, `protocol` and, optionally, `id`.
//!
//! | block | message |
//! |---|---|
//! | `baseline` | 1 for the sign `+1`, else 0 |
//! | `vector`, under `hadamard` | `2h + 1` for the sign `+1`, else `2h` |
//! | `vector`, under `signs` | `x`, then the message's bytes in hexadecimal |
//!
//! With groups, `h` is a [`ShortMessage::row`], which names one, and signs come after `g` and the group's number.

mod reader;
mod writer;

use core::fmt::NumBuffer;

use welfare_core::ShortMessage;

pub(crate) use self::reader::{Id, ReportReader};
pub(crate) use self::writer::{ID_BYTES, ReportWriter};
use crate::protocol::{Encoding, Protocol};

const NAMES: [&str; 4] = ["block", "message", "protocol", "id"];
const BLOCKS: [&str; 2] = ["baseline", "vector"];

/// One person's message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Report<'a> {
    Baseline(bool),
    Short(ShortMessage),
    /// The group, if there are several, and the signs.
    Signs(Option<u32>, &'a [u8]),
}

/// A report as the search for copies sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Symbol {
    /// The group that it names, or 0.
    pub(crate) group: u32,
    /// Its [`Protocol::public_bits`] bits that are fair whatever the record, or nothing in the baseline block.
    pub(crate) public: Option<u64>,
    pub(crate) plus: bool,
    /// Its place among its group's messages, if those are sorted.
    pub(crate) rank: u64,
}

fn short_number(message: ShortMessage) -> u32 {
    2 * message.row + u32::from(message.plus)
}

fn short_message(number: u32) -> Report<'static> {
    Report::Short(ShortMessage { row: number / 2, plus: number % 2 == 1 })
}

impl<'a> Report<'a> {
    /// The bytes of a packed report.
    pub(crate) fn width(protocol: &Protocol) -> usize {
        1 + match protocol.encoding() {
            Encoding::Hadamard => size_of::<u32>(),
            Encoding::Signs if protocol.design().is_grouped() => size_of::<u32>() + protocol.sign_bytes(),
            Encoding::Signs => protocol.sign_bytes(),
        }
    }

    /// Fills [`Self::width`] bytes: the kind, any short message or group, and then any signs.
    pub(crate) fn pack(self, bytes: &mut [u8]) {
        let (kind, number, signs): (u8, _, &[u8]) = match self {
            Self::Baseline(plus) => (plus.into(), None, &[]),
            Self::Short(message) => (2, Some(short_number(message)), &[]),
            Self::Signs(None, signs) => (3, None, signs),
            Self::Signs(group, signs) => (4, group, signs),
        };
        bytes[0] = kind;
        let mut rest = &mut bytes[1..];
        if let Some(number) = number {
            rest[..4].copy_from_slice(&number.to_le_bytes());
            rest = &mut rest[4..];
        }
        rest[..signs.len()].copy_from_slice(signs);
        rest[signs.len()..].fill(0);
    }

    pub(crate) fn unpack(bytes: &'a [u8]) -> Self {
        let number = || u32::from_le_bytes(bytes[1..].as_chunks().0[0]);
        match bytes[0] {
            2 => short_message(number()),
            3 => Self::Signs(None, &bytes[1..]),
            4 => Self::Signs(Some(number()), &bytes[5..]),
            plus => Self::Baseline(plus == 1),
        }
    }

    fn block(self) -> &'static str {
        BLOCKS[usize::from(!matches!(self, Self::Baseline(_)))]
    }

    fn number(self) -> u32 {
        if let Self::Short(message) = self { short_number(message) } else { u32::from(self == Self::Baseline(true)) }
    }

    fn push_text(self, text: &mut Vec<u8>) {
        match self {
            Self::Signs(group, message) => {
                if let Some(group) = group {
                    // The letter keeps R from reading group 0's `0x…` as a number.
                    text.push(b'g');
                    text.extend(group.format_into(&mut NumBuffer::new()).as_bytes());
                }
                text.push(b'x');
                text.extend(hex::encode(message).as_bytes());
            }
            _ => text.extend(self.number().format_into(&mut NumBuffer::new()).as_bytes()),
        }
    }

    /// Its group, its public part and its sign.
    ///
    /// For the paper's message, the sign is the first one, and the public part says which of the next 63 differ from it.
    pub(crate) fn symbol(self, protocol: &Protocol) -> Symbol {
        let size = protocol.design().group_size();
        match self {
            Self::Baseline(plus) => Symbol { group: 0, public: None, plus, rank: plus.into() },
            Self::Short(message @ ShortMessage { row, plus }) => {
                let rows = size.next_power_of_two() as u32;
                Symbol {
                    group: row / rows,
                    public: Some((row % rows).into()),
                    plus,
                    rank: short_number(message).into(),
                }
            }
            Self::Signs(group, message) => {
                let signs = message.iter().take(8).rev().fold(0, |signs, byte| signs << 8 | u64::from(*byte));
                let (plus, mask) = (signs % 2 == 1, u64::MAX >> 64u64.saturating_sub(size));
                let differences = if plus { !signs } else { signs } & mask;
                Symbol { group: group.unwrap_or(0), public: Some(differences / 2), plus, rank: signs.swap_bytes() }
            }
        }
    }
}
