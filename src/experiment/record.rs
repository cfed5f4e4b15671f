//! What is kept of one module.

use std::collections::BTreeMap;
use std::{fmt, iter, ops};

use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::cost::UNIT;

/// A cost in hundredths, so that sums are exact. It is written in whole units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Amount(pub i64);

impl From<f64> for Amount {
    fn from(units: f64) -> Amount {
        Amount((units * f64::from(UNIT)).round() as i64)
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> f64 {
        amount.0 as f64 / f64::from(UNIT)
    }
}

impl Amount {
    /// As a share of `whole`, and nothing of nothing.
    pub fn share_of(self, whole: Amount) -> f64 {
        if whole.0 == 0 { 0.0 } else { self.0 as f64 / whole.0 as f64 }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.2}", f64::from(*self)))
    }
}

impl ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        self.0 += other.0;
    }
}

impl ops::Sub for Amount {
    type Output = Amount;

    fn sub(self, other: Amount) -> Amount {
        Amount(self.0 - other.0)
    }
}

impl iter::Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        Amount(amounts.map(|amount| amount.0).sum())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measures {
    /// By the target's cost model.
    pub cost: Amount,
    /// IR instructions.
    pub size: i64,
    /// By llvm-mca, after llc.
    pub cycles: Option<Amount>,
}

impl Measures {
    pub fn add(&mut self, other: Measures) {
        self.cost += other.cost;
        self.size += other.size;
        if let Some(cycles) = other.cycles {
            *self.cycles.get_or_insert_default() += cycles;
        }
    }

    pub fn minus(self, other: Measures) -> Measures {
        let cycles = self.cycles.zip(other.cycles).map(|(ours, theirs)| ours - theirs);
        Measures { cost: self.cost - other.cost, size: self.size - other.size, cycles }
    }
}

/// The rewrites that were committed in one function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub rewrites: u64,
    /// The rewrites that each rule had a part in.
    pub rules: BTreeMap<String, u64>,
    /// The first few, as `--diff` shows them.
    pub diffs: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    #[serde(flatten)]
    pub measures: Measures,
    #[serde(flatten)]
    pub changes: Changes,
}

/// A module without one group of rules.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ablated {
    /// The regions in which one of them matched.
    pub regions: u64,
    /// The functions that then measure otherwise.
    pub functions: BTreeMap<String, Measures>,
}

/// A module under one configuration.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// The pass's CPU time, on one thread and with nothing being counted.
    pub seconds: f64,
    /// The peak of a process that has read the module and run the pass.
    pub memory_kb: Option<u64>,
    pub functions: BTreeMap<String, Function>,
    pub search: Tally,
    /// Only for the groups that matched somewhere.
    pub ablation: BTreeMap<String, Ablated>,
}

impl Run {
    pub fn total(&self) -> Measures {
        let mut total = Measures::default();
        self.functions.values().for_each(|function| total.add(function.measures));
        total
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Measured(Box<Run>),
    Failed(String),
    /// The module is for another architecture than the target.
    Skipped,
}

impl Verdict {
    pub fn run(&self) -> Option<&Run> {
        if let Verdict::Measured(run) = self { Some(run) } else { None }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub module: String,
    /// One for each configuration. Those of one target are all measured, or none is.
    pub runs: Vec<Verdict>,
}
