//! Report files, with the columns `block`, `message`, `protocol` and, optionally, `id`.
//!
//! | block | message |
//! |---|---|
//! | `baseline` | 1 for the sign `+1`, else 0 |
//! | `vector`, under `hadamard` | `2h + 1` for the sign `+1`, else `2h` |
//! | `vector`, under `signs` | `x`, then the message's bytes in hexadecimal |

mod reader;
mod writer;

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
    Signs(&'a [u8]),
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
        1 + if protocol.encoding() == Encoding::Signs { protocol.design().d().div_ceil(8) as usize } else { 4 }
    }

    /// Fills [`Self::width`] bytes: the kind, and then the message.
    pub(crate) fn pack(self, bytes: &mut [u8]) {
        let (kind, message): (u8, &[u8]) = match self {
            Self::Baseline(plus) => (plus.into(), &[]),
            Self::Short(message) => (2, &short_number(message).to_le_bytes()),
            Self::Signs(message) => (3, message),
        };
        bytes[0] = kind;
        bytes[1..=message.len()].copy_from_slice(message);
        bytes[1 + message.len()..].fill(0);
    }

    pub(crate) fn unpack(bytes: &'a [u8]) -> Self {
        match bytes[0] {
            2 => short_message(u32::from_le_bytes(bytes[1..].as_chunks().0[0])),
            3 => Self::Signs(&bytes[1..]),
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
            Self::Signs(message) => {
                text.push(b'x');
                text.extend(hex::encode(message).as_bytes());
            }
            _ => text.extend(itoa::Buffer::new().format(self.number()).as_bytes()),
        }
    }

    /// A vector message as twice its public part, plus its sign. The public part has
    /// [`Protocol::public_bits`] bits, which are fair whatever the record.
    ///
    /// For the paper's message, the sign is the first one, and the public part says which of the next 63 differ from it.
    pub(crate) fn symbol(self, protocol: &Protocol) -> Option<u64> {
        match self {
            Self::Baseline(_) => None,
            Self::Short(message) => Some(short_number(message).into()),
            Self::Signs(message) => {
                let signs = message.iter().take(8).rev().fold(0, |signs, byte| signs << 8 | u64::from(*byte));
                let mask = u64::MAX >> 64u64.saturating_sub(protocol.design().d());
                Some(if signs % 2 == 1 { !signs | 1 } else { signs } & mask)
            }
        }
    }
}
