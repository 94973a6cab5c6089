//! Reads the hunks of one file's diff, which start at their first `@@`.

/// The number that a line had before the diff; `None` if the diff adds it.
pub fn old_number(diff: &str, line: u32) -> Option<u64> {
    let (line, mut old, mut new) = (u64::from(line), 1, 1);
    for text in diff.lines() {
        if let Some(header) = text.strip_prefix("@@ -") {
            let start = |range: &str| range.split([',', ' ']).next()?.parse::<u32>().ok().map(u64::from);
            let next = (start(header)?, start(header.split_once(" +")?.1)?);
            if next.1 > line {
                break;
            }
            (old, new) = next;
        } else if text.starts_with('-') {
            old += 1;
        } else if new == line && !text.starts_with('\\') {
            return (!text.starts_with('+')).then_some(old);
        } else {
            old += u64::from(text.starts_with(' '));
            new += u64::from(text.starts_with([' ', '+']));
        }
    }
    (old + line).checked_sub(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_was_there_has_an_old_number() {
        let diff = "@@ -2,3 +2,4 @@ a +b\n a\n-b\n+c\n+d\n e\n@@ -7,2 +8,1 @@\n-f\n g\n\\ No newline at end of file\n";
        let numbers = [1, 2, 3, 4, 5, 6, 8].map(|line| old_number(diff, line));
        assert_eq!(numbers, [Some(1), Some(2), None, None, Some(4), Some(5), Some(8)]);
    }
}
