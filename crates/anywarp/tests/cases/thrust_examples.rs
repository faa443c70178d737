//! The examples in the distribution's Thrust package, built on that package's own Thrust and CUB.
//!
//! The reference is what an example prints with Thrust's serial host back end.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Failed, Trial};

use crate::case::{Case, same_lines};
use crate::support::{command, finish};

const QUICK: [&str; 3] = ["sum", "fill_copy_sequence", "sort"];

pub fn trials(has_gpu: bool) -> Vec<Trial> {
    let root = anywarp_toolchain::data_dir().unwrap_or_default().join("distribution-thrust/usr");
    let examples = root.join("share/doc/libthrust-dev/examples");
    if !examples.is_dir() {
        return vec![Trial::test("thrust-examples", || Err("run `scripts/set-up --tests` first".into()))];
    }
    let all = std::env::var_os("ANYWARP_TEST_ALL_THRUST_EXAMPLES").is_some();
    let sources: Vec<PathBuf> = if all {
        [crate::sources_in(&examples), crate::sources_in(&examples.join("cuda"))].concat()
    } else {
        QUICK.map(|name| examples.join(name).with_extension("cu")).into()
    };
    let mut trials = Vec::new();
    for source in sources {
        let name = source.strip_prefix(&examples).unwrap_or(&source).with_extension("");
        let mut case = Case::new(format!("thrust-examples/{}", name.display()), source);
        case.flags.push(format!("-I{}", root.join("include").display()));
        let devices = case.devices().into_iter().filter(|device| !all || !["cpu-ref", "opencl-plain"].contains(device));
        let shared = Arc::new((case, OnceLock::new()));
        // The first kind call CUDA themselves. The other shows which algorithms its back end is built from.
        let has_reference = !name.starts_with("cuda") && !name.ends_with("minimal_custom_backend");
        for device in devices {
            let shared = shared.clone();
            trials.push(crate::on_device(&shared.0.name.clone(), device, has_gpu, move || {
                let (case, reference) = &*shared;
                let printed = case.run(device)?;
                if !has_reference {
                    return Ok(());
                }
                same_lines(&reference.get_or_init(|| on_host_back_end(case)).clone()?, &printed, alike)
            }));
        }
    }
    trials
}

fn on_host_back_end(case: &Case) -> Result<String, Failed> {
    let program = case.program().with_extension("host");
    let mut compiler = command("g++");
    compiler.args(["-w", "-x", "c++", "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP"]).args(&case.flags);
    let built = finish(compiler.arg(&case.source).arg("-o").arg(&program));
    let ran = finish(command(&program).current_dir(program.with_file_name("")));
    if ran.status == Some(0) {
        Ok(ran.stdout)
    } else {
        Err(format!("no reference: {}{}", built.stderr, ran.stderr).into())
    }
}

/// Equal but for timings, and for rounding in sums that were taken in another order.
fn alike(expected: &str, printed: &str) -> bool {
    let close = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) if a.contains('.') => (x - y).abs() <= 1e-4 * x.abs(),
        _ => a == b,
    };
    let [a, b] = [expected, printed].map(|line| line.split([' ', ',', '(', ')']).collect::<Vec<&str>>());
    let is_timing = |line: &str| line.ends_with("milliseconds") || line.ends_with("ms )") || line.contains("MPixel/s");
    (is_timing(expected) && is_timing(printed)) || (a.len() == b.len() && a.into_iter().zip(b).all(close))
}
