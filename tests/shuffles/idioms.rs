//! Idioms that become intrinsics, which no solver here knows: each is run before and after.

use super::kernels::{ROOM, freestanding};
use super::{A57, N1, Target};

/// Code that makes `%r` of the type `result` from `%a` and `%b` of the type `operand`.
struct Case {
    operand: String,
    result: String,
    body: String,
    /// What it has to become. If this is empty, it must become no intrinsic.
    intrinsic: String,
}

fn vector(lanes: u32, bits: u32) -> String {
    format!("<{lanes} x i{bits}>")
}

/// A step is an operation and a constant, and each applies to the result of the one before.
fn narrowing(lanes: u32, bits: u32, steps: &[(&str, i64)], intrinsic: &str) -> Case {
    let (wide, narrow) = (vector(lanes, 2 * bits), vector(lanes, bits));
    let mut body = format!("%v0 = xor {wide} %a, zeroinitializer\n");
    for (at, (op, constant)) in steps.iter().enumerate() {
        let constant = format!("splat (i{} {constant})", 2 * bits);
        body += &match op.ends_with("min") || op.ends_with("max") {
            true => format!("%v{} = call {wide} @llvm.{op}({wide} %v{at}, {wide} {constant})\n", at + 1),
            false => format!("%v{} = {op} {wide} %v{at}, {constant}\n", at + 1),
        };
    }
    body += &format!("%r = trunc {wide} %v{} to {narrow}", steps.len());
    Case { operand: wide, result: narrow, body, intrinsic: intrinsic.into() }
}

fn narrowings(lanes: u32, bits: u32) -> Vec<Case> {
    let (top, half) = ((1 << bits) - 1, 1 << (bits - 1));
    let clamps: [(&[_], _, _, _); 3] = [
        (&[("smax", 0), ("smin", top)], "ashr", "add nsw", "su"),
        (&[("smin", half - 1), ("smax", -half)], "ashr", "add nsw", "s"),
        (&[("umin", top)], "lshr", "add nuw", "u"),
    ];
    let mut cases = vec![narrowing(lanes, bits, &[("add", 4), ("lshr", 3)], "vrshiftn")];
    for (clamp, shift, add, range) in clamps {
        let case =
            |first: &[_], name| narrowing(lanes, bits, &[first, clamp].concat(), &format!("{name}{range}."));
        cases.extend([
            case(&[], "vqmovn"),
            case(&[(shift, 3)], "vqshiftn"),
            // The `and` keeps the addition from wrapping.
            case(&[("and", !8), (add, 4), (shift, 3)], "vqrshiftn"),
            // This one wraps, and the instruction's own would not.
            case(&[("add", 4), (shift, 3)], "vqshiftn"),
        ]);
    }
    cases.push(narrowing(lanes, bits, &[("smax", 0), ("smin", top - 1)], ""));
    cases
}

fn averages(lanes: u32, bits: u32) -> Vec<Case> {
    let (ty, wide) = (vector(lanes, bits), vector(lanes, 2 * bits));
    let mut cases = Vec::new();
    for (sign, extension, shift) in [("u", "zext", "lshr"), ("s", "sext", "ashr")] {
        for (rounding, one, common, last) in [("", 0, "and", "add"), ("r", 1, "or", "sub")] {
            let extended = format!(
                "%x = {extension} {ty} %a to {wide}\n%y = {extension} {ty} %b to {wide}
                 %s = add {wide} %x, %y\n%t = add {wide} %s, splat (i{0} {one})
                 %h = lshr {wide} %t, splat (i{0} 1)\n%r = trunc {wide} %h to {ty}",
                2 * bits
            );
            let bitwise = format!(
                "%x = xor {ty} %a, %b\n%h = {shift} {ty} %x, splat (i{bits} 1)
                 %c = {common} {ty} %a, %b\n%r = {last} {ty} %c, %h"
            );
            let intrinsic = format!("v{rounding}hadd{sign}");
            let case =
                |body| Case { operand: ty.clone(), result: ty.clone(), body, intrinsic: intrinsic.clone() };
            cases.extend([extended, bitwise].map(case));
        }
    }
    cases
}

/// A loop that adds `addend` of `%a`, and then of `%b`, to a vector of `i{bits}`, of which `last` makes `%r`.
fn sum(operand: (u32, u32), bits: u32, addend: &str, last: &str, intrinsic: &str) -> Case {
    let (ty, wide) = (vector(operand.0, operand.1), vector(operand.0, bits));
    let body = format!(
        "br label %loop
         loop:
         %first = phi i1 [ true, %entry ], [ false, %loop ]
         %x = phi {ty} [ %a, %entry ], [ %b, %loop ]
         %sum = phi {wide} [ splat (i{bits} 1), %entry ], [ %next, %loop ]
         {addend} to {wide}
         %next = add {wide} %sum, %e
         br i1 %first, label %loop, label %exit
         exit:
         %r = {}",
        last.replace("NEXT", &format!("{wide} %next"))
    );
    Case { operand: ty, result: format!("i{bits}"), body, intrinsic: intrinsic.into() }
}

/// Each case runs on four stretches of bytes, in which lanes of every width lie on and around each bound.
fn compute_the_same(target: Target, emulator: &str, cases: &[Case]) {
    let (mut text, mut calls) = (String::new(), String::new());
    for (at, Case { operand, result, body, .. }) in cases.iter().enumerate() {
        text += &format!(
            "define void @f{at}(ptr %to, ptr %from) nounwind noinline {{\nentry:
             %a = load {operand}, ptr %from, align 1
             %second = getelementptr i8, ptr %from, i32 32
             %b = load {operand}, ptr %second, align 1
             {body}\nstore {result} %r, ptr %to, align 1\nret void\n}}\n"
        );
        for start in (0..ROOM).step_by(64) {
            let [to, from] = [("out", at * ROOM + start), ("in", start)]
                .map(|(name, offset)| format!("ptr getelementptr (i8, ptr @{name}, i32 {offset})"));
            calls += &format!("call void @f{at}({to}, {from})\n");
        }
    }
    let words: [u64; 8] =
        [u64::MAX, i64::MAX as u64, 0x7fff_ffff, 0x8000_0004, 0xff_0100_07fc, !0x7f, 0x7fff_8000, 12];
    let mut rng = fastrand::Rng::with_seed(1);
    let varied =
        (0..ROOM / 8).map(|at| if at % 4 == 3 { rng.u64(..) } else { words[at * 5 % 8] >> (at / 16) });
    let input: Vec<u8> = varied.flat_map(u64::to_le_bytes).collect();
    let before = freestanding(&text, &calls, &input, cases.len() * ROOM, target.triple.starts_with("arm"));
    let after = target.optimize(&before).0;
    let [old, new] = [&before, &after].map(|module| target.execute(module, emulator));
    for (at, case) in cases.iter().enumerate() {
        let function = after.split("\ndefine ").nth(at + 1).unwrap();
        let is_chosen = function.contains(&format!(".neon.{}", case.intrinsic));
        assert_eq!(is_chosen, !case.intrinsic.is_empty(), "{}\n{function}", case.intrinsic);
        assert_eq!(old[at * ROOM..][..ROOM], new[at * ROOM..][..ROOM], "{function}");
    }
}

#[test]
fn armv7_averages_rounds_and_saturates_in_one_instruction() {
    let of_type = |(lanes, bits)| narrowings(lanes, bits).into_iter().chain(averages(lanes, bits));
    let cases: Vec<Case> = [(8, 8), (16, 8), (4, 16), (2, 32)].into_iter().flat_map(of_type).collect();
    compute_the_same(A57, "qemu-arm", &cases);
}

#[test]
fn lanes_are_summed_in_pairs_where_only_the_total_is_used() {
    let total = |bits| format!("call i{bits} @llvm.vector.reduce.add(NEXT)");
    let counted = "%c = icmp sgt <16 x i8> %x, zeroinitializer\n%e = zext <16 x i1> %c";
    let cases = [
        sum((16, 8), 32, "%e = zext <16 x i8> %x", &total(32), "uaddlp"),
        sum((16, 8), 64, "%e = sext <16 x i8> %x", &total(64), "saddlp"),
        sum((16, 16), 32, "%e = sext <16 x i16> %x", &total(32), "saddlp"),
        sum(
            (16, 8),
            32,
            "%m = sext <16 x i8> %x to <16 x i16>\n%e = zext <16 x i16> %m",
            &total(32),
            "uaddlp",
        ),
        sum((16, 8), 32, counted, &total(32), "uaddlp"),
        sum((16, 8), 32, "%e = zext <16 x i8> %x", "call i32 @llvm.vector.reduce.xor(NEXT)", ""),
        sum(
            (16, 8),
            32,
            "%e = zext <16 x i8> %x",
            &format!("{}\nstore NEXT, ptr %to, align 1", total(32)),
            "",
        ),
    ];
    compute_the_same(N1, "qemu-aarch64", &cases);
}
