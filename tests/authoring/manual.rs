//! Runs the examples in the docs. A block that names a file is saved, and a `console` block is replayed.

use crate::Desk;

/// Whether `text` is `pattern`, in which `...` stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern.trim() == text.trim(),
        Some((start, rest)) => text.trim_start().strip_prefix(start.trim()).is_some_and(|text| {
            text.char_indices().map(|(at, _)| at).chain([text.len()]).any(|at| fits(rest, &text[at..]))
        }),
    }
}

/// With `appends`, a second block for one file adds to it. Gives the number of commands.
fn replay(page: &str, appends: bool) -> usize {
    let (desk, mut commands) = (Desk::with(&[]), 0);
    for block in page.split("```").skip(1).step_by(2) {
        let (heading, body) = block.split_once('\n').unwrap();
        if let Some((_, name)) = heading.split_once(' ') {
            let path = desk.0.path().join(name);
            let earlier = if appends && path.exists() { desk.read(name) + "\n" } else { String::new() };
            std::fs::write(path, earlier + body).unwrap();
        } else if heading == "console" {
            for (command, expected) in body.split("$ ").skip(1).map(|turn| turn.split_once('\n').unwrap()) {
                let (succeeded, output) = desk.run(command);
                assert!(fits(expected, &output), "`{command}` printed:\n{output}");
                assert_eq!(succeeded, !expected.starts_with("error"), "`{command}` printed:\n{output}");
                commands += 1;
            }
        }
    }
    commands
}

#[test]
fn the_tutorial_works() {
    assert!(replay(include_str!("../../docs/tutorial.md"), false) > 5);
}

#[test]
fn the_reference_works() {
    assert!(replay(include_str!("../../docs/rules.md"), true) > 2);
}

#[test]
fn dots_stand_for_anything_and_the_rest_for_itself() {
    assert!(fits("a ... c\n...", "a b c\nd\n") && !fits("a ... c", "a b d") && !fits("", "noise"));
}
