//! Expands `@FILE` and nvcc's `--options-file`.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, ensure};

const DEEPEST_NESTING: usize = 16;
/// In all the files of one command line, each of which counts for at least a thousandth of it.
const MOST_BYTES: u64 = 16 << 20;

pub fn expand(arguments: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    expand_into(&mut expanded, arguments, 0, &mut { MOST_BYTES })?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<String>, arguments: &[String], depth: usize, bytes_left: &mut u64) -> Result<()> {
    ensure!(depth <= DEEPEST_NESTING, "response files nest more than {DEEPEST_NESTING} deep: does one name itself?");
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let files: Vec<&str> = match argument.split_once('=').unwrap_or((argument, "")) {
            ("--options-file" | "-optf", "") => {
                arguments.next().with_context(|| format!("{argument} needs a value"))?.split(',').collect()
            }
            ("--options-file" | "-optf", files) => files.split(',').collect(),
            _ if argument.starts_with('@') => vec![&argument[1..]],
            _ => {
                expanded.push(argument.clone());
                continue;
            }
        };
        for file in files {
            let mut text = String::new();
            let read = File::open(file).and_then(|file| file.take(*bytes_left + 1).read_to_string(&mut text));
            let bytes = read.with_context(|| format!("cannot read the response file {file}"))? as u64;
            *bytes_left = bytes_left.checked_sub(bytes.max(MOST_BYTES / 1000)).with_context(|| {
                format!("{file} takes the response files past their limit of {} MiB and 1000 files", MOST_BYTES >> 20)
            })?;
            let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
                .with_context(|| format!("a quotation is not closed in {file}"))?;
            expand_into(expanded, &words, depth + 1, bytes_left)?;
        }
    }
    Ok(())
}
