//! Writes the LLVM IR of a probe.

use std::fmt::Write;

use crate::ir::{Op, Signature, Type, low_bits};

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    name: String,
}

impl Value {
    pub fn constant(ty: Type, bits: u128) -> Value {
        let bits = bits & low_bits(ty.width());
        let name = if ty.is_vector() { format!("splat (i{} {bits})", ty.bits) } else { bits.to_string() };
        Value { ty, name }
    }

    pub fn lanes(lane: Type, lanes: impl Iterator<Item = usize>) -> Value {
        let lanes: Vec<_> = lanes.map(|bits| format!("{lane} {bits}")).collect();
        Value { ty: lane.with_lanes(lanes.len() as u16), name: format!("<{}>", lanes.join(", ")) }
    }

    fn typed(&self) -> String {
        format!("{} {}", spell(self.ty), self.name)
    }
}

fn spell(ty: Type) -> String {
    let lane = match (ty.is_float(), ty.bits) {
        (true, 16) => "half".into(),
        (true, 32) => "float".into(),
        (true, _) => "double".into(),
        (false, bits) => format!("i{bits}"),
    };
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes) } else { lane }
}

fn list(values: &[&Value]) -> String {
    values.iter().map(|value| value.typed()).collect::<Vec<_>>().join(", ")
}

/// The instructions to be timed.
#[derive(Clone, Debug, Default)]
pub struct Code {
    inputs: Vec<Type>,
    body: String,
    results: Vec<Value>,
    /// A probe stands in a loop unless this is set, so that its constants are made elsewhere.
    pub straight: bool,
}

impl Code {
    /// The name of the block that is timed. It ends with an empty `asm` statement.
    pub const BLOCK: &str = "%probe";

    pub fn input(&mut self, ty: Type) -> Value {
        self.inputs.push(ty);
        Value { ty, name: format!("%in{}", self.inputs.len() - 1) }
    }

    /// The freeze stops LLVM from moving a cheap last step into the blocks that use it.
    pub fn keep(&mut self, result: Value) {
        let result = self.op(Op::Freeze, result.ty, &[&result]);
        self.results.push(result);
    }

    fn emit(&mut self, ty: Type, instruction: String) -> Value {
        let name = format!("%v{}", self.body.len());
        let _ = writeln!(self.body, "  {name} = {instruction}");
        Value { ty, name }
    }

    pub fn call(&mut self, intrinsic: &str, ty: Type, args: &[&Value]) -> Value {
        self.emit(ty, format!("call {} @llvm.{intrinsic}({})", spell(ty), list(args)))
    }

    /// Has a vector constant made in the timed block.
    pub fn pinned(&mut self, constant: &Value) -> Value {
        let floats = Type::float(32).with_lanes((constant.ty.total_bits() / 32) as u16);
        let view = self.op(Op::Bitcast, floats, &[constant]);
        self.call("arithmetic.fence", floats, &[&view])
    }

    /// Any operation but those on pointers. `fcmp` is `olt`.
    pub fn op(&mut self, op: Op, ty: Type, args: &[&Value]) -> Value {
        let binary = |name: &str| format!("{name} {}, {}", args[0].typed(), args[1].name);
        let instruction = match (op.signature(), op.intrinsic()) {
            (Signature::Overflow, Some(name)) => {
                let pair = format!("{{{}, {}}}", spell(args[0].ty), spell(ty));
                let both = self.emit(ty, format!("call {pair} @llvm.{name}({})", list(args)));
                format!("extractvalue {pair} {}, 1", both.name)
            }
            (_, Some(name)) if matches!(op, Op::Abs | Op::Ctlz | Op::Cttz) => {
                return self.call(name, ty, &[args[0], &Value::constant(Type::BOOL, 0)]);
            }
            (_, Some(name)) => return self.call(name, ty, args),
            (Signature::Compare, _) => binary(&format!("icmp {op}")),
            (Signature::FloatCompare, _) => binary("fcmp olt"),
            (Signature::Int(2) | Signature::Float(2), _) => binary(op.name()),
            (Signature::Extract | Signature::Insert, _) => format!("{op}element {}", list(args)),
            (Signature::Shuffle, _) => format!("shufflevector {}", list(args)),
            _ if op.is_cast() => format!("{op} {} to {}", args[0].typed(), spell(ty)),
            _ => format!("{op} {}", list(args)),
        };
        self.emit(ty, instruction)
    }

    pub fn binary(&mut self, op: Op, a: &Value, b: &Value) -> Value {
        let compares = matches!(op.signature(), Signature::Compare | Signature::FloatCompare);
        self.op(op, if compares { a.ty.condition() } else { a.ty }, &[a, b])
    }

    pub fn with_constant(&mut self, op: Op, a: &Value, bits: u128) -> Value {
        self.binary(op, a, &Value::constant(a.ty, bits))
    }

    /// `op` on new inputs, all of type `operands`.
    pub fn on_inputs(&mut self, op: Op, ty: Type, operands: Type) -> Value {
        let count = if op == Op::FCmp { 2 } else { op.arity() };
        let inputs: Vec<_> = (0..count).map(|_| self.input(operands)).collect();
        self.op(op, ty, &inputs.iter().collect::<Vec<_>>())
    }

    pub fn shuffle(&mut self, a: &Value, b: &Value, mask: impl Iterator<Item = usize>) -> Value {
        let mask = Value::lanes(Type::int(32), mask);
        self.op(Op::Shuffle, a.ty.with_lanes(mask.ty.lanes), &[a, b, &mask])
    }

    /// A function in which operands reach the timed block, and results leave it, in registers.
    /// `callbr` ends a block with no instruction, and its two successors keep results from sinking.
    pub fn function(&self, name: &str) -> String {
        let (mut parameters, mut phis) = (String::new(), String::new());
        for (index, ty) in self.inputs.iter().map(|&ty| spell(ty)).enumerate() {
            if self.straight {
                let _ = write!(parameters, ", {ty} %in{index}");
            } else {
                let _ = write!(parameters, ", {ty} %first{index}, {ty} %next{index}");
                let _ =
                    writeln!(phis, "  %in{index} = phi {ty} [%first{index}, %entry], [%next{index}, %latch]");
            }
        }
        let fork = |a: &str, b: &str| {
            format!("  callbr void asm sideeffect \"\", \"!i\"() to label {a} [label {b}]\n")
        };
        let stores = |place: &str| -> String {
            self.results
                .iter()
                .map(|result| format!("  store volatile {}, ptr {place}\n", result.typed()))
                .collect()
        };
        let again = if self.straight { "ret void" } else { "br label %probe" };
        format!(
            "define void @{name}(ptr %p, ptr %q{parameters}) nounwind {{\nentry:\n{}probe:\n{phis}{}{}\
             latch:\n{}  {again}\nexit:\n{}  ret void\nskip:\n  ret void\n}}\n",
            fork(Code::BLOCK, "%skip"),
            self.body,
            fork("%latch", "%exit"),
            stores("%p"),
            stores("%q"),
        )
    }
}
