//! Writes a region as a problem, which names no value of its function.

use super::{Cutter, Mark, Region};
use crate::cost::Place;
use crate::ir::function::Origin;
use crate::ir::{Constant, Id, Node, Op, Type};
use crate::region::Role;
use crate::region::conditions::Test;

impl Cutter<'_> {
    /// Writes the nodes in the order that a walk meets them, so that regions of one shape are one problem.
    pub(super) fn write(&mut self, root: Id) {
        // Elsewhere alignment is of no use, and would keep problems from repeating.
        let is_address_test = |&(value, _): &(Id, usize)| {
            matches!(self.function.values[value].op, Op::PtrToInt | Op::Eq | Op::Ne)
        };
        let sees_addresses = self.reached.iter().any(is_address_test);
        self.region.problem.clear();
        self.region.values.clear();
        for index in 0..self.known.len() {
            self.known[index].values().for_each(|value| _ = self.write_value(value, root, sees_addresses));
        }
        self.write_value(root, root, sees_addresses);
        let Cutter { function, marks, region: Region { problem, .. }, .. } = self;
        for condition in &self.known {
            let mut node = marks[usize::from(condition.value)].node;
            let comparison = match condition.test {
                Test::Itself => None,
                Test::Equals(bits) => {
                    problem.roles.push(Role::Shared);
                    Some((Op::Eq, problem.term.push_constant(Constant::splat(problem.term[node].ty, bits))))
                }
                Test::Compares(op, other) => Some((op, marks[usize::from(other)].node)),
            };
            if let Some((op, other)) = comparison {
                node = problem.term.push(Node::new(op, Type::BOOL, &[node, other]));
                problem.roles.push(Role::Part);
            }
            problem.facts.push((node, condition.holds));
        }
        let info = function.info(root);
        problem.root = marks[usize::from(root)].node;
        problem.place =
            Place { usage: info.usage, in_loop: self.survey.flow.loop_header(info.block).is_some() };
        problem.endian = function.endian;
    }

    fn write_value(&mut self, value: Id, root: Id, sees_addresses: bool) -> Id {
        let (function, mark) = (self.function, *self.mark(value));
        if mark.is_written {
            return mark.node;
        }
        let (mut node, info) = (function.values[value], function.info(value));
        if mark.is_open {
            node = node.map_args(|arg| self.write_value(arg, root, sees_addresses));
        }
        let Region { problem, values } = &mut self.region;
        let id = match function.values.constant(value) {
            Some(constant) => problem.term.push_constant(constant.clone()),
            None if !mark.is_open => {
                let mut input = self.survey.summary(value);
                input.trailing_zeros *= u8::from(sees_addresses || !node.ty.is_ptr());
                problem.inputs.push(input);
                problem.term.push(Node::input(node.ty, problem.inputs.len() - 1))
            }
            None if node.op == Op::Hedge => problem.term.push(node.with_number(values.len())),
            None => problem.term.push(node),
        };
        values.push(value);
        problem.roles.push(match info.origin {
            Origin::Part if mark.is_open => Role::Part,
            // The condition of an assume that is still to come.
            _ if value > root && mark.is_open => Role::Part,
            _ if !mark.is_owned => Role::Shared,
            Origin::Expression => Role::Expression,
            _ => Role::Owned,
        });
        *self.mark(value) = Mark { node: id, is_written: true, ..mark };
        id
    }
}
