//! The standard layout of a rule file. It keeps comments, and blank lines between forms.

use super::set::check_is_declaration;
use super::source::{Error, Mistakes, Source};
use super::syntax::{self, Token};

const LINE_WIDTH: usize = 120;
const SHORT_ITEM: usize = 28;

enum Item<'a> {
    Atom(&'a str),
    List(Vec<Item<'a>>),
    /// With whether it shares its line with what comes before it.
    Comment(&'a str, bool),
    BlankLine,
}

impl Item<'_> {
    fn is_word(&self, wanted: impl Fn(&str) -> bool) -> bool {
        matches!(self, Item::Atom(word) if wanted(word))
    }

    /// Its text on one line, which a comment rules out.
    fn flat(&self) -> Option<String> {
        match self {
            Item::Atom(word) => Some((*word).to_owned()),
            Item::List(items) => {
                Some(format!("({})", items.iter().map(Item::flat).collect::<Option<Vec<_>>>()?.join(" ")))
            }
            Item::Comment(..) | Item::BlankLine => None,
        }
    }
}

fn parse(text: &str) -> Vec<Item<'_>> {
    let (mut items, mut enclosing, mut end) = (Vec::new(), Vec::new(), 0);
    for (token, span) in syntax::scan(text, 0) {
        let newlines =
            text[std::mem::replace(&mut end, span.range().end)..span.range().start].matches('\n').count();
        let is_first = items.is_empty() && enclosing.is_empty();
        if newlines > 1 && enclosing.is_empty() && !is_first {
            items.push(Item::BlankLine);
        }
        match token {
            Token::Atom => items.push(Item::Atom(&text[span.range()])),
            Token::Comment => {
                items.push(Item::Comment(text[span.range()].trim_end(), newlines == 0 && !is_first))
            }
            Token::Open => enclosing.push(std::mem::take(&mut items)),
            Token::Close => {
                let list = std::mem::replace(&mut items, enclosing.pop().unwrap_or_default());
                items.push(Item::List(list));
            }
        }
    }
    items
}

#[derive(Default)]
struct Page {
    text: String,
    /// A comment has taken the rest of the line.
    is_line_closed: bool,
}

impl Page {
    fn line(&self) -> &str {
        self.text.rsplit('\n').next().unwrap_or_default()
    }

    fn column(&self) -> usize {
        self.line().chars().count()
    }

    /// Whether these items, each after a space, fit on this line with a few closing parentheses.
    fn fits(&self, items: &[Item<'_>]) -> bool {
        let width: Option<usize> = items.iter().map(|item| Some(item.flat()?.chars().count() + 1)).sum();
        !self.is_line_closed && width.is_some_and(|width| self.column() + width + 2 <= LINE_WIDTH)
    }

    fn new_line(&mut self, indent: usize) {
        self.text += &format!("\n{:indent$}", "");
        self.is_line_closed = false;
    }

    /// Writes `item` on this line if it is to `stay`, and else on the next. A comment keeps its line.
    fn next(&mut self, item: &Item<'_>, stay: bool, indent: usize) {
        let stay = if let Item::Comment(_, is_trailing) = *item { is_trailing } else { stay };
        if !stay || self.is_line_closed {
            self.new_line(indent);
        } else if !self.text.ends_with('(') {
            self.text.push(' ');
        }
        self.item(item);
    }

    fn item(&mut self, item: &Item<'_>) {
        match item {
            Item::Atom(word) => self.text += word,
            Item::Comment(comment, _) => {
                (self.text, self.is_line_closed) = (std::mem::take(&mut self.text) + comment, true)
            }
            Item::BlankLine => {}
            Item::List(items) => {
                let (column, fits) = (self.column(), self.fits(std::slice::from_ref(item)));
                self.text.push('(');
                match items.first() {
                    Some(head) if column == 0 && head.is_word(|word| word == "rule") => self.rule(items),
                    Some(head) if column == 0 && head.is_word(|word| word == "test") => {
                        items.iter().enumerate().for_each(|(place, item)| self.next(item, place == 0, 2));
                    }
                    _ => self.list(items, fits),
                }
                if self.is_line_closed {
                    self.new_line(column);
                }
                self.text.push(')');
            }
        }
    }

    /// A list that is too long is filled if its items are short, and else has a line for each.
    fn list(&mut self, items: &[Item<'_>], fits: bool) {
        let indent = self.line().len() - self.line().trim_start().len() + 2;
        let is_short = |item: &Item<'_>| item.flat().is_some_and(|text| text.len() <= SHORT_ITEM);
        let fills = items.iter().skip(1).all(is_short);
        for (place, item) in items.iter().enumerate() {
            let is_attached = match item {
                Item::Atom(word) => !word.starts_with(':'),
                _ => items[place.saturating_sub(1)].is_word(|word| place == 1 || word.starts_with(':')),
            };
            let stay = fits || place == 0 || (fills || is_attached) && self.fits(std::slice::from_ref(item));
            self.next(item, stay, indent);
        }
    }

    /// The name and the loops that fit beside it, then the two sides, then a line for each other clause.
    fn rule(&mut self, items: &[Item<'_>]) {
        let mut is_heading = true;
        for (place, item) in items.iter().enumerate() {
            let ahead = |count: usize| self.fits(&items[place..items.len().min(place + count)]);
            let previous = &items[place.saturating_sub(1)];
            let stay = match () {
                _ if place < 2
                    || previous.is_word(|word| word.starts_with(':') || word == "=" || word == "=>") =>
                {
                    true
                }
                _ if item.is_word(|word| word == ":for") => is_heading && ahead(2),
                _ if item.is_word(|word| word == "=" || word == "=>") => ahead(2),
                _ => false,
            };
            is_heading &= stay;
            self.next(item, stay, 2);
        }
    }
}

impl Source {
    /// The text in the standard layout, with Unix line endings.
    pub fn formatted(&self) -> Result<String, Error> {
        let mut errors = Vec::new();
        let forms = syntax::read(&self.text, 0, &mut errors);
        // A file of another kind may have balanced parentheses too, and would be ruined.
        errors.extend(forms.iter().find_map(|form| check_is_declaration(form).err()));
        if !errors.is_empty() {
            return Err(Error::Mistakes(Mistakes::new(errors, std::slice::from_ref(self))));
        }
        let mut page = Page::default();
        parse(&self.text).iter().for_each(|item| page.next(item, false, 0));
        Ok(page.text.strip_prefix('\n').map(|text| format!("{text}\n")).unwrap_or_default())
    }
}
