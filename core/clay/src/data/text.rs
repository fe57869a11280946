//! Rewrites names and subscripts in the text of a statement.

use std::ops::Range;

/// The places of the identifiers, apart from members and the contents of quotes.
fn identifiers(text: &str) -> Vec<Range<usize>> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut found, mut letters) = (Vec::new(), text.char_indices().peekable());
    while let Some((start, first)) = letters.next() {
        if first == '"' || first == '\'' {
            while let Some((_, letter)) = letters.next().filter(|it| it.1 != first) {
                letters.next_if(|_| letter == '\\');
            }
        } else if is_letter(first) {
            while letters.next_if(|it| is_letter(it.1)).is_some() {}
            let before = text[..start].trim_end();
            if !before.ends_with('.') && !before.ends_with("->") {
                found.push(start..letters.peek().map_or(text.len(), |it| it.0));
            }
        }
    }
    found
}

/// What the bracket at the start of `text` holds, and what follows it.
fn subscript(text: &str) -> Option<(&str, &str)> {
    let (inside, mut open) = (text.trim_start().strip_prefix('[')?, 1);
    let end = inside.find(|letter| {
        open += i64::from(letter == '[') - i64::from(letter == ']');
        open == 0
    })?;
    Some((&inside[..end], &inside[end + 1..]))
}

/// Replaces each use of `array`, with its subscripts, by what `change` makes of those subscripts.
/// `None` if there is no use, or if `change` refuses one.
pub(super) fn rewrite(
    text: &str,
    array: &str,
    change: impl Fn(Vec<&str>) -> Option<String>,
) -> Option<String> {
    let uses: Vec<_> = identifiers(text).into_iter().filter(|place| &text[place.clone()] == array).collect();
    let mut text = (!uses.is_empty()).then(|| text.to_owned())?;
    // From the right, so that a use inside another's subscript is done first and places stay true.
    for place in uses.into_iter().rev() {
        let (mut subscripts, mut rest) = (Vec::new(), &text[place.end..]);
        while let Some((inside, after)) = subscript(rest) {
            subscripts.push(inside);
            rest = after;
        }
        let (end, new) = (text.len() - rest.len(), change(subscripts)?);
        text.replace_range(place.start..end, &new);
    }
    Some(text)
}

/// Replaces each of the names `old` by its partner in `new`, all at once.
pub(super) fn rename(text: &str, old: &[String], new: &[String]) -> String {
    let mut renamed = text.to_owned();
    for place in identifiers(text).into_iter().rev() {
        if let Some(index) = old.iter().position(|name| *name == text[place.clone()]) {
            renamed.replace_range(place, &new[index]);
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_uses_of_the_array_change() {
        let swap = |it: Vec<&str>| (it.len() == 2).then(|| format!("a[{}][{}]", it[1], it[0]));
        assert_eq!(
            rewrite(r#"a[i] [a[0][1]] = f("a[\"a", s.a, p->a, aa[i][j]);"#, "a", swap).unwrap(),
            r#"a[a[1][0]][i] = f("a[\"a", s.a, p->a, aa[i][j]);"#
        );
        assert_eq!(rewrite("a[i][j = 0;", "a", swap), None);
        assert_eq!(rewrite("A(i, j) = 0;", "a", swap), None);
    }

    #[test]
    fn names_can_swap() {
        let [i, j] = ["i", "j"].map(str::to_owned);
        assert_eq!(rename("é[i][j] = ij;", &[i.clone(), j.clone()], &[j, i]), "é[j][i] = ij;");
    }
}
