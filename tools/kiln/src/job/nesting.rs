//! The limit on brackets in MLIR text.

/// MLIR's parser and printer recurse once for each bracket.
pub const NESTING: usize = 1000;

/// The first line of a text where brackets pass the limit. `<` counts only after a word, as in a type.
pub fn too_deep(contents: &[u8]) -> Option<usize> {
    if contents.starts_with(b"ML\xefR") {
        return None;
    }
    let mut open = Vec::new();
    for (index, line) in contents.split(|&byte| byte == b'\n').enumerate() {
        let (mut bytes, mut previous, mut is_quoted) = (line.iter().copied(), b' ', false);
        while let Some(byte) = bytes.next() {
            match (is_quoted, byte) {
                (_, b'"') => is_quoted = !is_quoted,
                (true, b'\\') => drop(bytes.next()),
                (true, _) => {}
                (_, b'/') if previous == b'/' => break,
                (_, b'(') => open.push(b')'),
                (_, b'[') => open.push(b']'),
                (_, b'{') => open.push(b'}'),
                (_, b'<') if previous.is_ascii_alphanumeric() => open.push(b'>'),
                _ => drop(open.pop_if(|closer| *closer == byte && previous != b'-')),
            }
            if open.len() > NESTING {
                return Some(index + 1);
            }
            previous = byte;
        }
    }
    None
}
