//! Bots and CI that react to what happens on a pull request.

use std::collections::BTreeSet;

use super::{GitHub, State};
use crate::doubles::hooks::ALWAYS;

impl GitHub {
    /// Acts once for each head of each open pull request, before any request can see that head.
    pub fn on_each_head(&self, mut action: impl FnMut(&mut State, u64) + Send + 'static) {
        let mut seen = BTreeSet::new();
        self.before("*", ALWAYS, move |state| {
            state.follow_branches();
            let open = state.pulls.values().filter(|pull| pull.is_open);
            let new: Vec<_> = open.filter(|pull| seen.insert((pull.number, pull.head.clone()))).collect();
            for number in Vec::from_iter(new.into_iter().map(|pull| pull.number)) {
                action(state, number);
            }
        });
    }

    /// Acts once for each comment in a conversation that starts with `command`.
    pub fn on_command(&self, command: &'static str, mut action: impl FnMut(&mut State, u64) + Send + 'static) {
        let mut seen = BTreeSet::new();
        self.before("*", ALWAYS, move |state| {
            let said = state.pulls.values().flat_map(|pull| pull.conversation.iter().map(|said| (pull.number, said)));
            let new = said.filter(|(_, comment)| comment.body.starts_with(command) && seen.insert(comment.id));
            for number in Vec::from_iter(new.map(|(number, _)| number)) {
                action(state, number);
            }
        });
    }
}
