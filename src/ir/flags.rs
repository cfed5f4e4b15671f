use std::fmt;

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// Promises on an operation. Dropping one always refines the result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    pub struct Flags: u16 {
        const NUW = 1;
        /// On `abs`: the smallest value gives poison.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// Always comes with `NUSW`.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// On `ctlz` and `cttz`: zero gives poison.
        const NONZERO = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;
    }
}

impl Flags {
    pub const NONE: Flags = Flags::empty();
    pub const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);
    pub const GEP: Flags = Flags::INBOUNDS.union(Flags::NUSW).union(Flags::NUW);
    /// Fast-math flags that let the value differ, where all other flags only add poison.
    pub const LOOSE: Flags =
        Flags::NSZ.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);
    pub const FAST_MATH: Flags = Flags::LOOSE.union(Flags::NNAN).union(Flags::NINF);

    /// The flag that LLVM spells `word`, with those that it implies.
    pub fn from_word(word: &str) -> Option<Flags> {
        let lowercase = word.bytes().all(|b| b.is_ascii_lowercase());
        let named = Flags::all().iter_names().find(|(name, _)| lowercase && name.eq_ignore_ascii_case(word));
        named.map(|(_, flag)| if flag == Flags::INBOUNDS { flag | Flags::NUSW } else { flag })
    }
}

/// Each flag, after a space.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.contains(Flags::INBOUNDS) { *self - Flags::NUSW } else { *self };
        shown.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
    }
}
