//! For masks of four lanes LLVM has a table of short sequences. This finds the masks that take two steps.

use std::sync::OnceLock;

use crate::cost::Architecture;
use crate::shuffle::recognize;

/// Lanes of two operands, or poison.
type Mask = [Option<usize>; 4];

/// The masks of one instruction. Each start of such a mask is one too, which keeps the search short.
fn steps(architecture: Architecture) -> Vec<[usize; 4]> {
    let longer = |masks: Vec<Mask>, lane: usize| {
        let with = |mut mask: Mask, from| {
            mask[lane] = Some(from);
            mask
        };
        let all = masks.into_iter().flat_map(|mask| (0..8).map(move |from| with(mask, from)));
        all.filter(|mask| recognize::instruction(mask, 4, architecture).is_some()).collect()
    };
    (0..4).fold(vec![[None; 4]], longer).iter().map(|mask| mask.map(Option::unwrap_or_default)).collect()
}

/// What `step` needs of its operands to give `mask`.
fn undone(mask: &[Option<usize>], step: &[usize; 4]) -> Option<[Mask; 2]> {
    let mut operands = [[None; 4]; 2];
    let mut wanted = mask.iter().zip(step).filter_map(|(&lane, &from)| Some((lane?, from)));
    wanted.all(|(lane, from)| *operands[from / 4][from % 4].get_or_insert(lane) == lane).then_some(operands)
}

/// Whether `mask` is one of the operands as it is.
fn is_operand(mask: &Mask) -> bool {
    [0, 4].iter().any(|start| (0..4).all(|to| mask[to].is_none_or(|from| from == start + to)))
}

/// Whether two instructions give `mask`, with its poison lanes filled in some way.
pub fn takes_two(mask: &[Option<usize>], architecture: Architecture) -> bool {
    static STEPS: [OnceLock<Vec<[usize; 4]>>; 2] = [const { OnceLock::new() }; 2];
    let steps = STEPS[usize::from(architecture == Architecture::Arm)].get_or_init(|| steps(architecture));
    let takes_one = |mask: &Mask| {
        steps.iter().filter_map(|step| undone(mask, step)).any(|both| both.iter().all(is_operand))
    };
    let mut operands = steps.iter().filter_map(|step| undone(mask, step));
    operands.any(|[a, b]| is_operand(&b) && takes_one(&a) || is_operand(&a) && takes_one(&b))
}
