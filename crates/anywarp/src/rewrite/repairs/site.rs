//! The token that a diagnostic points at, among the tokens around it.

use std::ops::Range;

use super::super::lexer::{Kind, Token, line, starts_with, tokenise};
use super::super::rules::{self, Edit};
use super::Place;

pub struct Site<'a> {
    /// The whole file.
    pub all: Vec<Token<'a>>,
    /// The file without its directives, or the one directive that holds the token.
    pub tokens: Vec<Token<'a>>,
    /// An index into `tokens`.
    pub at: usize,
    pub model: Option<Box<Site<'a>>>,
}

impl<'a> Site<'a> {
    /// `place` is in `text` as `edits` left it.
    pub fn new(text: &'a [u8], edits: &[Edit], place: &Place) -> Option<Self> {
        let (all, offset) = (tokenise(text), rules::origin(text, edits, place.line, place.column)?);
        let (mut tokens, mut rest) = (Vec::new(), all.as_slice());
        while !rest.is_empty() {
            let (first, others) = rest.split_at(line(rest).len());
            if !first[0].is("#") {
                tokens.extend(first);
            } else if (first[0].start..first[first.len() - 1].end()).contains(&offset) {
                // What a macro expands to starts after its name and its parameters.
                let has_parameters = first.get(3).is_some_and(|open| open.is("(") && open.start == first[2].end());
                let head = if has_parameters { first.iter().position(|it| it.is(")"))? + 1 } else { 3 };
                tokens = first.get(head..)?.into();
                break;
            }
            rest = others;
        }
        let at = tokens.iter().position(|token| token.end() > offset)?;
        Some(Self { all, tokens, at, model: None })
    }

    pub fn token(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    pub fn before(&self, index: usize, text: &str) -> Edit {
        Edit::new(self.tokens[index].start..self.tokens[index].start, text)
    }

    pub fn after(&self, index: usize, text: &str) -> Edit {
        Edit::new(self.tokens[index].end()..self.tokens[index].end(), text)
    }

    pub fn replacing(&self, index: usize, text: &str) -> Edit {
        Edit::replacing(&self.tokens[index..=index], text)
    }

    /// What comes before the token in the declaration that holds it.
    pub fn specifiers(&self) -> Range<usize> {
        self.specifiers_start(self.at)..self.at
    }

    /// Where the specifiers start in the declaration that holds `tokens[inside]`: past any `template <...>` or linkage.
    pub fn specifiers_start(&self, inside: usize) -> usize {
        let tokens = &self.tokens;
        let ends_previous = |index: &usize| {
            matches!(tokens[*index].text, b";" | b"{" | b"}")
                || ["public", "protected", "private"].iter().any(|access| *index > 0 && tokens[index - 1].is(access))
        };
        let mut start = (0..inside).rfind(ends_previous).map_or(0, |index| index + 1);
        while starts_with(&tokens[start..inside], &["template", "<"]) {
            let mut depth = 0;
            let close = tokens[start + 1..inside].iter().position(|token| {
                depth += i32::from(token.is("<")) - i32::from(token.is(">"));
                depth == 0
            });
            start = close.map_or(inside, |close| start + close + 2);
        }
        // An explicit instantiation has the keyword alone.
        start += usize::from(starts_with(&tokens[start..inside], &["extern", "template"]));
        start += usize::from(starts_with(&tokens[start..inside], &["template"]));
        let is_linkage = matches!(&tokens[start..inside], [word, language, ..] if word.is("extern") && language.kind == Kind::String);
        if is_linkage { start + 2 } else { start }
    }
}
