//! Inputs whose size would overflow a recursive walk, and stall a quadratic one.

use std::fmt::Write;

use crate::{Folder, Run};

const LENGTH: usize = 100_000;

/// Optimizes a function of `LENGTH` links, each of which makes the next value from `%v{i}`.
fn optimize(link: impl Fn(usize, usize) -> String) -> String {
    let mut text = String::from("define i32 @f(i32 %v0, i32 noundef %y, i1 %c) {\n");
    (0..LENGTH).for_each(|i| writeln!(text, "{}", link(i, i + 1)).unwrap());
    writeln!(text, "ret i32 %v{LENGTH}\nout: ret i32 0\n}}").unwrap();
    Folder::with("in.ll", text).opt("in.ll --effort fast --jobs 1").passes().0
}

#[test]
fn a_deep_chain_folds_away() {
    let after = optimize(|i, next| format!("%v{next} = add i32 %v{i}, 0"));
    assert!(after.contains("{\n  ret i32 %v0\n"));
}

#[test]
fn the_uses_of_a_deep_chain_move_once() {
    let after = optimize(|i, next| {
        format!("%v{next} = add i32 %v{i}, 0  store i32 %v{next}, ptr inttoptr (i64 8 to ptr)")
    });
    assert_eq!(after.matches("store i32 %v0,").count(), LENGTH);
}

#[test]
fn a_deep_chain_dies() {
    let after = optimize(|i, next| match next {
        LENGTH => format!("%v{next} = and i32 %v{i}, 0"),
        _ => format!("%v{next} = mul i32 %v{i}, %y"),
    });
    assert!(after.contains("{\n  ret i32 0\n"));
}

#[test]
fn a_long_path_of_blocks_keeps_its_shape() {
    let after =
        optimize(|i, next| format!("%v{next} = xor i32 %v{i}, 0  br i1 %c, label %b{i}, label %out  b{i}:"));
    assert!(after.contains("ret i32 %v0") && after.matches("br i1").count() == LENGTH);
}
