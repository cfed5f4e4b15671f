//! The terms that NEON computes in one instruction, and LLVM only with an intrinsic.

use smallvec::{SmallVec, smallvec};

use crate::cost::Architecture;
use crate::ir::{Constant, Flags, Id, Node, Op, Term, int_max, low_bits};

/// The call that computes a term.
#[derive(Debug)]
pub struct Idiom {
    /// Without `llvm.`.
    pub intrinsic: String,
    pub operands: SmallVec<[Id; 2]>,
    /// By how much it shifts right. The intrinsic takes the negative of that, as its last operand.
    #[cfg_attr(not(feature = "llvm"), expect(dead_code, reason = "only the call to LLVM needs it"))]
    pub shift: Option<u32>,
}

/// The idiom that ends in `root`, looking only into nodes that pass `is_open`.
pub fn recognize(
    architecture: Architecture,
    term: &Term,
    root: Id,
    is_open: &dyn Fn(Id) -> bool,
) -> Option<Idiom> {
    let (matcher, node) = (Matcher { term, is_open }, &term[root]);
    match (architecture, node.op) {
        (Architecture::AArch64, Op::Add) => matcher.pairwise(node),
        (Architecture::Arm, Op::Add | Op::Sub) => matcher.bitwise_average(node),
        (Architecture::Arm, Op::Trunc) if term[node.arg(0)].ty.bits == 2 * node.ty.bits => {
            matcher.wide_average(node).or_else(|| matcher.narrowing(node))
        }
        _ => None,
    }
}

struct Matcher<'t> {
    term: &'t Term,
    is_open: &'t dyn Fn(Id) -> bool,
}

fn average(is_signed: bool, rounds: bool, operands: [Id; 2]) -> Idiom {
    let (rounding, sign) = (if rounds { "r" } else { "" }, if is_signed { 's' } else { 'u' });
    Idiom { intrinsic: format!("arm.neon.v{rounding}hadd{sign}"), operands: operands[..].into(), shift: None }
}

impl Matcher<'_> {
    fn node(&self, id: Id, op: Op) -> Option<&Node> {
        Some(&self.term[id]).filter(|node| node.op == op && (self.is_open)(id))
    }

    /// The operand and the constant, if `id` is `op` of those.
    fn applied(&self, id: Id, op: Op) -> Option<(Id, u128)> {
        let node = self.node(id, op)?;
        let with = |side: usize| Some((node.arg(1 - side), self.term.constant(node.arg(side))?.as_splat()?));
        with(1).or_else(|| with(0).filter(|_| op.commutes()))
    }

    fn with(&self, id: Id, op: Op, constant: u128) -> Option<Id> {
        self.applied(id, op).filter(|found| found.1 == constant).map(|found| found.0)
    }

    /// The operand, the amount and whether it is signed, if `id` is a shift right.
    fn shifted(&self, id: Id) -> Option<(Id, u128, bool)> {
        [Op::LShr, Op::AShr]
            .into_iter()
            .find_map(|op| self.applied(id, op).map(|(x, by)| (x, by, op == Op::AShr)))
    }

    /// `(a & b) + ((a ^ b) >> 1)`, or rounded up, `(a | b) - ((a ^ b) >> 1)`.
    fn bitwise_average(&self, node: &Node) -> Option<Idiom> {
        let rounds = node.op == Op::Sub;
        (0..=usize::from(!rounds)).find_map(|side| {
            let common = self.node(node.arg(side), if rounds { Op::Or } else { Op::And })?;
            let (different, 1, is_signed) = self.shifted(node.arg(1 - side))? else { return None };
            let (&[a, b], different) =
                (common.args().try_into().ok()?, self.node(different, Op::Xor)?.args());
            (different == [a, b] || different == [b, a]).then(|| average(is_signed, rounds, [a, b]))
        })
    }

    /// `(a + b) >> 1` or `(a + b + 1) >> 1`, in lanes twice as wide as `a`, `b` and the result.
    fn wide_average(&self, truncation: &Node) -> Option<Idiom> {
        let (sum, 1, _) = self.shifted(truncation.arg(0))? else { return None };
        let outer = self.with(sum, Op::Add, 1);
        let terms: [Id; 2] = self.node(outer.unwrap_or(sum), Op::Add)?.args().try_into().ok()?;
        let inner = terms.map(|term| self.with(term, Op::Add, 1));
        let ones = inner.iter().chain([&outer]).flatten().count();
        let [a, b] = [0, 1].map(|side| &self.term[inner[side].unwrap_or(terms[side])]);
        let is_extended = |term: &Node| {
            matches!(term.op, Op::ZExt | Op::SExt) && self.term[term.arg(0)].ty == truncation.ty
        };
        (ones <= 1 && a.op == b.op && is_extended(a) && is_extended(b))
            .then(|| average(a.op == Op::SExt, ones == 1, [a.arg(0), b.arg(0)]))
    }

    /// The value that `id` clamps to the range of a type of `bits`, with the intrinsics' suffix for that range.
    fn clamped(&self, id: Id, bits: u32) -> Option<(Id, &'static str)> {
        let between = |low: u128, high: u128| {
            let upper = |id| self.with(id, Op::SMin, high);
            let after = upper(id).or_else(|| self.with(id, Op::UMin, high).filter(|_| low == 0));
            after
                .and_then(|id| self.with(id, Op::SMax, low))
                .or_else(|| upper(self.with(id, Op::SMax, low)?))
        };
        let signed = || between(!int_max(bits) & low_bits(2 * bits), int_max(bits)).map(|x| (x, "s"));
        let is_nonneg =
            |&x: &Id| self.applied(x, Op::LShr).is_some_and(|(_, by)| (1..=bits.into()).contains(&by));
        let of_nonneg = || self.with(id, Op::SMin, low_bits(bits)).filter(is_nonneg);
        let unsigned = || self.with(id, Op::UMin, low_bits(bits)).or_else(of_nonneg).map(|x| (x, "u"));
        between(0, low_bits(bits)).map(|x| (x, "su")).or_else(signed).or_else(unsigned)
    }

    /// A truncation after a clamp, a shift that rounds, or a shift and a clamp.
    fn narrowing(&self, truncation: &Node) -> Option<Idiom> {
        let (bits, whole) = (truncation.ty.width(), truncation.arg(0));
        let (clamped, range) = self.clamped(whole, bits).unwrap_or((whole, ""));
        let fits = |&(_, by, is_signed): &(Id, u128, bool)| {
            (1..=bits.into()).contains(&by) && (range.is_empty() || is_signed == (range != "u"))
        };
        let Some((shifted, by, is_signed)) = self.shifted(clamped).filter(fits) else {
            let intrinsic = format!("arm.neon.vqmovn{range}");
            return (!range.is_empty()).then(|| Idiom {
                intrinsic,
                operands: smallvec![clamped],
                shift: None,
            });
        };
        // The instruction keeps the carry of the rounding, which only a clamp can see.
        let exact = if is_signed { Flags::NSW } else { Flags::NUW };
        let is_exact = range.is_empty() || self.term[shifted].flags.contains(exact);
        let rounded = self.with(shifted, Op::Add, 1 << (by - 1)).filter(|_| is_exact);
        let (saturating, rounding) =
            (if range.is_empty() { "" } else { "q" }, if rounded.is_some() { "r" } else { "" });
        (rounded.is_some() || !range.is_empty()).then(|| Idiom {
            intrinsic: format!("arm.neon.v{saturating}{rounding}shiftn{range}"),
            operands: smallvec![rounded.unwrap_or(shifted)],
            shift: Some(by as u32),
        })
    }

    /// The sum of the even lanes and the odd lanes of a vector, each extended to twice its width.
    fn pairwise(&self, sum: &Node) -> Option<Idiom> {
        let extension = self.term[sum.arg(0)].op;
        let source = |parity: usize| {
            let shuffle = self.node(self.node(sum.arg(parity), extension)?.arg(0), Op::Shuffle)?;
            let mask = Constant::mask((0..sum.ty.lane_count()).map(|lane| Some(2 * lane + parity)));
            let ty = self.term[shuffle.arg(0)].ty;
            let fits = (2 * ty.bits, ty.lanes) == (sum.ty.bits, 2 * sum.ty.lanes);
            (fits && self.term.constant(shuffle.arg(2)) == Some(&mask)).then(|| shuffle.arg(0))
        };
        let sign = [(Op::ZExt, 'u'), (Op::SExt, 's')].into_iter().find(|sign| sign.0 == extension)?.1;
        let whole = source(0).filter(|&whole| source(1) == Some(whole))?;
        Some(Idiom {
            intrinsic: format!("aarch64.neon.{sign}addlp"),
            operands: smallvec![whole],
            shift: None,
        })
    }
}
