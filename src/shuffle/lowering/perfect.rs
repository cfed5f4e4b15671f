//! For masks of four lanes LLVM has a table of short sequences. This finds the masks that take two steps.

use std::sync::OnceLock;

use crate::cost::Architecture;
use crate::shuffle::recognize;

const MASKS: usize = 8 * 8 * 8 * 8;
const OPERANDS: [[usize; 4]; 2] = [[0, 1, 2, 3], [4, 5, 6, 7]];

fn number(lanes: [usize; 4]) -> usize {
    lanes.iter().fold(0, |number, lane| 8 * number + lane)
}

fn two_steps(architecture: Architecture) -> Vec<bool> {
    let masks = (0..MASKS).map(|number| [9, 6, 3, 0].map(|place| number >> place & 7));
    let steps: Vec<[usize; 4]> =
        masks.filter(|mask| recognize::instruction(&mask.map(Some), 4, architecture).is_some()).collect();
    let apply = |step: &[usize; 4], operands: [[usize; 4]; 2]| step.map(|from| operands[from / 4][from % 4]);
    let mut found = vec![false; MASKS];
    let [a, b] = OPERANDS;
    for first in
        steps.iter().flat_map(|step| [[a, b], [b, a], [a, a], [b, b]].map(|operands| apply(step, operands)))
    {
        for operands in [[first, first], [first, a], [first, b], [a, first], [b, first]] {
            steps.iter().for_each(|step| found[number(apply(step, operands))] = true);
        }
    }
    found
}

/// Whether two instructions give `mask`, with its poison lanes filled in some way.
pub fn takes_two(mask: &[Option<usize>], architecture: Architecture) -> bool {
    static TABLES: [OnceLock<Vec<bool>>; 2] = [const { OnceLock::new() }; 2];
    let table =
        TABLES[usize::from(architecture == Architecture::Arm)].get_or_init(|| two_steps(architecture));
    let fill = |numbers: Vec<usize>, lane: &Option<usize>| {
        let lanes = lane.map_or(0..8, |lane| lane..lane + 1);
        numbers.iter().flat_map(|number| lanes.clone().map(move |lane| 8 * number + lane)).collect()
    };
    mask.iter().fold(vec![0], fill).into_iter().any(|number| table[number])
}
