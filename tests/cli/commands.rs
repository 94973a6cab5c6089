//! A configured command is a list of words, which no shell reads.

use crate::support::{Project, assert_mentions, cases};

/// The hint's form must then fail, as one of the two programs does.
fn is_refused_with_a_form_that_works(command: &str, word: &str) {
    let project = Project::configured(&format!("[verify]\ncommands = [{command}]\n"));
    let comment = project.suggest(2..=2, "value_2 = 20\n");
    let refused = project.prmend(&["fix", "7"]).run().exits(2);
    assert_mentions(&refused.stderr, &["verify.commands", &format!("`{word}` is shell syntax")]);
    assert_eq!(project.replies(comment), [""; 0]);

    let (_, right_form) = refused.stderr.split_once("Write that command as ").unwrap();
    project.clone.write("prmend.toml", format!("[verify]\ncommands = [{}]\n", right_form.trim()));
    project.prmend(&["verify"]).run().exits(1);
}

cases! { is_refused_with_a_form_that_works;
    and: "['true', '&&', 'false']", "&&";
    pipe: "['false', '|', 'cat']", "|";
    list: "['false', ';', 'true']", ";";
    redirection: "['false', '>', '/dev/null']", ">";
    one_string: "['true && false']", "&&";
}

#[test]
fn every_source_of_settings_is_checked() {
    let project = Project::basket();
    let from_variable = project.prmend(&["verify"]).env("PRMEND_VERIFY_COMMANDS", "[['true', '&&', 'false']]");
    assert_mentions(&from_variable.run().exits(2).stderr, &[r#"["sh", "-c", "true && false"]"#]);

    let from_init = project.prmend(&["init", "--set", "verify.commands=[['true', '&&', 'false']]"]);
    assert_mentions(&from_init.run().exits(2).stderr, &["`&&` is shell syntax"]);

    project.machine.write_user_config("agent.command = ['agent', '|', 'tee', 'log']");
    assert_mentions(&project.fix().exits(2).stderr, &["agent.command", "`|` is shell syntax"]);
}
