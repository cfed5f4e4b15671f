//! Optimizes one term, with no LLVM: `cargo run --example term --no-default-features`.

use eqfold::cost::IrSize;
use eqfold::rules::RuleSet;
use eqfold::{Optimizer, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    let term = optimizer.rules.parse_term("(and (sub (add %x:i32 %y) %y) 255) :given (ult %x 100)")?;
    let simplified = optimizer.simplify(&term, &IrSize).to_string();
    println!("{simplified}");
    assert_eq!(simplified, "%x");
    Ok(())
}
