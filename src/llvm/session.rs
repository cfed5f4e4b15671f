//! The options that the command line and the plugin share, and what they set up.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, FromArgMatches};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::handle::Value;
use super::referee::Ruling;
use super::{Error, Module, Pass, Report, Rewritten, Settings};
use crate::cost::{Objective, Table};
use crate::ir::function::Function;
use crate::prove::{Solver, keep_proved, require_proofs};
use crate::rules::RuleSet;
use crate::{Change, Effort, Optimizer, Options};

#[derive(Args, Clone, Debug, Default)]
pub struct Config {
    /// The CPU to price code for [default: each function's target-cpu]
    #[arg(long)]
    pub cpu: Option<String>,
    /// What to make small [default: cycles, and code-size in optsize functions]
    #[arg(long)]
    pub cost: Option<Objective>,
    /// A cost table to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub cost_table: Option<PathBuf>,
    /// How hard to try
    #[arg(long, default_value = "default")]
    pub effort: Effort,
    /// Threads to use, which never changes the result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// More rules, from a file or a folder; a file replaces the built-in file of its name
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// Use those rules without proving them first
    #[arg(long, requires = "rules")]
    pub unchecked: bool,
    /// Prove each rewrite with z3, and make only those that are proved
    #[arg(long)]
    pub verify: bool,
    /// At --effort max, do not check the rewrites with llc and llvm-mca
    #[arg(long)]
    pub trust_costs: bool,
    /// Optimize only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    /// Leave this function alone; may be repeated
    #[arg(long, value_name = "NAME")]
    pub skip: Vec<String>,
    /// Stop after N rewrites, to find a faulty one by bisection
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Write the last rewrite that --limit allows as a standalone module, with @src and @tgt
    #[arg(long, value_name = "FILE", requires = "limit")]
    pub dump: Option<PathBuf>,
    /// See [`Settings::keep_going`].
    #[arg(skip)]
    pub keep_going: bool,
}

impl Config {
    /// Reads a pass's parameters, such as `effort=fast;skip=main`. Of two values for one option the last holds.
    pub fn from_parameters(parameters: &str) -> Result<Config, Error> {
        let command = Config::augment_args(clap::Command::new("eqfold"));
        let command = command.no_binary_name(true).disable_help_flag(true).args_override_self(true);
        let flags = parameters.split(';').map(str::trim).filter(|parameter| !parameter.is_empty());
        let matches = command.try_get_matches_from(flags.map(|parameter| format!("--{parameter}")));
        matches.and_then(|matches| Config::from_arg_matches(&matches)).map_err(|mistake| {
            let shown = mistake.to_string().replace("'--", "'");
            let lines =
                shown.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
            let words: Vec<_> = lines.flat_map(str::split_whitespace).skip(1).collect();
            Error::Parameters(words.join(" "))
        })
    }
}

/// Rules, costs and threads, ready for any number of modules.
pub struct Session {
    pub optimizer: Optimizer,
    /// Where the code generator has the last word: the optimizer whose versions compete with the first one's.
    rival: Option<Optimizer>,
    pub(super) settings: Settings,
    verify: bool,
    dump: Option<PathBuf>,
    pool: Option<ThreadPool>,
}

impl Session {
    /// With one thread, unless `config` asks for more.
    pub fn new(config: Config) -> Result<Session, Error> {
        let Config {
            cpu,
            cost,
            cost_table,
            effort,
            jobs,
            rules,
            unchecked,
            verify,
            trust_costs,
            only,
            skip,
            limit,
            dump,
            keep_going,
        } = config;
        let rules = RuleSet::with_files(&rules)?;
        let table = cost_table.as_deref().map(Table::read).transpose()?.map(Arc::new);
        let jobs = jobs.map_or(1, usize::from).min(crate::MOST_JOBS);
        let pool = (jobs > 1).then(|| ThreadPoolBuilder::new().num_threads(jobs).build()).transpose()?;
        if !unchecked && rules.sources.iter().any(|source| !source.built_in) {
            require_proofs(&rules, pool.as_ref())?;
        }
        let options = Options { effort, parallel: pool.is_some(), ..Options::default() };
        let rival = (effort == Effort::Max && !trust_costs)
            .then(|| Optimizer::new(rules.clone(), Options { effort: Effort::Default, ..options.clone() }));
        let optimizer = Optimizer::standard(rules, options).map_err(Error::Synthesis)?;
        Ok(Session {
            optimizer,
            rival,
            settings: Settings { objective: cost, cpu, table, only, skip, limit, keep_going },
            verify,
            dump,
            pool,
        })
    }

    /// Optimizes `module`, and tells `observer` of each rewrite.
    pub fn run(
        &self,
        module: &mut Module,
        mut observer: impl FnMut(&Rewritten<'_>),
    ) -> Result<Report, Error> {
        let mut last = None;
        let observer = &mut |rewritten: &Rewritten<'_>| {
            if self.dump.is_some() && Some(rewritten.number) == self.settings.limit {
                last = Some(rewritten.to_module());
            }
            observer(rewritten);
        };
        let mut report = Report::default();
        let functions = self.settings.choose(module, &mut report);
        let optimizers: Vec<&Optimizer> = [&self.optimizer].into_iter().chain(&self.rival).collect();
        let rulings = match self.rival {
            Some(_) => self.referee(module, &functions, &optimizers, &mut report)?,
            None => vec![Ruling::Optimize(0); functions.len()],
        };
        report.overruled = rulings.iter().filter(|&&ruling| ruling == Ruling::Keep).count();
        for (place, optimizer) in optimizers.into_iter().enumerate() {
            let won =
                functions.iter().zip(&rulings).filter(|&(_, &ruling)| ruling == Ruling::Optimize(place));
            let won = won.map(|(&function, _)| function).collect();
            self.optimize(optimizer, &self.settings, (module, won), &mut report, observer)?;
        }
        if let Some((path, text)) = self.dump.as_ref().zip(last) {
            crate::write_whole(path, text.as_bytes())
                .map_err(|cause| Error::Write(path.display().to_string(), cause))?;
        }
        Ok(report)
    }

    pub(super) fn optimize(
        &self,
        optimizer: &Optimizer,
        settings: &Settings,
        (module, functions): (&mut Module, Vec<Value>),
        report: &mut Report,
        observer: &mut dyn FnMut(&Rewritten<'_>),
    ) -> Result<(), Error> {
        let mut trouble = Ok(());
        let filter = |_: &str, function: &Function, changes: &mut Vec<Change>| match trouble {
            Ok(()) => trouble = keep_proved(function, changes, &Solver::default(), self.pool.as_ref()),
            Err(_) => changes.clear(),
        };
        let pass = Pass::new(optimizer, settings).in_pool(self.pool.as_ref()).with_observer(observer);
        if self.verify { pass.with_filter(filter) } else { pass }.run_on(module, functions, report)?;
        Ok(trouble?)
    }
}
