//! A toy compiler for a machine whose multiplier is slow, with its own costs and one rule of its own:
//! `cargo run --example toy_compiler --no-default-features`.

use eqfold::cost::{Cost, CostModel, Operation, UNIT};
use eqfold::ir::{Constant, Id, Node, Op, Term, Type};
use eqfold::rules::{RuleSet, Source, Terms};
use eqfold::{Optimizer, Options, Simplified};

const WORD: Type = Type::int(16);
const OWN_RULES: &str = "(rule times-ten (mul ?x:i16 10) => (add (shl ?x 3) (shl ?x 1)))";

/// The machine's instructions, with their cycles.
const INSTRUCTIONS: [(Op, Cost); 4] = [(Op::Add, 1), (Op::Sub, 1), (Op::Shl, 1), (Op::Mul, 16)];

struct Machine;

impl CostModel for Machine {
    fn cost(&self, operation: &Operation<'_>) -> Cost {
        const LIBRARY_CALL: Cost = 100;
        let native = INSTRUCTIONS.iter().find(|(op, _)| *op == operation.op && operation.ty == WORD);
        match operation.op {
            Op::Freeze => 0,
            _ => UNIT * native.map_or(LIBRARY_CALL, |&(_, cycles)| cycles),
        }
    }
}

/// Reads an expression in reverse Polish notation.
fn parse(source: &str) -> Option<Terms> {
    let (mut term, mut names, mut stack) = (Term::default(), Vec::<String>::new(), Vec::new());
    let mut variables = Vec::new();
    for word in source.split_whitespace() {
        let operator =
            [("+", Op::Add), ("-", Op::Sub), ("*", Op::Mul)].into_iter().find(|(sign, _)| *sign == word);
        let value = if let Some((_, op)) = operator {
            let (right, left) = (stack.pop()?, stack.pop()?);
            term.push(Node::new(op, WORD, &[left, right]))
        } else if let Ok(number) = word.parse() {
            term.push_constant(Constant::splat(WORD, number))
        } else if let Some(known) = names.iter().position(|name| name == word) {
            variables[known]
        } else {
            variables.push(term.push(Node::input(WORD, names.len())));
            names.push(word.into());
            term.root()
        };
        stack.push(value);
    }
    Some(Terms { term, roots: vec![stack.pop()?], facts: Vec::new(), names })
}

/// Adds the instructions for `id` to `code`, and gives the operand that holds its value.
fn emit(best: &Simplified, id: Id, code: &mut Vec<String>) -> String {
    let node = &best.term[id];
    match (best.term.constant(id), node.op) {
        (Some(constant), _) => format!("#{constant}"),
        (_, Op::Input) => best.names[node.number()].clone(),
        // This machine has no undef.
        (_, Op::Freeze) => emit(best, node.arg(0), code),
        (_, op) => {
            let operands: Vec<_> = node.args().iter().map(|&arg| emit(best, arg, code)).collect();
            code.push(format!("{op} r{}, {}", code.len(), operands.join(", ")));
            format!("r{}", code.len() - 1)
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sources = Source::built_in();
    sources.push(Source::new("toy.rules", OWN_RULES));
    let optimizer = Optimizer::new(RuleSet::load(sources)?, Options::default());
    for source in ["x 10 * y + y -", "x 3 * x 5 * +"] {
        let best = optimizer.simplify(&parse(source).ok_or("an operand is missing")?, &Machine);
        let mut code = Vec::new();
        let result = emit(&best, best.root, &mut code);
        println!("; {source}\n{}\nret {result}\n", code.join("\n"));
        assert!(!code.iter().any(|line| line.starts_with("mul")));
    }
    Ok(())
}
