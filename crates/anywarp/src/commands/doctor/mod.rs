//! `anywarp doctor`.

mod anonymize;

use std::path::Path;
use std::process::{Command, ExitCode};

use anonymize::Anonymizer;
use anyhow::{Context, Result};
use anywarp_toolchain::{Part, Place};
use serde::Serialize;

#[derive(Default, Serialize)]
struct Finding {
    part: &'static str,
    required: bool,
    usable: bool,
    /// For the default device, its name.
    path: Option<String>,
    /// Why the part was looked for there.
    reason: Option<String>,
    version: Option<String>,
    /// What was tried and turned down.
    problems: Vec<String>,
    remedy: Option<String>,
}

pub fn run(json: bool, anonymize: bool) -> Result<ExitCode> {
    let mut findings: Vec<Finding> = Part::ALL.into_iter().map(examine).chain([default_device()]).collect();
    if anonymize {
        let anonymizer = Anonymizer::for_this_machine();
        for Finding { path, reason, version, problems, .. } in &mut findings {
            for text in [path, reason, version].into_iter().flatten().chain(problems) {
                *text = anonymizer.apply(text);
            }
        }
    }
    super::print(if json {
        serde_json::to_string_pretty(&findings)? + "\n"
    } else {
        findings.iter().map(describe).collect()
    })?;
    Ok(if findings.iter().all(|it| it.usable || !it.required) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A part goes by its variable's name, less the prefix.
pub fn print_path(name: &str) -> Result<ExitCode> {
    let names = Part::ALL.map(|part| part.variable().trim_start_matches("ANYWARP_").to_lowercase());
    let index =
        names.iter().position(|it| it == name).with_context(|| format!("the parts are {}", names.join(", ")))?;
    super::print(format!("{}\n", Part::ALL[index].find()?.path.display()))
}

fn examine(part: Part) -> Finding {
    let finding = Finding { part: part.name(), required: !part.is_optional(), ..Finding::default() };
    let listed = |places: &[Place]| places.iter().map(Place::to_string).collect::<Vec<_>>();
    match part.find() {
        Err(missing) => Finding { problems: listed(&missing.refused), remedy: Some(missing.remedy()), ..finding },
        Ok(found) => {
            const REMEDY: &str = "run `sudo apt-get install libllvm22`, or put LLVM 22 on LD_LIBRARY_PATH";
            let failure = fails_to_start(part, &found.path);
            Finding {
                usable: failure.is_none(),
                remedy: failure.is_some().then(|| REMEDY.into()),
                path: Some(found.path.display().to_string()),
                reason: Some(found.reason),
                version: found.version,
                problems: listed(&found.refused).into_iter().chain(failure).collect(),
                ..finding
            }
        }
    }
}

/// A program that is there may still lack its libraries.
fn fails_to_start(part: Part, program: &Path) -> Option<String> {
    matches!(part, Part::Clang | Part::Linker | Part::CompileHelper).then_some(())?;
    match Command::new(program).arg("--version").output() {
        Ok(output) if output.status.success() => None,
        Ok(output) => Some(format!("does not start: {}", String::from_utf8_lossy(&output.stderr).trim())),
        Err(error) => Some(format!("does not start: {error}")),
    }
}

fn default_device() -> Finding {
    let finding = Finding { part: "default device", required: true, ..Finding::default() };
    match anywarp_runtime::default_device() {
        Ok((name, model)) => Finding { usable: true, path: Some(name), reason: Some(model), ..finding },
        Err(error) => Finding {
            problems: error.to_string().lines().map(|line| line.trim().to_owned()).collect(),
            remedy: Some("unset ANYWARP_DEVICE, or choose a device that `anywarp devices` lists".into()),
            ..finding
        },
    }
}

fn describe(finding: &Finding) -> String {
    let verdict = match (finding.usable, finding.required) {
        (true, _) => "ok",
        (false, true) => "MISSING",
        (false, false) => "optional",
    };
    let details: Vec<&str> = [&finding.reason, &finding.version].into_iter().flatten().map(String::as_str).collect();
    let place = finding.path.as_ref().map_or("not found".into(), |path| format!("{path} ({})", details.join("; ")));
    let mut text = format!("{verdict:<9}{:<19}{place}\n", finding.part);
    text.extend(finding.problems.iter().map(|problem| format!("{:28}{problem}\n", "")));
    text.extend(finding.remedy.iter().map(|remedy| format!("{:28}fix: {remedy}\n", "")));
    text
}
