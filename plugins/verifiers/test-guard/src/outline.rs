//! A file's tests, each with its assertions and with whatever keeps it from running.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Outline {
    pub tests: Vec<Test>,
    /// What is outside every test: helpers, set-up, and the assertions of a plain script.
    pub rest: Test,
    /// The rows of tables of cases, and the lines that register tests with a runner.
    pub cases: usize,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub name: String,
    /// The names and values in it, by which it is known when it is renamed.
    pub words: BTreeSet<String>,
    /// Its body does something.
    pub has_body: bool,
    /// How many marks by which a runner finds it are on it and on the class or module around it.
    pub suite_marks: usize,
    /// Those that can fail.
    pub assertions: Vec<Assertion>,
    pub obstacles: Vec<Obstacle>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Assertion {
    pub text: String,
    /// How many conditions and handlers are around it.
    pub conditions: usize,
}

/// Something that keeps a test from running, or from failing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    /// Its code, which changes if it comes to apply more widely.
    pub text: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum ObstacleKind {
    Skip {
        marker: String,
        is_conditional: bool,
    },
    /// It turns off all other tests.
    Focus {
        marker: String,
    },
    /// The test passes if it panics or throws.
    ExpectsFailure,
    /// The runner does not find the test.
    Hidden,
    /// A later test has the same name, and replaces it.
    Shadowed,
    Condition,
    EarlyExit,
    VacuousAssertion,
}
