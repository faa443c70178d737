//! Splits C++ text into tokens, without preprocessing it. It works on bytes, so any ASCII-based encoding will do.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier, keyword or number.
    Word,
    String,
    RawString,
    Character,
    /// One byte of punctuation.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub start: usize,
    /// No token comes before it on its line, continued lines being one.
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub fn spelling(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub fn tokenise(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut starts_line = true;
    while start < text.len() {
        let rest = &text[start..];
        let (kind, length) = match rest {
            [b'\n' | b'\r', ..] => {
                starts_line = true;
                (None, 1)
            }
            [b' ' | b'\t' | 0x0b | 0x0c, ..] => (None, 1),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'\\', b'\n' | b'\r', ..] => (None, 2),
            [b'/', b'/', ..] => (None, until_line_end(rest, None)),
            [b'/', b'*', ..] => (None, through(rest, 2, b"*/")),
            [b'"', ..] => (Some(Kind::String), until_line_end(rest, Some(b'"'))),
            [b'\'', ..] => (Some(Kind::Character), until_line_end(rest, Some(b'\''))),
            [first, ..] if is_word_byte(*first) => word_or_raw_string(rest),
            _ => (Some(Kind::Mark), 1),
        };
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: &rest[..length], start, starts_line });
            starts_line = false;
        }
        start += length;
    }
    tokens
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn word_or_raw_string(text: &[u8]) -> (Option<Kind>, usize) {
    // A number may hold digit separators.
    let number = text[0].is_ascii_digit();
    let length = text.iter().take_while(|&&byte| is_word_byte(byte) || (number && byte == b'\'')).count();
    if text.get(length) == Some(&b'"') && matches!(&text[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
        let delimiter = text[length + 1..].split(|&byte| byte == b'(').next().unwrap_or_default();
        return (Some(Kind::RawString), through(text, length + 1, &[b")", delimiter, b"\""].concat()));
    }
    (Some(Kind::Word), length)
}

/// The length up to and including `closer`, or of all the text.
fn through(text: &[u8], from: usize, closer: &[u8]) -> usize {
    memchr::memmem::find(&text[from..], closer).map_or(text.len(), |found| from + found + closer.len())
}

/// The length of a comment or a quotation, which an unescaped line end closes at the latest.
fn until_line_end(text: &[u8], quote: Option<u8>) -> usize {
    let mut length = 1;
    loop {
        length += match &text[length..] {
            [] | [b'\n' | b'\r', ..] => return length,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', next, ..] if quote.is_some() || *next != b'\\' => 2,
            [byte, ..] if Some(*byte) == quote => return length + 1,
            _ => 1,
        };
    }
}

/// The tokens of the line that starts at `tokens[0]`.
pub fn line<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[..tokens.iter().skip(1).position(|token| token.starts_line).map_or(tokens.len(), |index| index + 1)]
}

/// Whether `tokens` starts with these texts.
pub fn starts_with(tokens: &[Token<'_>], texts: &[&str]) -> bool {
    tokens.len() >= texts.len() && tokens.iter().zip(texts).all(|(token, text)| token.is(text))
}

/// The index of the bracket that closes the one at `tokens[0]`.
pub fn closing(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        match token.text {
            b"(" | b"[" | b"{" => depth += 1,
            b")" | b"]" | b"}" => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
