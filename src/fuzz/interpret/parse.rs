//! Reads the LLVM assembly that the generator and eqfold write, without the importer's help.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::program::{Action, Attributes, Block, Instruction, Label, Program, Register, Set, Statement};
use super::tokens::Tokens;
use crate::ir::eval::value_of;
use crate::ir::{Constant, Endian, Flags, Op, Signature, Type};

#[derive(Clone, Debug, thiserror::Error)]
#[error("the interpreter cannot read `{0}`")]
pub struct Unreadable(String);

/// What the interpreter needs of a data layout.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub endian: Endian,
    pub pointer_bits: u32,
}

impl Layout {
    pub fn of_module(text: &str) -> Layout {
        let line =
            text.lines().find_map(|line| line.strip_prefix("target datalayout = ")).unwrap_or_default();
        let mut parts = line.trim_matches('"').split('-');
        let endian = if parts.clone().any(|part| part == "E") { Endian::Big } else { Endian::Little };
        let pointer_bits = parts.find_map(|part| part.strip_prefix("p:")?.split(':').next()?.parse().ok());
        Layout { endian, pointer_bits: pointer_bits.unwrap_or(64) }
    }
}

/// The text of each function that a module defines.
pub fn functions(module: &str) -> impl Iterator<Item = &str> {
    let starts = module.match_indices("define ").filter(|&(at, _)| at == 0 || module[..at].ends_with('\n'));
    starts.filter_map(|(at, _)| Some(&module[at..at + module[at..].find("\n}")? + 2]))
}

impl Program {
    /// Reads one valid function, with one instruction on each line.
    pub fn parse(text: &str, layout: Layout) -> Result<Program, Unreadable> {
        let program = Program { endian: layout.endian, blocks: vec![Block::default()], ..Program::default() };
        let (names, labels) = Default::default();
        let mut parser = Parser { tokens: Tokens::new("", 0), program, names, labels, block: 0 };
        let mut rest = text;
        while !rest.is_empty() {
            let is_switch = rest.trim_start().starts_with("switch ");
            let (line, more) = rest.split_once(if is_switch { ']' } else { '\n' }).unwrap_or((rest, ""));
            parser.tokens = Tokens::new(line.split(';').next().unwrap_or(line), layout.pointer_bits);
            parser.line().ok_or_else(|| Unreadable(line.trim().to_owned()))?;
            rest = more;
        }
        Ok(parser.program)
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    program: Program,
    names: FxHashMap<&'a str, Register>,
    labels: FxHashMap<&'a str, Label>,
    block: Label,
}

fn add(registers: &mut Vec<Set>, set: Set) -> Register {
    registers.push(set);
    registers.len() - 1
}

impl<'a> Parser<'a> {
    fn register(&mut self, name: &'a str) -> Register {
        *self.names.entry(name).or_insert_with(|| add(&mut self.program.registers, Set::new()))
    }

    fn immediate(&mut self, ty: Type, bits: u128) -> Register {
        add(&mut self.program.registers, smallvec![value_of(&Constant::splat(ty, bits))])
    }

    fn label(&mut self, name: &'a str) -> Label {
        *self.labels.entry(name.trim_start_matches('%')).or_insert_with(|| {
            self.program.blocks.push(Block::default());
            self.program.blocks.len() - 1
        })
    }

    fn target(&mut self) -> Option<Label> {
        self.tokens.expect("label").and(self.tokens.word()).map(|name| self.label(name))
    }

    fn operand(&mut self, ty: Type) -> Option<Register> {
        match self.tokens.peek().starts_with('%') {
            true => self.tokens.word().map(|name| self.register(name)),
            false => self.tokens.constant(ty).map(|set| add(&mut self.program.registers, set)),
        }
    }

    fn typed(&mut self) -> Option<(Type, Register)> {
        let ty = self.tokens.ty()?;
        Some((ty, self.operand(ty)?))
    }

    /// Typed operands, up to one of the words that end them.
    fn list(&mut self) -> Option<(Vec<Type>, Vec<Register>)> {
        std::iter::from_fn(|| (!matches!(self.tokens.peek(), "" | ")" | "to")).then(|| self.typed()))
            .collect()
    }

    fn line(&mut self) -> Option<()> {
        let statement = match self.tokens.word().unwrap_or("}") {
            "}" => return Some(()),
            "define" => return self.header(),
            "unreachable" => Statement::Unreachable,
            "ret" if self.tokens.eat("void") => Statement::Return(None),
            "ret" => Statement::Return(Some(self.typed()?.1)),
            "br" if self.tokens.peek() == "label" => Statement::Jump(self.target()?),
            "br" => {
                let (condition, if_true, if_false) = (self.typed()?.1, self.target()?, self.target()?);
                Statement::Switch(condition, if_false, vec![(1, if_true)])
            }
            "switch" => {
                let (value, default, mut cases) = (self.typed()?.1, self.target()?, Vec::new());
                self.tokens.expect("[")?;
                while let Some(ty) = self.tokens.ty() {
                    cases.push((self.tokens.constant(ty)?[0].lanes[0].bits.value, self.target()?));
                }
                Statement::Switch(value, default, cases)
            }
            "store" => {
                let (value, address) = (self.typed()?.1, self.typed()?.1);
                self.program.blocks[self.block].statements.push(Statement::Observe(value));
                Statement::Observe(address)
            }
            "call" => {
                let callee = std::iter::from_fn(|| self.tokens.word()).find(|word| word.starts_with('@'))?;
                let (_, args) = self.tokens.expect("(").and(self.list())?;
                let operand = match args[..] {
                    [] => self.immediate(Type::BOOL, 0),
                    [only] => only,
                    _ => return None,
                };
                if callee == "@llvm.assume" {
                    Statement::Assume(operand)
                } else {
                    Statement::Observe(operand)
                }
            }
            name if name.ends_with(':') => {
                let name = name.trim_end_matches(':');
                if self.program.blocks[0].statements.is_empty() {
                    self.labels.insert(name, 0);
                }
                self.block = self.label(name);
                return Some(());
            }
            name => {
                let result = self.tokens.expect("=").map(|()| self.register(name))?;
                if self.tokens.eat("phi") {
                    return self.phi(result);
                }
                Statement::Define(result, self.instruction()?)
            }
        };
        self.program.blocks[self.block].statements.push(statement);
        Some(())
    }

    fn header(&mut self) -> Option<()> {
        while !self.tokens.word()?.starts_with('@') {}
        self.tokens.expect("(")?;
        while !self.tokens.eat(")") {
            let (ty, attributes, name) = (self.tokens.ty()?, self.tokens.attributes()?, self.tokens.word()?);
            let register = name.starts_with('%').then(|| self.register(name))?;
            self.program.parameters.push((register, ty, attributes));
        }
        Some(())
    }

    fn phi(&mut self, result: Register) -> Option<()> {
        let (ty, mut incoming) = (self.tokens.ty()?, Vec::new());
        while self.tokens.eat("[") {
            let (value, from) = (self.operand(ty)?, self.tokens.word()?);
            incoming.push((self.label(from), value));
            self.tokens.expect("]")?;
        }
        self.program.blocks[self.block].phis.push((result, incoming));
        Some(())
    }

    /// `{ T, C }`, the type of an overflow intrinsic, after its brace.
    fn pair_type(&mut self) -> Option<[Type; 2]> {
        let fields = [self.tokens.ty()?, self.tokens.ty()?];
        self.tokens.expect("}").map(|()| fields)
    }

    fn instruction(&mut self) -> Option<Instruction> {
        let (opcode, flags) = (self.tokens.word()?, self.tokens.flags());
        let make = |action, ty, args| {
            Some(Instruction { action, ty, flags, args, attributes: Attributes::default() })
        };
        match opcode {
            "call" => self.call(flags),
            "extractvalue" => {
                let fields = self.tokens.expect("{").and(self.pair_type())?;
                let (pair, index) = (self.operand(fields[0])?, self.tokens.number()? as usize);
                make(Action::Field(index), fields[index], vec![pair])
            }
            "icmp" => {
                let (predicate, (ty, a)) = (self.tokens.word()?, self.typed()?);
                let (op, b) = (Op::from_name(&predicate.replace('g', "l"))?, self.operand(ty)?);
                make(
                    Action::Apply(op),
                    ty.condition(),
                    if predicate.contains('g') { vec![b, a] } else { vec![a, b] },
                )
            }
            "fcmp" => {
                let name = self.tokens.word()?.replace("false", "never").replace("true", "always");
                let (predicate, (ty, a)) =
                    (self.immediate(Type::int(4), Op::float_predicate(&name)?), self.typed()?);
                make(Action::Apply(Op::FCmp), ty.condition(), vec![predicate, a, self.operand(ty)?])
            }
            "getelementptr" => {
                let (stride, (types, mut args)) = (self.tokens.stride()?, self.list()?);
                let [base, index] = types[..] else { return None };
                args.push(self.immediate(Type::int(base.width()), stride));
                make(Action::Apply(Op::Gep), base.with_lanes(base.lanes.max(index.lanes)), args)
            }
            _ => {
                let name = opcode.trim_end_matches("element").trim_end_matches("vector");
                let op = Op::from_name(name).or((name == "freeze").then_some(Op::Freeze))?;
                if matches!(op.signature(), Signature::Int(2) | Signature::Float(2)) {
                    let (ty, a) = self.typed()?;
                    return make(Action::Apply(op), ty, vec![a, self.operand(ty)?]);
                }
                let (types, args) = self.list()?;
                let ty = match op {
                    _ if op.is_cast() => self.tokens.expect("to").and(self.tokens.ty())?,
                    Op::Select => types[1],
                    Op::Extract => types[0].scalar(),
                    Op::Shuffle => types[0].with_lanes(types[2].lanes),
                    _ => types[0],
                };
                make(Action::Apply(op), ty, args)
            }
        }
    }

    fn call(&mut self, mut flags: Flags) -> Option<Instruction> {
        let attributes = self.tokens.attributes()?;
        let ty = if self.tokens.eat("{") { self.pair_type()?[0] } else { self.tokens.ty()? };
        let name = self.tokens.word()?.strip_prefix("@llvm.")?;
        let (_, mut args) = self.tokens.expect("(").and(self.list())?;
        let is_named = |op: &&Op| {
            let suffix = op.intrinsic().and_then(|own| name.strip_prefix(own));
            suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
        };
        let action = match Op::ALL.iter().find(is_named) {
            Some(&op) if op.signature() == Signature::Overflow => {
                Action::Pair(Op::from_name(&name[1..4])?, op)
            }
            Some(&op) => {
                if args.len() > op.arity() && self.program.registers[args.pop()?][0].lanes[0].bits.value == 1
                {
                    flags |= op.flags();
                }
                Action::Apply(op)
            }
            None if name.contains("tbl") || name.contains("tbx") => {
                Action::Table { has_fallback: name.contains("tbx") }
            }
            None => return None,
        };
        Some(Instruction { action, ty, flags, args, attributes })
    }
}
