use crate::analysis::Facts;
use crate::ir::function::Function;
use crate::ir::{Id, Node, Type};

use super::Input;

/// Facts by value. Of most values nothing is known, so those of one width share an entry.
#[derive(Default)]
pub struct FactTable {
    places: Vec<u32>,
    entries: Vec<Facts>,
    /// By width, the place of the shared entry.
    unknown: Vec<Option<u32>>,
}

impl FactTable {
    /// With what the constants and attributes of `function` declare.
    pub fn new(function: &Function) -> FactTable {
        let count = function.values.len();
        let (places, entries) = (Vec::with_capacity(count), Vec::with_capacity(count / 2));
        let mut table = FactTable { places, entries, unknown: vec![None; Type::MAX_BITS as usize + 1] };
        for (id, &Node { ty, .. }) in function.values.iter() {
            let info = function.info(id);
            let place = match function.values.constant(id) {
                Some(constant) => table.add(Facts::of_constant(constant)),
                None if !info.has_range && info.trailing_zeros == 0 => table.shared(ty),
                None => table.add(Input::declared(function, id).facts(ty)),
            };
            table.places.push(place);
        }
        table
    }

    fn add(&mut self, facts: Facts) -> u32 {
        self.entries.push(facts);
        self.entries.len() as u32 - 1
    }

    fn shared(&mut self, ty: Type) -> u32 {
        let place = self.unknown[ty.width() as usize].unwrap_or_else(|| self.add(Facts::unknown(ty)));
        *self.unknown[ty.width() as usize].insert(place)
    }

    pub fn of(&self, value: Id) -> &Facts {
        &self.entries[self.places[usize::from(value)] as usize]
    }

    pub fn set(&mut self, value: Id, facts: Facts) {
        let place = self.places[usize::from(value)];
        if self.unknown[facts.width() as usize] != Some(place) {
            self.entries[place as usize] = facts;
        } else if !facts.is_unknown() {
            self.places[usize::from(value)] = self.add(facts);
        }
    }

    /// The id of a new value, which the function does not have.
    pub fn push(&mut self, facts: Facts) -> Id {
        let place = self.add(facts);
        self.places.push(place);
        (self.places.len() - 1).into()
    }
}
