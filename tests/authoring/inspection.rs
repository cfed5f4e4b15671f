//! `explain` and `why-not`.

use crate::Desk;

/// What stops `rule` in a function of `%x`, `%y` and `%v` that returns `%r`. The rules need not be true.
fn why_not(rule: &str, body: &str) -> String {
    let module = format!(
        "declare void @use(i8)\ndefine i8 @f(i8 %x, i8 %y, i1 %c, <2 x i8> %v) {{\n{body}\nret i8 %r\n}}"
    );
    let desk = Desk::with(&[("mine.rules", &format!("(rule mine {rule})")), ("f.ll", &module)]);
    let (succeeded, output) = desk.run("eqfold why-not mine f.ll --rules mine.rules --unchecked -n 1");
    assert!(succeeded, "{output}");
    output.lines().next().unwrap().to_owned()
}

#[test]
fn each_obstacle_is_named() {
    let product = "%p = mul i8 %x, %y\n%r = udiv i8 %p, 7";
    let far = "%a = srem i8 %x, %y\n%b = udiv i8 %a, %y\n%d = sdiv i8 %b, %x\ncall void @use(i8 %d)\n%r = urem i8 %d, %y";
    let hidden = "%p = shl i8 %x, %y\n%q = lshr i8 %y, %x\n%r = select i1 %c, i8 %p, i8 %q";
    let cases = [
        ("(udiv (mul ?x ?y) 7) => ?x", product, "@f %r: used: the cost falls from 2 to 0"),
        ("(udiv (mul ?x ?y) 7) => (udiv (srem ?x ?y) 9)", product, "cost: it fired"),
        ("(udiv (srem ?x ?y) 7) => ?x", product, "wants `srem`, finds (mul %x %y)"),
        ("(udiv (mul ?x ?x) 7) => ?x", product, "wants %x again, finds %y"),
        ("(udiv (mul nuw ?x ?y) 7) => ?x", product, "(mul %x %y) is not known to be nuw"),
        ("(udiv (mul ?x:i16 ?y) 7) => ?x", product, "types"),
        ("(udiv (mul ?x ?y) 9) => ?x", product, "7 is not the constant"),
        (
            "(udiv (mul ?x ?y) #c) => ?x :if (ult ?y #c)",
            product,
            "cannot show (ult ?y #c) with ?y = %y, #c = 7",
        ),
        ("(select ?c ?a ?b) => ?a :if (defined ?a)", hidden, "possible poison"),
        ("(urem (sdiv (udiv (srem ?x ?y) ?y) ?x) ?y) => ?x", far, "edge of the region"),
        ("(udiv ?x ?y) => ?x", "%p = udiv i8 %x, %y\ncall void @use(i8 %p)\n%r = add i8 %x, 1", "used"),
        ("(fneg ?x) => ?x", product, "no region has the top operation"),
    ];
    for (rule, body, expected) in cases {
        let answer = why_not(rule, body);
        assert!(answer.contains(expected), "{rule}: {answer}");
    }
}

#[test]
fn explain_shows_facts_rules_and_guards() {
    let module = "define i8 @f(i8 %x, i8 %y) {
  %small = icmp ult i8 %y, 9
  br i1 %small, label %then, label %else
then:
  %p = mul i8 %x, %y
  %r = urem i8 %p, 77
  ret i8 %r
else:
  ret i8 0
}";
    let desk = Desk::with(&[
        ("mine.rules", "\n(rule mine (urem (mul ?x ?y) #c) => (mul ?x ?y) :if (ult ?y #c))"),
        ("f.ll", module),
    ]);
    insta::assert_snapshot!(desk.run("eqfold explain f.ll --rules mine.rules --unchecked").1);
}
