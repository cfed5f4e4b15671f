//! What `eqfold opt` writes, and where.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;

use crate::{FOLDABLE, Folder, Run};

#[test]
fn a_file_is_optimized_in_place_through_a_link() {
    let folder = Folder::with("real.ll", FOLDABLE);
    let real = folder.0.path().join("real.ll");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.ll", folder.0.path().join("link.ll")).unwrap();
    assert_eq!(folder.opt("link.ll -o link.ll").passes(), (String::new(), String::new()));
    assert!(fs::read_to_string(&real).unwrap().contains("ret i8 %x"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn fast_effort_tries_a_users_rule_wherever_it_fits() {
    let module = "define i8 @f(i8 %x) {\n  %y = lshr i8 %x, 7\n  %z = and i8 %y, 2\n  ret i8 %z\n}\n";
    let folder = Folder::with("in.ll", module);
    folder.write("mine.rules", "(rule mine (and (lshr ?x top) #c) => 0 :if (eq (and #c 1) 0))");
    assert!(folder.opt("in.ll --effort fast").passes().0.contains("ret i8 %z"));
    assert!(folder.opt("in.ll --effort fast --rules mine.rules").passes().0.contains("ret i8 0"));
}

#[test]
fn why_not_sees_an_instruction_that_has_no_lead() {
    let folder = Folder::with("in.ll", "define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n");
    let (answer, _) = folder.command(env!("CARGO_BIN_EXE_eqfold"), "why-not identity in.ll").passes();
    assert!(answer.contains("%y"), "{answer}");
}

#[test]
fn bitcode_is_written_and_read() {
    let folder = Folder::with("in.ll", FOLDABLE);
    folder.opt("in.ll -o out.bc").passes();
    assert!(folder.read("out.bc").starts_with(b"BC\xc0\xde"));
    assert!(folder.opt("out.bc").passes().0.contains("ret i8 %x"));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let windows = format!("\u{feff}{}", FOLDABLE.trim_end().replace('\n', "\r\n"));
    let [plain, windows] = [FOLDABLE, &windows].map(|text| Folder::with("in.ll", text).opt("in.ll").passes());
    assert_eq!(plain, windows);
}

#[test]
fn one_line_says_why_nothing_changed() {
    let why = |text: &str, args| Folder::with("in.ll", text).opt(&format!("in.ll {args}")).passes().1;
    let messages = [
        why("", ""),
        why(&FOLDABLE.replace(") {", ") noinline optnone {"), ""),
        why(FOLDABLE, "--only h"),
        why(FOLDABLE, "--limit 0"),
        why(&FOLDABLE.replace(", 0", ", 5"), "--skip g"),
        why("define i8 @f(i8 %x, i8 %y) {\n  %a = mul i8 %x, %y\n  %b = udiv i8 %a, %y\n  ret i8 %b\n}", ""),
        why("", "--quiet"),
    ];
    assert_snapshot!(messages.concat());
}

#[test]
fn the_diff_shows_each_rewrite() {
    let diff = Folder::with("in.ll", FOLDABLE).opt("in.ll --diff").passes().1;
    let without_rules: Vec<_> = diff.lines().filter_map(|line| line.split(" by ").next()).collect();
    assert_snapshot!(without_rules.join("\n"));
}

#[test]
fn the_limit_singles_out_a_rewrite() {
    let folder = Folder::with("in.ll", FOLDABLE);
    let (first, _) = folder.opt("in.ll --limit 1").passes();
    assert!(first.contains("ret i8 %x") && first.contains("ret i8 %w"), "{first}");
    folder.opt("in.ll --limit 2 --dump region.ll").passes();
    let (region, _) = folder.opt("region.ll --limit 0").passes();
    assert_snapshot!(region);
}

#[test]
fn a_dump_past_the_last_rewrite_is_an_error() {
    let error = Folder::with("in.ll", FOLDABLE).opt("in.ll --limit 3 --dump region.ll").fails();
    assert_eq!(error, "error: there is no rewrite 3 to dump, of 2 made\n");
}

#[test]
fn a_closed_pipe_ends_the_program_in_silence() {
    let folder = Folder::with("in.ll", FOLDABLE);
    for args in ["opt in.ll", "rules", "egraph in.ll -o -"] {
        let (_, writer) = std::io::pipe().unwrap();
        let (_, errors) = crate::run(folder.command(env!("CARGO_BIN_EXE_eqfold"), args).stdout(writer), 141);
        assert_eq!(errors, "", "{args}");
    }
}

#[test]
fn a_term_is_not_priced_for_a_misspelt_target() {
    let folder = Folder::with("in.ll", "");
    let simplify =
        |args| folder.command(env!("CARGO_BIN_EXE_eqfold"), &format!("simplify %x:i8 {args}")).fails();
    assert!(simplify("--target arch64").contains("no architecture"));
    assert!(simplify("--target aarch64 --cpu neoverse-n11").contains("did you mean `neoverse-n1`"));
}

#[test]
fn threads_change_nothing() {
    let folder = Folder::with("in.ll", "");
    folder.command("llvm-stress-22", "-seed=1 -size=3000 -o in.ll").passes();
    let [one, eight] = [1, 8].map(|jobs| folder.opt(&format!("in.ll --diff --jobs {jobs}")).passes());
    assert!(one == eight && !one.1.contains("nothing changed"));
}

#[test]
fn debug_records_change_no_decision() {
    let folder = Folder::with("in.cpp", include_str!("exceptions.cpp"));
    folder
        .command("clang++-22", "-g -O1 -Xclang -disable-llvm-passes -c -emit-llvm in.cpp -o raw.bc")
        .passes();
    folder.command("opt-22", "-passes=sroa raw.bc -o with.bc").passes();
    folder.command("opt-22", "-strip-debug with.bc -o without.bc").passes();
    let [with, without] = ["with", "without"].map(|name| {
        assert_eq!(folder.opt(&format!("{name}.bc -o out.bc")).passes().1, "");
        folder.command("opt-22", "-strip-debug -S out.bc").passes().0
    });
    let code = |text: &str| {
        text.lines()
            .filter(|line| line.starts_with("  "))
            .filter_map(|line| line.split(", !").next())
            .collect::<String>()
    };
    assert_eq!(code(&with), code(&without));
}

/// A function missing from the archives would bring in a second LLVM.
#[test]
fn the_program_does_not_load_the_shared_llvm() {
    let (libraries, _) = std::process::Command::new("ldd").arg(env!("CARGO_BIN_EXE_eqfold")).passes();
    assert!(libraries.contains("libc.so") && !libraries.contains("libLLVM"), "{libraries}");
}
