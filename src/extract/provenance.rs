//! Which steps of saturation lead from the problem to the term that was chosen.

use super::Extractor;
use super::choice::Source;
use crate::ir::Id;

impl Extractor<'_> {
    /// The places in the graph's steps of those that lead from the root to its best term, in order.
    pub fn steps(&self) -> Vec<usize> {
        self.steps_from(self.lowered.root())
    }

    /// The same from any node.
    pub fn steps_from(&self, node: Id) -> Vec<usize> {
        let (mut steps, mut seen) = (Vec::new(), Vec::new());
        let mut pending = Vec::from_iter(self.best(node).map(|choice| (node, choice)));
        while let Some((from, choice)) = pending.pop() {
            seen.push(choice);
            let to = match &self.choices[choice].source {
                Source::Kept => Some(self.lowered.id(choice)),
                Source::Constant(constant) => self.graph.constant_node(constant),
                &Source::Fresh { member, .. } => {
                    let operands =
                        self.graph.original(member).args().iter().zip(self.choices[choice].node.args());
                    pending.extend(
                        operands.map(|(&a, &b)| (a, b)).filter(|(_, operand)| !seen.contains(operand)),
                    );
                    Some(member)
                }
            };
            steps.extend(to.into_iter().flat_map(|to| self.graph.steps_between(from, to)));
        }
        steps.sort_unstable();
        steps.dedup();
        steps
    }
}
