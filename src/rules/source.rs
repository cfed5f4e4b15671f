//! Rule files as text, and errors that point into them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::input::read_text;

/// The ending of a rule file's name.
pub const EXTENSION: &str = "rules";
/// The file whose abbreviations every other file sees.
const PRELUDE: &str = "prelude.rules";
/// The largest rule file that is read.
pub const MAX_BYTES: usize = 4 << 20;
/// More errors than this are counted, not shown.
const MAX_SHOWN: usize = 50;

#[derive(Clone, Debug)]
pub struct Source {
    /// As errors show it.
    pub path: String,
    pub text: Cow<'static, str>,
    pub built_in: bool,
}

impl Source {
    pub fn new(path: impl Into<String>, text: &str) -> Source {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Source { path: path.into(), text: text.to_owned().into(), built_in: false }
    }

    /// The file at `path`, or the rule files in that folder by name.
    pub fn read(path: &Path) -> Result<Vec<Source>, Error> {
        let unreadable = |path: &Path, cause| Error::Read { path: path.to_owned(), cause };
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            let entries =
                path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            files = entries.map_err(|cause| unreadable(path, cause))?;
            files.retain(|file| file.extension().is_some_and(|ending| ending == EXTENSION));
            files.sort();
        }
        if files.is_empty() {
            return Err(Error::EmptyFolder(path.to_owned()));
        }
        let read = |file: &PathBuf| match read_text(file, MAX_BYTES) {
            Ok(text) => Ok(Source::new(file.display().to_string(), &text)),
            Err(cause) => Err(unreadable(file, cause)),
        };
        files.iter().map(read).collect()
    }

    /// The name without folders, by which a user's file replaces a built-in one.
    pub fn file_name(&self) -> &str {
        Path::new(&self.path).file_name().and_then(|name| name.to_str()).unwrap_or(&self.path)
    }

    pub fn is_prelude(&self) -> bool {
        self.file_name() == PRELUDE
    }

    /// The line that `span` starts on, from 1.
    pub fn line(&self, span: Span) -> usize {
        1 + self.text.as_bytes()[..span.start as usize].iter().filter(|&&byte| byte == b'\n').count()
    }
}

/// A range of bytes in one of several sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub source: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { span: self, message: message.into(), help: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    /// Adds the one of `known` that `word` most resembles.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match closest(word, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The message with its file, line and caret.
    pub fn render(&self, sources: &[Source]) -> String {
        let source = &sources[self.span.source as usize];
        let snippet = Snippet::source(&*source.text)
            .path(&source.path)
            .annotation(AnnotationKind::Primary.span(self.span.range()));
        let report = Level::ERROR.primary_title(&self.message).element(snippet);
        let report = report.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().render(&[report])
    }
}

/// The one of `known` that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let nearest = known.into_iter().map(|name| (strsim::osa_distance(word, name), name)).min();
    nearest.filter(|&(distance, _)| distance <= word.len().div_ceil(3)).map(|(_, name)| name)
}

/// The end of a message about a `word` that is not one of `known`.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(word, known).map(|name| format!("; did you mean `{}`?", name.escape_debug())).unwrap_or_default()
}

/// Every mistake found in some text, rendered. Each starts with `error:`.
#[derive(Clone, Debug)]
pub struct Mistakes {
    shown: Vec<String>,
    count: usize,
}

impl Mistakes {
    pub fn new(mut diagnostics: Vec<Diagnostic>, sources: &[Source]) -> Mistakes {
        diagnostics.sort();
        diagnostics.dedup_by_key(|diagnostic| diagnostic.span);
        let shown = diagnostics.iter().take(MAX_SHOWN).map(|diagnostic| diagnostic.render(sources)).collect();
        Mistakes { shown, count: diagnostics.len() }
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown.join("\n\n"))?;
        match self.count - self.shown.len() {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more errors"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error("{} holds no .{EXTENSION} file", .0.display())]
    EmptyFolder(PathBuf),
    #[error("{0}")]
    Mistakes(Mistakes),
}
