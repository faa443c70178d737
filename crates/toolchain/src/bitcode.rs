//! Tells whether a file is whole LLVM bitcode that our LLVM can read, without LLVM.
//!
//! The format is in "LLVM Bitcode File Format". Only the lengths of the outermost blocks and the first one are read.

use std::path::Path;

use crate::LLVM_VERSION;

const MAGIC: &[u8] = b"BC\xc0\xde";
const MODULE: u32 = 8;
const IDENTIFICATION: u32 = 13;
const STRING_TABLE: u32 = 23;
const FIRST_WITH_STRING_TABLE: u32 = 5;

/// Returns the LLVM that wrote it. `symbol` is one that it must name.
pub fn validate(path: &Path, symbol: &str) -> Result<Option<String>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let blocks = blocks(bytes.strip_prefix(MAGIC).ok_or("is not LLVM bitcode")?).ok_or("is truncated")?;
    let block = |wanted: u32| blocks.iter().find(|(id, _)| *id == wanted).map(|(_, content)| *content);
    let (producer, epoch) = block(IDENTIFICATION).and_then(identify).unwrap_or_default();
    let version = producer.strip_prefix("LLVM").unwrap_or_default();
    let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
    if epoch > 0 || major > Some(LLVM_VERSION) {
        return Err(format!("is too new: {producer} wrote it, and anywarp reads up to LLVM {LLVM_VERSION}"));
    }
    block(MODULE).ok_or("is truncated")?;
    // Older modules, such as libdevice, pack their names within.
    if major >= Some(FIRST_WITH_STRING_TABLE) {
        let names = block(STRING_TABLE).ok_or("is truncated")?;
        memchr::memmem::find(names, symbol.as_bytes())
            .ok_or_else(|| format!("is other bitcode: it has no {symbol}"))?;
    }
    Ok(major.map(|_| format!("LLVM {version}")))
}

/// Each outermost block's number and content. `None` if one is cut short.
fn blocks(mut bytes: &[u8]) -> Option<Vec<(u32, &[u8])>> {
    const ENTER_BLOCK: u32 = 1;
    let mut blocks = Vec::new();
    while let Some((header, rest)) = bytes.split_first_chunk::<8>() {
        let [start, words] = [0, 4].map(|at| u32::from_le_bytes(std::array::from_fn(|index| header[at + index])));
        if start & 3 != ENTER_BLOCK {
            break;
        }
        let content;
        (content, bytes) = rest.split_at_checked(4 * words as usize)?;
        blocks.push((start >> 2 & 0xff, content));
    }
    Some(blocks)
}

/// The producer's name and the format's epoch. LLVM writes each after an abbreviation whose size never changes.
fn identify(block: &[u8]) -> Option<(String, u32)> {
    const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const UNABBREVIATED: u32 = 3;
    let mut bits = Bits { bytes: block, position: 27 };
    let is_packed = bits.fixed(5)? != UNABBREVIATED;
    if !is_packed {
        bits.variable()?;
    }
    let length = bits.variable()?;
    let mut letter = || Some(if is_packed { CHAR6[bits.fixed(6)? as usize] } else { bits.variable()? as u8 });
    let producer: String = (0..length).map(|_| letter().map(char::from)).collect::<Option<_>>()?;
    bits.position += 28 + 5;
    Some((producer, bits.variable()?))
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u32> {
        self.position += width;
        let bit = |at: usize| Some(u32::from(self.bytes.get(at / 8)? >> (at % 8) & 1));
        (self.position - width..self.position).rev().try_fold(0, |value, at| Some(value << 1 | bit(at)?))
    }

    /// A number in chunks of six bits, of which the highest says that more follow.
    fn variable(&mut self) -> Option<u32> {
        let chunk = self.fixed(6)?;
        Some(if chunk < 32 { chunk } else { chunk & 31 | self.variable()? << 5 })
    }
}
