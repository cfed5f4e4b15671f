//! z3 in a subprocess.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use super::formula::Expr;
use super::search::Model;
use super::smtlib::name;

/// Ends each reply.
const END: &str = "end-of-reply";
/// Stops a query whose work z3 fails to count.
const BACKSTOP_MILLISECONDS: u32 = 120_000;
const PREAMBLE: &str = "(set-option :rewriter.hi_fp_unspecified true)\n";

/// The program that decides what is too large to try in full: z3, or one that speaks its dialect.
#[derive(Clone, Debug)]
pub struct Solver(pub PathBuf);

impl Default for Solver {
    fn default() -> Solver {
        Solver("z3".into())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot run the SMT solver `{}`: {cause}; is z3 installed?", program.display())]
    Start { program: PathBuf, cause: io::Error },
    #[error("the SMT solver stopped answering: {0}")]
    Lost(#[from] io::Error),
    #[error("unexpected reply from the SMT solver: {0}")]
    Reply(String),
}

pub(super) enum Reply {
    Unsatisfiable,
    Satisfiable(Model),
    Unknown,
}

pub(super) struct Session {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// In z3's resource units, which count steps rather than time.
    pub spent: u64,
}

impl Session {
    pub fn start(Solver(program): &Solver) -> Result<Session, SolverError> {
        let mut command = Command::new(program);
        command.args(["-in", "-smt2"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process =
            command.spawn().map_err(|cause| SolverError::Start { program: program.clone(), cause })?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let mut session = Session { process, input, output: BufReader::new(output), spent: 0 };
        write!(session.input, "(set-option :timeout {BACKSTOP_MILLISECONDS})\n{PREAMBLE}")?;
        Ok(session)
    }

    fn ask(&mut self, commands: &str) -> Result<String, SolverError> {
        self.input.write_all(format!("{commands}(echo \"{END}\")\n").as_bytes())?;
        let mut reply = String::new();
        while !reply.trim_end().ends_with(END) {
            if self.output.read_line(&mut reply)? == 0 {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
        }
        Ok(reply.trim_end().trim_end_matches(END).trim().to_owned())
    }

    /// Runs a script that ends with its question, spending at most `limit`.
    pub fn solve(&mut self, script: &str, variables: &[Expr], limit: u64) -> Result<Reply, SolverError> {
        let limit = limit.clamp(1, u32::MAX.into());
        let answer =
            self.ask(&format!("(push)\n(set-option :rlimit {limit})\n{script}(set-option :rlimit 0)\n"))?;
        let reply = match answer.as_str() {
            "unsat" => Reply::Unsatisfiable,
            "sat" => Reply::Satisfiable(self.model(variables)?),
            "unknown" => Reply::Unknown,
            _ if answer.contains("resource limit") || answer.contains("canceled") => Reply::Unknown,
            _ => return Err(SolverError::Reply(answer)),
        };
        let total = self.ask("(pop)\n(get-info :rlimit)\n")?;
        let count = total.strip_prefix("(:rlimit ").and_then(|rest| rest.strip_suffix(')')?.parse().ok());
        self.spent = count.ok_or(SolverError::Reply(total))?;
        Ok(reply)
    }

    fn model(&mut self, variables: &[Expr]) -> Result<Model, SolverError> {
        let questions: String =
            variables.iter().map(|&expr| format!("(eval {} :completion true)\n", name(expr))).collect();
        let reply = self.ask(&questions)?;
        let value = |word: &str| match word.split_at_checked(2)? {
            ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
            ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
            _ => word.parse::<bool>().ok().map(u128::from),
        };
        let values: Option<Vec<u128>> = reply.split_whitespace().map(value).collect();
        Ok(Model(variables.iter().copied().zip(values.ok_or(SolverError::Reply(reply))?).collect()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Either fails only if the process has already ended.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
