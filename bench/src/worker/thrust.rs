//! Times one algorithm of `programs/thrust.cu`.

use std::ffi::{CString, c_char};
use std::fs;

use anyhow::Result;
use libloading::Library;

use super::{Measurement, Request};
use crate::check::Element;
use crate::timing::{measure, timed};

const ELEMENTS: usize = 16 << 20;

super::functions!(Api {
    bench_prepare(*const i32, usize) -> ();
    bench_run(*const c_char) -> ();
    bench_result(*mut i32) -> ();
});

pub fn time(library: &'static Library, request: &Request) -> Result<Measurement> {
    let api = Api::load(library)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut elements: Vec<i32> = (0..ELEMENTS).map(|_| random.i32(..)).collect();
    let algorithm = CString::new(request.name.as_str())?;
    // SAFETY: it copies that many elements.
    unsafe { (api.bench_prepare)(elements.as_ptr(), ELEMENTS) };
    let run = || -> Result<()> {
        // SAFETY: the name ends in a null, and the input is prepared.
        unsafe { (api.bench_run)(algorithm.as_ptr()) };
        Ok(())
    };
    let ((), first) = timed(run)?;
    let warm = measure(request.method, run)?;
    // SAFETY: it writes as many elements as were prepared.
    unsafe { (api.bench_result)(elements.as_mut_ptr()) };
    let bytes: &[u8] = bytemuck::cast_slice(&elements);
    request.output.iter().try_for_each(|path| fs::write(path, bytes))?;
    Ok(Measurement { first, warm, earlier: Vec::new(), outputs: vec![(Element::Integer, bytes.len())], outliers: 0.0 })
}
