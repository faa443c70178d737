//! Expressions to which nvcc or gcc gives a meaning, and clang none. `anywarp/leniency.h` has what these name.

use super::super::lexer::closing;
use super::super::rules::Edit;
use super::Site;

/// `(int)pointer`, `int(pointer)` or `reinterpret_cast<int>(pointer)` keeps the low bits.
pub fn truncate_pointer(site: &Site<'_>) -> Option<Vec<Edit>> {
    let open = (site.at..site.tokens.len()).find(|&index| site.tokens[index].is("("))?;
    let close = open + closing(&site.tokens[open..])?;
    if open == site.at {
        return Some(vec![site.after(close, "(size_t)")]);
    }
    let cast = site.token().is("reinterpret_cast").then(|| site.replacing(site.at, "static_cast"));
    Some([site.after(open, "(size_t)("), site.before(close, ")")].into_iter().chain(cast).collect())
}

/// `pointer > 0`.
pub fn compare_with_null(site: &Site<'_>) -> Option<Vec<Edit>> {
    let is_zero = |index: &usize| site.tokens.get(*index).is_some_and(|token| token.is("0") || token.is("NULL"));
    let zero = [site.at + 1, site.at + 2, site.at.checked_sub(1)?].into_iter().find(is_zero)?;
    Some(vec![site.before(zero, "(const volatile void *)")])
}

/// `pointer + n` and `pointer += n`, or their differences, on a `void *`. An operand is put in that binds as `n` did.
pub fn count_in_bytes(site: &Site<'_>) -> Option<Vec<Edit>> {
    matches!(site.token().text, b"+" | b"-").then_some(())?;
    match site.tokens.get(site.at + 1)?.text {
        b"=" => Some(vec![site.after(site.at + 1, " __anywarp::bytes() =")]),
        b"+" | b"-" => None,
        _ => Some(vec![site.before(site.at, "+ __anywarp::bytes() ")]),
    }
}

/// nvcc's `min` and `max` are no templates, so they win where a program's own and the standard library's tie.
pub fn choose_built_in(site: &Site<'_>) -> Option<Vec<Edit>> {
    matches!(site.token().text, b"min" | b"max").then(|| vec![site.before(site.at, "__anywarp::")])
}
