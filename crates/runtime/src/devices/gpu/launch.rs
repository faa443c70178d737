//! Launches a kernel, in the form that has proved fastest.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use anywarp_image::amd_abi::{self, Needs};
use anywarp_image::ptx_abi::SHARED_ALIGN;

use super::Gpu;
use super::context::{Context, Entered};
use super::driver::{Handle, call};
use super::module::{Function, Module};
use crate::backend::{Geometry, Launch};
use crate::{ErrorCode, Result};

/// What a launch is taken to cost before one has been timed.
const LEAST_TIME: Duration = Duration::from_micros(5);

pub fn launch(driver: &Entered, launch: Launch, gpu: &Gpu, stream: Handle) -> Result<()> {
    let Launch { code, tuning, geometry, arguments } = launch;
    let module: &Module = (&*code as &dyn Any).downcast_ref().ok_or(ErrorCode::InvalidDeviceFunction)?;
    module.context.constants.before_launch(driver, &module.constants, stream)?;

    let can_run = |function: &Function| {
        !geometry.cooperative && shared_bytes(function, &geometry) <= function.max_dynamic_shared_bytes
    };
    let fills_gpu = |function: &Function| {
        let merged = function.merging.blocks;
        merged == 1 || geometry.grid[0] >= merged && geometry.blocks() / u64::from(merged) >= gpu.multiprocessors.into()
    };
    let mut trials = module.trials.lock().expect("no holder panics");
    let (form, stopwatch) = match gpu.fixed_form {
        Some(form) => {
            (Some(form % module.functions.len()).filter(|&it| can_run(&module.functions[it])).unwrap_or(0), None)
        }
        None => {
            let suitable = module.functions.iter().enumerate().filter(|(_, it)| can_run(it) && fills_gpu(it));
            trials.pick(driver, stream, suitable.fold(1, |forms, (form, _)| forms | 1 << form), geometry.blocks())?
        }
    };

    let function = &module.functions[form];
    // The driver reads as many as the function has parameters.
    let buffer = if arguments.bytes().is_empty() { &[0] } else { arguments.bytes() };
    let arguments: [*const u8; 2] = [buffer.as_ptr(), geometry.grid.as_ptr().cast()];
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
    let launched = match module.needs {
        None => start(&arguments),
        Some(needs) => describe_launch(&module.context, driver, (shape, needs), stream, |launch| {
            start(&[&[(&raw const launch).cast()], &arguments[..]].concat())
        }),
    };
    let stopped = stopwatch.map_or(Ok(()), |stopwatch| trials.stop(driver, stream, stopwatch));
    launched.and(stopped)?;

    // Another variant may need more registers, and then fewer blocks would run at once than occupancy reported.
    let time = trials.latest.max(LEAST_TIME);
    drop(trials);
    if let Some(tuning) = tuning.filter(|_| !module.may_wait && !geometry.cooperative) {
        tuning.record(time);
    }
    Ok(())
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
