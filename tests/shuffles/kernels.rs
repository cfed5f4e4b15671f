//! Random shuffle kernels, and a program that prints what each computes.

use std::fmt::Write;

use fastrand::Rng;

/// The bytes that a kernel may read, and those that it may write.
pub const ROOM: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Byte {
    Input(usize),
    Zero,
    Poison,
}

#[derive(Clone)]
struct Value {
    name: String,
    lane: &'static str,
    bytes: Vec<Byte>,
}

fn lane_size(lane: &str) -> usize {
    match lane {
        "i8" => 1,
        "i16" => 2,
        "i32" | "float" => 4,
        _ => 8,
    }
}

impl Value {
    fn lanes(&self) -> usize {
        self.bytes.len() / lane_size(self.lane)
    }

    fn ty(&self) -> String {
        format!("<{} x {}>", self.lanes(), self.lane)
    }

    fn typed(&self) -> String {
        format!("{} {}", self.ty(), self.name)
    }

    fn like(&self, name: &str, byte: Byte) -> Value {
        Value { name: name.into(), lane: self.lane, bytes: vec![byte; self.bytes.len()] }
    }
}

pub struct Kernel {
    inputs: Vec<Value>,
    body: String,
    outputs: Vec<Value>,
}

/// The mask of a random `zip`, `uzp`, `trn`, `ext` or `rev`, which moves lanes in groups.
fn permute(rng: &mut Rng, lanes: usize) -> Vec<Option<usize>> {
    let group = 1 << rng.u32(0..lanes.ilog2());
    let (n, kind, part) = (lanes / group, rng.usize(0..5), rng.usize(0..2));
    let start = rng.usize(1..n);
    let from = |to: usize| {
        [
            part * n / 2 + to / 2 + to % 2 * n,
            2 * to + part,
            to - to % 2 + part + to % 2 * n,
            to + start,
            to ^ 1,
        ][kind]
    };
    (0..lanes).map(|to| Some(from(to / group) * group + to % group)).collect()
}

fn scatter(rng: &mut Rng, lanes: usize, sources: usize) -> Vec<Option<usize>> {
    (0..lanes).map(|_| Some(rng.usize(0..sources))).collect()
}

impl Kernel {
    fn new(count: usize, lane: &'static str, size: usize) -> Kernel {
        let input = |at: usize| Value {
            name: format!("%in{at}"),
            lane,
            bytes: (at * size..(at + 1) * size).map(Byte::Input).collect(),
        };
        Kernel { inputs: (0..count).map(input).collect(), body: String::new(), outputs: Vec::new() }
    }

    fn emit(&mut self, text: String, lane: &'static str, bytes: Vec<Byte>) -> Value {
        let name = format!("%t{}", self.body.len());
        writeln!(self.body, "  {name} = {text}").unwrap();
        Value { name, lane, bytes }
    }

    fn shuffle(&mut self, a: &Value, b: &Value, mask: &[Option<usize>]) -> Value {
        let (size, pool) = (lane_size(a.lane), [&a.bytes[..], &b.bytes].concat());
        let bytes = mask
            .iter()
            .flat_map(|from| (0..size).map(|at| from.map_or(Byte::Poison, |from| pool[from * size + at])));
        let lanes: Vec<_> =
            mask.iter().map(|from| from.map_or("i32 poison".into(), |from| format!("i32 {from}"))).collect();
        let text = format!(
            "shufflevector {}, {}, <{} x i32> <{}>",
            a.typed(),
            b.typed(),
            mask.len(),
            lanes.join(", ")
        );
        self.emit(text, a.lane, bytes.collect())
    }

    fn cast(&mut self, value: &Value, lane: &'static str) -> Value {
        let cast = Value { lane, ..value.clone() };
        self.emit(format!("bitcast {} to {}", value.typed(), cast.ty()), lane, cast.bytes)
    }

    /// A vector of the inputs' lanes with these numbers, built lane by lane.
    fn gather(&mut self, lanes: &[usize]) -> Value {
        let (first, mut result) = (self.inputs[0].clone(), self.inputs[0].like("poison", Byte::Poison));
        let (size, count) = (lane_size(first.lane), first.lanes());
        for (to, from) in lanes.iter().enumerate() {
            let source = self.inputs[from / count].clone();
            let lane = self.emit(
                format!("extractelement {}, i32 {}", source.typed(), from % count),
                first.lane,
                Vec::new(),
            );
            let mut bytes = result.bytes.clone();
            bytes[to * size..][..size].copy_from_slice(&source.bytes[from % count * size..][..size]);
            result = self.emit(
                format!("insertelement {}, {} {}, i32 {to}", result.typed(), first.lane, lane.name),
                first.lane,
                bytes,
            );
        }
        result
    }

    /// A `tbl`, a `tbx` or ARMv7's like of them, in all inputs but the first.
    fn look_up(rng: &mut Rng, is_arm: bool) -> Kernel {
        let (tables, keeps, size) = (rng.usize(1..=4), rng.bool(), if is_arm { 8 } else { 16 });
        let mut kernel = Kernel::new(1 + tables, "i8", size);
        let indices = if rng.bool() { permute(rng, size) } else { scatter(rng, size, (tables + 1) * size) };
        let byte = |(to, &index): (usize, &usize)| match index < tables * size {
            true => Byte::Input(size + index),
            false if keeps => Byte::Input(to),
            false => Byte::Zero,
        };
        let bytes = indices.iter().flatten().enumerate().map(byte).collect();
        let indices: Vec<_> = indices.iter().flatten().map(|index| format!("i8 {index}")).collect();
        let operands: Vec<_> = kernel.inputs[usize::from(!keeps)..].iter().map(Value::typed).collect();
        let (family, kind) =
            (if is_arm { "arm.neon.vtb" } else { "aarch64.neon.tb" }, if keeps { 'x' } else { 'l' });
        let (ty, operands, indices) = (kernel.inputs[0].ty(), operands.join(", "), indices.join(", "));
        let call = format!("call {ty} @llvm.{family}{kind}{tables}({operands}, {ty} <{indices}>)");
        kernel.outputs = vec![kernel.emit(call, "i8", bytes)];
        kernel
    }

    /// The inputs as rows of `stride` lanes, column by column: a transpose or an interleave.
    fn regroup(rng: &mut Rng, lane: &'static str, size: usize) -> Kernel {
        let (count, lanes) = ([2, 3, 4, 8][rng.usize(0..4)], size / lane_size(lane));
        let (mut kernel, stride) = (Kernel::new(count, lane, size), if rng.bool() { count } else { lanes });
        let order: Vec<usize> =
            (0..stride).flat_map(|column| (column..count * lanes).step_by(stride)).collect();
        kernel.outputs = order.chunks(lanes).map(|lanes| kernel.gather(lanes)).collect();
        kernel
    }

    /// One shuffle that interleaves six or eight runs.
    fn interleave(rng: &mut Rng, lane: &'static str, size: usize) -> Kernel {
        let (factor, run) = (6 + 2 * rng.usize(0..2), size / lane_size(lane));
        let mut kernel = Kernel::new(2, lane, 4 * size);
        let mask: Vec<_> = (0..factor * run).map(|to| Some(to % factor * run + to / factor)).collect();
        kernel.outputs = vec![kernel.shuffle(&kernel.inputs[0].clone(), &kernel.inputs[1].clone(), &mask)];
        kernel
    }

    /// A few permutes, one after the other, with changes of lane width between them.
    fn chain(&mut self, rng: &mut Rng, other: &Value) -> Value {
        let mut value = self.inputs[0].clone();
        for _ in 0..rng.usize(1..=3) {
            let lane = if rng.bool() { value.lane } else { ["i8", "i16", "i32"][rng.usize(0..3)] };
            let other = if rng.u8(0..3) == 0 { value.clone() } else { other.clone() };
            let (a, b) = (self.cast(&value, lane), self.cast(&other, lane));
            value = self.shuffle(&a, &b, &permute(rng, a.lanes()));
        }
        value
    }

    pub fn random(rng: &mut Rng, is_arm: bool) -> Kernel {
        let size = [8, 16, 16][rng.usize(0..3)];
        let lane = ["i8", "i8", "i16", "i16", "i32", "float", "i64"][rng.usize(0..6 + size / 16)];
        let kind = rng.usize(0..12);
        let input_size = if kind == 8 {
            [8, 16, 32, 40][rng.usize(size / 16 * usize::from(lane == "i64")..4)]
        } else {
            size
        };
        let mut kernel = Kernel::new(2, lane, input_size);
        let (a, b) = (kernel.inputs[0].clone(), kernel.inputs[1].clone());
        let (lanes, zero) = (a.lanes(), a.like("zeroinitializer", Byte::Zero));
        kernel.outputs = match kind {
            0 => vec![kernel.shuffle(&a, &b, &scatter(rng, lanes, 2 * lanes))],
            1 => vec![kernel.shuffle(&a, &zero, &scatter(rng, lanes, lanes + 1))],
            2 | 3 => vec![kernel.chain(rng, &b)],
            4 => vec![kernel.chain(rng, &zero)],
            5 => vec![kernel.chain(rng, &b), kernel.chain(rng, &b)],
            6 | 7 => {
                let (first, second) = (permute(rng, lanes), permute(rng, lanes));
                let from = |from: &Option<usize>| {
                    from.and_then(|from| first.get(from).copied().unwrap_or(Some(from)))
                };
                let mask: Vec<_> =
                    second.iter().map(from).map(|from| from.filter(|_| kind == 6 || rng.bool())).collect();
                vec![kernel.shuffle(&a, &b, &mask)]
            }
            8 => {
                let result = [size, 32][rng.usize(0..2)] / lane_size(lane);
                vec![kernel.shuffle(&a, &b, &scatter(rng, result, 2 * lanes))]
            }
            9 => return Kernel::look_up(rng, is_arm),
            10 => return Kernel::regroup(rng, lane, size),
            _ => return Kernel::interleave(rng, lane, size),
        };
        kernel
    }

    /// What it writes.
    pub fn expected(&self) -> Vec<Byte> {
        self.outputs.iter().flat_map(|output| output.bytes.clone()).collect()
    }

    /// `void name(ptr to, ptr from, i32 count)`. It shuffles in a loop, in a line, or in a function that it calls.
    fn write(&self, name: &str, text: &mut String) -> std::fmt::Result {
        let mut loads = String::new();
        for (at, input) in self.inputs.iter().enumerate() {
            writeln!(loads, "  %from{at} = getelementptr i8, ptr %source, i32 {}", at * input.bytes.len())?;
            writeln!(loads, "  {} = load {}, ptr %from{at}, align 1", input.name, input.ty())?;
        }
        let (mut stores, mut offset) = (String::new(), 0);
        for (at, output) in self.outputs.iter().enumerate() {
            writeln!(
                stores,
                "  %to{at} = getelementptr i8, ptr %to, i32 {offset}\n  store {}, ptr %to{at}, align 1",
                output.typed()
            )?;
            offset += output.bytes.len();
        }
        let mut body = self.body.clone();
        if let (true, [output]) = (name.starts_with("call"), &self.outputs[..]) {
            let parameters = self.inputs.iter().map(Value::typed).collect::<Vec<_>>().join(", ");
            writeln!(
                text,
                "define {} @{name}.leaf({parameters}) nounwind {{\n{body}  ret {}\n}}",
                output.ty(),
                output.typed()
            )?;
            body = format!("  {} = call {} @{name}.leaf({parameters})\n", output.name, output.ty());
        }
        writeln!(
            text,
            "define void @{name}(ptr %to, ptr %from, i32 %count) nounwind {{\nentry:\n  br label %body\nbody:"
        )?;
        let (step, exit) = match name.starts_with("loop") {
            true => ("phi i32 [ 0, %entry ], [ %next, %body ]", "i1 %again, label %body, label %exit"),
            false => ("sub i32 %count, 1", "label %exit"),
        };
        writeln!(
            text,
            "  %step = {step}\n  %source = getelementptr i8, ptr %from, i32 %step\n{loads}{body}{stores}"
        )?;
        writeln!(
            text,
            "  %next = add i32 %step, 1\n  %again = icmp ult i32 %next, %count\n  br {exit}\nexit:\n  ret void\n}}"
        )
    }
}

/// The value of an input byte. No two are equal, and none is zero.
pub fn input(at: usize) -> u8 {
    (at * 7 % 255 + 1) as u8
}

/// A module that writes [`ROOM`] bytes for each kernel.
pub fn program(kernels: &[Kernel], is_arm: bool) -> String {
    let (mut text, mut calls, size) = (String::new(), String::new(), kernels.len() * ROOM);
    for (at, kernel) in kernels.iter().enumerate() {
        let name = format!("{}{at}", ["loop", "line", "call"][at % 3]);
        kernel.write(&name, &mut text).unwrap();
        writeln!(
            calls,
            "  call void @{name}(ptr getelementptr (i8, ptr @out, i32 {}), ptr @in, i32 1)",
            at * ROOM
        )
        .unwrap();
    }
    freestanding(&text, &calls, &Vec::from_iter((0..ROOM).map(input)), size, is_arm)
}

/// A module that needs no C library. It makes `calls`, and writes `size` bytes of `@out` to its standard output.
pub fn freestanding(text: &str, calls: &str, input: &[u8], size: usize, is_arm: bool) -> String {
    let (word, registers, write, exit) = match is_arm {
        true => ("i32", "={r0},{r7},{r0},{r1},{r2}", 4, 1),
        false => ("i64", "={x0},{x8},{x0},{x1},{x2}", 64, 93),
    };
    let system = |number, first| {
        format!(
            "  call {word} asm sideeffect \"svc 0\", \"{registers},~{{memory}}\"({word} {number}, {word} {first}, ptr @out, {word} {size})\n"
        )
    };
    let bytes: String = input.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let data =
        format!("@in = global [{ROOM} x i8] c\"{bytes}\"\n@out = global [{size} x i8] zeroinitializer\n");
    format!(
        "{data}{text}define void @_start() nounwind {{\n{calls}{}{}  unreachable\n}}\n",
        system(write, 1),
        system(exit, 0)
    )
}
