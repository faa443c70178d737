//! Reads a command line into [`Options`]. A flag that is not nvcc's or hipcc's own goes to the host compiler.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::vec::IntoIter;

use anyhow::{Context, Result, bail, ensure};
use anywarp_image::amd_abi;

use super::nvcc::{self, Switch, Valued};
use super::{Architecture, Face, Goal, Input, Language, Options, Source, dpcpp, response};

/// Flags of gcc and clang whose value may be the next word.
const HOST_FLAGS_WITH_VALUE: [&str; 18] = [
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "--param",
    "--sysroot",
    "-target",
];

type Words = IntoIter<String>;

struct Parser {
    options: Options,
    /// From the latest `-x`.
    language: Option<Language>,
    /// `-Xcompiler`'s words. A flag and its value may arrive through two of them.
    forwarded: Vec<String>,
}

impl Options {
    pub fn parse(face: Face, arguments: &[String]) -> Result<Self> {
        let mut parser = Parser { options: Self { face, ..Self::default() }, language: None, forwarded: Vec::new() };
        let [before, after] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"].map(|name| {
            env::var(name)
                .ok()
                .filter(|_| face == Face::Nvcc)
                .and_then(|flags| shlex::split(&flags))
                .unwrap_or_default()
        });
        let mut words = response::expand(&[&before, arguments, &after].concat())?.into_iter();
        while let Some(word) = words.next() {
            parser.word(word, &mut words)?;
        }
        parser
            .forwarded
            .extend(parser.options.host_compiler.as_deref().map(mpi_flags).transpose()?.unwrap_or_default());
        let mut forwarded = std::mem::take(&mut parser.forwarded).into_iter();
        while let Some(word) = forwarded.next() {
            parser.forwarded_word(word, &mut forwarded)?;
        }
        Ok(parser.finish())
    }
}

impl Parser {
    fn word(&mut self, word: String, rest: &mut Words) -> Result<()> {
        if !word.starts_with('-') {
            self.file(word.into());
            return Ok(());
        }
        if dpcpp::take(&mut self.options, &word, rest)? {
            return Ok(());
        }
        if let Some(switch) = nvcc::switch(&word) {
            return self.switch(switch, &word);
        }
        let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        if matches!(name, "-Werror" | "--Werror") {
            // clang's warnings are not nvcc's, so a project that is clean under one would fail under the other.
            if attached.is_some_and(nvcc::is_warning_kind) {
                return Ok(());
            }
            if rest.as_slice().first().is_some_and(|next| nvcc::is_warning_kind(next)) {
                rest.next();
                return Ok(());
            }
        }
        if let Some(valued) = nvcc::valued(name) {
            let value = attached.map_or_else(|| next_value(name, rest), |value| Ok(value.into()))?;
            return self.valued(valued, name, &value);
        }
        for (prefix, valued) in [("-o", Valued::Output), ("-x", Valued::Language), ("-MF", Valued::DependencyPath)] {
            if let Some(value) = word.strip_prefix(prefix) {
                return self.valued(valued, prefix, value);
            }
        }
        if word.strip_prefix("-t").is_some_and(|threads| threads.parse::<u32>().is_ok()) {
            return Ok(());
        }
        if word == "-ffast-math" && self.options.face != Face::Nvcc {
            self.options.fast_math = true;
        }
        self.host_word(word, rest)
    }

    fn file(&mut self, path: PathBuf) {
        let hipcc = self.options.face == Face::Hipcc;
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        // To gcc, a capital C means C++.
        let by_extension = match if extension == "C" { "cpp".into() } else { extension.to_lowercase() }.as_str() {
            "cu" if self.options.face == Face::Nvcc => Some(Language::Cuda),
            "cu" | "hip" => Some(Language::Hip),
            "cpp" | "cc" | "cxx" | "c++" => Some(if hipcc { Language::Hip } else { Language::Cxx }),
            "c" | "s" => Some(Language::C),
            _ => None,
        };
        self.options.inputs.push(match self.language.filter(|_| !is_binary(&path)).or(by_extension) {
            Some(language) => Input::Source(Source { path, language }),
            None => Input::File(path),
        });
    }

    fn switch(&mut self, switch: Switch, name: &str) -> Result<()> {
        let options = &mut self.options;
        match switch {
            // `-c` beside another goal is redundant.
            Switch::Goal(Goal::Objects) if options.goal != Goal::Link => {}
            Switch::Goal(goal) => {
                options.goal = goal;
                options.dependency_file.skip_system_headers |= name == "-MM" || name.contains("nonsystem");
            }
            Switch::SeparableObjects => {
                options.separable = true;
                return self.switch(Switch::Goal(Goal::Objects), name);
            }
            Switch::Separable => options.separable = true,
            Switch::WholeProgram => options.separable = false,
            Switch::DeviceDebug => options.device_debug = true,
            Switch::FastMath => (options.fast_math, options.flush_denormals) = (true, true),
            Switch::MismatchIsWarning => options.mismatch_is_warning = true,
            Switch::KeepTemporaries => options.keep_temporaries = true,
            Switch::Verbose => options.verbose = true,
            Switch::Run => options.run_afterwards = true,
            Switch::DependencyFile { skip_system_headers } => {
                options.dependency_file.wanted = true;
                options.dependency_file.skip_system_headers = skip_system_headers;
            }
            Switch::PhonyTargets => options.dependency_file.phony_targets = true,
            Switch::Host(flag) => options.host_flags.push(flag.into()),
            Switch::Ignored => {}
            Switch::Refused(reason) => bail!("{name}: {reason}"),
        }
        Ok(())
    }

    fn valued(&mut self, valued: Valued, name: &str, value: &str) -> Result<()> {
        let options = &mut self.options;
        let boolean = || value.parse::<bool>().with_context(|| format!("{name} takes true or false, not `{value}`"));
        match valued {
            Valued::Output => options.output = Some(value.into()),
            Valued::OutputDir => options.output_dir = Some(value.into()),
            Valued::Language => self.language = language(value, options.face)?,
            Valued::Standard => options.standard = Some(value.into()),
            Valued::Architectures => self.architectures(name, value)?,
            Valued::OffloadArchitectures => {
                // Other names, such as `native`, are accepted so that projects build; the portable image serves them.
                let is_known =
                    |name: &&str| *name == "cpu" || name.starts_with("sm_") || amd_abi::processor(name).is_some();
                for target in value.split(',').filter(is_known) {
                    if target.starts_with("sm_") {
                        self.architectures(name, target)?;
                    }
                    self.options.finished_targets.push(target.into());
                }
            }
            Valued::Separable => options.separable = boolean()?,
            Valued::FusedMultiplyAdd => options.no_fused_multiply_add = !boolean()?,
            Valued::FlushDenormals => options.flush_denormals = boolean()?,
            Valued::DefaultStream => match value {
                "per-thread" => options.host_flags.push("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1".into()),
                "legacy" | "null" => {}
                _ => bail!("{name} takes legacy or per-thread, not `{value}`"),
            },
            Valued::HostCompiler => options.host_compiler = Some(value.into()),
            Valued::HostFlags => self.forwarded.extend(split_forwarded(name, value)?),
            Valued::LinkerFlags => {
                for flag in split_forwarded(name, value)? {
                    self.host_pair("-Xlinker", flag);
                }
            }
            Valued::TemporariesDir => options.temporaries_dir = Some(value.into()),
            Valued::DependencyPath => options.dependency_file.path = Some(value.into()),
            Valued::DependencyTarget => options.dependency_file.targets.push(value.into()),
            Valued::Host("-O") => options.host_flags.push(format!("-O{value}")),
            Valued::Host(flag) => self.host_pair(flag, value.into()),
            Valued::Ignored => {}
        }
        Ok(())
    }

    /// Takes `sm_70`, `compute_80,sm_80`, `arch=compute_90,code=[sm_90a]` and the like.
    fn architectures(&mut self, name: &str, value: &str) -> Result<()> {
        let named = value.split([',', '=', '[', ']', '"', '\\', ' ']).filter_map(|word| {
            let number = match word {
                "native" => return Some(Architecture::plain(super::PORTABLE_ARCHITECTURE)),
                "all" | "all-major" => "90",
                _ => ["sm_", "compute_", "lto_"].iter().find_map(|prefix| word.strip_prefix(prefix))?,
            };
            Some(Architecture {
                number: number.trim_end_matches(['a', 'f']).parse().ok()?,
                is_specific: word.ends_with('a'),
            })
        });
        let named: Vec<Architecture> = named.collect();
        ensure!(!named.is_empty(), "{name}: `{value}` names no GPU architecture, such as sm_80");
        self.options.requested_architectures.extend(named);
        self.options.native_architecture |= value == "native";
        Ok(())
    }

    fn forwarded_word(&mut self, word: String, rest: &mut Words) -> Result<()> {
        match word.strip_prefix("-std=") {
            Some(standard) if standard.contains("++") => {
                self.options.standard.get_or_insert(standard.into());
                Ok(())
            }
            _ => self.host_word(word, rest),
        }
    }

    fn host_word(&mut self, word: String, rest: &mut Words) -> Result<()> {
        if let Some(flag) = HOST_FLAGS_WITH_VALUE.into_iter().find(|flag| word.starts_with(flag)) {
            let value = match &word[flag.len()..] {
                "" => next_value(flag, rest)?,
                attached => attached.strip_prefix('=').unwrap_or(attached).into(),
            };
            self.host_pair(flag, value);
        } else if let Some(flags) = word.strip_prefix("-Wl,") {
            flags.split(',').for_each(|flag| self.host_pair("-Xlinker", flag.into()));
        } else {
            self.options.no_fused_multiply_add |= word == "-ffp-contract=off" && self.options.face != Face::Nvcc;
            self.options.host_flags.push(word);
        }
        Ok(())
    }

    fn host_pair(&mut self, flag: &str, value: String) {
        let options = &mut self.options;
        match flag {
            "-l" => options.inputs.extend(value.split(',').map(|name| Input::Library(name.into()))),
            "-L" => options.library_dirs.extend(path_list(&value)),
            "-Xlinker" => options.inputs.push(Input::LinkFlag(value)),
            "-I" | "-isystem" | "-iquote" | "-idirafter" => {
                for directory in path_list(&value) {
                    // Our headers stand in for an installed toolkit's, which many build files name by a fixed path.
                    if holds_runtime_headers(&directory) {
                        options.host_flags.extend(last_resort(&directory));
                    } else {
                        options.host_flags.push(format!("{flag}{}", directory.display()));
                        options.include_dirs.push(directory);
                    }
                }
            }
            // nvcc would split at a bare comma, so build files escape theirs.
            "-D" | "-U" => options.host_flags.push(format!("{flag}{}", value.replace("\\,", ","))),
            "-include" => options.forced_includes.extend(path_list(&value)),
            _ => options.host_flags.extend([flag.into(), value]),
        }
    }

    fn finish(mut self) -> Options {
        // nvcc's `-x` covers the files before it too.
        if let (Face::Nvcc, Some(language)) = (self.options.face, self.language) {
            for input in &mut self.options.inputs {
                if let Input::Source(Source { path, .. }) | Input::File(path) = input
                    && !is_binary(path)
                {
                    *input = Input::Source(Source { path: path.clone(), language });
                }
            }
        }
        for input in self.options.inputs.iter_mut().filter(|_| self.options.sycl) {
            if let Input::Source(Source { language: language @ Language::Cxx, .. }) = input {
                *language = Language::Sycl;
            }
        }
        self.options
    }
}

/// The flags that `-ccbin mpicxx` would add, since it is not what compiles and links CUDA files here.
fn mpi_flags(compiler: &Path) -> Result<Vec<String>> {
    if !compiler.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"mpi")) {
        return Ok(Vec::new());
    }
    let shown =
        Command::new(compiler).arg("-show").output().with_context(|| format!("cannot start {}", compiler.display()))?;
    Ok(shlex::split(&String::from_utf8_lossy(&shown.stdout)).unwrap_or_default().into_iter().skip(1).collect())
}

fn next_value(name: &str, rest: &mut Words) -> Result<String> {
    rest.next().with_context(|| format!("{name} needs a value"))
}

fn language(name: &str, face: Face) -> Result<Option<Language>> {
    Ok(Some(match name {
        "cu" | "cuda" if face == Face::Nvcc => Language::Cuda,
        "cu" | "cuda" | "hip" => Language::Hip,
        "c++" => Language::Cxx,
        "c" => Language::C,
        "none" => return Ok(None),
        _ => bail!("-x takes cu, hip, c++ or c, not `{name}`"),
    }))
}

fn is_binary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".o", ".obj", ".a", ".so"].iter().any(|extension| name.ends_with(extension)) || name.contains(".so.")
}

/// nvcc takes several paths joined by commas, but a comma may also be part of a name.
fn path_list(value: &str) -> Vec<PathBuf> {
    if Path::new(value).exists() { vec![value.into()] } else { value.split(',').map(PathBuf::from).collect() }
}

fn holds_runtime_headers(directory: &Path) -> bool {
    ["crt/host_config.h", "hip/amd_detail", "anywarp/prelude.h"].iter().any(|file| directory.join(file).exists())
}

/// The flag that searches a directory last. The system's own is searched anyway, and must keep its place.
fn last_resort(directory: &Path) -> Option<String> {
    (directory != Path::new("/usr/include")).then(|| format!("-idirafter{}", directory.display()))
}

/// nvcc splits the value of `-Xcompiler` at commas, and its shell then splits it at spaces.
fn split_forwarded(name: &str, value: &str) -> Result<Vec<String>> {
    const KEPT_COMMA: &str = "\u{1}";
    let words = shlex::split(&value.replace("\\,", KEPT_COMMA))
        .with_context(|| format!("a quotation is not closed in {name} {value}"))?;
    let pieces = words.iter().flat_map(|word| {
        let whole = ["-Wl,", "-Wa,", "-Wp,", "-fsanitize="].iter().any(|prefix| word.starts_with(prefix));
        word.splitn(if whole { 1 } else { usize::MAX }, ',')
    });
    Ok(pieces.filter(|piece| !piece.is_empty()).map(|piece| piece.replace(KEPT_COMMA, ",")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(face: Face, line: &str) -> Result<Options> {
        Options::parse(face, &shlex::split(line).unwrap())
    }

    fn languages(face: Face, line: &str) -> Vec<Language> {
        parse(face, line).unwrap().sources().map(|source| source.language).collect()
    }

    #[test]
    fn a_line_from_cmake_is_understood() {
        let line = "-forward-unknown-to-host-compiler -DN=4\\\\,8 -isystem=deps -O3 -Xcompiler=-Wall,-fPIC -std=c++17 \
                    --generate-code=arch=compute_52,code=[compute_52,sm_52] -MD -MT a.o -MF a.d -x cu -rdc=true -c a.cpp -o a.o";
        let options = parse(Face::Nvcc, line).unwrap();
        assert_eq!(options.host_flags, ["-DN=4,8", "-isystemdeps", "-O3", "-Wall", "-fPIC"]);
        assert_eq!((options.goal, options.separable, options.architecture()), (Goal::Objects, true, 75));
        assert_eq!(options.inputs, [Input::Source(Source { path: "a.cpp".into(), language: Language::Cuda })]);
        assert_eq!(options.dependency_file.path, Some("a.d".into()));
    }

    #[test]
    fn random_lines_are_read_or_refused_with_a_reason() {
        let flags = "-o -x -c -I -D -l -L -std -arch -gencode --generate-code --offload-arch -Xcompiler -Xlinker -MF -MT \
                     -rdc -O -t -Werror -Wl, --default-stream -odir -include -isystem -maxrregcount --fmad - -- a.cu a.o";
        let values = "cu c++ 17 sm_ sm_90a compute_ arch= code=[ ] native cpu gfx 99999999999 true , \\ \" ' = é . /";
        let [flags, values]: [Vec<&str>; 2] = [flags, values].map(|list| list.split_whitespace().collect());
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..20_000 {
            let mut words = Vec::new();
            for _ in 0..random.usize(..4) {
                let flag = flags[random.usize(..flags.len())];
                let value: String = (0..random.usize(..4)).map(|_| values[random.usize(..values.len())]).collect();
                let joined = format!("{flag}{}{value}", ["", "=", " "][random.usize(..3)]);
                words.extend(joined.split(' ').map(String::from));
            }
            match Options::parse([Face::Nvcc, Face::Hipcc, Face::HipClang][round % 3], &words) {
                Ok(options) => accepted += usize::from(options.architecture() >= 75),
                Err(error) => assert!(!error.to_string().is_empty(), "{words:?}"),
            }
        }
        assert!((5000..20_000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn the_face_decides_what_a_file_is() {
        use Language::{C, Cuda, Cxx, Hip};
        assert_eq!(languages(Face::Nvcc, "a.CU b.C c.c d.hip e.o"), [Cuda, Cxx, C, Hip]);
        assert_eq!(languages(Face::Hipcc, "a.cu b.cpp c.c"), [Hip, Hip, C]);
        assert_eq!(languages(Face::Nvcc, "a.cpp -x cu b.o"), [Cuda]);
        assert_eq!(languages(Face::HipClang, "a.cpp -x hip b.cpp"), [Cxx, Hip]);
    }

    #[test]
    fn flags_that_start_like_libraries_are_not_libraries() {
        let options = parse(Face::Nvcc, "-lineinfo -lm,dl -Xlinker -rpath,/x -Werror all-warnings -t4").unwrap();
        let [m, dl] = ["m", "dl"].map(|name| Input::Library(name.into()));
        assert_eq!(options.inputs, [m, dl, Input::LinkFlag("-rpath".into()), Input::LinkFlag("/x".into())]);
        assert!(options.host_flags.is_empty());
    }

    #[test]
    fn forwarded_flags_split_as_in_nvcc() {
        let options =
            parse(Face::Nvcc, r#"-Xcompiler "-O2 -I" -Xcompiler inc -Xcompiler '-DP=1\,2,-g' -Xcompiler -Wl,-z,now"#);
        let options = options.unwrap();
        assert_eq!(options.host_flags, ["-O2", "-Iinc", "-DP=1,2", "-g"]);
        assert_eq!(options.inputs, [Input::LinkFlag("-z".into()), Input::LinkFlag("now".into())]);
    }

    #[test]
    fn bad_values_name_the_flag() {
        for (line, message) in [("-arch=pascal", "-arch"), ("-rdc=yes", "-rdc"), ("-o", "-o needs"), ("-ptx", "-ptx")] {
            assert!(parse(Face::Nvcc, line).unwrap_err().to_string().starts_with(message), "{line}");
        }
    }
}
