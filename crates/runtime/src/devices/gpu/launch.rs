//! Launches a kernel, in the form that has proved fastest.

use std::any::Any;
use std::time::Duration;

use anywarp_image::ptx_abi::SHARED_ALIGN;

use super::Gpu;
use super::context::Entered;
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
    let (arguments, shared) = (arguments.as_ptr(), shared_bytes(function, &geometry) as u32);
    let ([width, height, depth], [x, y, z]) = (geometry.grid, function.merging.launch_block(geometry.block));
    let (handle, width) = (function.handle, function.merging.launch_width(width));
    let launched = if geometry.cooperative {
        call!(driver, cuLaunchCooperativeKernel(handle, width, height, depth, x, y, z, shared, stream, arguments))
    } else {
        call!(driver, cuLaunchKernel(handle, width, height, depth, x, y, z, shared, stream, arguments, 0))
    };
    let stopped = stopwatch.map_or(Ok(()), |stopwatch| trials.stop(driver, stream, stopwatch));
    launched.check().and(stopped)?;

    // Another variant may need more registers, and then fewer blocks would run at once than occupancy reported.
    let time = trials.latest.max(LEAST_TIME);
    drop(trials);
    if let Some(tuning) = tuning.filter(|_| !module.may_wait && !geometry.cooperative) {
        tuning.record(time);
    }
    Ok(())
}

fn shared_bytes(function: &Function, geometry: &Geometry) -> usize {
    match function.merging.blocks as usize {
        1 => geometry.dynamic_shared_bytes,
        merged => merged * geometry.dynamic_shared_bytes.next_multiple_of(SHARED_ALIGN as usize),
    }
}
