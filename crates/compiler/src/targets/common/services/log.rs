//! Writes a record of `printf` to the log. The host does the formatting.

use std::mem::offset_of;

use anywarp_image::services_abi::{
    Header, INTEGER_CONVERSIONS, LOG_OFFSET, LONG_MODIFIERS, MODIFIERS, Record, WIDE_CONVERSIONS,
};
use anywarp_llvm::{AtomicOp, Ordering};

use super::{atomic, call_shared, field, text};
use crate::expr::Expr;

const RECORD_BYTES: u32 = size_of::<Record>() as u32;
const UNLIMITED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Log<'b> {
    block: Expr<'b>,
    mask: Expr<'b>,
    /// False while a record is only being measured.
    is_writing: Expr<'b>,
}

/// Gives the number of arguments, as CUDA's `printf` does. `flags` are added to the record's size.
pub fn print<'b>(block: Expr<'b>, flags: Expr<'b>, format: Expr<'b>, arguments: Expr<'b>) -> Expr<'b> {
    call_shared("anywarp_printf", flags.ty(), [block, flags, format, arguments], |[block, flags, format, arguments]| {
        let (code, zero) = (block.code, flags.like(0));
        let [count] = format.bits().differs(0).branch([zero.like(-1)], || {
            let mask = field(block, offset_of!(Header, log_mask)).load(zero.ty());
            // The first turn measures the record and reserves its place, and the second writes it.
            let [_, start, bytes, count] =
                code.repeat([code.int(1, 0), zero, zero, zero], |[is_writing, start, ..]| {
                    let log = Log { block, mask, is_writing };
                    let values = log.append(start + RECORD_BYTES, format, zero.like(UNLIMITED), code.int(1, 1));
                    let [end, count] = log.append_values(values, format, arguments);
                    let bytes = (end - start + (RECORD_BYTES - 1)) & !(RECORD_BYTES - 1);
                    let reserve = || [atomic(AtomicOp::Add, field(block, offset_of!(Header, written)), bytes)];
                    let [start] = (!is_writing).branch([start], reserve);
                    ([code.int(1, 1), start, bytes, count], !is_writing)
                });
            let record = Log { block, mask, is_writing: code.int(1, 1) }.at(start);
            field(record, offset_of!(Record, bytes)).store(bytes + flags);
            code.0.fence(Ordering::Release);
            atomic(AtomicOp::Xchg, field(record, offset_of!(Record, stamp)), !start);
            [count]
        });
        Some(count)
    })
}

fn is_among<'b>(byte: Expr<'b>, set: &[u8]) -> Expr<'b> {
    set.iter().fold(byte.code.int(1, 0), |found, &member| found | byte.equals(u32::from(member)))
}

impl<'b> Log<'b> {
    fn at(self, position: Expr<'b>) -> Expr<'b> {
        field(self.block, LOG_OFFSET).offset((position & self.mask).unsigned(64))
    }

    /// Appends `limit` bytes, or a string of at most so many and a nul. Gives the position after them.
    fn append(self, position: Expr<'b>, from: Expr<'b>, limit: Expr<'b>, is_string: Expr<'b>) -> Expr<'b> {
        let (code, nul) = (from.code, from.code.int(8, 0));
        let [length] = code.repeat([position.like(0)], |[index]| {
            let [byte] = index.below(limit).branch([nul], || [from.offset(index.unsigned(64)).load(nul.ty())]);
            self.is_writing.when(|| self.at(position + index).store(byte));
            ([index + 1], is_string.pick(byte.differs(0), (index + 1).below(limit)))
        });
        position + length
    }

    /// Appends what the format's directives take. Gives the position after that, and the number of arguments.
    fn append_values(self, position: Expr<'b>, format: Expr<'b>, arguments: Expr<'b>) -> [Expr<'b>; 2] {
        let (code, zero) = (format.code, position.like(0));
        let (no, unlimited) = (code.int(1, 0), zero.like(UNLIMITED));
        arguments.bits().differs(0).branch([position, zero], || {
            let first = [position, zero, zero, zero, no, no, no, unlimited];
            let last = code.repeat(first, |[position, count, index, offset, is_open, is_long, has_dot, precision]| {
                let byte = format.offset(index.unsigned(64)).load(code.module().int(8));
                let is = |set: &[u8]| is_open & is_among(byte, set);
                let (is_integer, is_string, is_star) = (is(INTEGER_CONVERSIONS), is(b"s"), is(b"*"));
                let is_wide = is(WIDE_CONVERSIONS) | is_string | (is_integer & is_long);
                let takes_value = is_wide | is_integer | is_star | is(b"c");

                let digit = byte.unsigned(32) - u32::from(b'0');
                let precision = (precision * 10 + digit).unless(!(has_dot & digit.below(10)), precision);
                let [position, count, offset, precision] =
                    takes_value.branch([position, count, offset, precision], || {
                        let size = is_wide.pick(zero.like(8), 4);
                        let offset = (offset + size - 1) & -size;
                        let value = arguments.offset(offset.unsigned(64));
                        let [from] = is_string.branch([value], || {
                            let string = value.load(value.ty());
                            [string.unless(string.bits().equals(0), text(code, "anywarp.null", "(null)"))]
                        });
                        let end = self.append(position, from, is_string.pick(precision, size), is_string);
                        // A negative precision counts as none, and is as good as none when taken as unsigned.
                        [end, count + 1, offset + size, value.load(zero.ty()).unless(!(is_star & has_dot), precision)]
                    });

                let goes_on = is(MODIFIERS);
                let is_dot = is(b".");
                let next = [
                    position,
                    count,
                    index + 1,
                    offset,
                    goes_on | (!is_open & is_among(byte, b"%")),
                    goes_on & (is_long | is(LONG_MODIFIERS)),
                    goes_on & (has_dot | is_dot),
                    goes_on.pick(precision.unless(is_dot, 0), unlimited),
                ];
                (next, byte.differs(0))
            });
            [last[0], last[1]]
        })
    }
}
