//! Terms as text that is no longer than they are, however much of them is shared.

use std::collections::BTreeMap;

use crate::ir::{Id, Term};

/// As [`Term::display`], but an operation with several uses is written once: `(mul $1 $1) where $1 = (not %x)`.
pub fn with_sharing(term: &Term, root: Id, name: &dyn Fn(Id) -> Option<String>) -> String {
    let (mut uses, mut waiting) = (BTreeMap::<Id, usize>::new(), term[root].args().to_vec());
    while let Some(id) = waiting.pop() {
        if !term[id].args().is_empty() && name(id).is_none() {
            let count = uses.entry(id).or_default();
            *count += 1;
            waiting.extend(term[id].args().iter().filter(|_| *count == 1));
        }
    }
    let shared: Vec<Id> = uses.into_iter().filter(|&(_, count)| count > 1).map(|(id, _)| id).collect();
    let label = |id: Id| shared.binary_search(&id).ok().map(|place| format!("${}", place + 1));
    let show =
        |top: Id| term.display(top, &|id| label(id).filter(|_| id != top).or_else(|| name(id))).to_string();
    let definitions: Vec<_> =
        shared.iter().zip(1..).map(|(&id, number)| format!("${number} = {}", show(id))).collect();
    match definitions.is_empty() {
        true => show(root),
        false => format!("{} where {}", show(root), definitions.join(", ")),
    }
}

#[test]
fn a_chain_of_squares_is_written_once() {
    use crate::ir::{Node, Op, Type};
    let (mut term, ty) = (Term::default(), Type::int(8));
    let input = term.push(Node::input(ty, 0));
    let powers: Vec<Id> = (0..100).map(|_| term.push(Node::new(Op::Mul, ty, &[term.root(); 2]))).collect();
    let show = |id| with_sharing(&term, id, &|id| (id == input).then(|| "%x".to_owned()));
    assert_eq!(show(powers[2]), "(mul $2 $2) where $1 = (mul %x %x), $2 = (mul $1 $1)");
    assert_eq!(show(powers[99]).matches("mul").count(), 100);
}
