//! Picks from the OpenCL C library the definitions that a kernel names.
//!
//! A definition is a paragraph, and may name those before it. It is a macro, a function, a struct or an enum.

use std::collections::HashSet;

use anywarp_image::opencl_abi::{Features, Memory, Warps};

use super::words;

const COMMON: &str = include_str!("../library/common.cl");
const EMULATED: &str = include_str!("../library/emulated.cl");
const POOLED: &str = include_str!("../library/pooled.cl");
const ORDERED: &str = include_str!("../library/ordered.cl");
const REPEATED_LOADS: &str = include_str!("../library/repeated_loads.cl");
const SUB_GROUPS: &str = include_str!("../library/sub_groups.cl");
const PTX: &str = include_str!("../library/ptx.cl");

/// The definitions that `code` needs. Those for a feature replace common ones of the same name.
pub fn needed_by(code: &str, features: &Features) -> String {
    let optional = [
        (features.memory == Memory::Pooled, POOLED),
        (features.ordered_atomics, ORDERED),
        (features.repeats_loads, REPEATED_LOADS),
        (features.warps == Warps::SubGroups, SUB_GROUPS),
        (features.warps == Warps::Ptx, PTX),
    ];
    let files = optional.into_iter().filter_map(|(is_on, file)| is_on.then_some(file));
    let mut definitions: Vec<(&str, &str)> = Vec::new();
    for paragraph in [COMMON, EMULATED].into_iter().chain(files).flat_map(|file| file.split("\n\n")) {
        let Some(name) = name_of(paragraph) else { continue };
        match definitions.iter_mut().find(|(known, _)| *known == name) {
            Some(replaced) => replaced.1 = paragraph,
            None => definitions.push((name, paragraph)),
        }
    }
    let (mut wanted, mut chosen): (HashSet<&str>, Vec<&str>) = (words(code).collect(), Vec::new());
    for (name, paragraph) in definitions.into_iter().rev() {
        if wanted.contains(name) {
            wanted.extend(code_lines(paragraph).flat_map(words));
            chosen.push(paragraph.trim_end());
        }
    }
    chosen.into_iter().rev().flat_map(|paragraph| [paragraph, "\n\n"]).collect()
}

fn code_lines(paragraph: &str) -> impl Iterator<Item = &str> {
    paragraph.lines().filter(|line| !line.starts_with("//"))
}

fn name_of(paragraph: &str) -> Option<&str> {
    let first = code_lines(paragraph).find(|line| !line.starts_with("#if"))?;
    match first.strip_prefix("#define") {
        Some(definition) => words(definition).next(),
        None => words(first.split(['(', '{']).next()?).last(),
    }
}
