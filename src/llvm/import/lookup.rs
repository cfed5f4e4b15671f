//! Calls of `tbl`, `tbx`, `vtbl`, `vtbx` and `pshufb` with constant indices, as nodes.

use super::Importer;
use crate::ir::{Constant, Id, Node, Op, Type};
use crate::llvm::handle::Value;
use crate::llvm::lookup::{self, Intrinsic, PSHUFB};
use crate::llvm::types::import_constant;

const TABLE: Type = Type::int(8).with_lanes(16);

impl Importer<'_> {
    pub(super) fn lookup(&mut self, call: Value, ty: Type) -> Option<Id> {
        let id = call.intrinsic()?;
        let neon = lookup::intrinsic(id);
        let count = match neon {
            Some(Intrinsic { keeps, tables, .. }) => usize::from(keeps) + tables,
            None => PSHUFB.contains(&id).then_some(1)?,
        };
        let is_plain =
            ty.scalar() == TABLE.scalar() && matches!(ty.lanes, 8 | 16 | 32) && !call.adds_poison(None);
        let indices = import_constant(call.operand(count as u32), ty).filter(|_| is_plain)?;
        let indices: Vec<usize> =
            indices.lanes().map(|index| Some(index? as usize)).collect::<Option<_>>()?;
        let operands = self.operands(call, Op::Lookup, count)?;
        Some(match neon {
            Some(intrinsic) => self.neon_lookup(call, ty, intrinsic, &operands, &indices),
            None => {
                // It looks up within each 16 bytes, and gives zero for a negative index.
                let from = |(to, &index): (usize, &usize)| {
                    Some(if index < 128 { to / 16 * 16 + index % 16 } else { indices.len() + to })
                };
                let zero = self.constant(Constant::splat(ty, 0), call);
                self.shuffle_part(call, ty, [operands[0], zero], indices.iter().enumerate().map(from))
            }
        })
    }

    fn shuffle_part(
        &mut self,
        call: Value,
        ty: Type,
        [a, b]: [Id; 2],
        mask: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Id {
        let mask = self.constant(Constant::mask(mask), call);
        self.push(Node::new(Op::Shuffle, ty, &[a, b, mask]), call)
    }

    /// One look-up in the first 32 bytes of the tables, and one into its result for each further 16.
    fn neon_lookup(
        &mut self,
        call: Value,
        ty: Type,
        intrinsic: Intrinsic,
        operands: &[Id],
        indices: &[usize],
    ) -> Id {
        let (kept, tables) = operands.split_at(intrinsic.keeps.into());
        let end = tables.len() * intrinsic.table_size;
        let whole = |halves: &[Id]| match *halves {
            [table] if intrinsic.table_size == 16 => table,
            _ => {
                let mask = (0..16).map(|byte| (byte < 8 * halves.len()).then_some(byte));
                let high = halves
                    .get(1)
                    .copied()
                    .unwrap_or_else(|| self.constant(Constant::poison(TABLE.with_lanes(8)), call));
                self.shuffle_part(call, TABLE, [halves[0], high], mask)
            }
        };
        let tables: Vec<Id> = tables.chunks(16 / intrinsic.table_size).map(whole).collect();
        let (mut result, mut done) = (kept.first().copied(), 0);
        while done < tables.len() {
            let (op, a, b, count) = match (result, tables.get(1)) {
                (Some(kept), _) => (Op::LookupInto, kept, tables[done], 1),
                (None, Some(&second)) => (Op::Lookup, tables[0], second, 2),
                (None, None) => (Op::Lookup, tables[0], self.constant(Constant::poison(TABLE), call), 1),
            };
            let reach = 16 * done..end.min(16 * (done + count));
            let local =
                |index: &usize| Some(if reach.contains(index) { (index - reach.start) as u128 } else { 255 });
            let indices = self.constant(Constant::from_lanes(ty, indices.iter().map(local)), call);
            (result, done) = (Some(self.push(Node::new(op, ty, &[a, b, indices]), call)), done + count);
        }
        result.expect("a look-up has a table")
    }
}
