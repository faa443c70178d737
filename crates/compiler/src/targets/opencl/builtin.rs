//! Calls that are written as they stand: of OpenCL C's functions, and of those in `library/`.

use anywarp_llvm::{AttributePlace, Type, Value};

use super::interface::{self, SCRATCH};
use crate::expr::{Code, Expr};

const PREFIX: &str = "anywarp.builtin.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// Its result depends on its arguments and on the thread's position alone.
    Pure,
    /// It stays where it is, and is not copied into the sides of a branch.
    Pinned,
}

impl Builtin {
    /// Integers are passed as unsigned ones, and pointers as `global` ones.
    pub fn call<'b>(self, code: Code<'b>, name: &str, result: Type<'b>, arguments: &[Expr<'b>]) -> Expr<'b> {
        let types: Vec<Type<'b>> = arguments.iter().map(|argument| argument.ty()).collect();
        let call = code.call(&format!("{PREFIX}{name} {types:?}"), result, arguments);
        let attributes: &[&str] = match self {
            Self::Pure => &["nounwind", "willreturn", "speculatable", "memory"],
            Self::Pinned => &["nounwind", "convergent", "nomerge"],
        };
        let function = call.value.callee().expect("the call is direct");
        attributes
            .iter()
            .for_each(|name| function.add_attribute(AttributePlace::Function, code.module().attribute(name, 0)));
        call
    }

    pub fn name_of(call: Value<'_>) -> Option<String> {
        Some(call.callee()?.name().strip_prefix(PREFIX)?.split_once(' ')?.0.to_owned())
    }

    pub fn has_effect(call: Value<'_>) -> bool {
        let is_pinned = || call.callee().is_some_and(|it| it.attribute(AttributePlace::Function, "memory").is_none());
        Self::name_of(call).is_some() && is_pinned()
    }
}

/// A pure function whose result has the type of its first argument.
pub fn apply<'b>(name: &str, arguments: &[Expr<'b>]) -> Expr<'b> {
    Builtin::Pure.call(arguments[0].code, name, arguments[0].ty(), arguments)
}

/// A function of `library/emulated.cl`, which the whole block must call together.
pub fn emulate<'b>(code: Code<'b>, name: &str, result: Type<'b>, arguments: &[Expr<'b>]) -> Expr<'b> {
    // Its type does not matter, since only its name is written.
    let scratch = code.of(interface::read(code.0, SCRATCH, code.module().int(16)));
    Builtin::Pinned.call(code, name, result, &[&[scratch], arguments].concat())
}
