//! nvcc gives a function one set of execution spaces, whatever each declaration says, and checks calls late.

use super::super::lexer::{Token, closing};
use super::super::rules::Edit;
use super::Site;

fn is_execution_space(token: &Token<'_>) -> bool {
    matches!(token.text, b"__host__" | b"__device__" | b"__global__")
}

/// Merges the spaces of two declarations. It also lets the device run a host function that it reaches through a function
/// of both sides, where nvcc only warns.
pub fn declare_on_both_sides(site: &Site<'_>) -> Option<Vec<Edit>> {
    let is_function = site.token().is("operator") || site.tokens[site.at..].iter().take(3).any(|it| it.is("("));
    is_function.then(|| vec![site.before(site.specifiers().start, "__host__ __device__ ")])
}

/// nvcc ignores the spaces on a member that is `= default`.
pub fn default_on_both_sides(site: &Site<'_>) -> Option<Vec<Edit>> {
    let last = site.tokens[site.at..].iter().take_while(|token| !token.is(";") && !token.is("{")).last()?;
    declare_on_both_sides(site).filter(|_| last.is("default"))
}

/// A member's definition may leave out the `__device__` of its declaration.
pub fn repeat_device(site: &Site<'_>) -> Option<Vec<Edit>> {
    let is_bare = !site.tokens[site.specifiers()].iter().any(is_execution_space);
    is_bare.then(|| vec![site.before(site.specifiers().start, "__device__ ")])
}

/// A specialisation or an instantiation has the spaces of its template.
pub fn take_after_model(site: &Site<'_>) -> Option<Vec<Edit>> {
    let model = site.model.as_ref()?;
    let spaces = model.tokens[model.specifiers()].iter().filter(|token| is_execution_space(token));
    let spaces: String = spaces.map(|token| format!(" {} ", token.spelling())).collect();
    let own = site.specifiers().filter(|&index| is_execution_space(&site.tokens[index]));
    Some(own.map(|index| site.replacing(index, "")).chain([site.before(site.specifiers().start, &spaces)]).collect())
}

/// A function of both sides may call one of the host's, as long as the device never uses it.
pub fn emit_only_if_used(site: &Site<'_>) -> Option<Vec<Edit>> {
    let encloses = |index: &usize| {
        site.tokens[*index].is("{") && closing(&site.tokens[*index..]).is_some_and(|length| index + length > site.at)
    };
    let mut heads = (0..site.at).filter(encloses).chain([site.at]).map(|end| site.specifiers_start(end)..end);
    let head = heads.find(|head| site.tokens[head.clone()].iter().any(is_execution_space))?;
    (!site.tokens[head.clone()].iter().any(|it| it.is("__global__"))).then(|| vec![site.before(head.start, "inline ")])
}

/// Or under `if (MACRO)`, where the macro is false on the device. The branch becomes a host lambda that nothing calls,
/// so it still instantiates the kernels that it launches.
pub fn discard_branch(site: &Site<'_>) -> Option<Vec<Edit>> {
    let mut branches = (0..site.at).rev().filter_map(|index| Some((index, macro_branch_end(&site.tokens, index)?)));
    let (index, last) = branches.find(|(_, last)| *last >= site.at)?;
    let opening = format!("{{ static_assert(!({}), \"\"); (void)[&]() __host__ {{ ", site.tokens[index + 2].spelling());
    Some(vec![site.before(index + 4, &opening), site.after(last, " }; }")])
}

/// If `if (MACRO)` stands at `index`, where its first branch ends.
fn macro_branch_end(tokens: &[Token<'_>], index: usize) -> Option<usize> {
    let [keyword, _, name, close, branch @ ..] = &tokens[index..] else { return None };
    (keyword.is("if") && close.is(")") && !name.text.iter().any(u8::is_ascii_lowercase)).then_some(())?;
    let length = if branch.first()?.is("{") { closing(branch)? } else { branch.iter().position(|it| it.is(";"))? };
    Some(index + 4 + length)
}
