//! Respells what nvcc accepts, clang rejects, and no header can mend. Every line keeps its number.

use std::ops::Range;

use super::lexer::{Kind, Token, closing, line, starts_with};

/// Replaces a range of the text. Line ends inside the range stay.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
    pub fn new(range: Range<usize>, replacement: impl Into<String>) -> Self {
        Self { range, replacement: replacement.into() }
    }

    pub fn replacing(tokens: &[Token<'_>], replacement: impl Into<String>) -> Self {
        Self::new(tokens[0].start..tokens[tokens.len() - 1].end(), replacement)
    }
}

pub fn apply(text: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    edited(text, edits).into_iter().map(|(byte, _)| byte).collect()
}

/// The offset in `text` of what lies at a line and a column once it is edited.
pub fn origin(text: &[u8], edits: &[Edit], line: usize, column: usize) -> Option<usize> {
    let edited = edited(text, edits.into());
    let line = edited.split_inclusive(|(byte, _)| *byte == b'\n').nth(line.checked_sub(1)?)?;
    Some(line.get(column.checked_sub(1)?)?.1)
}

/// Each byte of the result, with the offset that it comes from.
fn edited(text: &[u8], mut edits: Vec<Edit>) -> Vec<(u8, usize)> {
    let original = |index: usize| (text[index], index);
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        if edit.range.start < copied {
            continue;
        }
        result.extend((copied..edit.range.start).map(original));
        result.extend(edit.replacement.bytes().map(|byte| (byte, edit.range.start)));
        let removed = &text[edit.range.clone()];
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let kept = |index: &usize| match &removed[*index..] {
            [b'\\', next, ..] => is_line_end(next),
            rest => is_line_end(&rest[0]),
        };
        result.extend((0..removed.len()).filter(kept).map(|index| original(edit.range.start + index)));
        copied = edit.range.end;
    }
    result.extend((copied..text.len()).map(original));
    result
}

pub fn nvcc_habits(tokens: &[Token<'_>]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index..];
        match token.text {
            b"asm" | b"__asm" | b"__asm__" => edits.extend(inline_ptx(rest).into_iter().flatten()),
            b"<" if index > 0 && !tokens[index - 1].is("operator") => {
                edits.extend(chevrons(rest).into_iter().flatten())
            }
            b"#" if token.starts_line => edits.extend(overridden_unroll(rest)),
            // `__shared__` implies it, and clang refuses the pair in a function.
            b"__device__" | b"__shared__" => edits.extend(device_shared(rest)),
            _ => {}
        }
    }
    edits
}

/// Shows a compiler's own macro to this file alone. Defined for all, it would send CCCL down that compiler's path.
pub fn compiler_macros(tokens: &[Token<'_>]) -> Vec<Edit> {
    let renamed = |token: &Token<'_>| match token.text {
        b"__NVCC__" => Some(Edit::replacing(&[*token], "__ANYWARP_NVCC__")),
        b"__HIP__" => Some(Edit::replacing(&[*token], "__ANYWARP_HIP__")),
        _ => None,
    };
    tokens.iter().filter_map(renamed).collect()
}

/// `%laneid` becomes `%%laneid`, and operands get their commas. Host assembly has `%k0` and the like, and is left alone.
fn inline_ptx(tokens: &[Token<'_>]) -> Option<Vec<Edit>> {
    const PTX_TYPES: [&str; 12] =
        [".b16", ".b32", ".b64", ".u16", ".u32", ".u64", ".s16", ".s32", ".s64", ".f32", ".f64", ".pred"];
    let open = tokens.iter().take(4).position(|token| token.is("("))?;
    let inside = &tokens[open + 1..open + closing(&tokens[open..])?];
    // Without operands, `%` means nothing to clang.
    let template = &inside[..inside.iter().position(|token| token.is(":"))?];
    let strings = || template.iter().filter(|token| matches!(token.kind, Kind::String | Kind::RawString));
    let has = |token: &Token<'_>, text: &str| memchr::memmem::find(token.text, text.as_bytes()).is_some();
    strings().find(|token| PTX_TYPES.iter().any(|suffix| has(token, suffix)))?;
    let unseparated =
        inside[template.len()..].windows(2).filter(|pair| pair[0].is(")") && pair[1].kind == Kind::String);
    let mut edits: Vec<Edit> = unseparated.map(|pair| Edit::replacing(&pair[..1], "),")).collect();
    for token in strings() {
        let mut bytes = token.text.iter().enumerate();
        while let Some((index, byte)) = bytes.next() {
            if *byte == b'%' && bytes.next().is_some_and(|(_, next)| next.is_ascii_alphabetic() || *next == b'_') {
                edits.push(Edit::new(token.start + index..token.start + index, "%"));
            }
        }
    }
    Some(edits)
}

/// Closes the gaps in `<< <` and `>> >`, and names the type of a braced grid or block.
fn chevrons(tokens: &[Token<'_>]) -> Option<Vec<Edit>> {
    starts_with(tokens, &["<", "<", "<"]).then_some(())?;
    let mut edits = Vec::new();
    let mut index = 3;
    while !starts_with(&tokens[index..], &[">", ">", ">"]) || tokens.get(index + 3).is_some_and(|next| next.is(">")) {
        let token = tokens.get(index).filter(|token| !token.is(";"))?;
        let last = index + closing(&tokens[index..])?;
        if token.is("{") && (index == 3 || tokens[index - 1].is(",")) {
            edits.extend([Edit::replacing(&[*token], "dim3("), Edit::replacing(&[tokens[last]], ")")]);
        }
        index = last + 1;
    }
    for (marks, joined) in [(&tokens[..3], "<<<"), (&tokens[index..index + 3], ">>>")] {
        if marks[2].start != marks[0].start + 2 {
            edits.push(Edit::replacing(marks, joined));
        }
    }
    Some(edits)
}

/// Drops a `#pragma unroll` that another overrides.
fn overridden_unroll(tokens: &[Token<'_>]) -> Option<Edit> {
    let (pragma, after) = tokens.split_at(line(tokens).len());
    [pragma, after].iter().all(|it| starts_with(it, &["#", "pragma", "unroll"])).then(|| Edit::replacing(pragma, ""))
}

fn device_shared(tokens: &[Token<'_>]) -> Option<Edit> {
    let pair = line(tokens).get(..2)?;
    let has = |name: &str| pair.iter().position(|token| token.is(name));
    has("__shared__").and(has("__device__")).map(|device| Edit::replacing(&pair[device..=device], ""))
}

#[cfg(test)]
mod tests {
    use super::super::lexer::tokenise;
    use super::*;

    fn rewritten(text: &str) -> String {
        String::from_utf8(apply(text.as_bytes(), nvcc_habits(&tokenise(text.as_bytes())))).unwrap()
    }

    #[test]
    fn habits_are_respelt() {
        for (before, after) in [
            (
                r#"asm volatile("mov.u32 %0, %laneid;" : "=r"(x));"#,
                r#"asm volatile("mov.u32 %0, %%laneid;" : "=r"(x));"#,
            ),
            (r#"asm("st.b32 [%1], %0;" :: "r"(a) "l"(b));"#, r#"asm("st.b32 [%1], %0;" :: "r"(a), "l"(b));"#),
            ("k<<<{2, f(1, 2)}, {16}>>>(x);", "k<<<dim3(2, f(1, 2)), dim3(16)>>>(x);"),
            ("k<int> << <n >> 5, 32 >> > (x);", "k<int> <<<n >> 5, 32 >>> (x);"),
            ("#define GO k<< \\\r\n <1, 1>>>()", "#define GO k<<<\\\r\n1, 1>>>()"),
            ("#pragma unroll 4\n#pragma unroll\nfor (;;) {}", "\n#pragma unroll\nfor (;;) {}"),
            ("__device__ __shared__ int a; __shared__ __device__ int b;", " __shared__ int a; __shared__  int b;"),
        ] {
            assert_eq!(rewritten(before), after);
        }
    }

    #[test]
    fn other_code_is_left_alone() {
        for text in [
            r#"asm("movl %k1, %k0" : "=r"(x) : "r"(y));"#,
            r#"asm("mov.u32 %0, %%laneid;" : "=r"(x));"#,
            r#"asm("mov.u32 r, %laneid;");"#,
            "friend S &operator<< <>(S &, const V<W<X<int>>> &);",
            "k<<<dim3{1, 2}, size<A<int>>>>>(x);",
            "// k<<<{1}, 1>>>();\n/* k<< <1, 1>> >(); */ s = R\"x(\" k<<<{1}, 1>>>() )x\"; n = 1'000;",
            "#pragma unroll\nfor (;;) {}\n#pragma unroll\nFOR_EACH(i) {}",
        ] {
            assert_eq!(rewritten(text), text);
        }
    }

    #[test]
    fn text_that_stops_anywhere_keeps_its_lines() {
        let text = "k<< <\n{1}, '\\''>> >(R\"(a)\"); /* c */\n#pragma unroll\nasm(\"a.b32 %x\\\n\" : );extern __shared__ a[1];";
        for end in 0..text.len() {
            assert_eq!(rewritten(&text[..end]).matches('\n').count(), text[..end].matches('\n').count());
        }
    }
}
