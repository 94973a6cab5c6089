use std::fs::read_to_string;

use crate::support::*;

#[test]
fn init_writes_what_it_detects_and_keeps_secrets_settings_out_of_the_repository() {
    let project = Project::new(&[(".coderabbit.yaml", ""), ("go.mod", "module shop\n"), ("main.go", "package main\n")]);
    let (shared, own) = (project.clone.path.join("prmend.toml"), project.machine.path("config/prmend/config.toml"));
    std::fs::remove_file(&shared).unwrap();
    project.prmend(&["init"]).run().exits(0);
    let written = read_to_string(&shared).unwrap();
    assert!(written.contains("required = [\"coderabbit\"]") && written.contains("go test"), "{written}");

    project.prmend(&["init", "--set", "llm.model=4", "--set", "fix.severity=style"]).run().exits(0);
    assert_eq!(read_to_string(&shared).unwrap(), written.replace("= \"warning\"", "= \"style\""));
    assert!(read_to_string(&own).unwrap().contains("model = \"4\""));
    assert!(project.prmend(&["init", "--set", "fix.severty=style"]).run().exits(2).stderr.contains("`severity`"));
}

#[test]
fn doctor_gives_a_fix_for_each_failure() {
    let project = Project::basket();
    let failures = |run: Run| -> Vec<String> {
        let checks = run.json()["checks"].as_array().unwrap().clone();
        let failed = checks
            .iter()
            .filter(|check| check["ok"] == false)
            .inspect(|check| assert!(check["fix"].is_string(), "{run}"));
        failed.map(|check| check["name"].as_str().unwrap().into()).collect()
    };
    let doctor = || project.prmend(&["doctor", "--json"]);
    assert_eq!(failures(doctor().run().exits(0)), [""; 0]);
    let broken = doctor().env("GH_TOKEN", "made-up-and-wrong").env("PRMEND_VERIFY_COMMANDS", "[['no-such-tool']]");
    assert_eq!(failures(broken.env("PRMEND_LLM_MODEL", "without-a-key").run().exits(1)), ["forge", "gates", "model"]);
    let absent =
        doctor().env("PRMEND_VERIFY_COMMANDS", "[['./absent.sh']]").env("PRMEND_AGENT_COMMAND", "['no-such-agent']");
    assert_eq!(failures(absent.run().exits(1)), ["gates", "agent"]);
    assert_eq!(failures(doctor().env("PRMEND_FIX_SEVERITY", "grave").run().exits(1)), ["configuration"]);
}

#[test]
fn the_hint_for_a_missing_gate_works_and_doctor_names_each_missing_program() {
    let project = Project::configured("");
    let doctor = || project.prmend(&["doctor"]).run().stdout;
    assert_mentions(&doctor(), &["no gate", "prmend init --set"]);

    project.clone.write("uncommitted.sh", "");
    let commands = r#"verify.commands=[["make check"], ["./uncommitted.sh"], ["./src/basket.py"]]"#;
    project.prmend(&["init", "--set", commands]).run().exits(0);
    assert_mentions(&doctor(), &["`make check` was not found", "`./uncommitted.sh` was not found"]);
    assert_lacks(&doctor(), &["basket.py"]);
}
