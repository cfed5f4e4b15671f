//! Dominators and loops.

use smallvec::SmallVec;

use crate::ir::function::{Block, BlockId};

#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// With a repeat for each repeated edge.
    predecessors: Vec<SmallVec<[BlockId; 2]>>,
    immediate_dominators: Vec<BlockId>,
    /// Each block's place in a preorder of the dominator tree, and the size of its subtree.
    subtrees: Vec<(usize, usize)>,
    /// The header of each block's innermost loop.
    headers: Vec<Option<BlockId>>,
}

impl Flow {
    /// `blocks` are in reverse postorder.
    pub fn new(blocks: &[Block]) -> Flow {
        let mut flow = Flow { predecessors: vec![SmallVec::new(); blocks.len()], ..Flow::default() };
        for (from, block) in blocks.iter().enumerate() {
            block.successors.iter().for_each(|&to| flow.predecessors[to].push(from));
        }
        flow.find_dominators();
        flow.number_subtrees();
        flow.find_loops();
        flow
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    /// The entry is its own.
    pub fn immediate_dominator(&self, block: BlockId) -> BlockId {
        self.immediate_dominators[block]
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (first, size) = self.subtrees[above];
        self.subtrees[below].0.wrapping_sub(first) < size
    }

    pub fn loop_header(&self, block: BlockId) -> Option<BlockId> {
        self.headers[block]
    }

    /// Whether a single edge leads into `block` from outside what it dominates.
    pub fn has_one_entry(&self, block: BlockId) -> bool {
        self.predecessors[block].iter().filter(|&&from| !self.dominates(block, from)).take(2).count() == 1
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        const UNKNOWN: BlockId = BlockId::MAX;
        let mut above = vec![UNKNOWN; self.predecessors.len()];
        above.iter_mut().take(1).for_each(|entry| *entry = 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (block, predecessors) in self.predecessors.iter().enumerate().skip(1) {
                let meet = |mut a: BlockId, mut b: BlockId| {
                    while a != b {
                        if a > b { a = above[a] } else { b = above[b] }
                    }
                    a
                };
                // From the last, so that a chain of exits to one block is climbed once.
                let known = predecessors.iter().rev().copied().filter(|&from| above[from] != UNKNOWN);
                let dominator = known.reduce(meet).unwrap_or(0);
                changed |= std::mem::replace(&mut above[block], dominator) != dominator;
            }
        }
        self.immediate_dominators = above;
    }

    fn number_subtrees(&mut self) {
        let count = self.predecessors.len();
        self.subtrees = vec![(0, 1); count];
        for block in (1..count).rev() {
            self.subtrees[self.immediate_dominators[block]].1 += self.subtrees[block].1;
        }
        let mut next_child = vec![1; count];
        for block in 1..count {
            let parent = self.immediate_dominators[block];
            self.subtrees[block].0 = self.subtrees[parent].0 + next_child[parent];
            next_child[parent] += self.subtrees[block].1;
        }
    }

    /// Walks back from each back edge, inner loops first, and steps over the loops already found.
    fn find_loops(&mut self) {
        let count = self.predecessors.len();
        self.headers = vec![None; count];
        let mut outermost: Vec<BlockId> = (0..count).collect();
        let mut pending: Vec<BlockId> = Vec::new();
        for header in (0..count).rev() {
            pending.extend(self.predecessors[header].iter().filter(|&&from| self.dominates(header, from)));
            while let Some(mut block) = pending.pop() {
                while outermost[block] != block {
                    outermost[block] = outermost[outermost[block]];
                    block = outermost[block];
                }
                self.headers[block].get_or_insert(header);
                if block != header {
                    outermost[block] = header;
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(successors: &[&[BlockId]]) -> Flow {
        let block = |successors: &&[BlockId]| Block { successors: (*successors).into(), ..Block::default() };
        Flow::new(&successors.iter().map(block).collect::<Vec<_>>())
    }

    #[test]
    fn neither_arm_dominates_the_join() {
        let flow = flow(&[&[1, 2], &[3], &[3], &[]]);
        assert_eq!([0, 1, 2, 3].map(|block| flow.dominates(block, 3)), [true, false, false, true]);
        assert!(flow.has_one_entry(1) && !flow.has_one_entry(3));
    }

    #[test]
    fn two_edges_to_one_block_are_two_entries() {
        assert!(!flow(&[&[1, 1], &[]]).has_one_entry(1));
    }

    #[test]
    fn a_block_belongs_to_its_innermost_loop() {
        let flow = flow(&[&[1], &[2], &[3], &[2, 4], &[1, 5], &[]]);
        let headers = [0, 1, 2, 3, 4, 5].map(|block| flow.loop_header(block));
        assert_eq!(headers, [None, Some(1), Some(2), Some(2), Some(1), None]);
    }

    #[test]
    fn an_irreducible_cycle_has_no_dominating_entry() {
        let flow = flow(&[&[1, 2], &[2], &[1, 3], &[]]);
        assert!(!flow.dominates(1, 2) && !flow.dominates(2, 1) && flow.dominates(2, 3));
    }
}
