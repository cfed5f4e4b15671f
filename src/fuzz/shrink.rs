//! Makes a failing function smaller by edits to its text. LLVM rejects those that break it.

use crate::ir::Flags;

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '%' | '.' | '-')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c)).filter(|word| !word.is_empty())
}

fn replace_word(text: &str, old: &str, new: &str) -> String {
    let replace = |piece: &str| match piece.strip_prefix(old) {
        Some(rest) if !rest.starts_with(is_in_name) => format!("{new}{rest}"),
        _ => piece.to_owned(),
    };
    text.split_inclusive(|c| !is_in_name(c)).map(replace).collect()
}

/// Smaller functions that differ from `lines` at line `index`.
fn variants(lines: &[&str], index: usize) -> Vec<String> {
    let line = lines[index];
    let splice = |end: usize, new: &str| [&lines[..index].concat(), new, &lines[end..].concat()].concat();
    let with = |new: &str| splice(index + 1, new);
    let mut variants = vec![with("")];
    if line.ends_with(":\n") {
        let next = (index + 1..lines.len()).find(|&next| !lines[next].starts_with(' '));
        variants.extend(next.map(|next| splice(next, "")));
    }
    if let Some((name, definition)) = line.trim().split_once(" = ") {
        let others = words(definition).filter(|word| word.starts_with('%')).chain(["zeroinitializer", "1"]);
        let parameters = words(lines[0]).filter(|word| word.starts_with('%'));
        variants.extend(others.chain(parameters).map(|other| replace_word(&with(""), name, other)));
        // Its type is spelled somewhere in the definition, unless it is a comparison's.
        let vectors =
            definition.split('<').skip(1).filter_map(|rest| Some(format!("<{}>", rest.split_once('>')?.0)));
        let scalars =
            words(definition).filter(|word| word.starts_with(['i', 'p', 'h', 'f', 'd'])).chain(["i1"]);
        let comma = if lines[0].contains("()") { "" } else { ", " };
        let as_parameter = |ty: String| with("").replacen('(', &format!("({ty} {name}{comma}"), 1);
        variants.extend(vectors.chain(scalars.map(str::to_owned)).map(as_parameter));
    } else if line.starts_with("  br label") {
        variants.push(splice(index + 2, ""));
    } else if line.starts_with("  ret") {
        variants.extend(line.rsplit_once(" %").map(|(start, _)| with(&format!("{start} zeroinitializer\n"))));
    } else if index == 0 {
        let list =
            line.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).map_or("", |(list, _)| list);
        for (start, _) in [(0, "")].into_iter().chain(list.match_indices(", ")) {
            let end =
                list[start + 1..].find('%').and_then(|at| Some(start + at + list[start + at..].find(',')?));
            let shorter = [&list[..start], &list[end.unwrap_or(list.len())..]].concat();
            variants.push(with(&line.replace(list, shorter.trim_start_matches(", "))));
        }
    } else {
        let labels = line.split("label ").skip(1).filter_map(|rest| words(rest).next());
        variants.extend(labels.map(|label| with(&format!("  br label {label}\n"))));
    }
    let promises = words(line).filter(|word| Flags::from_word(word).is_some() || *word == "noundef");
    variants.extend(promises.map(|word| with(&line.replacen(&format!(" {word}"), "", 1))));
    let range = line.find(" range(").and_then(|start| Some(&line[start..=start + line[start..].find(')')?]));
    variants.extend(range.map(|range| with(&line.replacen(range, "", 1))));
    variants
}

/// The smallest variant of `function` found for which `fails` holds.
pub fn shrink(mut function: String, mut fails: impl FnMut(&str) -> bool) -> String {
    let size = |text: &str| (text.lines().count(), words(text).count(), text.matches('%').count());
    loop {
        let before = size(&function);
        for index in (0..before.0 - 1).rev() {
            let lines: Vec<&str> = function.split_inclusive('\n').collect();
            if index + 1 >= lines.len() || index == 0 && lines[0].contains("()") {
                continue;
            }
            let is_better = |variant: &String| size(variant) < size(&function) && fails(variant);
            function = variants(&lines, index).into_iter().find(is_better).unwrap_or(function);
        }
        if size(&function) == before {
            return function;
        }
    }
}
