//! Progress on standard error: a bar on a terminal, and in a log a line now and then.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use eqfold::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::tell;

const BETWEEN_LINES: Duration = Duration::from_secs(30);

/// It leaves the terminal when it is dropped.
pub struct Bar {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Bar {
    pub fn new() -> Bar {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is well formed"));
        Bar { bar: bar.with_finish(ProgressFinish::AndClear), last_line: Mutex::new(Instant::now()) }
    }

    /// Takes the bar away while `print` runs.
    #[cfg(feature = "llvm")]
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Progress for Bar {
    fn start(&self, stage: &str, steps: usize) {
        self.bar.set_message(stage.to_owned());
        self.bar.set_length(steps as u64);
        self.bar.reset();
    }

    fn step(&self) {
        let Bar { bar, last_line } = self;
        bar.inc(1);
        let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
        if bar.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            *last_line = Instant::now();
            tell(format_args!("{}: {} of {}", bar.message(), bar.position(), bar.length().unwrap_or(0)));
        }
    }
}
