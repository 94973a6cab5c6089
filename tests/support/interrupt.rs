//! Stops a command at each of its writes in turn, to show that a second run comes to the same end.

use std::sync::{Arc, OnceLock};

use rustix::process::{Signal, kill_process_group};

use super::{Invocation, Project};
use crate::doubles::github::{WRITES, error};
use crate::doubles::hooks::ALWAYS;

#[derive(Debug, Clone, Copy)]
pub enum Mishap {
    /// The process dies before it has the answer.
    Kill,
    /// The write takes effect, and is answered 502.
    BadGateway,
}

pub struct Story {
    pub begin: fn() -> Project,
    pub command: fn(&Project) -> Invocation,
    pub exit: i32,
    /// The routes of an undisturbed run's writes.
    pub writes: &'static [&'static str],
}

pub fn survives(story: Story, mishap: Mishap) {
    let undisturbed = (story.begin)();
    (story.command)(&undisturbed).run().exits(story.exit);
    let kind = |route: &str| route.trim_end_matches(|c: char| c.is_ascii_digit() || c == '/').to_owned();
    let writes = Vec::from_iter(undisturbed.github.calls(WRITES).iter().map(|(route, _)| kind(route)));
    assert_eq!(writes, story.writes);

    for (index, write) in writes.iter().enumerate() {
        let project = (story.begin)();
        match mishap {
            Mishap::Kill => kill_after(&project, index, (story.command)(&project)),
            Mishap::BadGateway => {
                let seen = std::cell::Cell::new(0);
                let spoil =
                    move |real| if seen.replace(seen.get() + 1) == index { error(502, "Bad Gateway") } else { real };
                project.github.tamper(WRITES, ALWAYS, spoil);
                (story.command)(&project).run();
            }
        }
        let again = (story.command)(&project).run();
        assert_eq!(end(&project), end(&undisturbed), "after write {index}, {write}: {again}");
        again.exits(story.exit);
    }
}

fn kill_after(project: &Project, index: usize, command: Invocation) {
    let (group, mut writes) = (Arc::new(OnceLock::new()), 0..);
    let victim = Arc::clone(&group);
    project.github.after(WRITES, ALWAYS, move |_| {
        if writes.next() == Some(index) {
            kill_process_group(*victim.wait(), Signal::KILL).unwrap();
        }
    });
    let started = command.start();
    group.set(started.id()).unwrap();
    assert_eq!(started.code(), None, "write {index} was never made");
}

/// All that shows on the forge, less ids and times.
fn end(project: &Project) -> Vec<String> {
    let branch = |name: &String| {
        let log = project.remote.git(&["log", "--first-parent", "--format=%s", name]);
        format!("{log:?} {:?}", project.github.state().origin.file(name, super::FILE).map(String::from_utf8))
    };
    let mut end: Vec<_> = project.remote.branches().iter().map(branch).collect();
    for pull in project.github.state().pulls.values() {
        let threads = pull.threads.iter().map(|thread| (thread.replies().len(), thread.resolved_by.is_some()));
        let sections = pull.conversation.iter().map(|comment| comment.body.matches("\n### ").count());
        let (threads, sections) = (Vec::from_iter(threads), Vec::from_iter(sections));
        let facts = (&pull.title, &pull.labels, &pull.reviewers, pull.merged.is_some());
        end.push(format!("{facts:?}, threads {threads:?}, sections {sections:?}"));
    }
    end
}
