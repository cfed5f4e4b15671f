//! Each file in traps/ has a `@src`, and a tempting `@tgt` that does not refine it.

use eqfold::fuzz::interpret::{Judgement, Layout, Program, functions, judge};
use eqfold::llvm::{Module, Pass, Settings};
use eqfold::rules::RuleSet;
use eqfold::{Optimizer, Options};
use fastrand::Rng;

fn traps() -> impl Iterator<Item = (String, String)> {
    let paths = super::fixture("traps").read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap()))
}

fn compare(module: &str, before: &str, after: &str) -> Judgement {
    let [before, after] =
        [before, after].map(|text| Program::parse(text, Layout::of_module(module)).unwrap());
    judge(&before, &after, 4000, &mut Rng::with_seed(0))
}

#[test]
fn the_interpreter_catches_each() {
    let is_missed = |(_, module): &(String, String)| {
        let [source, target] = functions(module).collect::<Vec<_>>()[..] else {
            panic!("expected two functions")
        };
        matches!(compare(module, source, target), Judgement::Agrees(_))
    };
    assert_eq!(traps().filter(is_missed).map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_optimizer_falls_into_none() {
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    for (name, before) in traps() {
        let mut module = Module::parse(&name, before.clone().into(), None).unwrap();
        Pass::new(&optimizer, &Settings::default()).run(&mut module).unwrap();
        for (old, new) in functions(&before).zip(functions(&module.to_string())) {
            if let Judgement::Differs(difference) = compare(&before, old, new) {
                panic!("{name}: {difference}\n{new}");
            }
        }
    }
}
