//! Optional kernel features. Each function's annotations become attributes, which outlast a device link, and a kernel
//! asks for all that the functions it reaches ask for.

use std::collections::BTreeSet;

use anywarp_image::sycl::{Aspect, Features, GroupSize};
use anywarp_llvm::{AttributePlace, Function, Module, Opcode, Value};

use super::{PREFIX, marked};
use crate::targets::common::calls::reaching;

const REQUIRED_GROUP: &str = "reqd_work_group_size";
const HINTED_GROUP: &str = "work_group_size_hint";
const SUB_GROUP: &str = "reqd_sub_group_size";
const DEVICE_HAS: &str = "device_has";
const ALL: [&str; 4] = [REQUIRED_GROUP, HINTED_GROUP, SUB_GROUP, DEVICE_HAS];

pub(super) fn attach(module: &Module<'_>) {
    for name in ALL {
        for (function, arguments) in marked(module, name) {
            add(module, function, name, arguments.into_iter().filter_map(Value::as_unsigned));
        }
    }
    for function in module.functions() {
        let used: BTreeSet<Aspect> = function.instructions().into_iter().flat_map(|it| used_by(module, it)).collect();
        if !used.is_empty() {
            add(module, function, DEVICE_HAS, used.into_iter().map(|aspect| aspect.0.into()));
        }
    }
}

/// Copies each function's attributes to all that reach it. Inlining, which would lose them, must come after this.
pub(super) fn pass_to_callers(module: &Module<'_>) {
    for (function, name) in module.functions().into_iter().flat_map(|function| ALL.map(|name| (function, name))) {
        let Some(values) = numbers(function, name) else { continue };
        for caller in reaching(function.calls()) {
            if name == DEVICE_HAS || numbers(caller, name).is_none() {
                add(module, caller, name, values.iter().copied());
            }
        }
    }
}

/// Every device has `fp16`, so that is not looked for.
fn used_by<'m>(module: &'m Module<'m>, instruction: Value<'m>) -> impl Iterator<Item = Aspect> {
    let has_doubles = instruction.operands().chain([instruction]).any(|it| it.ty().scalar() == module.float(64));
    let is_wide_atomic = instruction.is_one_of(&[Opcode::AtomicRmw, Opcode::AtomicCmpXchg])
        && module.size_of(instruction.operand(1).ty()) == 8;
    [(has_doubles, Aspect::FP64), (is_wide_atomic, Aspect::ATOMIC64)]
        .into_iter()
        .filter_map(|(is, it)| is.then_some(it))
}

/// `functions` are all that one kernel reaches.
pub fn of(functions: &[Function<'_>]) -> Features {
    let given = |name: &'static str| functions.iter().filter_map(move |function| numbers(*function, name));
    Features {
        required_group: given(REQUIRED_GROUP).min().map(GroupSize),
        hinted_group: given(HINTED_GROUP).min().map(GroupSize),
        sub_group_size: given(SUB_GROUP).flatten().min(),
        aspects: given(DEVICE_HAS).flatten().map(|number| Aspect(number as u32)).collect(),
    }
}

/// Aspects add up. Sizes do not: a function has them once for each of its declarations.
fn add(module: &Module<'_>, function: Function<'_>, name: &str, values: impl IntoIterator<Item = u64>) {
    let mut values: Vec<u64> = values.into_iter().collect();
    if name == DEVICE_HAS {
        values.extend(numbers(function, name).unwrap_or_default());
        values.sort_unstable();
        values.dedup();
    }
    let all: Vec<String> = values.iter().map(u64::to_string).collect();
    let attribute = module.string_attribute(&format!("{PREFIX}{name}"), &all.join(","));
    function.add_attribute(AttributePlace::Function, attribute);
}

fn numbers(function: Function<'_>, name: &str) -> Option<Vec<u64>> {
    let text = function.attribute(AttributePlace::Function, &format!("{PREFIX}{name}"))?.as_string()?;
    Some(text.split(',').filter_map(|number| number.parse().ok()).collect())
}
