//! Moves, loads, stores and addresses.

use anywarp_llvm::{Opcode, Ordering, Value};
use anywarp_ptx::{Class, Operand, Type};

use super::{atomic, barrier};
use crate::expr::Expr;
use crate::lower::op::Op;
use crate::lower::{Result, shared_window};
use crate::simt::Reach;

/// The widest access that never tears.
const MAX_ATOMIC_BITS: u32 = 128;
const CONSTANT_ADDRESS_SPACE: u32 = 4;

/// Takes the state space, and says whether it is shared memory. All other spaces hold plain addresses.
pub fn take_space(op: &mut Op<'_, '_>) -> bool {
    op.ignore(&["global", "local", "const", "param", "param::entry"]);
    op.choice(&["shared", "shared::cta"]).is_some()
}

/// Takes advice for the caches, with the operand that it may add.
pub fn take_cache_hints(op: &mut Op<'_, '_>) -> usize {
    let has_policy = op.flag("L2::cache_hint");
    if has_policy {
        op.ignore_operands();
    }
    while op.take(|name| ["L1", "L2"].iter().find(|level| name.starts_with(**level))).is_some() {}
    has_policy.into()
}

/// Takes `.v2`, `.v4` or `.v8`.
pub fn take_lanes(op: &mut Op<'_, '_>) -> u32 {
    op.take(|name| ["v2", "v4", "v8"].iter().position(|known| *known == name)).map_or(1, |power| 2 << power)
}

/// The members of an operand that is a list of `lanes` registers, or one vector register.
pub fn read_lanes<'b>(op: &Op<'_, 'b>, index: usize, ty: Type, lanes: u32) -> Result<Vec<Expr<'b>>> {
    match op.members(index)? {
        members if members.len() == lanes as usize => op.read_all(index, ty),
        [whole @ Operand::Name(_)] => {
            let whole = op.value(whole, Type::new(Class::Bits, ty.total_bits() * lanes))?;
            Ok((0..lanes).map(|lane| whole.part(ty.total_bits(), lane).reinterpret(op.ir_type(ty))).collect())
        }
        _ => Err(format!("operand {} must have {lanes} members", index + 1)),
    }
}

pub fn copy(op: &mut Op<'_, '_>) -> Result {
    let (lanes, ty) = (take_lanes(op), op.any_type()?);
    match lanes {
        1 => op.write(op.read(1, ty)?),
        _ => op.write_all(&read_lanes(op, 1, ty, lanes)?, false),
    }
}

/// What a load and a store have in common.
struct Access<'b> {
    address: Expr<'b>,
    ty: Type,
    lanes: u32,
    ordering: Ordering,
    reach: Option<Reach>,
    is_volatile: bool,
}

impl<'b> Access<'b> {
    fn of(op: &mut Op<'_, 'b>, address: usize) -> Result<Self> {
        let (is_shared, lanes, ty) = (take_space(op), take_lanes(op), op.ty()?);
        take_cache_hints(op);
        let is_volatile = op.choice(&["volatile", "mmio"]).is_some();
        // Code written before PTX had a memory model talks through these cache operators, and spins on them.
        let skips_cache = op.choice(&["cg", "cv", "wt"]).is_some() && op.is_volatile;
        let is_coherent = skips_cache && !op.flag("nc") || is_volatile && lanes > 1;
        op.ignore(&["weak", "nc", "ca", "cs", "lu", "wb"]);
        let ordering = match atomic::take_ordering(op) {
            Some(Ordering::Acquire | Ordering::AcquireRelease) if op.opcode == "st" => Err("a store cannot acquire"),
            Some(Ordering::Release | Ordering::AcquireRelease) if op.opcode != "st" => Err("a load cannot release"),
            ordering => Ok(ordering.unwrap_or(if is_coherent { Ordering::Monotonic } else { Ordering::NotAtomic })),
        }?;
        let reach = op.take(Reach::from_name);
        Ok(Self { address: op.address(address, is_shared)?, ty, lanes, ordering, reach, is_volatile })
    }

    /// How many lanes move in one piece.
    fn lanes_together(&self) -> u32 {
        if self.ordering == Ordering::NotAtomic {
            1
        } else {
            self.lanes.min(MAX_ATOMIC_BITS / self.ty.total_bits()).max(1)
        }
    }

    fn piece(&self, index: u32) -> Expr<'b> {
        self.address.offset(index * self.lanes_together() * self.ty.total_bits() / 8)
    }

    fn qualify(&self, access: Value<'_>) {
        access.set_alignment(self.lanes_together() * self.ty.total_bits() / 8);
        access.set_ordering(self.ordering);
        access.set_volatile(self.is_volatile);
        self.reach.map(|reach| reach.record(self.address.code.module(), access));
    }
}

pub fn load(op: &mut Op<'_, '_>) -> Result {
    let access = Access::of(op, 1)?;
    let (together, bits) = (access.lanes_together(), access.ty.total_bits());
    let ty = if together == 1 { op.ir_type(access.ty) } else { op.code.module().int(bits * together) };
    let mut lanes = Vec::new();
    for index in 0..access.lanes / together {
        let piece = access.piece(index).load(ty);
        access.qualify(piece.value);
        lanes.extend((0..together).map(|lane| if together == 1 { piece } else { piece.part(bits, lane) }));
    }
    op.write_all(&lanes, access.ty.is_signed())
}

pub fn store(op: &mut Op<'_, '_>) -> Result {
    let access = Access::of(op, 0)?;
    for (lanes, index) in read_lanes(op, 1, access.ty, access.lanes)?.chunks(access.lanes_together() as usize).zip(0..)
    {
        access.qualify(access.piece(index).store(if let [only] = lanes { *only } else { Expr::join(lanes) }));
    }
    Ok(())
}

/// The copy happens at once, so there is never anything to wait for.
pub fn copy_async(op: &mut Op<'_, '_>) -> Result {
    op.one_of(&["async"])?;
    if op.flag("mbarrier") {
        return barrier::after_copies(op);
    }
    if !matches!(op.one_of(&["ca", "cg", "commit_group", "wait_group", "wait_all"])?, "ca" | "cg") {
        op.ignore_operands();
        return Ok(());
    }
    take_space(op);
    let policies = take_cache_hints(op);
    let (to, from) = (op.address(0, true)?, op.address(1, false)?);
    let size = op.read(2, Type::U32)?;
    let bytes @ (4 | 8 | 16) = op.immediate(2)? as u32 else { return Err("it copies 4, 8 or 16 bytes".to_owned()) };
    let (builder, word) = (op.code.0, size.ty());
    let copy_all = || {
        for offset in (0..bytes).step_by(4) {
            to.offset(offset).store(from.offset(offset).load(word));
        }
    };
    if op.operand_count() - policies <= 3 {
        copy_all();
        return Ok(());
    }
    let given = op.read(3, Type::U32)?;
    let present = if op.is_predicate(3) { size.unless(given.has(1), 0) } else { given };
    present.ge(size).when(copy_all);
    present.lt(size).when(|| {
        for offset in (0..bytes).step_by(4) {
            to.offset(offset).store(size.like(0));
        }
        present.gt(0).when(|| builder.copy_memory(to.value, from.value, present.value, 4));
    });
    Ok(())
}

pub fn hint(op: &mut Op<'_, '_>) -> Result {
    while op.take(Some).is_some() {}
    op.ignore_operands();
    Ok(())
}

pub fn create_policy(op: &mut Op<'_, '_>) -> Result {
    hint(op)?;
    op.write(op.code.int(64, 0))
}

pub fn convert_address(op: &mut Op<'_, '_>) -> Result {
    let (to_window, is_shared) = (op.flag("to"), take_space(op));
    op.integer_type(&[32, 64])?;
    let pointer = op.pointer(op.operand(1)?, is_shared && !to_window)?;
    let space = if is_shared && to_window { shared_window::ADDRESS_SPACE } else { 0 };
    op.write(pointer.reinterpret(op.code.module().pointer(space)))
}

/// Local and constant memory have no window here. They are known only where the pointer's origin is in sight.
pub fn test_space(op: &mut Op<'_, '_>) -> Result {
    let space = op.one_of(&["global", "shared", "shared::cta", "local", "const", "param", "param::entry"])?;
    let pointer = op.pointer(op.operand(1)?, false)?;
    let origin = origin(pointer.value);
    let (is_local, is_constant) =
        (origin.is(Opcode::Alloca), origin.ty().address_space() == Some(CONSTANT_ADDRESS_SPACE));
    op.write(match space {
        "global" => !shared_window::contains(pointer) & i32::from(!is_local && !is_constant),
        "shared" | "shared::cta" => shared_window::contains(pointer),
        _ => op.code.int(1, space == "local" && is_local || space == "const" && is_constant),
    })
}

fn origin(pointer: Value<'_>) -> Value<'_> {
    match pointer.opcode() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => origin(pointer.operand(0)),
        // The register that holds the operand was written just now, and only once.
        Some(Opcode::Load) if pointer.operand(0).is(Opcode::Alloca) => match pointer.operand(0).users()[..] {
            [_, store] if store.is(Opcode::Store) && store.address() == pointer.address() => origin(store.operand(0)),
            _ => pointer,
        },
        _ => pointer,
    }
}
