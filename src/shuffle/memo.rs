//! What has been worked out for one machine. Unrolled code repeats its shuffles, and so does each round.

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::lone::Lone;
use super::sequence::{Request, Sequence};
use crate::cost::Price;

/// A table starts afresh at this size, so that a machine that lives long does not grow.
const MOST_ENTRIES: usize = 4096;

#[derive(Debug, Default)]
pub struct Memo {
    pub(super) prices: Answers<Lone, Price>,
    pub(super) sequences: Answers<Request, Option<Arc<Sequence>>>,
}

/// A copy is empty, since the copy of a machine may be given another table or objective.
impl Clone for Memo {
    fn clone(&self) -> Memo {
        Memo::default()
    }
}

#[derive(Debug)]
pub struct Answers<Q, A>(Mutex<FxHashMap<Q, A>>);

impl<Q, A> Default for Answers<Q, A> {
    fn default() -> Self {
        Answers(Mutex::default())
    }
}

impl<Q: Eq + Hash, A: Clone> Answers<Q, A> {
    pub fn get(&self, question: Q, find: impl FnOnce(&Q) -> A) -> A {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = known().get(&question) {
            return answer.clone();
        }
        let (answer, mut known) = (find(&question), known());
        if known.len() == MOST_ENTRIES {
            known.clear();
        }
        known.insert(question, answer.clone());
        answer
    }
}
