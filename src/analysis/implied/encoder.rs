//! Turns the values of a graph into linear forms, and gathers the constraints on them.
//!
//! A value is visited only in a case in which it is not poison, so that its flags and its facts can
//! be believed. What is learnt in a case, such as the arm of a select, stays in that case.

use smallvec::SmallVec;

use super::Graph;
use super::linear::Linear;
use super::search::Case;
use super::simplex::Simplex;
use crate::analysis::Facts;
use crate::ir::{Id, Node, Op, low_bits};

/// The most nodes that are looked into for one question, and for one value.
const MAX_VISITS: usize = 96;
const MAX_NODES: usize = 3;
/// What lies deeper is known by its facts alone.
const MAX_DEPTH: usize = 5;
pub const MAX_WIDTH: u32 = 64;

/// A value as a number, and whether that number is its signed reading.
pub type Reading = (Linear, bool);

/// What a variable stands for. It means the same in every case.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// The signed or unsigned reading of a value, less its known low bits.
    Value(Id, bool),
    /// The multiple of `2^width` that lies between a form and its signed or unsigned reading.
    Excess(Linear, u32, bool),
    /// A form over a constant, rounded down.
    Quotient(Linear, i128),
    /// What must be added to that quotient to round it towards zero.
    RoundsUp(Linear, i128),
    /// The ones that two values share.
    Common(Id, Id),
}

pub struct Encoder<'g, G> {
    pub graph: &'g G,
    simplex: Simplex,
    current: Case,
    variables: Vec<(Meaning, Linear)>,
    /// The values visited in the current case and those around it.
    readings: Vec<(Id, Reading)>,
    /// The values being visited, since a graph may have cycles.
    path: Vec<Id>,
    visits: usize,
}

/// The numbers that `width` bits can stand for.
pub fn window(width: u32, signed: bool) -> (i128, i128) {
    let low = if signed { -1 << (width - 1) } else { 0 };
    (low, low + (1 << width) - 1)
}

fn interval(facts: &Facts, signed: bool) -> (i128, i128) {
    if signed { (facts.smin, facts.smax) } else { (facts.umin as i128, facts.umax as i128) }
}

impl<'g, G: Graph> Encoder<'g, G> {
    pub fn new(graph: &'g G) -> Self {
        let (simplex, current) = Default::default();
        Encoder { graph, simplex, current, variables: vec![], readings: vec![], path: vec![], visits: 0 }
    }

    pub fn finish(self) -> (Simplex, Case) {
        (self.simplex, self.current)
    }

    pub fn at_most(&mut self, small: impl Into<Linear>, large: impl Into<Linear>) {
        let difference = large.into() - small;
        let (least, most) = self.simplex.interval(&difference);
        if most < 0 {
            self.contradict();
        } else if least < 0 {
            self.current.bounds.extend(self.simplex.bound(&difference));
        }
    }

    pub fn between(&mut self, form: Linear, (low, high): (i128, i128)) {
        self.at_most(low, form);
        self.at_most(form, high);
    }

    pub fn equal(&mut self, a: Linear, b: impl Into<Linear>) {
        self.between(a - b, (0, 0));
    }

    pub fn contradict(&mut self) {
        self.current.choices.push(Vec::new());
    }

    /// The constraints that `build` adds, set apart.
    pub fn case(&mut self, build: impl FnOnce(&mut Self)) -> Case {
        let (outer, readings) = (std::mem::take(&mut self.current), self.readings.len());
        build(self);
        self.readings.truncate(readings);
        std::mem::replace(&mut self.current, outer)
    }

    /// One of `cases` holds, each with the constraints that `build` adds for it.
    pub fn one_of<T>(&mut self, cases: impl IntoIterator<Item = T>, build: impl Fn(&mut Self, T)) {
        let cases = cases.into_iter().map(|case| self.case(|encoder| build(encoder, case)));
        let mut cases: Vec<Case> = cases.filter(|case| !case.is_contradictory()).collect();
        if let [only] = &mut cases[..] {
            self.current.bounds.append(&mut only.bounds);
            self.current.choices.append(&mut only.choices);
        } else {
            self.current.choices.push(cases);
        }
    }

    /// The variable for `meaning`. Its range must hold in every case that uses it.
    pub fn variable(&mut self, meaning: Meaning, (low, high): (i128, i128), grain: u32) -> Linear {
        self.variables.iter().find(|known| known.0 == meaning).map(|known| known.1).unwrap_or_else(|| {
            let variable = self.simplex.variable(low, high, grain);
            self.variables.push((meaning, variable));
            variable
        })
    }

    /// The reading of a value of `width` bits that `form` is congruent to.
    pub fn wrap(&mut self, form: Linear, width: u32, signed: bool) -> Linear {
        if form.is_lost() {
            return form;
        }
        let ((low, high), (least, most)) = (window(width, signed), self.simplex.interval(&form));
        let reading =
            form - self.variable(Meaning::Excess(form, width, signed), (least - high, most - low), width);
        self.between(reading, (low, high));
        reading
    }

    /// `form` over a positive `divisor`, rounded down.
    pub fn quotient(&mut self, form: Linear, divisor: i128) -> Linear {
        if form.is_lost() || divisor == 1 {
            return form;
        }
        let (least, most) = self.simplex.interval(&form);
        let range = (least.div_euclid(divisor), most.div_euclid(divisor));
        let quotient = self.variable(Meaning::Quotient(form, divisor), range, 0);
        self.between(form - quotient * divisor, (0, divisor - 1));
        quotient
    }

    /// `value` as a variable of its own, of which only its facts are known.
    pub fn opaque(&mut self, value: Id, signed: bool) -> Reading {
        let facts = self.graph.facts(value);
        let signed = self.opaque_sign(value).unwrap_or(signed);
        let grain = (facts.zeros | facts.ones).trailing_ones();
        let (offset, (low, high)) = ((facts.ones & low_bits(grain)) as i128, interval(facts, signed));
        (self.variable(Meaning::Value(value, signed), (low - offset, high - offset), grain) + offset, signed)
    }

    /// Which reading of `value` has a variable, if one has.
    fn opaque_sign(&self, value: Id) -> Option<bool> {
        self.variables.iter().find_map(|(meaning, _)| match *meaning {
            Meaning::Value(known, signed) if known == value => Some(signed),
            _ => None,
        })
    }

    /// The nodes of `value` that are worth looking into, while the budget lasts.
    pub fn nodes(&mut self, value: Id) -> SmallVec<[Node; MAX_NODES]> {
        let is_useful =
            |node: &Node| !node.args().is_empty() && node.op.is_lanewise() && node.op != Op::Freeze;
        let is_open = self.visits < MAX_VISITS && self.path.len() < MAX_DEPTH && !self.path.contains(&value);
        let nodes: SmallVec<_> =
            self.graph.nodes(value).filter(is_useful).take(if is_open { MAX_NODES } else { 0 }).collect();
        self.visits += nodes.len();
        nodes
    }

    /// Runs `visit` on a node of `value`, with `value` closed to it.
    pub fn inside<T>(&mut self, value: Id, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(value);
        let result = visit(self);
        self.path.pop();
        result
    }

    /// The number that `value` stands for, signed or unsigned.
    pub fn read(&mut self, value: Id, signed: bool) -> Linear {
        let value = self.graph.canonical(value);
        let (form, has_sign) = self.read_either(value, signed);
        if has_sign == signed || form.is_lost() {
            return form;
        }
        let facts = self.graph.facts(value);
        let form = self.convert((form, has_sign), facts, signed);
        self.between(form, interval(facts, signed));
        self.readings.push((value, (form, signed)));
        form
    }

    /// The reading that costs no variable, and the `signed` one if there is a choice.
    pub fn read_either(&mut self, value: Id, signed: bool) -> Reading {
        let value = self.graph.canonical(value);
        let facts = self.graph.facts(value);
        if facts.is_empty() {
            self.contradict();
        }
        if facts.is_empty() || facts.width() > MAX_WIDTH {
            return (Linear::LOST, signed);
        }
        if facts.as_constant().is_some() {
            return (interval(facts, signed).0.into(), signed);
        }
        let known = self.readings.iter().filter(|(known, _)| *known == value).map(|known| known.1);
        known.max_by_key(|reading| reading.1 == signed).unwrap_or_else(|| self.visit(value, signed))
    }

    fn convert(&mut self, (form, has_sign): Reading, facts: &Facts, signed: bool) -> Linear {
        match facts.sign() {
            _ if has_sign == signed => form,
            Some(false) => form,
            Some(true) => form + ((if signed { -1 } else { 1 }) << facts.width()),
            None => self.wrap(form, facts.width(), signed),
        }
    }

    /// Reads `value` through each of its nodes, and says that those readings agree.
    fn visit(&mut self, value: Id, signed: bool) -> Reading {
        let facts = self.graph.facts(value);
        let mut first: Option<Reading> = None;
        let mut agree = |encoder: &mut Self, reading: Reading| {
            let (form, signed) = *first.get_or_insert(reading);
            if form != reading.0 || signed != reading.1 {
                let other = encoder.convert(reading, facts, signed);
                encoder.equal(form, other);
            }
        };
        for node in self.nodes(value) {
            let reading = self.inside(value, |encoder| encoder.operation(value, &node, signed));
            if !reading.0.is_lost() {
                agree(self, reading);
            }
        }
        if self.opaque_sign(value).is_some() {
            let reading = self.opaque(value, signed);
            agree(self, reading);
        }
        let (form, signed) = first.unwrap_or_else(|| self.opaque(value, signed));
        self.between(form, interval(facts, signed));
        self.readings.push((value, (form, signed)));
        // The other interval may leave a hole in this one.
        if facts.sign().is_none() && interval(facts, !signed) != window(facts.width(), !signed) {
            self.read(value, !signed);
        }
        (form, signed)
    }
}
