//! Terms as LLVM assembly, written without LLVM.

use crate::ir::eval::float_to_f64;
use crate::ir::{Constant, Endian, Flags, Id, Kind, Node, Op, Signature, Term, Type, low_bits, to_signed};

const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

pub fn type_name(ty: Type) -> String {
    let scalar = match (ty.kind, ty.bits) {
        (Kind::Int, bits) => &format!("i{bits}"),
        (Kind::BFloat, _) => "bfloat",
        (Kind::Float, 16) => "half",
        (Kind::Float, 32) => "float",
        (Kind::Float, _) => "double",
        (Kind::Ptr, _) => "ptr",
        (Kind::NullablePtr, _) => "ptr addrspace(1)",
    };
    if ty.is_vector() { format!("<{} x {scalar}>", ty.lanes) } else { scalar.to_owned() }
}

/// One lane of a constant, without its type.
pub fn lane(ty: Type, lane: Option<u128>) -> String {
    let Some(bits) = lane else { return "poison".to_owned() };
    match (ty.kind, ty.bits) {
        (Kind::Int, 1) => (bits == 1).to_string(),
        (Kind::Int, _) => to_signed(bits, ty.width()).to_string(),
        (Kind::BFloat, _) => format!("0xR{bits:04X}"),
        (Kind::Float, 16) => format!("0xH{bits:04X}"),
        // A float is written as a double, and converting a NaN would quieten it.
        (Kind::Float, 32) if f32::from_bits(bits as u32).is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & low_bits(23)) << 29)
        }
        (Kind::Float, 32) => format!("0x{:016X}", float_to_f64(ty.scalar(), bits).to_bits()),
        (Kind::Float, _) => format!("0x{bits:016X}"),
        _ if bits == 0 => "null".to_owned(),
        _ => format!("inttoptr (i{} {bits} to {})", ty.bits, type_name(ty.scalar())),
    }
}

/// A scalar or a vector with these lanes, without its type.
pub fn lanes(ty: Type, lanes: impl Iterator<Item = String>) -> String {
    if !ty.is_vector() {
        return lanes.collect();
    }
    format!(
        "<{}>",
        lanes.map(|lane| format!("{} {lane}", type_name(ty.scalar()))).collect::<Vec<_>>().join(", ")
    )
}

pub fn constant(constant: &Constant) -> String {
    lanes(constant.ty(), constant.lanes().map(|bits| lane(constant.ty(), bits)))
}

/// The lines that define `result` as `node`. Each operand is a type and a name, and `immediate` is
/// the value of the one that must be a constant.
pub fn instruction(
    result: &str,
    node: &Node,
    args: &[(Type, String)],
    immediate: Option<&Constant>,
) -> String {
    let (op, ty) = (node.op, type_name(node.ty));
    let typed = |index: usize| format!("{} {}", type_name(args[index].0), args[index].1);
    let all_typed = (0..args.len()).map(typed).collect::<Vec<_>>().join(", ");
    let (flags, first_immediate) = (node.flags, immediate.and_then(|bits| bits.lane(0)).unwrap_or(0));
    let text = match (op.signature(), op.intrinsic()) {
        (Signature::Overflow, Some(name)) => {
            let pair = format!("{{ {}, {ty} }}", type_name(args[0].0));
            let call = format!("  {result}.pair = call {pair} @llvm.{name}({all_typed})\n");
            return format!("{call}  {result} = extractvalue {pair} {result}.pair, 1\n");
        }
        (_, Some(name)) if matches!(op, Op::Abs | Op::Ctlz | Op::Cttz) => {
            format!("call {ty} @llvm.{name}({all_typed}, i1 {})", flags != Flags::NONE)
        }
        (_, Some(name)) => format!("call{flags} {ty} @llvm.{name}({all_typed})"),
        (Signature::Compare, _) => format!("icmp{flags} {op} {}, {}", typed(0), args[1].1),
        (Signature::FloatCompare, _) => {
            format!("fcmp{flags} {} {}, {}", FLOAT_PREDICATES[first_immediate as usize], typed(1), args[2].1)
        }
        (Signature::Int(2) | Signature::Float(2), _) => format!("{op}{flags} {}, {}", typed(0), args[1].1),
        (Signature::Extract | Signature::Insert, _) => format!("{op}element {all_typed}"),
        (Signature::Shuffle, _) => {
            let end = 2 * u128::from(args[0].0.lanes);
            let picks =
                immediate.into_iter().flat_map(Constant::lanes).map(|pick| pick.filter(|&pick| pick < end));
            let mask = constant(&Constant::from_lanes(args[2].0, picks));
            format!("shufflevector {}, {}, {} {mask}", typed(0), typed(1), type_name(args[2].0))
        }
        (Signature::PtrAdd, _) => format!("getelementptr{flags} i8, {all_typed}"),
        (Signature::Gep, _) => {
            format!("getelementptr{flags} [{first_immediate} x i8], {}, {}", typed(0), typed(1))
        }
        _ if op.is_cast() => format!("{op}{flags} {all_typed} to {ty}"),
        _ => format!("{op}{flags} {all_typed}"),
    };
    format!("  {result} = {text}\n")
}

/// The line that gives the byte order, and the width of the pointers in `term`.
pub fn data_layout(term: &Term, endian: Endian) -> String {
    let width = |kind| term.nodes().iter().find(|node| node.ty.kind == kind).map_or(64, |node| node.ty.bits);
    let order = if endian == Endian::Big { 'E' } else { 'e' };
    format!("target datalayout = \"{order}-p:{}:8-p1:{}:8\"", width(Kind::Ptr), width(Kind::NullablePtr))
}

/// A function of the inputs of `term` that assumes some conditions and returns `root`.
pub fn function(name: &str, term: &Term, root: Id, assumed: &[Id], defined: &[Id]) -> String {
    let operand = |id: Id| (term[id].ty, term.constant(id).map_or_else(|| format!("%v{id}"), constant));
    let (mut parameters, mut body) = (Vec::new(), String::new());
    let needed = term.cone(assumed.iter().copied().chain([root]));
    for (id, node) in term.iter() {
        if node.op == Op::Input {
            let attribute = if defined.contains(&id) { " noundef" } else { "" };
            parameters.push(format!("{}{attribute} %v{id}", type_name(node.ty)));
        } else if needed[usize::from(id)] && node.op != Op::Const {
            let args: Vec<_> = node.args().iter().copied().map(operand).collect();
            let immediate = node.op.immediate().and_then(|position| term.constant(node.arg(position)));
            body += &instruction(&operand(id).1, node, &args, immediate);
        }
    }
    for (index, &condition) in assumed.iter().enumerate() {
        let (ty, mut name) = operand(condition);
        if ty.is_vector() {
            body += &format!("  %all{index} = call i1 @llvm.vector.reduce.and({} {name})\n", type_name(ty));
            name = format!("%all{index}");
        }
        body += &format!("  call void @llvm.assume(i1 {name})\n");
    }
    let (ty, result) = (type_name(term[root].ty), operand(root).1);
    format!("define {ty} @{name}({}) {{\n{body}  ret {ty} {result}\n}}\n", parameters.join(", "))
}
