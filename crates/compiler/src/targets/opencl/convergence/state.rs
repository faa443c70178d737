//! Keeps in memory what threads carry from one round to the next, where there is much of it.
//!
//! As values, each would need a phi with an input for every place at which a thread can park. For CUB's radix sort that
//! is 80,000 lines, which a driver takes minutes to build.

use std::collections::HashSet;

use anywarp_llvm::{Block, Function, Opcode, Value};

use crate::simt::cfg::closure;
use crate::targets::opencl::spaces::is_variable;

/// The most values times places that stay in registers.
const MOST_PHI_INPUTS: usize = 1500;

/// `top` starts each round, `inside` are the region's blocks, and threads can park at `places`.
pub fn keep_in_memory<'m>(kernel: Function<'m>, top: Block<'m>, inside: &HashSet<Block<'m>>, places: usize) {
    let is_carried = |local: &Value<'m>| {
        let (stores, loads): (Vec<Value<'m>>, Vec<Value<'m>>) =
            local.users().into_iter().partition(|it| it.is(Opcode::Store));
        let storing: HashSet<Block<'m>> = stores.into_iter().filter_map(Value::block).collect();
        let earlier = |block: Block<'m>| {
            block
                .as_value()
                .users()
                .into_iter()
                .filter_map(Value::block)
                .filter(|from| !storing.contains(from))
                .collect()
        };
        !storing.is_disjoint(inside) && closure(loads.into_iter().filter_map(Value::block), earlier).contains(&top)
    };
    let carried: Vec<Value<'m>> =
        kernel.entry().instructions().into_iter().filter(|&it| is_variable(it)).filter(is_carried).collect();
    if carried.len() * places > MOST_PHI_INPUTS {
        // No compiler turns these into values again.
        carried.into_iter().flat_map(Value::users).for_each(|access| access.set_volatile(true));
    }
}
