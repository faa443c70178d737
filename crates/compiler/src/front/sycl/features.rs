//! Optional kernel features. Each function's annotations become attributes, which outlast a device link, and a kernel
//! asks for all that the functions it reaches ask for.

use anywarp_image::sycl::{Aspect, Features, GroupSize};
use anywarp_llvm::{AttributePlace, Function, Module, Value};

use super::{PREFIX, marked};

const REQUIRED_GROUP: &str = "reqd_work_group_size";
const HINTED_GROUP: &str = "work_group_size_hint";
const SUB_GROUP: &str = "reqd_sub_group_size";
const DEVICE_HAS: &str = "device_has";

pub(super) fn attach(module: &Module<'_>) {
    for name in [REQUIRED_GROUP, HINTED_GROUP, SUB_GROUP, DEVICE_HAS] {
        for (function, arguments) in marked(module, name) {
            add(module, function, name, arguments.into_iter().filter_map(Value::as_unsigned));
        }
    }
    for function in module.functions() {
        let is_double = |value: Value<'_>| value.ty().scalar() == module.float(64);
        if function.instructions().into_iter().any(|it| is_double(it) || it.operands().any(is_double)) {
            add(module, function, DEVICE_HAS, [Aspect::FP64.0.into()]);
        }
    }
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
    let earlier = numbers(function, name).filter(|_| name == DEVICE_HAS).unwrap_or_default();
    let all: Vec<String> = earlier.into_iter().chain(values).map(|value| value.to_string()).collect();
    let attribute = module.string_attribute(&format!("{PREFIX}{name}"), &all.join(","));
    function.add_attribute(AttributePlace::Function, attribute);
}

fn numbers(function: Function<'_>, name: &str) -> Option<Vec<u64>> {
    let text = function.attribute(AttributePlace::Function, &format!("{PREFIX}{name}"))?.as_string()?;
    Some(text.split(',').filter_map(|number| number.parse().ok()).collect())
}
