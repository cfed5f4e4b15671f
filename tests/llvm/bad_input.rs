//! Each mistake gets one error, and leaves the output as it was.

use insta::assert_snapshot;

use crate::{FOLDABLE, Folder, Run};

fn error(input: impl AsRef<[u8]>, args: &str) -> String {
    let folder = Folder::with("in", input);
    folder.write("out.ll", "precious");
    let message = folder.opt(&format!("in -o out.ll {args}")).fails();
    assert_eq!(folder.read("out.ll"), b"precious");
    assert!(message.starts_with("error: ") && message.matches("error").count() == 1, "{message}");
    message
}

fn bitcode() -> Vec<u8> {
    let folder = Folder::with("in.ll", FOLDABLE);
    folder.opt("in.ll -o out.bc").passes();
    folder.read("out.bc")
}

#[test]
fn text_that_is_not_ir() {
    assert_snapshot!(error("\nint main() {}", ""));
}

#[test]
fn a_binary_that_is_not_ir() {
    assert_snapshot!(error(b"\x7fELF\x02\x01\x1b[31m\xff", ""));
}

#[test]
fn truncated_bitcode() {
    let whole = bitcode();
    for length in [4, 37, whole.len() / 8 * 4] {
        assert!(error(&whole[..length], "").starts_with("error: in: "));
    }
}

#[test]
fn damaged_bitcode_never_ends_in_a_signal() {
    let whole = bitcode();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let mut damaged = whole.clone();
        damaged[random.usize(4..whole.len())] ^= 1 << random.u8(..8);
        let output = Folder::with("in.bc", damaged).opt("in.bc").output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    }
}

#[test]
fn ir_that_fails_the_verifier() {
    let broken = "define i8 @f() { %a = add i8 %b, 1  %b = add i8 1, 1  ret i8 %a }\n";
    assert_snapshot!(error(broken, ""));
    // LLVM's reader verifies such a module itself.
    let versioned =
        format!("{broken}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}");
    assert_eq!(error(versioned, ""), error(broken, ""));
}

#[test]
fn constants_nested_past_any_stack() {
    let text =
        format!("@g = global {}i8{} zeroinitializer", "[1 x ".repeat(1_000_000), "]".repeat(1_000_000));
    assert_snapshot!(error(text, ""));
}

#[test]
fn targets_and_cpus() {
    let x86 = format!("target triple = \"x86_64-pc-linux-gnu\"\n{FOLDABLE}");
    let messages = [
        error(FOLDABLE, "--target pdp11"),
        error(&x86, "--target aarch64-linux-gnu"),
        error(FOLDABLE, "--target aarch64-linux-gnu --cpu neoverse-m1"),
        error(FOLDABLE, "--cpu znver3"),
    ];
    assert_snapshot!(messages.concat());
}

#[test]
fn paths() {
    let folder = Folder::with("in.ll", FOLDABLE);
    let messages = ["absent.ll", ".", "in.ll -o absent/out.ll", "in.ll -o .", "in.ll -o /dev/full"];
    assert_snapshot!(messages.map(|args| folder.opt(args).fails()).concat());
}

#[test]
fn a_false_rule_is_refused() {
    let folder = Folder::with("in.ll", FOLDABLE);
    folder.write("mine.rules", "(rule wishful (add ?x ?y) => ?x)");
    let message = folder.opt("in.ll --rules mine.rules").fails();
    assert!(message.starts_with("error: mine.rules:1: `wishful`"), "{message}");
}
