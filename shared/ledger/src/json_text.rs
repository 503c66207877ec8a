//! Measures JSON text without parsing it, so that text past a limit is never built into values.

/// Counts `mark` outside strings. Counting colons gives the number of keys, and commas roughly the number of values.
pub fn count_marks(mark: u8, json: &str) -> usize {
    outside_strings(json.as_bytes()).filter(|byte| *byte == mark).count()
}

/// The bytes of JSON text that are not inside a string.
pub fn outside_strings(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut is_inside, mut is_escaped) = (false, false);
    json.iter().copied().filter(move |byte| {
        is_inside ^= *byte == b'"' && !is_escaped;
        is_escaped = is_inside && *byte == b'\\' && !is_escaped;
        !is_inside
    })
}
