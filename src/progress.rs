/// Hears how long work goes, from any thread.
pub trait Progress: Sync {
    /// A stage of so many steps begins, and the one before it is over.
    fn start(&self, stage: &str, steps: usize);
    fn step(&self);
}
