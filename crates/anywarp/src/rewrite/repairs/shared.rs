//! Forms of `__shared__` variable that clang refuses.

use super::super::lexer::{Kind, closing};
use super::super::rules::Edit;
use super::Site;

/// nvcc runs no constructor for a `__shared__` object. This puts the variables of a declaration inside a union, whose
/// members nothing constructs, and binds their names to them.
pub fn skip_constructors(site: &Site<'_>) -> Option<Vec<Edit>> {
    let tokens = &site.tokens;
    let start = site.specifiers_start(tokens[..site.at].iter().rposition(|token| token.is("__shared__"))?);
    let (mut names, mut index, mut angles) = (Vec::new(), start, 0);
    while let Some(token) = tokens.get(index).filter(|token| !token.is(";")) {
        let ends_name = tokens.get(index + 1).is_none_or(|it| matches!(it.text, b"[" | b"," | b";" | b"__attribute__"));
        match token.text {
            // nvcc refuses an initialiser too.
            b"=" | b"extern" => return None,
            b"{" if index > site.at => return None,
            b"<" => angles += 1,
            b">" => angles -= 1,
            b"__shared__" => {}
            _ if token.kind == Kind::Word && angles == 0 && ends_name => names.push(token.spelling()),
            _ => {}
        }
        index += closing(&tokens[index..])? + 1;
    }
    (index > site.at).then_some(())?;
    let holder = format!("__anywarp_shared_{}", names.first()?);
    let mut closing_text = format!(
        "; }}; union {holder}_t {{ {holder}_all all; __device__ {holder}_t() {{}} __device__ ~{holder}_t() {{}} }}; \
         static __shared__ {holder}_t {holder}"
    );
    closing_text.extend(names.iter().map(|name| binding(name, &format!("{holder}.all.{name}"))));
    let is_storage = |index: &usize| matches!(tokens[*index].text, b"__shared__" | b"static" | b"__device__");
    let storage = (start..site.at).filter(is_storage).map(|index| site.replacing(index, ""));
    let brackets = [site.before(start, &format!("struct {holder}_all {{ ")), site.after(index - 1, &closing_text)];
    Some(storage.chain(brackets).collect())
}

/// Any `extern __shared__` variable lies at the start of dynamic shared memory. clang wants an array with no bound.
pub fn make_dynamic_array(site: &Site<'_>) -> Option<Vec<Edit>> {
    let end = (site.at + 1..site.tokens.len()).find(|&index| matches!(site.tokens[index].text, b"[" | b";"))?;
    let (name, rest) = (site.tokens[end - 1].spelling(), &site.tokens[end..]);
    if rest[0].is("[") {
        return Some(vec![Edit::replacing(&rest[..=closing(rest)?], "[]")]);
    }
    let array = format!("__anywarp_dynamic_{name}");
    Some(vec![site.replacing(end - 1, &format!("{array}[]{}", binding(&name, &format!("{array}[0]"))))])
}

/// The reference is static so that a lambda reaches the variable instead of copying it.
fn binding(name: &str, object: &str) -> String {
    format!("; static constexpr auto &{name} = {object}")
}
