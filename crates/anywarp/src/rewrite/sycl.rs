//! Respells SYCL's kernel attributes, which clang drops, as annotations, whose values reach the IR.

use super::lexer::{Kind, Token, closing, starts_with};
use super::rules::Edit;

const KEPT: [&str; 4] = ["reqd_work_group_size", "work_group_size_hint", "reqd_sub_group_size", "device_has"];
const NAMESPACES: [&str; 3] = ["sycl", "cl", "intel"];

/// Macros that change what the C and C++ libraries declare, and so what `sycl.hpp` brings in.
const LIBRARY_SWITCHES: [&str; 7] =
    ["NDEBUG", "_GLIBCXX_", "_FILE_OFFSET_BITS", "_FORTIFY_SOURCE", "_TIME_BITS", "__STDC_WANT_", "SYCL_SIMPLE_"];

pub fn attributes(tokens: &[Token<'_>]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for index in 0..tokens.len() {
        edits.extend(external(tokens, index).into_iter().flatten());
        if let Some(list) = attribute_list(&tokens[index..], tokens[..index].last()) {
            edits.extend(list.into_iter().chain(lambdas_noexcept(&tokens[..index])));
        }
    }
    edits
}

/// Moves `SYCL_EXTERNAL` to the start of its declaration, the one place where clang takes the attribute that it holds.
fn external(tokens: &[Token<'_>], index: usize) -> Option<[Edit; 2]> {
    const MACRO: &str = "SYCL_EXTERNAL";
    tokens[index].is(MACRO).then_some(())?;
    let removal = Edit::replacing(&tokens[index..=index], "");
    if let [keyword, language, ..] = &tokens[index + 1..]
        && keyword.is("extern")
        && language.kind == Kind::String
    {
        return Some([removal, Edit::new(language.end()..language.end(), format!(" {MACRO} "))]);
    }
    let line = &tokens[tokens[..=index].iter().rposition(|token| token.starts_line)?..index];
    // In a directive, only a macro's body is code.
    let code = if line.first()?.is("#") { line.get(3..).filter(|_| line[1].is("define"))? } else { line };
    let is_in_specifiers = |at: &usize| {
        let is_scope = code[*at].is(":")
            && [at + 1, at.wrapping_sub(1)].iter().any(|&it| code.get(it).is_some_and(|it| it.is(":")));
        code[*at].kind == Kind::Word || code[*at].is("*") || code[*at].is("&") || is_scope
    };
    let first = code[(0..code.len()).rev().take_while(is_in_specifiers).last()?];
    Some([removal, Edit::new(first.start..first.start, format!("{MACRO} "))])
}

/// Drops a `noexcept` that ends `tokens`, which in a lambda no GNU attribute may follow. Kernels throw nothing anyway.
fn lambdas_noexcept(tokens: &[Token<'_>]) -> Option<Edit> {
    let (last, before) = tokens.split_last().filter(|(last, _)| last.is("noexcept"))?;
    let opens_parameters =
        |&open: &usize| before[open].is("(") && closing(&before[open..]) == Some(before.len() - 1 - open);
    let open = (1..before.len()).rev().find(opens_parameters)?;
    before[open - 1].is("]").then(|| Edit::replacing(&[*last], ""))
}

/// Whether `sycl.hpp` might mean something else after this text than before it.
pub fn configures_libraries(tokens: &[Token<'_>]) -> bool {
    tokens.windows(3).any(|line| {
        let is_switch = LIBRARY_SWITCHES.iter().any(|switch| line[2].text.starts_with(switch.as_bytes()));
        is_switch && line[0].is("#") && (line[1].is("define") || line[1].is("undef"))
    })
}

/// After a lambda's parameters, `[[...]]` would belong to its type, so the list takes the GNU spelling. Only
/// between a function's name and its parameters is that not allowed.
fn attribute_list(tokens: &[Token<'_>], previous: Option<&Token<'_>>) -> Option<Vec<Edit>> {
    starts_with(tokens, &["[", "["]).then_some(())?;
    let end = closing(tokens).filter(|&end| tokens[end - 1].is("]"))?;
    let is_in_sycl = starts_with(&tokens[2..], &["using", "sycl", ":"]);
    let first = if is_in_sycl { 5 } else { 2 };
    let follows_name = starts_with(&tokens[end + 1..], &["("]) && previous.is_some_and(|token| !token.is("]"));
    let [open, scope, close] = if follows_name { ["[[", "clang::", "]]"] } else { [" __attribute__((", "", "))"] };
    let mut edits = Vec::new();
    let mut rest = tokens.get(first..end - 1)?;
    while !rest.is_empty() {
        let length = rest.iter().position(|token| token.is("(") || token.is(",")).unwrap_or(rest.len());
        let has_arguments = rest.get(length).is_some_and(|token| token.is("("));
        let whole = if has_arguments { length + closing(&rest[length..])? + 1 } else { length };
        if length > 0 && (is_in_sycl || (length == 4 && NAMESPACES.iter().any(|it| rest[0].is(it)))) {
            edits.push(match KEPT.into_iter().find(|name| rest[length - 1].is(name)) {
                Some(name) if whole > length + 2 => {
                    Edit::replacing(&rest[..=length], format!("{scope}annotate(\"anywarp.sycl.{name}\", "))
                }
                _ => Edit::replacing(&rest[..whole], ""),
            });
        }
        rest = rest.get(whole + 1..).unwrap_or_default();
    }
    (!edits.is_empty()).then_some(())?;
    edits.extend([Edit::replacing(&tokens[..first], open), Edit::replacing(&tokens[end - 1..=end], close)]);
    Some(edits)
}

#[cfg(test)]
mod tests {
    use super::super::lexer::tokenise;
    use super::super::rules::apply;
    use super::*;

    fn rewritten(text: &str) -> String {
        String::from_utf8(apply(text.as_bytes(), attributes(&tokenise(text.as_bytes())))).unwrap()
    }

    #[test]
    fn kernel_attributes_become_annotations() {
        for (before, after) in [
            (
                "()[[sycl::reqd_work_group_size(2, f(1, N))]] {",
                r#"() __attribute__((annotate("anywarp.sycl.reqd_work_group_size", 2, f(1, N)))) {"#,
            ),
            (
                "[[intel::kernel_args_restrict,\nintel::reqd_sub_group_size(32)]]",
                " __attribute__((,\nannotate(\"anywarp.sycl.reqd_sub_group_size\", 32)))",
            ),
            ("[[using sycl: device_has(A...)]]", r#" __attribute__(( annotate("anywarp.sycl.device_has", A...)))"#),
            ("[=](T (i)) noexcept[[sycl::device_has()]]", "[=](T (i))  __attribute__(())"),
            (
                "operator() [[sycl::device_has(a)]] (T)",
                r#"operator() [[clang::annotate("anywarp.sycl.device_has", a)]] (T)"#,
            ),
            ("f(T i) noexcept[[sycl::device_has()]]", "f(T i) noexcept __attribute__(())"),
        ] {
            assert_eq!(rewritten(before), after);
        }
    }

    #[test]
    fn sycl_external_goes_first() {
        for (before, after) in [
            (r#"SYCL_EXTERNAL extern "C" int f();"#, r#" extern "C" SYCL_EXTERNAL  int f();"#),
            ("public: inline a::b *SYCL_EXTERNAL f();", "public: SYCL_EXTERNAL inline a::b * f();"),
            ("#define API extern SYCL_EXTERNAL", "#define API SYCL_EXTERNAL extern "),
        ] {
            assert_eq!(rewritten(before), after);
        }
        let text = "#ifndef SYCL_EXTERNAL\n#define SYCL_EXTERNAL\n#endif\nBEGIN\nSYCL_EXTERNAL int f();";
        assert_eq!(rewritten(text), text);
    }

    #[test]
    fn other_brackets_are_left_alone_wherever_the_text_stops() {
        let text = "[[nodiscard]] [[gnu::aligned(8), , ]] int a[[] { return sycl::x(1); }()]; [[using sycl]] [[]] [[sycl::a(]]";
        for end in 0..=text.len() {
            assert_eq!(rewritten(&text[..end]), text[..end]);
        }
    }
}
