//! Single shuffles, and the instructions that they become.

use super::{A57, N1, Target, passes, run};

/// `uzp2` and then `uzp1`.
const TWO_STEPS: [i32; 8] = [8, 10, 12, 14, 9, 13, 1, 5];
const SCATTERED: [i32; 8] = [3, 9, 1, 14, 6, 6, 11, 0];

/// A negative lane is poison.
fn mask(lanes: &[i32]) -> String {
    let lane = |&lane: &i32| if lane < 0 { "i32 poison".into() } else { format!("i32 {lane}") };
    format!("<{} x i32> <{}>", lanes.len(), lanes.iter().map(lane).collect::<Vec<_>>().join(", "))
}

fn leaf(lanes: &[i32], second: &str, attributes: &str) -> String {
    let (ty, mask) = (format!("<{} x i{}>", lanes.len(), 128 / lanes.len()), mask(lanes));
    format!(
        "define {ty} @f({ty} %a, {ty} noundef %b) {attributes} {{
           %r = shufflevector {ty} %a, {ty} {second}, {mask}
           ret {ty} %r
         }}"
    )
}

/// A loop that loads `%a` of type `from`, and stores the `%r` of type `to` that `body` makes.
fn looped(from: &str, body: &str, to: &str) -> String {
    format!(
        "define void @f(ptr %p, i64 %n) {{
         entry:
           br label %loop
         loop:
           %i = phi i64 [ 0, %entry ], [ %next, %loop ]
           %at = getelementptr [128 x i8], ptr %p, i64 %i
           %a = load {from}, ptr %at
           {body}
           store {to} %r, ptr %at
           %next = add i64 %i, 1
           %again = icmp ult i64 %next, %n
           br i1 %again, label %loop, label %exit
         exit:
           ret void
         }}"
    )
}

/// The mnemonics of the optimized module, without those of returns.
fn instructions(target: Target, module: &str) -> String {
    let (assembly, _) = passes(&mut target.llc(), &target.optimize(module).0);
    let lines = std::str::from_utf8(&assembly).unwrap().lines().filter_map(|line| line.strip_prefix('\t'));
    let words =
        lines.filter_map(|line| line.split('\t').next()).filter(|word| word.starts_with(char::is_alphabetic));
    words.filter(|word| !["ret", "bx"].contains(word)).collect::<Vec<_>>().join(" ")
}

#[test]
fn two_permutes_beat_a_look_up_and_are_named() {
    let module = leaf(&TWO_STEPS, "%b", "");
    assert_eq!(instructions(N1, &module), "uzp2 uzp1");
    assert!(N1.optimize(&module).1.contains("by uzp2.16, uzp1.16"));
}

#[test]
fn a_look_up_stays_in_a_busy_loop() {
    let body = format!(
        "%b = mul <8 x i16> %a, %a\n%r = shufflevector <8 x i16> %a, <8 x i16> %b, {}",
        mask(&TWO_STEPS)
    );
    let found = instructions(N1, &looped("<8 x i16>", &body, "<8 x i16>"));
    assert!(found.contains("tbl") && !found.contains("uzp"), "{found}");
}

#[test]
fn a_network_that_repeats_is_still_chosen_and_frozen_for_its_own_place() {
    let first = leaf(&TWO_STEPS, "%b", "").replace("@f", "@first").replacen("%a", "noundef %a", 1);
    let body = format!(
        "%b = mul <8 x i16> %a, %a\n%r = shufflevector <8 x i16> %a, <8 x i16> %b, {}",
        mask(&TWO_STEPS)
    );
    let last = |module: &str| {
        N1.optimize(module).0.split_once("@f(").unwrap().1.split_once("\n}").unwrap().0.to_owned()
    };
    for second in [leaf(&TWO_STEPS, "%b", ""), looped("<8 x i16>", &body, "<8 x i16>")] {
        assert_eq!(last(&format!("{first}\n{second}")), last(&second));
    }
}

#[test]
fn only_what_may_be_poison_is_frozen() {
    let (module, _) = N1.optimize(&leaf(&TWO_STEPS, "%b", ""));
    assert!(module.contains("freeze <8 x i16> %a") && !module.contains("freeze <8 x i16> %b"), "{module}");
}

#[test]
fn armv7_keeps_lanes_out_of_core_registers() {
    let found = instructions(A57, &leaf(&SCATTERED, "%b", ""));
    assert!(found.contains("vtbl.8") && !found.contains("vmov.u16"), "{found}");
}

#[test]
fn poison_lanes_are_filled() {
    assert_eq!(instructions(A57, &leaf(&[-1, 8, 2, -1, 4, 12, 6, 14], "%b", "")), "vtrn.16");
}

#[test]
fn lanes_move_at_a_wider_width() {
    assert_eq!(instructions(A57, &leaf(&[2, 3, 0, 1, 6, 7, 4, 5], "%b", "")), "vrev64.32");
}

#[test]
fn zeros_come_from_a_shift() {
    assert_eq!(instructions(N1, &leaf(&[8, 0, 1, 2, 8, 4, 5, 6], "zeroinitializer", "")), "shl");
}

#[test]
fn a_shift_inserts_into_another_vector() {
    let module = leaf(&[0, 8, 9, 10, 4, 12, 13, 14], "%b", "");
    assert_eq!(instructions(N1, &module), "sli");
    assert!(N1.optimize(&module).1.contains("by sli64"));
    assert_eq!(instructions(N1, &leaf(&[9, 10, 11, 3, 13, 14, 15, 7], "%b", "")), "sri");
}

#[test]
fn a_narrowing_shift_is_a_step() {
    let module = format!(
        "define <8 x i8> @f(<16 x i8> %a) {{
           %r = shufflevector <16 x i8> %a, <16 x i8> poison, {}
           ret <8 x i8> %r
         }}",
        mask(&[1, 2, 5, 6, 9, 10, 13, 14])
    );
    assert_eq!(instructions(N1, &module), "shrn");
    assert_eq!(instructions(A57, &module), "vshrn.i32");
}

#[test]
fn a_zip_with_zeros_is_a_widening() {
    let zipped = |lanes: [i32; 8]| leaf(&lanes, "zeroinitializer", "");
    assert_eq!(instructions(N1, &zipped([0, 8, 1, 8, 2, 8, 3, 8])), "ushll");
    assert_eq!(instructions(N1, &zipped([8, 4, 8, 5, 8, 6, 8, 7])), "shll2");
    assert_eq!(instructions(A57, &zipped([4, 8, 5, 8, 6, 8, 7, 8])), "vmovl.u16");
}

#[test]
fn a_mask_clears_what_a_permute_leaves() {
    assert_eq!(instructions(N1, &leaf(&[3, 8, 8, 0, 7, 8, 8, 4], "zeroinitializer", "")), "rev64 movi and");
}

#[test]
fn armv7_makes_each_half_where_the_result_is_wanted() {
    assert_eq!(instructions(A57, &leaf(&[1, 2, 3, 0, 5, 6, 7, 4], "%b", "")), "vext.16 vext.16");
}

#[test]
fn lanes_that_stay_or_become_zero_are_left_to_an_and() {
    let module = leaf(&[0, 8, 8, 3, 4, 8, 6, 8], "zeroinitializer", "");
    assert!([N1, A57].iter().all(|&target| !instructions(target, &module).contains("tbl")));
}

#[test]
fn a_chain_of_inserts_stays_one_permute() {
    let link = |to: usize| {
        let (from, last) = (to / 8 * 4 + to % 4, if to == 0 { "poison".into() } else { format!("%v{to}") });
        format!(
            "%e{to} = extractelement <16 x i8> %a, i64 {from}
             %v{} = insertelement <16 x i8> {last}, i8 %e{to}, i64 {to}\n",
            to + 1
        )
    };
    let chain: String = (0..16).map(link).collect();
    let module = format!("define <16 x i8> @f(<16 x i8> %a) {{\n{chain}ret <16 x i8> %v16\n}}");
    assert_eq!(instructions(N1, &module), "zip1");
}

#[test]
fn both_results_of_one_instruction_are_paid_once() {
    let ty = "<8 x i16>";
    let [low, high] = [[0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]].map(|lanes| mask(&lanes));
    let module = format!(
        "define {ty} @f({ty} %a, {ty} %b) {{
           %low = shufflevector {ty} %a, {ty} %b, {low}
           %high = shufflevector {ty} %a, {ty} %b, {high}
           %r = mul {ty} %low, %high
           ret {ty} %r
         }}"
    );
    assert_eq!(instructions(A57, &module), "vtrn.32 vmul.i16");
}

#[test]
fn a_transpose_is_chosen_whole() {
    let columns: Vec<i32> = (0..64).map(|lane| lane % 8 * 8 + lane / 8).collect();
    let body = format!(
        "%t = shufflevector <64 x i16> %a, <64 x i16> poison, {}\n%r = add <64 x i16> %t, %a",
        mask(&columns)
    );
    let found = instructions(N1, &looped("<64 x i16>", &body, "<64 x i16>"));
    let permutes: usize = ["zip", "uzp", "trn"].map(|name| found.matches(name).count()).iter().sum();
    assert!(permutes == 24 && !found.contains("tbl"), "{found}");
}

#[test]
fn masks_of_ld3_and_st3_are_kept() {
    let field: Vec<i32> = (0..16).map(|lane| 3 * lane + 1).collect();
    let structures: Vec<i32> = (0..48).map(|lane| lane % 3 * 16 + lane / 3).collect();
    for (lanes, instruction) in [(field, "ld3"), (structures, "st3")] {
        let body = format!("%r = shufflevector <48 x i8> %a, <48 x i8> poison, {}", mask(&lanes));
        let module = looped("<48 x i8>", &body, &format!("<{} x i8>", lanes.len()));
        assert!([N1, A57].iter().all(|&target| instructions(target, &module).contains(instruction)));
    }
}

#[test]
fn a_six_way_interleave_becomes_zips_and_st3() {
    let structures: Vec<i32> = (0..96).map(|lane| lane % 6 * 16 + lane / 6).collect();
    let body = format!("%r = shufflevector <96 x i8> %a, <96 x i8> poison, {}", mask(&structures));
    let found = instructions(N1, &looped("<96 x i8>", &body, "<96 x i8>"));
    assert_eq!(["zip", "st3", "tbl"].map(|name| found.matches(name).count()), [6, 2, 0], "{found}");
}

#[test]
fn a_constant_tbl_is_read_as_a_shuffle() {
    let indices = (0..16).map(|lane| format!("i8 {}", lane ^ 3)).collect::<Vec<_>>().join(", ");
    let module = format!(
        "define <16 x i8> @f(<16 x i8> %a) {{
           %r = call <16 x i8> @llvm.aarch64.neon.tbl1(<16 x i8> %a, <16 x i8> <{indices}>)
           ret <16 x i8> %r
         }}"
    );
    assert_eq!(instructions(N1, &module), "rev32");
}

#[test]
fn a_constant_pshufb_is_read_as_a_shuffle() {
    let module = |last: i8| {
        let indices = (0..15).map(|lane| format!("i8 {lane}, ")).collect::<String>();
        format!(
            "define i8 @f(<16 x i8> %a) {{
               %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> <{indices}i8 {last}>)
               %lane = extractelement <16 x i8> %r, i64 15
               ret i8 %lane
             }}"
        )
    };
    let zen = Target { triple: "x86_64-linux-gnu", cpu: "znver3" };
    assert!(zen.optimize(&module(-1)).0.contains("ret i8 0"));
    let (low_bits_count, _) = zen.optimize(&module(16 + 3));
    assert!(
        low_bits_count
            .lines()
            .any(|line| line.contains("extractelement <16 x i8> %a") && line.ends_with(" 3"))
    );
}

#[test]
fn nothing_is_chosen_where_neon_is_off() {
    let cases = [
        (A57, r#""target-features"="-neon""#),
        (A57, r#""use-soft-float"="true""#),
        (N1, r#""target-features"="-neon""#),
        (N1, r#""target-features"="+sme" "aarch64_pstate_sm_enabled""#),
    ];
    for (target, attributes) in cases {
        for lanes in [SCATTERED, TWO_STEPS] {
            assert!(
                target.optimize(&leaf(&lanes, "%b", attributes)).1.starts_with("nothing changed"),
                "{attributes}"
            );
        }
    }
}

/// The account of the rewrites, or the error, with `declarations` in place of the built-in permutes.
fn with_permutes(declarations: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("neon.rules");
    std::fs::write(&file, declarations).unwrap();
    let output = run(
        N1.opt().arg("--rules").arg(file).env("XDG_CACHE_HOME", folder.path()),
        &leaf(&TWO_STEPS, "%b", ""),
    );
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_rule_file_decides_which_permutes_there_are() {
    let even = "(permute even :bits (16) (mul iota 2))";
    assert!(with_permutes(even).1.starts_with("nothing changed"));
    assert!(
        with_permutes(&format!("{even} (permute odd :bits 16 (add (mul iota 2) 1))"))
            .1
            .contains("by odd.16, even.16")
    );
    assert!(
        with_permutes(&format!("{even} (permute odd :on arm :bits 16 (add (mul iota 2) 1))"))
            .1
            .starts_with("nothing")
    );
}

#[test]
fn a_mistake_in_a_permute_is_shown() {
    let mistakes = [
        ("(permute p :bits (12) iota)", "a lane has 8, 16, 32 or 64 bits"),
        ("(permute p :bits (8) (add iota lane))", "did you mean `lanes`?"),
        ("(permute p :bits (8) (add iota))", "`add` takes 2 operands, not 1"),
        ("(permute p :bit (8) iota)", "did you mean `:bits`?"),
        ("(permute p :bits (8) :on mips iota)", "expected `aarch64` or `arm`"),
        ("(permute p iota)", "expected `(permute NAME :bits (WIDTH...) LANE)`"),
    ];
    for (declaration, message) in mistakes {
        let (succeeded, error) = with_permutes(declaration);
        assert!(!succeeded && error.contains(message) && error.contains("neon.rules:1"), "{error}");
    }
}
