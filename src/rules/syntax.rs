//! S-expressions with their places.
//!
//! symbolic_expressions builds the trees. It knows no comments, tabs or places, reads one form only and
//! recurses without bound, so a scanner hands it one clean, shallow form at a time.

use std::fmt;

use symbolic_expressions::Sexp;

use super::source::{Diagnostic, MAX_BYTES, Span};

/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub struct Form {
    pub span: Span,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Atom(String),
    List(Vec<Form>),
}

impl Form {
    pub fn atom(&self) -> Option<&str> {
        match &self.shape {
            Shape::Atom(text) => Some(text),
            Shape::List(_) => None,
        }
    }

    pub fn list(&self) -> Option<&[Form]> {
        match &self.shape {
            Shape::Atom(_) => None,
            Shape::List(items) => Some(items),
        }
    }

    /// The items of a list, or else this atom alone.
    pub fn items(&self) -> &[Form] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    /// The word that a list starts with, and the rest of it.
    pub fn call(&self) -> Option<(&str, &[Form])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.atom()?, rest))
    }

    /// Joins a tree with the spans of its atoms and lists, which come in preorder.
    fn place(tree: Sexp, spans: &mut impl Iterator<Item = Span>) -> Form {
        let span = spans.next().unwrap_or_default();
        let shape = match tree {
            Sexp::String(text) => Shape::Atom(text),
            Sexp::List(items) => {
                Shape::List(items.into_iter().map(|item| Form::place(item, spans)).collect())
            }
            Sexp::Empty => Shape::List(Vec::new()),
        };
        Form { span, shape }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Atom(text) => f.write_str(text),
            Shape::List(items) => {
                write!(f, "({})", items.iter().map(Form::to_string).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Open,
    Close,
    Atom,
    Comment,
}

/// The tokens of `text`, which is source number `source`.
pub fn scan(text: &str, source: u32) -> impl Iterator<Item = (Token, Span)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(|c: char| !c.is_whitespace())?;
        let rest = &text[start..];
        let until = |ends: fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let (token, length) = match rest.as_bytes()[0] {
            b'(' => (Token::Open, 1),
            b')' => (Token::Close, 1),
            b';' => (Token::Comment, until(|c| c == '\n' || c == '\r')),
            _ => (Token::Atom, until(|c| c.is_whitespace() || matches!(c, '(' | ')' | ';'))),
        };
        at = start + length;
        Some((token, Span { source, start: start as u32, end: at as u32 }))
    })
}

/// The top-level forms of `text`. After a mistake in the parentheses, those before it.
pub fn read(text: &str, source: u32, errors: &mut Vec<Diagnostic>) -> Vec<Form> {
    let mut forms = Vec::new();
    if text.len() > MAX_BYTES {
        errors.push(Span { source, start: 0, end: 0 }.error(format!("larger than {} MiB", MAX_BYTES >> 20)));
        return forms;
    }
    let (mut clean, mut spans, mut open) = (String::new(), Vec::<Span>::new(), Vec::new());
    for (token, span) in scan(text, source) {
        let word = &text[span.range()];
        match token {
            Token::Comment => continue,
            Token::Open if open.len() == MAX_DEPTH => {
                errors.push(span.error(format!("nested more than {MAX_DEPTH} deep")));
                return forms;
            }
            Token::Open => {
                open.push(spans.len());
                spans.push(span);
            }
            Token::Close => match open.pop() {
                Some(list) => spans[list].end = span.end,
                None => {
                    errors.push(span.error("this `)` closes nothing"));
                    continue;
                }
            },
            Token::Atom if word.contains('"') => {
                errors.push(span.error("rules have no quoted strings"));
                continue;
            }
            Token::Atom => spans.push(span),
        }
        clean.push_str(word);
        clean.push(' ');
        if open.is_empty() {
            match symbolic_expressions::parser::parse_str(&clean) {
                Ok(tree) => forms.push(Form::place(tree, &mut spans.iter().copied())),
                Err(error) => errors.push(span.error(error.to_string())),
            }
            clean.clear();
            spans.clear();
        }
    }
    errors.extend(open.first().map(|&list| spans[list].error("this `(` is never closed")));
    forms
}
