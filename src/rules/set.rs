//! A set of rule files, loaded.

use rustc_hash::FxHashMap;

use super::expand::Scope;
use super::instance::Terms;
use super::packed::LazyList;
use super::permute::DeclaredPermute;
use super::rule::{Family, Rule, RuleForm};
use super::source::{Diagnostic, Error, Mistakes, Source, Span};
use super::syntax::{self, Form};
use super::tree::Tree;

const DECLARATIONS: [&str; 5] = ["rule", "define", "class", "test", "permute"];

pub(super) fn check_is_declaration(form: &Form) -> Result<(), Diagnostic> {
    let word = form.call().map_or("", |(word, _)| word);
    if DECLARATIONS.contains(&word) {
        return Ok(());
    }
    let error = form.span.error("expected `(rule ...)`, `(define ...)`, `(class ...)` or `(test ...)`");
    Err(error.suggest(word, DECLARATIONS))
}

/// Rules, ready to match.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub sources: Vec<Source>,
    pub families: LazyList<Family>,
    pub rules: LazyList<Rule>,
    /// The `(test ...)` forms that stand outside any rule.
    pub tests: LazyList<Span>,
    pub permutes: LazyList<DeclaredPermute>,
    pub tree: Tree,
    /// The left sides whose shape alone makes a region worth solving. In place of each rule's number stands
    /// that of the operations which a match must save more than.
    pub leads: Tree,
}

/// A `(gives BEFORE AFTER)` or an `(unchanged BEFORE)`, each with any number of `:given FACT`.
#[derive(Clone, Debug)]
pub struct Example {
    pub span: Span,
    /// `BEFORE`, then `AFTER` if there is one.
    pub terms: Terms,
}

impl RuleSet {
    /// The rules of `sources` alone.
    pub fn load(sources: Vec<Source>) -> Result<RuleSet, Error> {
        let mut set = RuleSet {
            sources,
            families: LazyList::default(),
            rules: LazyList::default(),
            tests: LazyList::default(),
            permutes: LazyList::default(),
            tree: Tree::new([]),
            leads: Tree::new([]),
        };
        let mut errors = Vec::new();
        let prelude = set.prelude(&mut errors);
        let mut names = FxHashMap::default();
        for source in 0..set.sources.len() {
            let (scope, forms) = set.read(source, &prelude, &mut errors);
            errors.extend(forms.iter().filter_map(|form| set.declare(form, &scope, &mut names).err()));
        }
        if !errors.is_empty() {
            return Err(set.mistakes(errors));
        }
        set.tree = Tree::new(set.rules.iter().enumerate());
        set.leads = Tree::new(set.rules.iter().filter_map(|rule| Some((set.least_saving(rule)?, rule))));
        Ok(set)
    }

    /// Guarded rules fit far more often than they apply. A user's own rule is always worth a try.
    fn least_saving(&self, rule: &Rule) -> Option<usize> {
        if !self.is_built_in(rule) {
            return Some(0);
        }
        (rule.shrinks && rule.guards.is_empty()).then(|| rule.patterns.operations(rule.right))
    }

    /// Matches only the rules that `keep` accepts from now on. All rules keep their numbers.
    pub fn enable_only(&mut self, keep: impl Fn(usize, &Rule) -> bool) {
        self.tree = Tree::new(self.rules.iter().enumerate().filter(|&(index, rule)| keep(index, rule)));
    }

    pub fn family(&self, rule: &Rule) -> &Family {
        &self.families[rule.family]
    }

    pub fn is_built_in(&self, rule: &Rule) -> bool {
        self.source(self.family(rule).span).built_in
    }

    /// The name of rule number `number`, and where it is written.
    pub fn cite(&self, number: u32) -> String {
        let rule = &self.rules[number as usize];
        format!("{} ({})", self.name(rule), self.place(self.family(rule).span))
    }

    /// The rule's name, with its variant if it has one.
    pub fn name(&self, rule: &Rule) -> String {
        let name = &self.family(rule).name;
        if rule.variant.is_empty() { name.clone() } else { format!("{name}[{}]", rule.variant) }
    }

    /// Whether a rule has this tag. The name of its file, with or without the ending, counts as one.
    pub fn has_tag(&self, family: usize, tag: &str) -> bool {
        let (family, file) = (&self.families[family], self.source(self.families[family].span).file_name());
        family.tags.iter().any(|own| own == tag) || file == tag || file.strip_suffix(".rules") == Some(tag)
    }

    /// The places in `families` of the rule with this name, or else of those with this tag.
    pub fn named(&self, word: &str) -> Vec<usize> {
        match self.families.iter().position(|family| family.name == word) {
            Some(family) => vec![family],
            None => (0..self.families.len()).filter(|&family| self.has_tag(family, word)).collect(),
        }
    }

    /// Whether an author's tools look at source number `source`: at the user's own, or at all if there are none.
    pub fn is_in_focus(&self, source: usize) -> bool {
        !self.sources[source].built_in || self.sources.iter().all(|source| source.built_in)
    }

    pub fn source(&self, span: Span) -> &Source {
        &self.sources[span.source as usize]
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.source(span).path, self.source(span).line(span))
    }

    fn mistakes(&self, errors: Vec<Diagnostic>) -> Error {
        Error::Mistakes(Mistakes::new(errors, &self.sources))
    }

    fn prelude(&self, errors: &mut Vec<Diagnostic>) -> Scope {
        let source = self.sources.iter().position(Source::is_prelude);
        source.map(|source| self.read(source, &Scope::default(), errors).0).unwrap_or_default()
    }

    /// A file's abbreviations, and its other forms.
    fn read(&self, source: usize, prelude: &Scope, errors: &mut Vec<Diagnostic>) -> (Scope, Vec<Form>) {
        let file = &self.sources[source];
        let mut scope = if file.is_prelude() { Scope::default() } else { prelude.clone() };
        let mut forms = syntax::read(&file.text, source as u32, errors);
        forms.retain(|form| {
            let outcome = match form.call() {
                Some(("define", parts)) => scope.define(form, parts),
                Some(("class", parts)) => scope.class(form, parts),
                _ => return true,
            };
            errors.extend(outcome.err());
            false
        });
        (scope, forms)
    }

    fn declare(
        &mut self,
        form: &Form,
        scope: &Scope,
        names: &mut FxHashMap<String, Span>,
    ) -> Result<(), Diagnostic> {
        match form.call() {
            Some(("test", examples)) => self.tests.extend(examples.iter().map(|example| example.span)),
            Some(("permute", parts)) => self.permutes.extend([DeclaredPermute::parse(form, parts, scope)?]),
            Some(("rule", parts)) => {
                let rule = RuleForm::parse(form, parts)?;
                if let Some(first) = names.insert(rule.family.name.clone(), form.span) {
                    let error =
                        rule.name_span.error(format!("a rule named `{}` already exists", rule.family.name));
                    return Err(error.help(format!("the first is at {}", self.place(first))));
                }
                self.rules.extend(rule.variants(scope, self.families.len())?);
                self.families.extend([rule.family]);
            }
            _ => check_is_declaration(form)?,
        }
        Ok(())
    }

    /// The tests written in source number `source`, in order. Loading does not look into them.
    pub fn examples(&self, source: usize) -> Result<Vec<Example>, Error> {
        let mut errors = Vec::new();
        let (scope, forms) = self.read(source, &self.prelude(&mut errors), &mut errors);
        let is_test = |form: &&Form| {
            self.tests.iter().any(|&span| span == form.span)
                || self.families.iter().any(|family| family.tests.contains(&form.span))
        };
        let mut examples = Vec::new();
        for form in forms.iter().flat_map(|form| form.list().unwrap_or_default()).filter(is_test) {
            let usage = || form.span.error("expected `(gives BEFORE AFTER)` or `(unchanged TERM)`");
            let terms = match form.call() {
                Some(("gives", parts)) => terms_and_facts(&scope, parts, 2).ok_or_else(usage).flatten(),
                Some(("unchanged", parts)) => terms_and_facts(&scope, parts, 1).ok_or_else(usage).flatten(),
                _ => Err(usage()),
            };
            match terms {
                Ok(terms) => examples.push(Example { span: form.span, terms }),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() { Ok(examples) } else { Err(self.mistakes(errors)) }
    }

    /// Reads `TERM [:given FACT]...`, in which the prelude's abbreviations may be used.
    pub fn parse_term(&self, text: &str) -> Result<Terms, Error> {
        let sources = [Source::new("the term", text)];
        let mut errors = Vec::new();
        let forms = syntax::read(&sources[0].text, 0, &mut errors);
        if errors.is_empty() {
            let usage = || forms.last().map_or(Span::default(), |form| form.span).error("expected one term");
            match terms_and_facts(&self.prelude(&mut Vec::new()), &forms, 1).ok_or_else(usage).flatten() {
                Ok(terms) => return Ok(terms),
                Err(error) => errors.push(error),
            }
        }
        Err(Error::Mistakes(Mistakes::new(errors, &sources)))
    }
}

/// `None` unless `parts` is `count` terms and then pairs of `:given` and a fact.
fn terms_and_facts(scope: &Scope, parts: &[Form], count: usize) -> Option<Result<Terms, Diagnostic>> {
    let (roots, rest) = parts.split_at_checked(count)?;
    let facts = rest.chunks(2).map(|pair| pair.get(1).filter(|_| pair[0].atom() == Some(":given")));
    let facts: Vec<&Form> = facts.collect::<Option<_>>()?;
    Some(Terms::parse(scope, &roots.iter().collect::<Vec<_>>(), &facts))
}
