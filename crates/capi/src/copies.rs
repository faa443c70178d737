//! Copies and fills. Each is exported twice, with and without `Async`.

use std::ffi::c_int;

use anywarp_capi_macro::entry;
use anywarp_runtime::backend::{Address, Extent, MemoryKind, Place, Transfer};
use anywarp_runtime::memory::{Direction, Region};
use anywarp_runtime::{Command, ErrorCode, Handle, Result, Runtime};

use crate::pointers::In;

/// A `cudaPitchedPtr`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PitchedPointer {
    pub address: Address,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

impl PitchedPointer {
    fn region(self) -> Region {
        Region { address: self.address, pitch: self.pitch, rows: self.height }
    }
}

fn plane(width: usize, height: usize) -> Extent {
    Extent { width, height, depth: 1 }
}

#[entry(movement)]
pub fn cudaMemcpy(
    runtime: &'static Runtime,
    to: Address,
    from: Address,
    bytes: usize,
    kind: Direction,
) -> Result<Command> {
    runtime.copy_command(Region::linear(to), Region::linear(from), Extent::linear(bytes), kind)
}

#[entry(movement)]
fn cudaMemcpyPeer(
    runtime: &'static Runtime,
    to: Address,
    to_device: c_int,
    from: Address,
    from_device: c_int,
    bytes: usize,
) -> Result<Command> {
    runtime.device(to_device).and(runtime.device(from_device))?;
    cudaMemcpy(runtime, to, from, bytes, Direction::DEFAULT)
}

#[entry(movement)]
fn cudaMemcpy2D(
    runtime: &'static Runtime,
    to: Address,
    to_pitch: usize,
    from: Address,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: Direction,
) -> Result<Command> {
    runtime.copy_command(Region::pitched(to, to_pitch), Region::pitched(from, from_pitch), plane(width, height), kind)
}

/// One side of a `cudaMemcpy3DParms`: an array or a pointer.
#[derive(Clone, Copy)]
#[repr(C)]
struct Side {
    array: Handle,
    position: [usize; 3],
    pointer: PitchedPointer,
}

/// A `cudaMemcpy3DParms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3D {
    from: Side,
    to: Side,
    extent: Extent,
    kind: Direction,
}

impl From<Transfer> for Copy3D {
    fn from(Transfer { destination, source, extent }: Transfer) -> Self {
        let side = |Place { address, pitch, slice_pitch, .. }: Place| Side {
            array: Handle::NULL,
            position: [0; 3],
            pointer: PitchedPointer { address, pitch, width: extent.width, height: slice_pitch / pitch },
        };
        let on_device = |place: Place| u32::from(matches!(place.kind, Some(MemoryKind::Device | MemoryKind::Managed)));
        let kind = Direction(2 * on_device(source) + on_device(destination));
        Self { from: side(source), to: side(destination), extent, kind }
    }
}

/// A `cudaMemcpy3DPeerParms`.
#[derive(Clone, Copy)]
#[repr(C)]
struct PeerCopy3D {
    from: Side,
    from_device: c_int,
    to: Side,
    to_device: c_int,
    extent: Extent,
}

#[entry(movement)]
pub fn cudaMemcpy3D(runtime: &'static Runtime, parameters: In<Copy3D>) -> Result<Command> {
    copy_box(runtime, parameters.read()?)
}

#[entry(movement)]
fn cudaMemcpy3DPeer(runtime: &'static Runtime, parameters: In<PeerCopy3D>) -> Result<Command> {
    let PeerCopy3D { from, from_device, to, to_device, extent } = parameters.read()?;
    runtime.device(to_device).and(runtime.device(from_device))?;
    copy_box(runtime, Copy3D { from, to, extent, kind: Direction::DEFAULT })
}

/// With an array on either side, the width and both positions count its texels. CUDA's manual has a pointer's position
/// in bytes, but this is what its runtime does.
fn copy_box(runtime: &'static Runtime, Copy3D { from, to, extent, kind }: Copy3D) -> Result<Command> {
    let array = |side: Side| {
        ErrorCode::InvalidValue.unless(side.array == Handle::NULL || side.pointer.address.is_null())?;
        (side.array != Handle::NULL).then(|| runtime.array(side.array)).transpose()
    };
    let (from_array, to_array) = (array(from)?, array(to)?);
    let mut texel_sizes = from_array.iter().chain(&to_array).map(|array| array.texel_bytes);
    let texel_bytes = texel_sizes.next().unwrap_or(1);
    ErrorCode::InvalidValue.unless(texel_sizes.all(|other| other == texel_bytes))?;
    let extent = Extent { width: extent.width.saturating_mul(texel_bytes), ..extent };
    let kind = kind.require(from_array.is_some(), to_array.is_some())?;
    let [from, to] =
        [(from, from_array), (to, to_array)].map(|(Side { position: [x, y, z], pointer, .. }, array)| match array {
            Some(array) => array.region([x.saturating_mul(texel_bytes), y, z], extent),
            None => {
                let x = x.saturating_mul(texel_bytes);
                let fits = x == 0 || extent.is_linear() || x.saturating_add(extent.width) <= pointer.pitch;
                ErrorCode::InvalidValue.unless(fits).map(|()| pointer.region().at([x, y, z]))
            }
        });
    runtime.copy_command(to?, from?, extent, kind)
}

fn within_symbol(runtime: &'static Runtime, symbol: Address, bytes: usize, offset: usize) -> Result<Address> {
    let (address, size) = runtime.symbol(symbol)?;
    ErrorCode::InvalidValue.unless(offset.saturating_add(bytes) <= size).map(|()| address.offset(offset))
}

#[entry(movement)]
pub fn cudaMemcpyToSymbol(
    runtime: &'static Runtime,
    symbol: Address,
    from: Address,
    bytes: usize,
    offset: usize,
    kind: Direction,
) -> Result<Command> {
    cudaMemcpy(runtime, within_symbol(runtime, symbol, bytes, offset)?, from, bytes, kind.require(false, true)?)
}

#[entry(movement)]
pub fn cudaMemcpyFromSymbol(
    runtime: &'static Runtime,
    to: Address,
    symbol: Address,
    bytes: usize,
    offset: usize,
    kind: Direction,
) -> Result<Command> {
    cudaMemcpy(runtime, to, within_symbol(runtime, symbol, bytes, offset)?, bytes, kind.require(true, false)?)
}

#[entry(movement)]
fn cudaMemcpy2DToArray(
    runtime: &'static Runtime,
    array: Handle,
    x: usize,
    y: usize,
    from: Address,
    pitch: usize,
    width: usize,
    height: usize,
    kind: Direction,
) -> Result<Command> {
    let to = runtime.array(array)?.region([x, y, 0], plane(width, height))?;
    runtime.copy_command(to, Region::pitched(from, pitch), plane(width, height), kind.require(false, true)?)
}

#[entry(movement)]
fn cudaMemcpy2DFromArray(
    runtime: &'static Runtime,
    to: Address,
    pitch: usize,
    array: Handle,
    x: usize,
    y: usize,
    width: usize,
    height: usize,
    kind: Direction,
) -> Result<Command> {
    let from = runtime.array(array)?.region([x, y, 0], plane(width, height))?;
    runtime.copy_command(Region::pitched(to, pitch), from, plane(width, height), kind.require(true, false)?)
}

#[entry(movement)]
fn cudaMemcpy2DArrayToArray(
    runtime: &'static Runtime,
    to: Handle,
    to_x: usize,
    to_y: usize,
    from: Handle,
    from_x: usize,
    from_y: usize,
    width: usize,
    height: usize,
    kind: Direction,
) -> Result<Command> {
    let extent = plane(width, height);
    let (to, from) = (
        runtime.array(to)?.region([to_x, to_y, 0], extent)?,
        runtime.array(from)?.region([from_x, from_y, 0], extent)?,
    );
    runtime.copy_command(to, from, extent, kind.require(true, true)?)
}

/// Splits `bytes` of an array's rows, from a byte of a row on, into a part of a row, whole rows and a part of a row.
/// `copy` gets the start, the offset in linear memory and the size of each.
fn row_by_row(
    runtime: &Runtime,
    array: Handle,
    [mut x, mut y]: [usize; 2],
    bytes: usize,
    copy: impl Fn([usize; 2], usize, Extent) -> Result<Command>,
) -> Result<Command> {
    let row_bytes = runtime.array(array).map(|array| array.extent.width * array.texel_bytes)?;
    ErrorCode::InvalidValue.unless(x < row_bytes)?;
    let (mut commands, mut done) = (Vec::new(), 0);
    while done < bytes {
        let width = (row_bytes - x).min(bytes - done);
        let extent = plane(width, if width == row_bytes { (bytes - done) / width } else { 1 });
        commands.push(copy([x, y], done, extent)?);
        (x, y, done) = (0, y + extent.height, done + extent.bytes());
    }
    Ok(if commands.len() == 1 { commands.remove(0) } else { Command::Graph(commands.into()) })
}

#[entry(movement)]
fn cudaMemcpyToArray(
    runtime: &'static Runtime,
    array: Handle,
    x: usize,
    y: usize,
    from: Address,
    bytes: usize,
    kind: Direction,
) -> Result<Command> {
    row_by_row(runtime, array, [x, y], bytes, |[x, y], offset, Extent { width, height, .. }| {
        cudaMemcpy2DToArray(runtime, array, x, y, from.offset(offset), width, width, height, kind)
    })
}

#[entry(movement)]
fn cudaMemcpyFromArray(
    runtime: &'static Runtime,
    to: Address,
    array: Handle,
    x: usize,
    y: usize,
    bytes: usize,
    kind: Direction,
) -> Result<Command> {
    row_by_row(runtime, array, [x, y], bytes, |[x, y], offset, Extent { width, height, .. }| {
        cudaMemcpy2DFromArray(runtime, to.offset(offset), width, array, x, y, width, height, kind)
    })
}

#[entry(movement)]
fn cudaMemset(runtime: &'static Runtime, to: Address, value: c_int, bytes: usize) -> Result<Command> {
    cudaMemset2D(runtime, to, bytes, value, bytes, 1)
}

/// Fills with elements of 1, 2 or 4 bytes, for HIP's `hipMemsetD32` and its kin.
#[entry(movement)]
fn __anywarp_fill(
    runtime: &'static Runtime,
    to: Address,
    value: u32,
    element_bytes: usize,
    count: usize,
) -> Result<Command> {
    runtime.fill_command(Region::linear(to), Extent::linear(count.saturating_mul(element_bytes)), value, element_bytes)
}

#[entry(movement)]
fn cudaMemset2D(
    runtime: &'static Runtime,
    to: Address,
    pitch: usize,
    value: c_int,
    width: usize,
    height: usize,
) -> Result<Command> {
    runtime.fill_command(Region::pitched(to, pitch), plane(width, height), value as u32 & 0xff, 1)
}

#[entry(movement)]
fn cudaMemset3D(runtime: &'static Runtime, to: PitchedPointer, value: c_int, extent: Extent) -> Result<Command> {
    runtime.fill_command(to.region(), extent, value as u32 & 0xff, 1)
}
