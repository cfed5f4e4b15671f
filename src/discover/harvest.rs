//! The distinct regions of a corpus, and how often each occurs.

use rustc_hash::FxHashMap;

use crate::cost::{CostModel, KeptModel};
use crate::ir::{Id, Node, Op};
use crate::region::{Input, Problem};
use crate::synthesis::root_cost;

/// One distinct region.
pub struct Crop {
    pub problem: Problem,
    model: usize,
    pub count: usize,
    /// Where it was first seen.
    pub place: String,
}

#[derive(Default)]
pub struct Harvest {
    crops: Vec<Crop>,
    places: FxHashMap<(Problem, usize), usize>,
    models: Vec<KeptModel>,
}

impl Harvest {
    /// Takes in one region. `place` says where it is.
    pub fn add(&mut self, problem: &Problem, costs: &dyn CostModel, place: impl FnOnce() -> String) {
        let model = self.models.iter().position(|model| model.is(costs)).unwrap_or_else(|| {
            self.models.push(KeptModel::of(costs));
            self.models.len() - 1
        });
        let crops = &mut self.crops;
        let place = *self.places.entry((shape(problem), model)).or_insert_with_key(|(problem, _)| {
            crops.push(Crop { problem: problem.clone(), model, count: 0, place: place() });
            crops.len() - 1
        });
        crops[place].count += 1;
    }

    /// How many regions there were, and how many were distinct.
    pub fn size(&self) -> (usize, usize) {
        (self.crops.iter().map(|crop| crop.count).sum(), self.crops.len())
    }

    pub(super) fn costs(&self, crop: &Crop) -> &dyn CostModel {
        self.models[crop.model].get()
    }

    /// Those that cost most in all come first, since they have most to give.
    pub(super) fn ranked(&self) -> Vec<&Crop> {
        let mut ranked: Vec<&Crop> = self.crops.iter().collect();
        ranked.sort_by_cached_key(|crop| {
            std::cmp::Reverse(crop.count * root_cost(&crop.problem, self.costs(crop)) as usize)
        });
        ranked
    }
}

/// What a rule could see of `problem`: its operations, without what is known at that one place.
fn shape(problem: &Problem) -> Problem {
    let mut shape = Problem { endian: problem.endian, ..Problem::default() };
    let mut ids = vec![Id::default(); problem.term.len()];
    let needed =
        problem.term.iter().zip(problem.term.cone([problem.root])).filter(|(_, is_needed)| *is_needed);
    for ((id, node), _) in needed {
        ids[usize::from(id)] = match node.op {
            Op::Input => {
                shape.inputs.push(Input { well_defined: true, ..Input::default() });
                shape.term.push(Node::input(node.ty, shape.inputs.len() - 1))
            }
            Op::Hedge => {
                shape.term.push(Node::hedge(node.ty, ids[usize::from(node.arg(0))], shape.term.len()))
            }
            _ => shape.term.push_copy(&problem.term, id, |arg| ids[usize::from(arg)]),
        };
        shape.roles.push(problem.role(id));
    }
    Problem { root: shape.term.root(), ..shape }
}
