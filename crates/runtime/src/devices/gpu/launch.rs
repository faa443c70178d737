//! Launches a kernel, in the form that has proved fastest.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anywarp_image::amd_abi::{self, Needs};
use anywarp_image::ptx_abi::SHARED_ALIGN;

use super::contest::Plan;
use super::context::{Context, Entered};
use super::driver::{Handle, call};
use super::module::{Function, Module};
use super::trials::Class;
use super::{Gpu, foreign};
use crate::backend::{Geometry, Launch};
use crate::system::Unpoisoned;
use crate::{ErrorCode, Result};

/// The threads that a multiprocessor runs at once. A grid that all runs at once has no order.
const RESIDENT_THREADS: u64 = 2048;

pub fn launch(launch: Launch, gpu: &Gpu, stream: Handle) -> Result<()> {
    let Launch { code, tuning, geometry, arguments } = launch;
    let module: &Module = (&*code as &dyn Any).downcast_ref().ok_or(ErrorCode::InvalidDeviceFunction)?;
    let driver = &module.context.enter()?;
    module.context.constants.before_launch(driver, &module.constants, stream)?;

    let can_run = |function: &Function| {
        !geometry.cooperative && shared_bytes(function, &geometry) <= function.max_dynamic_shared_bytes
    };
    let fills_gpu = |function: &Function| {
        let merged = function.merging.blocks * function.merging.abreast;
        merged == 1 || geometry.grid[0] >= merged && geometry.blocks() >= u64::from(merged * gpu.multiprocessors)
    };
    let suitable = module.functions.iter().enumerate().filter(|(_, it)| can_run(it) && fills_gpu(it));
    let is_large = geometry.blocks().saturating_mul(geometry.threads().into())
        > 2 * RESIDENT_THREADS * u64::from(gpu.multiprocessors);
    let class = Class {
        size: geometry.blocks().ilog2(),
        forms: suitable.fold(1, |forms, (form, _)| forms | 1 << form),
        may_turn: module.is_reversible && is_large,
    };
    // Another variant may need more registers, and then fewer blocks would run at once than occupancy reported.
    let tuning = tuning.filter(|_| !module.may_wait && !geometry.cooperative);
    let mut trials = module.trials.lock().unpoisoned();
    let (Plan { form, turns }, stopwatch) = match gpu.fixed_form.filter(|_| module.functions.len() > 1) {
        Some(form) => {
            let form = Some(form % module.functions.len()).filter(|&it| can_run(&module.functions[it])).unwrap_or(0);
            (Plan { form, turns: form > 0 && module.is_reversible }, None)
        }
        None if foreign::is_recording() => (trials.leader(class), None),
        None => trials.pick(driver, stream, (class, geometry.blocks()), tuning)?,
    };
    let goes_backwards = turns && !gpu.went_backwards.load(Ordering::Relaxed);
    if is_large || turns {
        gpu.went_backwards.store(goes_backwards, Ordering::Relaxed);
    }

    let function = &module.functions[form];
    let buffer = if arguments.bytes().is_empty() { &[0] } else { arguments.bytes() };
    let backwards: u32 = if goes_backwards { u32::MAX } else { 0 };
    let arguments: [*const u8; 3] = [buffer.as_ptr(), geometry.grid.as_ptr().cast(), (&raw const backwards).cast()];
    let [width, height, depth] = geometry.grid;
    let shape = amd_abi::Launch {
        grid: [function.merging.launch_width(width), height, depth],
        block: function.merging.launch_block(geometry.block),
        dynamic_shared_bytes: shared_bytes(function, &geometry) as u32,
        nanoseconds_per_tick: gpu.nanoseconds_per_tick,
        services: 0,
    };
    let start = |arguments: &[*const u8]| {
        let amd_abi::Launch { grid: [width, height, depth], block: [x, y, z], dynamic_shared_bytes: shared, .. } =
            shape;
        let (handle, arguments) = (function.handle, arguments.as_ptr());
        if geometry.cooperative {
            call!(driver, cuLaunchCooperativeKernel(handle, width, height, depth, x, y, z, shared, stream, arguments))
        } else {
            call!(driver, cuLaunchKernel(handle, width, height, depth, x, y, z, shared, stream, arguments, 0))
        }
        .check()
    };
    let start = || match module.needs {
        None => start(&arguments),
        Some(needs) => describe_launch(&module.context, driver, (shape, needs), stream, |launch| {
            start(&[&[(&raw const launch).cast()], &arguments[..]].concat())
        }),
    };
    let launched = match (module.may_wait, foreign::is_recording()) {
        (true, false) => module.context.waiters.launch(driver, stream, start),
        (true, true) => start().map(|()| foreign::note_waiter()),
        (false, _) => start(),
    };
    let stopped = stopwatch.map_or(Ok(()), |stopwatch| trials.stop(driver, stream, stopwatch, &code));
    launched.and(stopped)
}

/// Gives `start` the parameter that AMD's entries take ahead of the others.
fn describe_launch(
    context: &Arc<Context>,
    driver: &Entered,
    (launch, needs): (amd_abi::Launch, Needs),
    stream: Handle,
    start: impl FnOnce(amd_abi::Launch) -> Result<()>,
) -> Result<()> {
    if launch.grid[0].checked_mul(launch.block[0]).is_none() {
        return Err(ErrorCode::InvalidConfiguration.because("an AMD GPU runs fewer than 2^32 threads along x"));
    }
    match context.services.as_ref().filter(|_| needs.services) {
        Some(services) => services.with_block(context, driver, (stream, needs.heap), |block| {
            start(amd_abi::Launch { services: block as u64, ..launch })
        }),
        None => start(launch),
    }
}

fn shared_bytes(function: &Function, geometry: &Geometry) -> usize {
    match function.merging.blocks as usize {
        1 => geometry.dynamic_shared_bytes,
        merged => merged * geometry.dynamic_shared_bytes.next_multiple_of(SHARED_ALIGN as usize),
    }
}
