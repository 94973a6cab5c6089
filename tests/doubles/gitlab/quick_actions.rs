//! Runs the commands in a note or a description.

use super::State;

const KNOWN: [&str; 9] =
    ["approve", "assign", "close", "draft", "label", "merge", "request_review", "submit_review", "title"];

impl State {
    /// Gives the text without them. A line with a name that GitLab does not know is only text.
    pub(super) fn run_quick_actions(&mut self, iid: u64, text: &str) -> String {
        let (text, mut kept, mut is_code) = (text.replace('\r', ""), Vec::new(), false);
        for line in text.lines() {
            is_code ^= line.starts_with("```");
            let command = line.strip_prefix('/').map(|line| line.split_once(' ').unwrap_or((line.trim_end(), "")));
            let command = command.map(|(name, argument)| (name.to_lowercase(), argument));
            let Some((name, argument)) = command.filter(|(name, _)| !is_code && KNOWN.contains(&name.as_str())) else {
                kept.push(line);
                continue;
            };
            self.quick_actions.push(line.into());
            match name.as_str() {
                "close" => self.merge_request(iid).state = "closed",
                "label" => self.merge_request(iid).labels.push(argument.trim_start_matches('~').into()),
                "merge" => self.merge(iid, false, "Merge by a quick action"),
                _ => {}
            }
        }
        kept.join("\n").trim_end().into()
    }
}
