//! `eqfold simplify`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use eqfold::cost::{Objective, Target, units};
use eqfold::rules::RuleSet;
use eqfold::{Effort, Optimizer, Options};

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// An s-expression such as `(sub (add %x:i32 %y) %y)`, then any number of `:given CONDITION`
    #[arg(required = true, allow_negative_numbers = true)]
    term: Vec<String>,
    /// The target triple [default: none, which counts instructions]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU to price the term for
    #[arg(long, default_value = "generic", requires = "target")]
    cpu: String,
    /// What to make cheaper
    #[arg(long, value_enum, default_value_t)]
    cost: Objective,
    /// How hard to try
    #[arg(long, value_enum, default_value_t)]
    effort: Effort,
    /// A rule file or folder. A file replaces the built-in file of its name, or adds
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// Use those rules without proving them first
    #[arg(long, requires = "rules")]
    unchecked: bool,
    /// Also show the costs and the rules used
    #[arg(long)]
    diff: bool,
}

pub fn run(args: Args) -> Outcome {
    let options = Options { effort: args.effort, ..Options::default() };
    let optimizer = Optimizer::standard(RuleSet::with_files(&args.rules)?, options)?;
    if !args.unchecked {
        eqfold::prove::require_proofs(&optimizer.rules, None)?;
    }
    let terms = optimizer.rules.parse_term(&args.term.join(" "))?;
    let target = match &args.target {
        #[cfg(feature = "llvm")]
        Some(triple) => eqfold::llvm::named_target(triple, &args.cpu)?,
        triple => Target::new(triple.as_deref().unwrap_or_default(), &args.cpu),
    };
    let costs = target.model(args.cost, None)?;
    let result = optimizer.simplify(&terms, &*costs);
    optimizer.check_solver()?;
    let mut out = io::stdout().lock();
    writeln!(out, "{result}")?;
    if let Some((before, after)) = result.costs.filter(|_| args.diff) {
        writeln!(out, "; cost {} -> {}", units(before), units(after))?;
        result.rules.iter().try_for_each(|&rule| writeln!(out, "; {}", optimizer.rules.cite(rule)))?;
    }
    Ok(ExitCode::SUCCESS)
}
