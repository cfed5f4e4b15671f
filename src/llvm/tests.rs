//! Import and commit, apart from any rule.

use std::fmt::Write;

use super::Module;
use super::commit::Commit;
use super::import::{Snapshot, Tables, import};
use crate::ir::function::{Edit, Exit, Function, Origin, Replacement, Usage};
use crate::ir::{Constant, Id, Node, Op, Term, Type};

fn parse(text: &str) -> Module {
    Module::parse("test", text.into(), None).unwrap_or_else(|error| panic!("{error}"))
}

fn snapshots(module: &Module) -> Vec<Snapshot> {
    module.functions().map(|function| import(function, &mut Tables::default())).collect()
}

fn name(snapshot: &Snapshot, id: Id) -> Option<String> {
    let (value, function) = (snapshot.values[usize::from(id)], &snapshot.function);
    let is_spelled = function.values[id].op == Op::Input || function.info(id).origin == Origin::Instruction;
    is_spelled.then(|| if value.name().is_empty() { value.text() } else { format!("%{}", value.name()) })
}

/// A line for each named value, with what is known of it.
fn listing(text: &str) -> String {
    let mut out = String::new();
    for snapshot in &snapshots(&parse(text)) {
        let function = &snapshot.function;
        writeln!(out, "@{}", snapshot.handle.name()).unwrap();
        for (id, node) in function.values.iter() {
            let (Some(own), info) = (name(snapshot, id), function.info(id)) else { continue };
            let mut line = format!("  {own}: {}", node.ty);
            if node.op != Op::Input {
                let operand = |at| name(snapshot, at).filter(|_| at != id);
                line += &format!(" = {}", function.values.display(id, &operand));
            }
            let notes = [
                (info.uses > 1).then(|| format!("{} uses", info.uses)),
                (info.usage != Usage::Value).then(|| format!("{:?}", info.usage)),
                info.well_defined.then(|| "well defined".into()),
                function.range(id).map(|(first, last)| format!("{first:#x} to {last:#x}")),
                function.thawed(id).and_then(|id| Some(format!("freezes {}", name(snapshot, id)?))),
                function.phi(id).map(|phi| format!("{} incoming", phi.incoming.len())),
            ];
            writeln!(out, "{}", notes.into_iter().flatten().fold(line, |line, note| line + ", " + &note))
                .unwrap();
        }
    }
    out
}

/// An edit that spells the instruction `root` anew.
fn rebuild(function: &Function, root: Id) -> Edit {
    fn copy(function: &Function, id: Id, is_open: bool, term: &mut Term) -> Id {
        let node = function.values[id];
        if node.op == Op::Const || is_open || function.info(id).origin == Origin::Part {
            let args: Vec<_> = node.args().iter().map(|&arg| copy(function, arg, false, term)).collect();
            let mut args = args.into_iter();
            return term.push_copy(&function.values, id, |_| args.next().unwrap());
        }
        term.push(Node::input(node.ty, id.into()))
    }
    let mut term = Term::default();
    copy(function, root, true, &mut term);
    edit(root, term)
}

fn edit(root: Id, term: Term) -> Edit {
    Edit::new(root, Replacement::Term(term))
}

/// The text after the edits, and which of them were made.
fn commit(text: &str, edits: impl Fn(&Snapshot) -> Vec<Edit>) -> (String, Vec<bool>) {
    let (module, mut made) = (parse(text), Vec::new());
    for snapshot in &snapshots(&module) {
        let mut commit = Commit::new(snapshot);
        made.extend(edits(snapshot).iter().map(|edit| commit.stage(edit)));
        commit.finish();
    }
    assert_eq!(module.verify(), Ok(()));
    (module.to_string(), made)
}

fn find(snapshot: &Snapshot, wanted: &str) -> Id {
    let ids = snapshot.function.values.iter().map(|(id, _)| id);
    ids.rev().find(|&id| name(snapshot, id).is_some_and(|name| name == wanted)).unwrap()
}

fn value(snapshot: &Snapshot, wanted: &str) -> Term {
    let (id, mut term) = (find(snapshot, wanted), Term::default());
    term.push(Node::input(snapshot.function.values[id].ty, id.into()));
    term
}

fn constant(constant: Constant) -> Term {
    let mut term = Term::default();
    term.push_constant(constant);
    term
}

#[test]
fn geps_become_offsets() {
    insta::assert_snapshot!(listing(include_str!("../../tests/import/geps.ll")));
}

#[test]
fn inputs_keep_their_promises() {
    insta::assert_snapshot!(listing(include_str!("../../tests/import/inputs.ll")));
}

#[test]
fn every_operation_is_rebuilt_as_it_was() {
    let text = include_str!("../../tests/import/operations.ll");
    let seen = std::cell::RefCell::new(Vec::new());
    let (after, made) = commit(text, |Snapshot { function, .. }| {
        seen.borrow_mut().extend(function.values.nodes().iter().map(|node| node.op));
        let roots = function.values.iter().filter(|(_, node)| !node.args().is_empty());
        roots.rev().map(|(root, _)| rebuild(function, root)).collect()
    });
    assert!(made.iter().all(|&made| made));
    assert_eq!(after, parse(text).to_string());
    let missing: Vec<_> =
        Op::ALL[Op::Add as usize..].iter().filter(|op| !seen.borrow().contains(op)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn exits_list_their_successors_in_order() {
    let module = parse(
        "define void @f(i1 %c, i8 %x) {
           br i1 %c, label %yes, label %no
         no: ret void
         yes: switch i8 %x, label %no [i8 -1, label %yes  i8 3, label %no]
         }",
    );
    let blocks = &snapshots(&module)[0].function.blocks;
    assert_eq!(
        blocks.iter().map(|block| &block.successors[..]).collect::<Vec<_>>(),
        [&[1, 2][..], &[2, 1, 2], &[]]
    );
    assert!(matches!(&blocks[1].exit, Exit::Switch(_, cases) if cases == &[255, 3]));
}

const CHAIN: &str = "define i8 @f(i8 %x) { %a = add i8 %x, 0  %b = or i8 %a, 0  ret i8 %b }";

#[test]
fn a_replacement_that_is_itself_replaced_is_followed() {
    for order in [[0, 1], [1, 0]] {
        let (after, _) = commit(CHAIN, |s| {
            let edits = [edit(find(s, "%a"), value(s, "%x")), edit(find(s, "%b"), value(s, "%a"))];
            order.map(|index| edits[index].clone()).into()
        });
        assert!(after.contains("{\n  ret i8 %x\n}"), "{after}");
    }
}

#[test]
fn a_rewired_instruction_is_not_replaced() {
    let (after, made) = commit(CHAIN, |s| {
        let frozen = Edit {
            frozen: vec![find(s, "%x")],
            rewired: vec![find(s, "%a")],
            ..edit(find(s, "%b"), value(s, "%a"))
        };
        vec![frozen, edit(find(s, "%a"), value(s, "%x"))]
    });
    assert_eq!(made, [true, false]);
    assert!(after.contains("%1 = freeze i8 %x\n  %a = add i8 %1, 0\n  ret i8 %a"), "{after}");
}

#[test]
fn an_ill_typed_edit_is_refused() {
    let (after, made) = commit(CHAIN, |s| vec![edit(find(s, "%b"), constant(Constant::bool(true)))]);
    assert_eq!((after, made), (parse(CHAIN).to_string(), vec![false]));
}

#[test]
fn an_expression_changes_on_all_edges_from_its_block() {
    let text = "@g = global i8 0
        define i64 @f(i1 %c) {
        entry: br i1 %c, label %end, label %end
        end: %p = phi i64 [ptrtoint (ptr @g to i64), %entry], [ptrtoint (ptr @g to i64), %entry]
          ret i64 %p
        }";
    let first = |s: &Snapshot| *s.sites.keys().min().unwrap();
    let (after, _) = commit(text, |s| vec![edit(first(s), constant(Constant::splat(Type::int(64), 7)))]);
    assert!(after.contains("[ 7, %entry ], [ 7, %entry ]"), "{after}");
}

#[test]
fn a_new_phi_takes_its_place_beside_the_old() {
    let text = "define i8 @f(i1 %c, i8 %x) {
        entry: br i1 %c, label %side, label %end
        side: br label %end
        end: %p = phi i8 [0, %entry], [1, %side]
          %r = mul i8 %p, %x
          ret i8 %r
        }";
    let (after, _) = commit(text, |s| {
        let incoming = vec![(1, value(s, "%x")), (0, constant(Constant::splat(Type::int(8), 0)))];
        let replacement =
            Replacement::Phi { block: s.function.info(find(s, "%p")).block, incoming, then: None };
        vec![Edit { replacement, ..edit(find(s, "%r"), Term::default()) }]
    });
    assert!(
        after.contains("\n  %r = phi i8 [ %x, %side ], [ 0, %entry ]\n  ret i8 %r") && !after.contains("%p"),
        "{after}"
    );
}

#[test]
fn what_replaces_a_phi_comes_before_its_uses_at_the_head_of_the_block() {
    let text = "define i8 @f(i1 %c, i8 %x) {
        entry: br i1 %c, label %side, label %end
        side: br label %end
        end: %p = phi i8 [0, %entry], [%x, %side]
          %q = phi i8 [1, %entry], [%x, %side]
          %r = phi i8 [2, %entry], [%x, %side]
          %s = mul i8 %p, %q
          ret i8 %s
        }";
    for (order, expected) in [([0, 1], [true, false]), ([1, 0], [true, true])] {
        let (_, made) = commit(text, |s| {
            let doubled = |root, from| {
                let mut term = value(s, from);
                term.push(Node::new(Op::Add, Type::int(8), &[term.root(); 2]));
                Edit { frozen: vec![find(s, from)], ..edit(find(s, root), term) }
            };
            let edits = [doubled("%p", "%q"), doubled("%q", "%r")];
            order.map(|index| edits[index].clone()).into()
        });
        assert_eq!(made, expected);
    }
}
