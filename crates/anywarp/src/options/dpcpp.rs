//! The flags of DPC++ that clang does not share, and what each means here.

use anyhow::{Context, Result, bail};

use super::{Goal, Options};

/// These tune Intel's own tools, or choose among devices that one image serves anyway.
const IGNORED_PREFIXES: &str = "-fsycl- -fno-sycl- -sycl-std= -fp-model= -fp-speculation -ftarget- -qopt- -qno-opt- \
                                -fimf- -ipo -no-ipo -shared-intel -static-intel -fintelfpga -Xshardware";

/// Each is followed by a word for the compiler of some device.
const FORWARDING: [&str; 6] = [
    "-Xsycl-target-backend",
    "-Xsycl-target-frontend",
    "-Xsycl-target-linker",
    "-Xs",
    "-fp-model",
    "-Xspirv-translator",
];

/// Returns whether `word` was one of these flags.
pub fn take(options: &mut Options, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<bool> {
    let name = word.split_once('=').map_or(word, |parts| parts.0);
    match word {
        "-fsycl" | "-fno-sycl" => options.sycl = word == "-fsycl",
        "-fsycl-id-queries-fit-in-int" => options.wide_sycl_ids = false,
        "-fno-sycl-id-queries-fit-in-int" => options.wide_sycl_ids = true,
        "-fsycl-link" => options.goal = Goal::DeviceLink,
        "-fsycl-device-only" => bail!("{word}: `anywarp inspect BINARY --emit ir` prints the code of kernels"),
        "-qopenmp" | "-fiopenmp" => options.host_flags.push("-fopenmp".into()),
        "-xHost" | "-xhost" | "-xHOST" => options.host_flags.push("-march=native".into()),
        _ if name.starts_with("-qmkl") => bail!("{word}: oneMKL is not supported, since it needs Intel's SYCL runtime"),
        _ if IGNORED_PREFIXES.split(' ').any(|prefix| word.starts_with(prefix)) => {}
        _ if FORWARDING.contains(&name) => _ = rest.next().with_context(|| format!("{word} needs a value"))?,
        _ => return Ok(false),
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::super::{Face, Language};
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(Face::Icpx, &shlex::split(line).unwrap())
    }

    #[test]
    fn flags_for_other_compilers_leave_nothing_behind() {
        let line = "a.cpp b.c -fsycl -fsycl-targets=amdgcn-amd-amdhsa -Xsycl-target-backend --offload-arch=gfx908 \
                    -Xsycl-target-backend=spir64_gen '-device pvc' -fp-model precise -fp-model=fast -qopenmp -O3";
        let options = parse(line).unwrap();
        assert_eq!(options.host_flags, ["-fopenmp", "-O3"]);
        assert_eq!(options.sources().map(|it| it.language).collect::<Vec<_>>(), [Language::Sycl, Language::C]);
    }

    #[test]
    fn what_needs_intels_libraries_is_refused() {
        assert!(parse("-fsycl -qmkl=sequential a.cpp").unwrap_err().to_string().contains("oneMKL"));
    }
}
