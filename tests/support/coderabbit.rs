//! Comments in CodeRabbit's markup.

use std::ops::RangeInclusive;

use crate::doubles::github::Account;

pub const CODERABBIT: Account = Account::app("coderabbitai[bot]");

#[derive(Debug, Clone)]
pub struct Finding {
    severity: &'static str,
    title: String,
    parts: Vec<String>,
}

impl Finding {
    /// It is "Major", which is a warning, and offers no fix.
    pub fn titled(title: &str) -> Self {
        Self { severity: "🟠 Major", title: title.into(), parts: vec!["The total comes out wrong.".into()] }
    }

    pub fn critical(self) -> Self {
        Self { severity: "🔴 Critical", ..self }
    }

    /// A nitpick.
    pub fn minor(self) -> Self {
        Self { severity: "🟡 Minor", ..self }
    }

    pub fn saying(mut self, markdown: &str) -> Self {
        self.parts.push(markdown.into());
        self
    }

    pub fn with_diff(self, diff: &str) -> Self {
        self.saying(&details("Proposed fix", &fence("diff", diff)))
    }

    /// `lines` has a line end after each line: empty, it deletes.
    pub fn suggesting(self, lines: &str) -> Self {
        let inside = format!("> ‼️ **IMPORTANT**\n> Read it before you commit it.\n\n{}", fence("suggestion", lines));
        let block = details("📝 Committable suggestion", &inside);
        self.saying(&format!("<!-- suggestion_start -->\n\n{block}\n\n<!-- suggestion_end -->"))
    }

    fn text(&self) -> String {
        format!("_⚠️ Potential issue_ | _{}_\n\n**{}**\n\n{}", self.severity, self.title, self.parts.join("\n\n"))
    }

    /// As an inline comment.
    pub fn body(&self) -> String {
        format!("{}\n\n<!-- This is an auto-generated comment by CodeRabbit -->", self.text())
    }

    /// As the one item of a review body's section, such as `♻️ Duplicate comments`.
    pub fn in_section(&self, heading: &str, path: &str, lines: RangeInclusive<u32>) -> String {
        let nest = |summary: &str, inside: &str| {
            format!("<details>\n<summary>{summary} (1)</summary><blockquote>\n\n{inside}\n\n</blockquote></details>")
        };
        nest(heading, &nest(path, &format!("`{}-{}`: {}", lines.start(), lines.end(), self.text())))
    }

    /// As a review body's section on lines outside the diff, which is quoted throughout.
    pub fn outside_diff(&self, path: &str, lines: RangeInclusive<u32>) -> String {
        let section = self.in_section("⚠️ Outside diff range comments", path, lines);
        format!("[!CAUTION]\nThese could not go inline.\n\n{section}")
            .lines()
            .map(|line| format!("> {line}\n"))
            .collect()
    }
}

/// A finished review's body.
pub fn review(inline_count: usize, sections: &str) -> String {
    format!("**Actionable comments posted: {inline_count}**\n\n{sections}")
}

/// The summary comment, under a notice such as `rate limited`, `review paused` or `review in progress`.
pub fn summary(notice: &str, text: &str) -> String {
    let marker = |name: &str| format!("auto-generated comment: {name} by coderabbit.ai -->");
    let (summary, notice) = (marker("summarize"), marker(notice));
    format!(
        "<!-- This is an {summary}\n<!-- This is an {notice}\n\n{text}\n\n<!-- end of {notice}\n\n## Walkthrough\n\nAdds a basket."
    )
}

/// A fence that is longer than any inside it.
pub fn fence(info: &str, lines: &str) -> String {
    let ticks = if lines.contains("```") { "````" } else { "```" };
    format!("{ticks}{info}\n{lines}{ticks}")
}

fn details(summary: &str, inside: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{inside}\n\n</details>")
}
