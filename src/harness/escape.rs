//! Keeps an adapter's text from acting as a command in a CI log.

/// Inserts `replacement` in place of the second `#` of each `##[`, `##vso[` or `##teamcity[`.
///
/// GitHub Actions, Azure Pipelines and TeamCity recognize these markers anywhere in a line.
pub(super) fn replace_ci_markers(text: &str, replacement: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(index) = rest.find("##") {
        let after_name = rest[index + 2..].trim_start_matches(|c: char| c.is_ascii_alphabetic());
        escaped += &rest[..=index];
        if after_name.starts_with('[') {
            escaped += replacement;
            rest = &rest[index + 2..];
        } else {
            rest = &rest[index + 1..];
        }
    }
    escaped + rest
}

/// Escapes with a backslash each marker, and each `::` that starts a line, which GitHub Actions also
/// treats as a command.
pub(super) fn escape_ci_commands(text: &str) -> String {
    let escape_line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.into(),
    };
    let text = replace_ci_markers(text, "\\#");
    text.split_inclusive('\n').map(escape_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_ci_commands_changes_only_commands() {
        for (text, expected) in [
            ("a ##[error]b", r"a #\#[error]b"),
            ("###vso[task.complete]", r"##\#vso[task.complete]"),
            ("a\n  ::error::b\n", "a\n  \\::error::b\n"),
            ("## Heading [1] std::fmt", "## Heading [1] std::fmt"),
        ] {
            assert_eq!(escape_ci_commands(text), expected);
        }
    }
}
