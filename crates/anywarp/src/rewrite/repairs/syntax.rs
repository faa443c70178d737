//! Declarations and statements that nvcc or gcc reads, and clang does not.

use super::super::lexer::{Kind, Token, closing, starts_with};
use super::super::rules::Edit;
use super::Site;

/// clang gives `threadIdx` and its kin types of its own, so nothing else may declare them.
pub fn drop_declaration(site: &Site<'_>) -> Option<Vec<Edit>> {
    let is_alone = site.tokens.get(site.at + 1)?.is(";");
    is_alone.then(|| vec![Edit::replacing(&site.tokens[site.specifiers().start..=site.at], "")])
}

/// Respells every `texture<...>` of a file. One that declares a variable makes it a device variable. The headers cannot
/// own the name, which newer programs give to variables.
pub fn texture_references(site: &Site<'_>) -> Option<Vec<Edit>> {
    let tokens = &site.all;
    let respell = |index: usize| {
        let [name, open, first, next, ..] = &tokens[index..] else { return None };
        let starts_arguments = first.kind == Kind::Word && (next.kind == Kind::Word || next.is(",") || next.is(">"));
        (name.is("texture") && open.is("<") && starts_arguments).then_some(())?;
        let only_type = index > 0 && matches!(tokens[index - 1].text, b"typedef" | b"(" | b"," | b"const" | b"=");
        Some(Edit::replacing(&[*name], if only_type { "__texture" } else { "__device__ __texture" }))
    };
    Some((0..tokens.len()).filter_map(respell).collect())
}

/// nvcc finds a dependent member template without the keyword. clang points at the member, or at what qualifies it.
pub fn say_template(site: &Site<'_>) -> Option<Vec<Edit>> {
    let is_member_template = |index: &usize| {
        let (before, rest) = site.tokens.split_at(*index);
        let is_member =
            matches!(before, [.., a, b] if b.is(".") || [a.text, b.text] == [b":"; 2] || a.is("-") && b.is(">"));
        is_member && rest[0].kind == Kind::Word && starts_with(&rest[1..], &["<"])
    };
    let expression = (site.at..site.tokens.len()).take_while(|&index| !matches!(site.tokens[index].text, b"(" | b";"));
    Some(expression.filter(is_member_template).map(|index| site.before(index, "template ")).collect())
}

/// Drops the `#pragma unroll`, or the macro that stands for one, before a statement that is no loop.
pub fn drop_loop_hint(site: &Site<'_>) -> Option<Vec<Edit>> {
    let before = &site.all[..site.all.partition_point(|token| token.start < site.token().start)];
    let last_line = &before[before.iter().rposition(|token| token.starts_line)?..];
    let is_unroll = |token: &Token<'_>| token.spelling().to_lowercase().contains("unroll");
    let word = last_line.iter().rposition(is_unroll)?;
    let start = last_line[..word].iter().rposition(|token| token.is("#") || token.is("_Pragma")).unwrap_or(word);
    Some(vec![Edit::replacing(&last_line[start..], "")])
}

/// Device code may jump to a `case` past an initialised variable.
pub fn end_scope_at_next_case(site: &Site<'_>) -> Option<Vec<Edit>> {
    let tokens = &site.tokens;
    let is_label_end =
        |index: &usize| tokens[*index].is(":") && ![index - 1, index + 1].iter().any(|&it| tokens[it].is(":"));
    let start =
        site.specifiers().filter(|&index| index > 0).rfind(is_label_end).map_or(site.specifiers().start, |it| it + 1);
    let mut end = site.at;
    while !matches!(tokens.get(end)?.text, b"case" | b"default") {
        end += closing(&tokens[end..])? + 1;
    }
    Some(vec![site.before(start, "{ "), site.before(end, "} ")])
}

/// gcc lets `= {0}` or `= {}` clear an array of variable length.
pub fn zero_array(site: &Site<'_>) -> Option<Vec<Edit>> {
    let tokens = &site.tokens;
    let end = site.at + tokens[site.at..].iter().position(|token| token.is(";"))?;
    let name = (site.specifiers().start + 1..end).find(|&index| tokens[index].is("["))? - 1;
    let start = tokens[..end].iter().rposition(|token| token.is("]"))? + 1;
    let is_zero = |token: &Token<'_>| matches!(token.text, b"=" | b"{" | b"}" | b"0" | b"." | b"0f" | b"false");
    let is_alone = !tokens[site.specifiers().start..end].iter().any(|token| token.is(","));
    let clear = format!("; __builtin_memset({0}, 0, sizeof {0})", tokens[name].spelling());
    let initialiser = tokens.get(start..end).filter(|it| is_alone && !it.is_empty() && it.iter().all(is_zero))?;
    Some(vec![Edit::replacing(initialiser, clear)])
}

pub fn give_main_its_type(site: &Site<'_>) -> Option<Vec<Edit>> {
    site.token().is("main").then(|| vec![site.before(site.at, "int ")])
}
