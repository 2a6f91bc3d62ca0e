//! Puts the TOML parser's complaints into words for someone who does not write Rust.

use super::nearest;

/// Rust's types, as serde names them.
const TYPES: [(&[&str], &str); 4] = [
    (&["u8", "u16", "u32", "u64", "usize"], "a whole number"),
    (&["f32", "f64"], "a number"),
    (&["a sequence"], "a list, in square brackets even if it has one item"),
    (&["struct", "a map"], "a table: one [heading.name] with its keys below it"),
];

/// Rewords serde's complaint about a key or a value, and suggests the nearest known one.
pub fn of_value(message: &str) -> String {
    let mut message =
        message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    if let Some((found, expected)) = message.rsplit_once(", expected ")
        && let Some((_, plain)) =
            TYPES.iter().find(|(names, _)| names.iter().any(|name| expected.starts_with(name)))
    {
        message = format!("{found}, expected {plain}");
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown"));
    match unknown.and_then(|word| nearest(word, quoted)) {
        Some(near) => format!("{message}. Did you mean `{near}`?"),
        None => message,
    }
}

/// The likely cause, if `line` is not TOML because of a common slip.
pub fn of_syntax(line: &str) -> Option<String> {
    let code = line.split('#').next()?.trim_matches([' ', '\t', '\r']);
    let is_look_alike =
        |c: &char| !c.is_ascii() && (c.is_whitespace() || "“”‘’−–\u{200b}\u{feff}".contains(*c));
    if let Some(found) = code.chars().find(is_look_alike) {
        let number = u32::from(found);
        return Some(format!("The line has U+{number:04X}, as pasted text often does; retype it"));
    }
    let has_decimal_comma = code
        .as_bytes()
        .array_windows()
        .any(|[a, comma, b]| a.is_ascii_digit() && *comma == b',' && b.is_ascii_digit());
    let hints = [
        (code.starts_with("```"), "Remove the Markdown fence"),
        (code.contains('\\'), "Write a Windows path with `/`, or in single quotes"),
        (has_decimal_comma && !code.contains(['[', '{']), "Write numbers with a decimal point"),
        (code.contains(':') && !code.contains('='), "Write `key = value`"),
    ];
    hints.iter().find(|(applies, _)| *applies).map(|(_, hint)| (*hint).to_owned())
}
