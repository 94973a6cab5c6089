//! One parser's source, built natively and run in the sandbox.

use std::hint::black_box;
use std::time::{Duration, Instant};

use prmend::plugin::wit::types as host;
use prmend::plugin::{self, Plugins};
use prmend::session::Setup;
use prmend_sdk::{Comment, CommentKind, Parser};

use crate::support::Machine;

fn best_of_five(mut work: impl FnMut() -> usize) -> Duration {
    let run = |_| {
        let started = Instant::now();
        assert_eq!(work(), 10_000);
        started.elapsed()
    };
    (0..5).map(run).min().unwrap()
}

pub fn parser() {
    let bodies: Vec<_> = (0..10_000).map(crate::offline::body).collect();
    let comments: Vec<_> = bodies.iter().map(|body| Comment::new(CommentKind::Inline, body)).collect();
    let native = best_of_five(|| {
        comments.iter().map(|comment| black_box(crate::coderabbit::CodeRabbit.parse(comment)).findings.len()).sum()
    });

    let machine = Machine::new();
    let setup = Setup {
        folder: machine.path("home"),
        clone: None,
        config_file: None,
        trial_plugins: Vec::new(),
        flags: Vec::new(),
        env: Default::default(),
        folders: prmend::files::Folders {
            config: machine.path("config"),
            cache: machine.path("cache/prmend"),
            state: machine.path("state"),
        },
        policy: Default::default(),
        secrets: Default::default(),
        events: prmend::event::Events::to(drop),
        ask: None,
    };
    let plugins = Plugins::new(&Default::default(), &[], &|_| unreachable!(), &setup).unwrap();
    let comment = |body| {
        let (id, author, location, commit, verdict, created_at, updated_at) = Default::default();
        host::Comment {
            id,
            kind: host::CommentKind::Inline,
            author,
            body,
            location,
            commit,
            verdict,
            created_at,
            updated_at,
        }
    };
    let (parser, comments): (_, Vec<_>) =
        (plugins.named("coderabbit").unwrap(), bodies.into_iter().map(comment).collect());
    let sandboxed = best_of_five(|| {
        let readings =
            plugin::batches(&comments, |comment| comment.body.len()).flat_map(|batch| parser.parse(batch).unwrap());
        readings.map(|reading| reading.findings.len()).sum()
    });
    let ratio = sandboxed.div_duration_f64(native);
    println!(
        "| A parser in the sandbox, 10,000 comments, one thread | {sandboxed:.1?} | natively: {native:.1?} | {ratio:.1}× as long |"
    );
}
