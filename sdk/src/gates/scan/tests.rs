use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn tree() -> Tree {
    let paths = ["src/a.rs", "src/a.ts", "app/(shop)/my page.tsx", "lib/sum.sh", "t/test_a.py", "x/b.go", "y/b.go"];
    Tree::of(paths.map(|path| (path, "")))
}

fn read(dir: &str, output: &str) -> Vec<String> {
    let show = |d: Diagnostic| format!("{}|{}|{}", d.path.unwrap_or_default(), d.line.unwrap_or(0), d.message);
    scan(&tree(), dir, output).into_iter().map(show).collect()
}

#[test]
fn reads_each_form_of_position() {
    for (output, expected) in [
        ("src/a.rs:3:9: error: bad", "src/a.rs|3|error: bad"),
        ("./src/a.rs:3: bad\r\n", "src/a.rs|3|bad"),
        ("src/a.ts(3,9): error TS2322: bad", "src/a.ts|3|error TS2322: bad"),
        ("src/a.ts:3:9 - error TS2322: bad", "src/a.ts|3|error TS2322: bad"),
        ("app/(shop)/my page.tsx(3,9): bad", "app/(shop)/my page.tsx|3|bad"),
        ("[ERROR] //src/a.rs:[3,9] bad", "src/a.rs|3|bad"),
        ("error[E0308]: bad\n --> src/a.rs:3:9\n  |", "src/a.rs|3|error[E0308]: bad"),
        ("thread 'sum' (812) panicked at src/a.rs:3:9:\nbad", "src/a.rs|3|bad"),
        ("  File \"//t/test_a.py\", line 3, in sum\n    sum()\nKeyError: 1", "t/test_a.py|3|KeyError: 1"),
        ("  TypeError: bad\n    at sum (file:////src/a.ts:3:9)", "src/a.ts|3|TypeError: bad"),
        ("lib/sum.sh: line 3: bad", "lib/sum.sh|3|bad"),
        ("lib/sum.sh: 3: bad", "lib/sum.sh|3|bad"),
        ("went wrong at lib/sum.sh line 3.", "lib/sum.sh|3|went wrong at"),
        ("\n//src/a.ts\n   3:9   error  bad   no-undef\n", "src/a.ts|3|error bad no-undef"),
        ("::error title=lint/x,file=src/a.ts,line=3,col=9::bad", "src/a.ts|3|lint/x: bad"),
        ("2030-01-01T10:00:00.1Z src/a.rs:3:9: bad", "src/a.rs|3|bad"),
        ("src/new.rs:3:9: bad", "src/new.rs|3|bad"),
    ] {
        assert_eq!(read("", output), [expected], "{output}");
    }
}

#[test]
fn a_bare_mention_has_no_line() {
    assert_eq!(read("", "FAIL in lib/sum.sh."), ["lib/sum.sh|0|FAIL in lib/sum.sh."]);
    assert_eq!(read("", "FAILED t/test_a.py::sum"), ["t/test_a.py|0|FAILED t/test_a.py::sum"]);
}

#[test]
fn a_message_holds_no_position() {
    let output = "src/a.rs:9:1: 2 is also on line 30 column 4 and at b.go:12:7";
    assert_eq!(read("", output), ["src/a.rs|9|2 is also on line N column N and at b.go:N:N"]);
}

#[test]
fn paths_are_from_the_root() {
    assert_eq!(read("x", "b.go:3: bad\n../y/b.go:4: worse"), ["x/b.go|3|bad", "y/b.go|4|worse"]);
}

#[test]
fn what_is_not_a_file_of_the_project_is_left_out() {
    let output = "see https://example.com/a.rs:3\nlistening on 127.0.0.1:80\n/usr/lib/src/a.rs:3: bad\n\
                  at run (node:internal/main.js:3:9)\nnode_modules/x/a.js:3: bad\nat 10:30 b.go failed";
    assert_eq!(read("", output), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_output_gives_paths_inside_the_repository(output in r#"(src/a\.rs|\.\./|//|é|:|\(|"| |\n|3|99999999999){0,30}"#) {
        for path in scan(&tree(), "src", &output).into_iter().filter_map(|found| found.path) {
            prop_assert!(!path.starts_with('/') && !path.starts_with("../"), "{path}");
        }
    }
}
