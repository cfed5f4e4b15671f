//! Optimizes one function of an LLVM module, and reads the report: `cargo run --example module`.

use eqfold::llvm::{Module, Pass, Settings};
use eqfold::rules::RuleSet;
use eqfold::{Optimizer, Options};

const TEXT: &str = "
define i8 @low_byte(i8 %x, i32 %y) {
  %wide = zext i8 %x to i32
  %high = shl i32 %y, 8
  %both = or i32 %wide, %high
  %low = trunc i32 %both to i8
  ret i8 %low
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::parse("example.ll", TEXT.into(), Some("aarch64-linux-gnu"))?;
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    let settings =
        Settings { cpu: Some("neoverse-n1".into()), only: vec!["low_byte".into()], ..Settings::default() };
    let report = Pass::new(&optimizer, &settings)
        .with_observer(|rewritten| println!("{rewritten}"))
        .run(&mut module)?;
    println!("{report}\n\n{module}");
    assert!(module.to_string().contains("ret i8 %x"));
    Ok(())
}
