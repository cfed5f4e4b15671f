//! Runs the analyses over the e-graph: facts flow up from operands, and down from what is not poison.

use super::graph::{Graph, Member, Reason};
use crate::analysis::{self, Facts, Known};
use crate::ir::{Constant, Flags, Id, Node, Op};

/// Facts can creep around a cycle of classes one value at a time.
const MAX_PASSES: usize = 6;

impl Graph {
    /// Brings the snapshot and all facts up to date.
    pub fn settle(&mut self) {
        for pass in 0..MAX_PASSES {
            self.sync();
            let (start, count) = (self.now(), self.members().len());
            for index in 0..count {
                self.analyse(if pass % 2 == 0 { index } else { count - 1 - index });
            }
            for index in 0..self.edges().len() {
                let (from, to) = self.edges()[index];
                self.flow_along(from, to);
            }
            if self.now() == start || self.is_contradictory {
                break;
            }
        }
        self.sync();
    }

    /// What is known of the operands of `node`. The entries past the last mean nothing.
    pub fn operands(&self, node: &Node) -> [Known<'_>; 3] {
        std::array::from_fn(|position| self.known(node.arg(position.min(node.op.arity() - 1))))
    }

    fn analyse(&mut self, index: usize) {
        let member = &self.members()[index];
        let is_new = |class: &Id| self.class(*class).changed_at > member.analysed_at;
        let is_stale = member.changed_at > member.analysed_at
            || is_new(&member.class)
            || member.node.args().iter().any(is_new)
            || member.node.op.is_comparison() && self.learned_at > member.analysed_at;
        if !is_stale || member.is_redundant {
            return;
        }
        let (node, class) = (member.node.map_args(|arg| self.find(arg)), self.find(member.class));
        let member = Member { node, class, ..*member };
        self.lineage = member.lineage;
        if !node.args().is_empty() {
            let is_informed = self.flow_up(index, &member);
            if self.class(self.find(class)).is_defined {
                self.flow_down(index, &member, is_informed);
            }
        }
        self.fold_facts(member.id);
        self.member_mut(index).analysed_at = self.now();
    }

    /// Gives whether more is known of the class than this member's operands tell.
    fn flow_up(&mut self, index: usize, member: &Member) -> bool {
        let Member { node, class, id, .. } = *member;
        if let Some((constant, is_only)) = self.fold(&node).filter(|&(_, is_only)| is_only || self.is_loose) {
            let folded = self.add_constant(constant);
            if is_only && node.args().iter().all(|&arg| self.class(arg).is_constant) {
                self.unite(id, folded, Reason::Analysis("constant folding"));
            } else {
                self.refine(id, folded, Reason::Analysis("constant folding"));
            }
            return false;
        }
        let operands = self.operands(&node);
        let args = &operands[..node.op.arity()];
        let mut facts = analysis::forward(node.op, member.flags(), node.ty, args);
        if self.is_lowest_bit(&node) {
            facts.meet(&Facts::one_bit_at_most(node.ty));
        }
        let can_prove = !(node.op.flags() - Flags::FAST_MATH - member.proven).is_empty();
        let proven = member.proven
            | if can_prove { analysis::kept_flags(node.op, node.ty, args) } else { Flags::NONE };
        let is_defined = !self.class(class).is_defined
            && node.args().iter().all(|&arg| self.class(arg).is_defined)
            && analysis::makes_no_poison(node.op, node.flags - proven, node.ty, args);
        if is_defined {
            self.learn_defined(class);
        }
        self.learn(class, &facts);
        self.prove(index, proven);
        self.follow_operand_edges(member);
        if self.constant(class).is_none() {
            self.decide(member);
        }
        self.class(class).facts != facts
    }

    /// Whether `node` is `x & -x`, which the facts of its operands cannot show.
    fn is_lowest_bit(&self, node: &Node) -> bool {
        let negates = |negation: Id, value: Id| {
            self.members_of(negation).iter().any(|Member { node, .. }| {
                node.op == Op::Sub
                    && node.arg(1) == value
                    && self.known(node.arg(0)).constant.and_then(Constant::only_value) == Some(0)
            })
        };
        node.op == Op::And && (negates(node.arg(0), node.arg(1)) || negates(node.arg(1), node.arg(0)))
    }

    /// Notes that these flags make no difference to a member, and so adds it without them.
    fn prove(&mut self, index: usize, flags: Flags) {
        let (member, flags) = (self.members()[index], flags - Flags::FAST_MATH);
        if !member.proven.contains(flags) {
            let changed_at = self.tick();
            *self.member_mut(index) = Member { proven: member.proven | flags, changed_at, ..member };
        }
        if member.node.flags.intersects(flags) {
            // `inbounds` cannot stand without `nusw`.
            let kept = member.node.flags - flags;
            let kept = if kept.contains(Flags::INBOUNDS) { kept | Flags::NUSW } else { kept };
            if kept != member.node.flags {
                let plain = self.add_with_proven(member.node.with_flags(kept), member.proven | flags);
                self.unite(member.id, plain, Reason::Weakened);
                self.member_mut(index).is_redundant = true;
            }
        }
    }

    /// Where the same operation on an operand's refinement exists, it refines this member.
    fn follow_operand_edges(&mut self, member: &Member) {
        for (position, &arg) in member.node.args().iter().enumerate() {
            for place in 0..self.refinements(arg).len() {
                let mut node = member.node;
                node.args_mut()[position] = self.refinements(arg)[place];
                if let Some(twin) = self.lookup(node) {
                    self.refine(member.id, twin, Reason::Congruence);
                }
            }
        }
    }

    /// A comparison is decided if its opposite is.
    fn decide(&mut self, member: &Member) {
        let node = &member.node;
        if node.op.is_comparison()
            && let Some(answer) = self.opposed(node.op, node.arg(0), node.arg(1))
        {
            self.answer(member.id, answer);
        }
    }

    fn flow_down(&mut self, index: usize, member: &Member, is_informed: bool) {
        let Member { node, class, .. } = *member;
        self.prove(index, node.flags);
        for (position, &arg) in node.args().iter().enumerate() {
            if node.op.propagates_poison(position) {
                self.learn_defined(arg);
            }
        }
        let promises = member.analysed_at == 0 && (!member.flags().is_empty() || node.op.is_partial());
        if !(is_informed || promises) || !node.op.is_lanewise() || node.is_loose() {
            return;
        }
        let result = self.class(self.find(class)).facts;
        for (position, &arg) in node.args().iter().enumerate() {
            if !self.class(arg).is_constant {
                let args = &self.operands(&node)[..node.op.arity()];
                let facts = analysis::backward(node.op, member.flags(), node.ty, &result, args, position);
                self.learn(arg, &facts);
            }
        }
        if let Some(value) = result.as_constant().filter(|_| is_informed && !member.is_fact) {
            self.learn_fact(index, &node, value);
        }
    }

    fn learn_fact(&mut self, index: usize, node: &Node, value: u128) {
        self.member_mut(index).is_fact = true;
        self.learned_at = self.tick();
        self.note_fact(&self.members()[index].clone());
        node.args().iter().for_each(|&arg| self.touch(arg));
        // Equal pointers may differ in provenance.
        let makes_equal = matches!((node.op, value), (Op::Eq, 1) | (Op::Ne | Op::Sub | Op::Xor, 0));
        if makes_equal && self.class(node.arg(0)).ty.is_int() {
            self.unite(node.arg(0), node.arg(1), Reason::Assumed);
        }
    }

    /// A class that has room for one value at most may be replaced by a constant.
    fn fold_facts(&mut self, id: Id) {
        let class = self.class(self.find(id));
        let constant = match class.facts.as_constant() {
            _ if class.is_constant => return,
            _ if class.facts.is_empty() => Constant::poison(class.ty),
            Some(bits) if !class.ty.is_ptr() => Constant::splat(class.ty, bits),
            _ => return,
        };
        let constant = self.add_constant(constant);
        self.refine(id, constant, Reason::Analysis("known bits and ranges"));
    }

    fn flow_along(&mut self, from: Id, to: Id) {
        if self.is_loose {
            return;
        }
        if self.class(self.find(from)).is_defined {
            self.unite(from, to, Reason::Weakened);
        } else {
            let facts = self.class(self.find(to)).facts;
            self.learn(from, &facts);
        }
    }
}
