//! Deals with the functions that are still called: inlines those that it can, and lets the rest, such as recursive
//! ones, run lane by lane.
//!
//! Leaves: no `Exit`, and no primitive outside the kernel.

use std::collections::HashSet;

use anywarp_llvm::{AttributePlace, Builder, Function, Linkage, Module, Value};

use super::{Unsupported, kernel};
use crate::simt::cfg::Cfg;
use crate::simt::{Primitive, waiting};
use crate::targets::common::inlining;
use crate::targets::cpu::{calls, environment};

pub fn inline_or_adapt(module: &mut Module<'_>, name: &str) -> anyhow::Result<()> {
    if calls::definitions(module).len() > 1 {
        mark_for_inlining(module, kernel(module, name));
        module.run_passes("always-inline,globaldce,function(sroa,lower-switch,fix-irreducible,loop-simplify)", None)?;
    }
    let kernel = kernel(module, name);
    calls::return_at_exits(module, kernel);
    if let Some(&call) = cooperating(module).iter().find(|&&call| calls::function_of(call) != kernel) {
        let line = call.source_line().map(|line| format!(" ({line})")).unwrap_or_default();
        let reason = format!("a recursive function holds a barrier, a warp operation, a waiting loop or an exit{line}");
        return Err(Unsupported(reason).into());
    }
    pass_position(module, kernel);
    Ok(())
}

/// The instructions that involve other threads, or that end this one.
fn cooperating<'m>(module: &'m Module<'m>) -> Vec<Value<'m>> {
    let primitives = Primitive::all().filter(|primitive| !primitive.is_query() && *primitive != Primitive::Pause);
    let mut found: Vec<Value<'m>> = primitives.flat_map(|primitive| primitive.calls(module)).collect();
    for function in calls::definitions(module).into_iter().filter(|function| !function.calls().is_empty()) {
        let cfg = Cfg::of(function);
        found.extend(waiting::waiting_loops(&cfg).into_iter().map(|header| cfg.terminator(header)));
    }
    found
}

fn mark_for_inlining<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    for function in calls::definitions(module) {
        for site in function.calls().into_iter().chain([*function]) {
            ["noinline", "optnone"].iter().for_each(|name| site.remove_attribute(AttributePlace::Function, name));
        }
    }
    environment::mark_for_inlining(module, kernel);
    inlining::mark_cooperating(module);
}

/// Lets callees ask where their thread is: a wrapper leaves the answers in thread-local variables.
fn pass_position<'m>(module: &'m Module<'m>, kernel: Function<'m>) {
    let outside =
        |primitive: Primitive| primitive.calls(module).into_iter().filter(|&it| calls::function_of(it) != kernel);
    outside(Primitive::Pause).for_each(|pause| module.erase(pause));
    let queries: Vec<Primitive> =
        Primitive::all().filter(|&it| it.is_query() && outside(it).next().is_some()).collect();
    let asking: HashSet<Function<'m>> = calls::reaching(queries.iter().flat_map(|&query| outside(query)));
    let mut answers = Vec::new();
    for &query in &queries {
        let ty = query.declare(module).value_type().return_type();
        let answer = module.add_global("position", ty, 0);
        answer.set_initializer(Some(ty.zero()));
        answer.set_linkage(Linkage::Internal);
        answer.make_thread_local();
        outside(query).for_each(|call| module.replace(call, Builder::before(module, call).load(ty, *answer)));
        answers.push(answer);
    }
    for call in kernel.instructions() {
        let Some(callee) = call.callee().filter(|callee| asking.contains(callee)) else { continue };
        let builder = Builder::before(module, call);
        let position = queries.iter().map(|query| query.call(&builder, &[]));
        let arguments: Vec<Value<'m>> = position.chain(call.arguments()).collect();
        let signature = call.ty().function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let wrapper = module.add_function("with_position", signature);
        wrapper.set_linkage(Linkage::Internal);
        let body = Builder::at_end(module, wrapper.append_block(""));
        let parameters = wrapper.parameters();
        for (answer, value) in answers.iter().zip(&parameters) {
            body.store(*value, **answer);
        }
        let inner = body.copy(call);
        inner.set_location(None);
        parameters[answers.len()..].iter().enumerate().for_each(|(index, value)| inner.set_operand(index, *value));
        body.ret((!inner.ty().is_void()).then_some(inner));
        callee.remove_attribute(AttributePlace::Function, "memory");
        let outer = builder.call(wrapper, &arguments);
        if call.ty().is_void() { module.erase(call) } else { module.replace(call, outer) }
    }
}
