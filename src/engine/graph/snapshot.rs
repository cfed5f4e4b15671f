//! Takes the flat view of the graph that the matcher and the analyses read.

use super::{Graph, Member, Reason, Step};
use crate::ir::Id;

impl Graph {
    /// egg times this for its log, and its real clock would first spin for half a millisecond to calibrate.
    fn rebuild(&mut self) -> usize {
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild())
    }

    /// Restores congruence and takes a new snapshot.
    pub fn sync(&mut self) {
        while std::mem::take(&mut self.has_news) {
            if std::mem::take(&mut self.has_stale_nodes) && self.rebuild() > 0 {
                for id in (0..self.size()).map(Id::from) {
                    if !self.class(id).is_retired && self.find(id) != id {
                        self.retire(id);
                        self.steps.push(Step {
                            from: id,
                            to: self.find(id),
                            reason: Reason::Congruence,
                            premises: [None; 2],
                        });
                    }
                }
            }
            self.group_members();
            self.close_edges();
        }
    }

    fn group_members(&mut self) {
        let now = self.tick();
        let Graph { egraph, members, classes, .. } = self;
        for member in members.iter_mut() {
            let (node, class) = (member.node.map_args(|arg| egraph.find(arg)), egraph.find(member.class));
            if class != member.class || node.args() != member.node.args() {
                *member = Member { node, class, changed_at: now, ..*member };
            }
        }
        members.sort_by_key(|member| member.class);
        let (mut kept, mut first) = (0, 0);
        for index in 0..members.len() {
            let member = members[index];
            if kept == 0 || members[first].class != member.class {
                first = kept;
                classes[usize::from(member.class)].ops = 0;
            }
            match members[first..kept].iter_mut().find(|twin| twin.node == member.node) {
                Some(twin) if twin.proven.contains(member.proven) && twin.lineage <= member.lineage => {}
                Some(twin) => {
                    *twin = Member {
                        proven: twin.proven | member.proven,
                        lineage: twin.lineage.min(member.lineage),
                        changed_at: now,
                        ..*twin
                    }
                }
                None => {
                    members[kept] = member;
                    kept += 1;
                }
            }
            let class = &mut classes[usize::from(member.class)];
            class.members = first as u32..kept as u32;
            class.ops |= 1 << member.node.op as u32;
        }
        members.truncate(kept);
        self.settled = kept;
    }

    /// Lists all that each class's edges lead to. Classes that lead to each other are equal.
    fn close_edges(&mut self) {
        let mut edges = std::mem::take(&mut self.edges);
        for edge in &mut edges {
            *edge = (self.find(edge.0), self.find(edge.1));
            if edge.0 == edge.1 {
                self.classes[usize::from(edge.0)].refinements = 0..0;
            }
        }
        edges.retain(|(from, to)| from != to);
        edges.sort_unstable();
        edges.dedup();
        self.refinements.clear();
        let mut cycles = Vec::new();
        for from in edges.chunk_by(|a, b| a.0 == b.0).map(|group| group[0].0) {
            let (first, mut at) = (self.refinements.len(), Some(from));
            let mut next = first;
            while let Some(class) = at {
                let start = edges.partition_point(|edge| edge.0 < class);
                for &(_, to) in edges[start..].iter().take_while(|edge| edge.0 == class) {
                    if to == from {
                        cycles.push((from, class));
                    } else if !self.refinements[first..].contains(&to) {
                        self.refinements.push(to);
                        self.inherit_constant(from, to);
                    }
                }
                at = self.refinements.get(next).copied();
                next += 1;
            }
            let range = first as u32..self.refinements.len() as u32;
            if std::mem::replace(&mut self.classes[usize::from(from)].refinements, range.clone()).len()
                != range.len()
            {
                self.touch(from);
            }
        }
        self.edges = edges;
        for (a, b) in cycles {
            self.unite(a, b, Reason::Weakened);
        }
    }
}
