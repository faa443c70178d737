//! Mends what nvcc accepts but only a compiler can recognise, starting from clang's errors.

mod diagnostics;
mod execution_spaces;
mod expressions;
mod shared;
mod site;
mod syntax;

use anywarp_toolchain::is_library_header;
pub use diagnostics::Place;
use diagnostics::Problem;
pub use site::Site;

use super::rules::Edit;

/// Gives no edit if the code is not of a shape that it can mend.
pub type Repair = fn(&Site<'_>) -> Option<Vec<Edit>>;

/// A repair, and where to make it.
pub struct Remedy {
    pub repair: Repair,
    pub place: Place,
    /// A declaration that the repair takes after.
    pub model: Option<Place>,
}

/// What may mend each of clang's errors, in the order in which to try it.
pub fn remedies(messages: &str) -> Vec<Vec<Remedy>> {
    diagnostics::problems(messages).iter().flat_map(remedies_for).collect()
}

/// Each inner list holds alternatives.
fn remedies_for(problem: &Problem) -> Vec<Vec<Remedy>> {
    let at = |place: &Place, repair: Repair| Remedy { repair, place: place.clone(), model: None };
    let here = |repair: Repair| vec![problem.spellings().map(|place| at(place, repair)).collect()];
    let says = |text: &str| problem.text.contains(text);
    if says("initialization is not supported for __shared__") {
        here(shared::skip_constructors)
    } else if says("__shared__ variable") && says("cannot be 'extern'") {
        here(shared::make_dynamic_array)
    } else if says(" cannot overload __") && !says("__global__") {
        let declarations = [&problem.place].into_iter().chain(problem.notes("previous declaration").next());
        declarations.map(|place| vec![at(place, execution_spaces::declare_on_both_sides)]).collect()
    } else if says("out-of-line definition of") {
        here(execution_spaces::repeat_device)
    } else if let Some(template) = problem.notes("target attributes do not match").next() {
        vec![vec![Remedy { model: Some(template.clone()), ..at(&problem.place, execution_spaces::take_after_model) }]]
    } else if says("reference to __host__ ") && says("in __host__ __device__ function") {
        // A chain of callers ends at the function that caused the others to be emitted.
        let outermost = problem.notes("called by").last().unwrap_or(&problem.place);
        let callee = problem
            .notes("declared here")
            .filter(|place| !is_library_header(&place.file.to_string_lossy()))
            .map(|place| at(place, execution_spaces::declare_on_both_sides));
        let unused =
            [at(&problem.place, execution_spaces::discard_branch), at(outermost, execution_spaces::emit_only_if_used)];
        vec![unused.into_iter().chain(callee).collect()]
    } else if says("redeclaration of") && says("__cuda_builtin_") {
        here(syntax::drop_declaration)
    } else if says("no template named 'texture'") {
        here(syntax::texture_references)
    } else if says("'template' keyword") || says("reference to overloaded function could not be resolved") {
        here(syntax::say_template)
    } else if says("loop to follow '#pragma") || says("expected statement") {
        vec![vec![at(&problem.place, syntax::drop_loop_hint)]]
    } else if says("cannot jump from switch statement") {
        problem.notes("jump bypasses").map(|variable| vec![at(variable, syntax::end_scope_at_next_case)]).collect()
    } else if says("variable-sized object may not be initialized") {
        here(syntax::zero_array)
    } else if says("a type specifier is required") {
        here(syntax::give_main_its_type)
    } else if says("cast from pointer to smaller type") {
        here(expressions::truncate_pointer)
    } else if says("ordered comparison between pointer and zero") {
        here(expressions::compare_with_null)
    } else if says("arithmetic on a pointer to void") {
        here(expressions::count_in_bytes)
    } else if says("call to 'min' is ambiguous") || says("call to 'max' is ambiguous") {
        here(expressions::choose_built_in)
    } else {
        let refused = problem.notes("not viable: call to __");
        refused.map(|candidate| vec![at(candidate, execution_spaces::default_on_both_sides)]).collect()
    }
}
