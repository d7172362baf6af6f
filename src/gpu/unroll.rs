//! Unrolling marked loops in WGSL text.
//!
//! An array stays in registers only if every index into it is a constant. Drivers unroll small
//! loops by themselves but give up on large ones, which makes a kernel ten times slower.

const MARK: &str = "// unrolled";

/// Replaces each `for (var i = 0; i < COUNT; i++) { // unrolled` by copies of its body. `COUNT` is
/// a number, or a name that `constant` knows. The body ends at the next brace with the same
/// indentation.
pub(super) fn unroll(source: &str, constant: &dyn Fn(&str) -> Option<usize>) -> String {
    let mut text = String::new();
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        if !line.ends_with(MARK) {
            text += line;
            text += "\n";
            continue;
        }
        let words: Vec<_> = line.split([' ', ';']).filter(|word| !word.is_empty()).collect();
        let ["for", "(var", index, "=", zero @ ("0" | "0u"), _, "<", count, ..] = words[..] else {
            panic!("cannot unroll: {line}");
        };
        let count = count.parse().ok().or_else(|| constant(count)).expect("the count is known");
        let end = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
        let body: Vec<_> = lines.by_ref().take_while(|&line| line != end).collect();
        let body = unroll(&body.join("\n"), constant);
        for value in 0..count {
            text += &format!("{{ let {index} = {value}{};\n{body}}}\n", &zero[1..]);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn nested_loops_become_blocks() {
        let source = "\
for (var i = 0u; i < N; i++) { // unrolled
    for (var j = 0; j < 1; j++) { // unrolled
        f(i, j);
    }
}
done();";
        let text = super::unroll(source, &|name| (name == "N").then_some(2));
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let copy = |i| format!("{{ let i = {i}u; {{ let j = 0; f(i, j); }} }}");
        assert_eq!(words, format!("{} {} done();", copy(0), copy(1)));
    }
}
