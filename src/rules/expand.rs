//! Abbreviations: `define`, `class` and `:for`.

use rustc_hash::FxHashMap;

use super::source::Diagnostic;
use super::syntax::{Form, MAX_DEPTH, Shape};

/// The most forms that one term may expand to.
const MAX_FORMS: usize = 20_000;
/// The most variants that one rule's `:for` clauses may give.
const MAX_VARIANTS: usize = 1024;

/// Names, and the forms that they stand for.
pub type Substitution = Vec<(String, Form)>;

#[derive(Clone, Debug)]
struct Definition {
    /// `None` for a bare word.
    parameters: Option<Vec<String>>,
    body: Form,
}

/// The abbreviations in force in a file.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    definitions: FxHashMap<String, Definition>,
    classes: FxHashMap<String, Vec<Form>>,
}

fn words(forms: &[Form]) -> Result<Vec<String>, Diagnostic> {
    let word = |form: &Form| form.atom().map(str::to_owned).ok_or_else(|| form.span.error("expected a name"));
    forms.iter().map(word).collect()
}

impl Scope {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    /// Takes in `(define NAME BODY)` or `(define (NAME PARAMETER...) BODY)`.
    pub fn define(&mut self, form: &Form, parts: &[Form]) -> Result<(), Diagnostic> {
        let usage = || form.span.error("expected `(define NAME TERM)` or `(define (NAME ?x ...) TERM)`");
        let [head, body] = parts else { return Err(usage()) };
        let (name, parameters) = match head.atom() {
            Some(name) => (name, None),
            None => head.call().ok_or_else(usage).and_then(|(name, rest)| Ok((name, Some(words(rest)?))))?,
        };
        match self.definitions.insert(name.to_owned(), Definition { parameters, body: body.clone() }) {
            Some(_) => Err(head.span.error(format!("`{name}` is already defined"))),
            None => Ok(()),
        }
    }

    /// Takes in `(class NAME ITEM...)`.
    pub fn class(&mut self, form: &Form, parts: &[Form]) -> Result<(), Diagnostic> {
        let named = parts.split_first().and_then(|(name, items)| Some((name.atom()?, items)));
        let (name, items) = named.ok_or_else(|| form.span.error("expected `(class NAME ITEM...)`"))?;
        match self.classes.insert(name.to_owned(), self.items(form, items)?) {
            Some(_) => Err(parts[0].span.error(format!("the class `{name}` is already defined"))),
            None => Ok(()),
        }
    }

    fn items(&self, form: &Form, items: &[Form]) -> Result<Vec<Form>, Diagnostic> {
        let members = |item| Form::atom(item).and_then(|name| self.classes.get(name));
        let flat =
            items.iter().flat_map(|item| members(item).map_or(std::slice::from_ref(item), Vec::as_slice));
        let flat: Vec<Form> = flat.take(MAX_VARIANTS + 1).cloned().collect();
        if flat.is_empty() || flat.len() > MAX_VARIANTS {
            return Err(form.span.error(format!("expected from 1 to {MAX_VARIANTS} items")));
        }
        Ok(flat)
    }

    /// Every combination of the choices in `:for` clauses, each `($a ITEM...)` or `(($a $b) (A B)...)`.
    pub fn variants(&self, clauses: &[&Form]) -> Result<Vec<Substitution>, Diagnostic> {
        let mut variants = vec![Substitution::new()];
        for clause in clauses {
            let usage = || clause.span.error("expected `($name ITEM...)` or `(($a $b) (A B)...)`");
            let (head, items) = clause.list().and_then(<[Form]>::split_first).ok_or_else(usage)?;
            let names = words(head.items())?;
            if names.iter().any(|name| !name.starts_with('$')) {
                return Err(usage());
            }
            let items = self.items(clause, items)?;
            if variants.len() * items.len() > MAX_VARIANTS {
                return Err(clause.span.error(format!("this gives more than {MAX_VARIANTS} variants")));
            }
            let mut choices = Vec::new();
            for item in &items {
                let values = head.list().and(item.list()).unwrap_or(std::slice::from_ref(item));
                if values.len() != names.len() {
                    return Err(item.span.error(format!("expected {} items", names.len())));
                }
                choices.push(names.iter().cloned().zip(values.iter().cloned()).collect::<Substitution>());
            }
            let pairs = variants.iter().flat_map(|old| choices.iter().map(move |new| (old, new)));
            variants = pairs.map(|(old, new)| self.combine(old, new)).collect::<Result<_, _>>()?;
        }
        Ok(variants)
    }

    /// A later `:for` clause may use the names of the earlier ones.
    fn combine(&self, old: &Substitution, new: &Substitution) -> Result<Substitution, Diagnostic> {
        let mut expansion = Expansion { scope: self, forms_left: MAX_FORMS };
        let resolved = new.iter().map(|(name, form)| Ok((name.clone(), expansion.substitute(form, old, 0)?)));
        old.iter().cloned().map(Ok).chain(resolved).collect()
    }

    /// `form` with the substitution made and every abbreviation written out.
    pub fn expand(&self, form: &Form, variant: &Substitution) -> Result<Form, Diagnostic> {
        let mut expansion = Expansion { scope: self, forms_left: MAX_FORMS };
        expansion.substitute(form, variant, 0).and_then(|form| expansion.expand(form, 0)).map_err(|error| {
            // A mistake inside a definition is the fault of the term that used it.
            let inside = error.span.source == form.span.source
                && form.span.range().contains(&error.span.range().start);
            if inside { error } else { Diagnostic { span: form.span, ..error } }
        })
    }
}

struct Expansion<'a> {
    scope: &'a Scope,
    forms_left: usize,
}

impl Expansion<'_> {
    fn count(&mut self, form: &Form, depth: usize) -> Result<(), Diagnostic> {
        self.forms_left = self.forms_left.saturating_sub(1);
        if self.forms_left == 0 || depth > MAX_DEPTH {
            return Err(form.span.error("this term is too large").help("does a definition use itself?"));
        }
        Ok(())
    }

    /// A list that replaces the head of a list, such as `(add nsw)`, is spliced in.
    fn substitute(
        &mut self,
        form: &Form,
        names: &[(String, Form)],
        depth: usize,
    ) -> Result<Form, Diagnostic> {
        self.count(form, depth)?;
        let Some(items) = form.list() else {
            return match names.iter().find(|(name, _)| form.atom() == Some(name)) {
                Some((_, value)) => self.substitute(value, &[], depth),
                None => Ok(form.clone()),
            };
        };
        let mut result = Vec::with_capacity(items.len());
        for (position, item) in items.iter().enumerate() {
            match self.substitute(item, names, depth + 1)? {
                Form { shape: Shape::List(words), .. } if position == 0 && item.atom().is_some() => {
                    result.extend(words)
                }
                other => result.push(other),
            }
        }
        Ok(Form { span: form.span, shape: Shape::List(result) })
    }

    fn expand(&mut self, form: Form, depth: usize) -> Result<Form, Diagnostic> {
        self.count(&form, depth)?;
        let (name, arguments) =
            form.call().map_or((form.atom(), None), |(name, rest)| (Some(name), Some(rest)));
        let definition = name.and_then(|name| self.scope.definitions.get(name));
        if let Some(definition) = definition.filter(|found| found.parameters.is_some() == arguments.is_some())
        {
            let (parameters, arguments) =
                (definition.parameters.as_deref().unwrap_or(&[]), arguments.unwrap_or(&[]));
            if parameters.len() != arguments.len() {
                let (name, wanted) = (name.unwrap_or_default(), parameters.len());
                return Err(form
                    .span
                    .error(format!("`{name}` takes {wanted} operands, not {}", arguments.len())));
            }
            let names: Substitution = parameters.iter().cloned().zip(arguments.iter().cloned()).collect();
            let mut body = definition.body.clone();
            relocate(&mut body, &form);
            let body = self.substitute(&body, &names, depth)?;
            return self.expand(body, depth + 1);
        }
        let Shape::List(items) = form.shape else { return Ok(form) };
        let expand = |(position, item)| if position == 0 { Ok(item) } else { self.expand(item, depth + 1) };
        Ok(Form {
            span: form.span,
            shape: Shape::List(items.into_iter().enumerate().map(expand).collect::<Result<_, _>>()?),
        })
    }
}

/// Makes errors in `body` point at its use.
fn relocate(body: &mut Form, used_at: &Form) {
    body.span = used_at.span;
    if let Shape::List(items) = &mut body.shape {
        items.iter_mut().for_each(|item| relocate(item, used_at));
    }
}
