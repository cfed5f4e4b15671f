//! Equality saturation of one problem.

mod budget;

use std::sync::Arc;

pub use budget::{Budget, Effort};

use crate::extract::Solution;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub solution: Option<Arc<Solution>>,
}
