//! `eqfold opt` beside `opt -passes=instcombine`, as a ratio of the time that each process takes.
//!
//! `cargo bench --bench instcombine -- MODULE...`; with no module, `examples/pixels.c` at `-O3`.

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

const RUNS: usize = 5;

fn time(program: &str, args: &[&str]) -> Result<Duration, Box<dyn Error>> {
    let start = Instant::now();
    let output = Command::new(program).args(args).output()?;
    if !output.status.success() {
        return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(start.elapsed())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let [example, out] = ["pixels.bc", "out.bc"].map(|name| folder.path().join(name).display().to_string());
    let mut modules: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if modules.is_empty() {
        time("clang-22", &["-O3", "-c", "-emit-llvm", "examples/pixels.c", "-o", &example])?;
        modules.push(example);
    }
    for effort in ["fast", "default"] {
        let (mut ours, mut peer) = (Duration::ZERO, Duration::ZERO);
        for module in &modules {
            let mut best = [Duration::MAX; 2];
            for _ in 0..RUNS {
                let eqfold = ["opt", module, "-o", &out, "--jobs", "1", "--effort", effort];
                best[0] = best[0].min(time(env!("CARGO_BIN_EXE_eqfold"), &eqfold)?);
                best[1] = best[1]
                    .min(time("opt-22", &[module, "-o", &out, "-passes=instcombine<no-verify-fixpoint>"])?);
            }
            (ours, peer) = (ours + best[0], peer + best[1]);
        }
        println!(
            "--effort {effort}: {:.2} times the time of opt ({ours:.1?}, {peer:.1?})",
            ours.as_secs_f64() / peer.as_secs_f64()
        );
    }
    Ok(())
}
