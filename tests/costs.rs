//! Cost tables, and what the models make of them.

use std::sync::Arc;

use eqfold::cost::tools::Tools;
use eqfold::cost::{
    Architecture, Cost, CostModel, Features, Form, Objective, Operation, Place, Site, Table, Target, UNIT,
    Variant, calibrate, estimate,
};
use eqfold::ir::function::Usage;
use eqfold::ir::{Constant, Endian, Node, Op, Term, Type};
use eqfold::region::Problem;
use eqfold::rules::{RuleSet, Terms};
use eqfold::{Optimizer, Options};

const CPUS: [(&str, &str); 10] = [
    ("aarch64", "generic"),
    ("aarch64", "neoverse-n1"),
    ("aarch64", "neoverse-v2"),
    ("aarch64", "cortex-a55"),
    ("aarch64", "apple-m1"),
    ("armv7", "cortex-a57"),
    ("armv7", "cortex-a9"),
    ("x86_64", "x86-64"),
    ("x86_64", "x86-64-v3"),
    ("x86_64", "znver3"),
];

const ADD: Form = Form::Operation(Op::Add, Variant::Plain);

fn target(triple: &str, cpu: &str) -> Target {
    let features = match (triple, cpu) {
        (_, "x86-64") => Features::SSE2,
        ("x86_64", _) => Features::SSE2 | Features::SSSE3 | Features::AVX2,
        _ => Features::NEON,
    };
    Target { features, ..Target::new(triple, cpu) }
}

fn model(triple: &str, cpu: &str) -> Box<dyn CostModel + Send> {
    target(triple, cpu).model(Objective::Cycles, None).unwrap()
}

fn terms(text: &str) -> Terms {
    RuleSet::load(Vec::new()).unwrap().parse_term(text).unwrap()
}

fn cost_at(costs: &dyn CostModel, text: &str, place: Place) -> Cost {
    let Terms { term, roots, .. } = terms(text);
    let site = |id| {
        let usage = if id == roots[0] { place.usage } else { Usage::Value };
        Some(Site { place: Place { usage, ..place }, block: 0, is_needed: id == roots[0] })
    };
    estimate(costs, &term, site).iter().sum()
}

fn cost(costs: &dyn CostModel, text: &str) -> Cost {
    cost_at(costs, text, Place::default())
}

fn table(rows: &str) -> Result<Table, String> {
    let text = format!("version = 1\narchitecture = \"aarch64\"\ncpu = \"mine\"\n{rows}");
    Table::parse("t.toml", &text).map_err(|error| error.to_string())
}

#[test]
fn each_built_in_table_is_its_cpus_and_is_written_as_it_is_read() {
    for (triple, cpu) in CPUS {
        let table = Table::built_in(&target(triple, cpu)).unwrap();
        assert_eq!((table.cpu.as_str(), Some(table.architecture)), (cpu, Architecture::of_triple(triple)));
        let text = table.to_string();
        assert_eq!(Table::parse(cpu, &text).unwrap().to_string(), text);
        assert_eq!(table.price(ADD, Type::int(32)).unwrap().instructions, 1, "{cpu}");
    }
}

#[test]
fn a_target_without_a_table_gets_the_default() {
    let chosen = |target: Target| Table::built_in(&target).map(|table| table.cpu.clone());
    assert_eq!(chosen(Target::new("arm64-apple-macosx", "cortex-x4")).unwrap(), "generic");
    assert_eq!(chosen(Target::new("thumbv7m-none-eabi", "")).unwrap(), "cortex-a57");
    assert_eq!(chosen(target("x86_64", "skylake")).unwrap(), "x86-64-v3");
    assert_eq!(chosen(Target::new("x86_64", "znver3")).unwrap(), "x86-64", "AVX2 is off");
    assert!(Target::new("riscv64", "").model(Objective::Cycles, None).unwrap().counts_ir());
}

#[test]
fn a_triple_gives_the_byte_order() {
    let order =
        ["aarch64_be-linux", "armebv7-linux", "aarch64-linux"].map(|triple| Target::new(triple, "").endian);
    assert_eq!(order, [Endian::Big, Endian::Big, Endian::Little]);
}

#[test]
fn line_ends_and_comments_change_nothing() {
    let text = "version = 1\narchitecture = 'arm'\ncpu = 'c'\n[operations]\nadd = '''\n2 0.5 1 4 i32\n'''\n";
    let messy =
        format!("\u{feff}{}", text.replace("i32\n", "\ti32 # a word\n\n").replace('\n', "\r\n").trim_end());
    assert_eq!(Table::parse("", &messy).unwrap().to_string(), Table::parse("", text).unwrap().to_string());
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let row = |line: &str| format!("[operations]\nadd = '''\n1 1 1 4 i8\n{line}\n'''");
    for (rows, error) in [
        (
            "[operations]\nadn = '1 1 1 4 i8'".into(),
            "t.toml:5: [operations] has no row `adn`; the nearest is `add`",
        ),
        ("[permute]".into(), "t.toml:4: unknown field `permute`"),
        (row("1 nan 1 4 i16"), "t.toml:7: the throughput, `nan`, is not a number from 0 to 2000"),
        (row("-1 1 1 4 i16"), "t.toml:7: the latency, `-1`, is not a number"),
        (row("2 2 2"), "t.toml:7: the byte count is missing"),
        (row("2 2 2 2"), "t.toml:7: the price names no type"),
        (row("2 1 1 4 i8"), "t.toml:7: `i8` has two prices"),
        (row("2 1 1 4 3xi8"), "t.toml:7: `3xi8` is not listed"),
    ] {
        let found = table(&rows).unwrap_err();
        assert!(found.starts_with(error), "{found}");
    }
    let newer = Table::parse("t.toml", "version = 2").unwrap_err().to_string();
    assert_eq!(newer, "t.toml:1: this is version 2 of the format, and eqfold reads version 1");
}

#[test]
fn a_users_table_decides_and_must_fit_the_target() {
    let table = Arc::new(table("[operations]\nadd = '30 10 1 4 i32'").unwrap());
    let costs = Target::new("aarch64", "").model(Objective::Cycles, Some(&table)).unwrap();
    assert!(cost(&*costs, "(add %x:i32 %y)") > 10 * cost(&*costs, "(sub %x:i32 %y)"));
    assert!(Target::new("x86_64", "").model(Objective::Cycles, Some(&table)).is_err());
}

#[test]
fn every_operation_costs_something_at_every_type() {
    let scalars = [1, 7, 8, 32, 64, 100, 128].map(Type::int).into_iter().chain([
        Type::float(16),
        Type::float(64),
        Type::PTR,
    ]);
    let types: Vec<Type> =
        scalars.flat_map(|ty| [0, 1, 3, 16, 256].map(|lanes| ty.with_lanes(lanes))).collect();
    let scalar_only = Target::new("armv6", "").model(Objective::CodeSize, None).unwrap();
    let models =
        [model("aarch64", "generic"), model("armv7", "cortex-a9"), model("x86_64", "znver3"), scalar_only];
    for (&op, &ty, &a) in Op::ALL[Op::Add as usize..].iter().flat_map(|op| {
        types.iter().flat_map(|ty| types.iter().map(move |a| (ty, a))).map(move |(ty, a)| (op, ty, a))
    }) {
        let (index, mask) = (Type::int(64), Type::int(32).with_lanes(ty.lanes));
        let lists = [
            [a, a, a],
            [a, ty, ty],
            [a, index, index],
            [a, a.scalar(), index],
            [a, a, mask],
            [Type::int(4), a, a],
        ];
        let Some(args) = lists.iter().map(|args| &args[..op.arity()]).find(|args| op.accepts(ty, args))
        else {
            continue;
        };
        for bits in [None, Some(0), Some(u128::MAX), Some(0x1234_5678_9abc)] {
            let mut term = Term::default();
            let mut operand =
                |(position, &ty): (usize, &Type)| match bits.filter(|_| position + 1 == args.len()) {
                    None if op.immediate() != Some(position) => term.push(Node::input(ty, position)),
                    bits => term.push_constant(Constant::splat(ty, bits.unwrap_or(1))),
                };
            let args: Vec<_> = args.iter().enumerate().map(&mut operand).collect();
            let root = term.push(Node::new(op, ty, &args));
            for costs in &models {
                let cost = costs.cost(&Operation::in_term(&term, root, Place::default()));
                assert!((1..=50_000 * UNIT).contains(&cost), "{term} at {ty} costs {cost}");
            }
        }
    }
}

#[test]
fn an_operand_that_fuses_is_cheap_but_not_free() {
    let costs = &*model("aarch64", "neoverse-n1");
    for (fused, alone) in [
        ("(add %x:i64 (shl %y 2))", "(add %x:i64 %y)"),
        ("(and %x:i32 (xor %y -1))", "(and %x:i32 %y)"),
        ("(mul (zext 4xi32 %x:4xi16) (zext 4xi32 %y:4xi16))", "(mul %x:4xi16 %y)"),
        ("(select (slt %x:i32 %y) %a:i32 %b)", "(slt %x:i32 %y)"),
    ] {
        let extra = cost(costs, fused).checked_sub(cost(costs, alone));
        assert!(extra.is_some_and(|extra| (1..UNIT / 10).contains(&extra)), "{fused}: {extra:?}");
    }
}

#[test]
fn constants_addresses_and_wide_types_cost_what_they_take() {
    let costs = &*model("aarch64", "neoverse-n1");
    let [in_loop, address] =
        [Place { in_loop: true, ..Place::default() }, Place { usage: Usage::Address, in_loop: false }];
    let of_constant =
        |place| cost_at(costs, "(add %x:i64 0x123456789)", place) - cost_at(costs, "(add %x:i64 %y)", place);
    assert_eq!(cost(costs, "(add %x:i64 4095)"), cost(costs, "(add %x:i64 %y)"));
    assert!(of_constant(Place::default()) > UNIT && of_constant(in_loop) < UNIT / 5);
    assert!(cost_at(costs, "(gep %p:ptr %i:i64 8)", address) < UNIT / 10);
    assert!(cost_at(costs, "(gep %p:ptr %i:i64 24)", address) > UNIT);
    assert!(cost_at(costs, "(add %x:16xi32 %y)", in_loop) > 3 * cost_at(costs, "(add %x:4xi32 %y)", in_loop));
    let without_neon = Target::new("armv7", "cortex-a57").model(Objective::Cycles, None).unwrap();
    assert!(
        cost(&*without_neon, "(add %x:16xi8 %y)")
            > 5 * cost(&*model("armv7", "cortex-a57"), "(add %x:16xi8 %y)")
    );
}

#[test]
fn a_detour_to_the_same_machine_code_is_no_cheaper() {
    for costs in [model("aarch64", "generic"), model("aarch64", "neoverse-n1"), model("armv7", "cortex-a57")]
    {
        for (direct, detour) in [
            ("(mul %x:i32 6)", "(mul (shl %x:i32 1) 3)"),
            ("(mul %x:i32 68)", "(shl (mul %x:i32 17) 2)"),
            ("(and (bitreverse %x:i32) 1)", "(trunc i1 (bitreverse %x:i32))"),
        ] {
            assert!(cost(&*costs, direct) <= cost(&*costs, detour), "{detour}");
        }
    }
}

#[test]
fn two_extractions_become_one_only_where_that_pays() {
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    let problem = Problem::from_terms(&terms("(fadd (extract %x:4xf32 1:i32) (extract %y:4xf32 1:i32))"));
    let result = |triple, cpu| {
        optimizer.solve(&problem, &*model(triple, cpu)).solution.map(|found| found.term[found.term.root()].op)
    };
    assert_eq!(result("aarch64", "neoverse-n1"), Some(Op::Extract));
    // ARMv7's scalar registers are the lanes of its vector registers.
    assert_eq!(result("armv7", "cortex-a9"), None);
}

#[test]
fn calibration_gives_the_shipped_prices() {
    let forms =
        [ADD, Form::Operation(Op::Select, Variant::Plain), Form::Operation(Op::ZExt, Variant::LoopFrom8)];
    let tools = Tools {
        triple: "aarch64-unknown-linux-gnu".into(),
        cpu: "neoverse-n1".into(),
        features: String::new(),
    };
    let measured = calibrate(Architecture::AArch64, &tools, forms.into_iter(), |_, _| {}).unwrap();
    let shipped = Table::built_in(&target("aarch64", "neoverse-n1")).unwrap();
    forms.iter().for_each(|&form| assert_eq!(measured.row(form), shipped.row(form)));
    let unknown = Tools { cpu: "neoverse-z9".into(), ..tools };
    let error = calibrate(Architecture::AArch64, &unknown, forms.into_iter(), |_, _| {}).unwrap_err();
    assert!(error.to_string().contains("'neoverse-z9' is not a recognized processor"), "{error}");
}

#[cfg(feature = "llvm")]
#[test]
fn the_cost_command_lists_instructions_beside_llvm_mca() {
    let run = |name: &str| {
        let args = [
            "cost",
            "tests/files/narrow.ll",
            "--target=aarch64-linux-gnu",
            "--cpu=neoverse-n1",
            "--only",
            name,
        ];
        std::process::Command::new(env!("CARGO_BIN_EXE_eqfold")).args(args).output().unwrap()
    };
    let listing = String::from_utf8(run("carried").stdout).unwrap();
    let first_word =
        |text| listing.lines().find(|line| line.contains(text)).unwrap().split_whitespace().next();
    assert!(
        listing.starts_with("@carried: ") && listing.contains("cycles on neoverse-n1; llvm-mca "),
        "{listing}"
    );
    assert_eq!([first_word("%next = add"), first_word("%a = load")], [Some("0.55"), Some("%a")]);
    let missing = run("absent");
    assert_eq!(String::from_utf8_lossy(&missing.stderr), "error: the module defines no function `absent`\n");
    assert!(!missing.status.success());
}
