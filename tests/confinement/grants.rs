//! Each grant opens what it names and no more, and a gate that lacks it is told which.

use std::fs;
use std::net::UdpSocket;

use super::Mode::{self, Landlock, PrivateRoot};
use super::{Trial, listen_to, serve};
use crate::support::{FILE, PR, Project, assert_mentions, cases};

cases! { passes_a_variable; env_in_a_private_root: PrivateRoot; env_under_landlock: Landlock; }

fn passes_a_variable(mode: Mode) {
    let mut trial = Trial::new(mode);
    trial.machine.set("SHOP_KEY", "made-up-variable");
    trial.machine.set("OTHER_KEY", "made-up-other");
    let script = r#"set -u; echo "$SHOP_KEY is ${#SHOP_KEY} long, ${OTHER_KEY-alone}""#;
    assert_mentions(&trial.verify(script).exits(1).stdout, &["verify.env"]);
    trial.grant(r#"env = ["SHOP_KEY"]"#);
    assert_mentions(&trial.output_of(script), &["[redacted] is 16 long, alone"]);
}

cases! { shows_files; read_in_a_private_root: PrivateRoot; read_under_landlock: Landlock; }

fn shows_files(mode: Mode) {
    let trial = Trial::new(mode);
    let data = trial.machine.write("fixtures/prices", "the prices\n");
    trial.machine.write("dotfiles/login", "the login\n");
    let other = trial.machine.write("home/.tool/other", "the neighbour\n");
    std::os::unix::fs::symlink("../../dotfiles/login", trial.machine.path("home/.tool/login")).unwrap();
    let script = format!("cat {data} ~/.tool/login");
    assert_mentions(&trial.output_of(&script), &["verify.read"]);

    trial.grant(&format!("read = [{:?}, '~/.tool/login', '~/absent']", trial.machine.path("fixtures")));
    let output = trial.output_of(&format!("{script} {other}; echo x >{data}; echo x >~/.tool/login"));
    assert_mentions(&output, &["the prices", "the login"]);
    assert!(!output.contains("the neighbour"), "{output}");
    assert_eq!(fs::read_to_string(&data).unwrap(), "the prices\n");
    assert_eq!(fs::read_to_string(trial.machine.path("dotfiles/login")).unwrap(), "the login\n");

    trial.grant("");
    assert!(!trial.output_of(&script).contains("the login"));
}

cases! { fetching_has_grants_of_its_own; fetch_in_a_private_root: PrivateRoot; fetch_under_landlock: Landlock; }

fn fetching_has_grants_of_its_own(mode: Mode) {
    let mut trial = Trial::new(mode);
    trial.repo.write("prmend.toml", "");
    trial.repo.write("package.json", r#"{"scripts": {"test": "jest"}, "dependencies": {"jest": "1"}}"#);
    trial.repo.write("a.js", "");
    trial.machine.set("REGISTRY_KEY", "made-up-variable");
    trial.machine.set("GATE_KEY", "made-up-other");
    let login = trial.machine.write("home/.npmrc", "the login\n");
    // Stands in for the package manager: `install` keeps a note of what it got, and the gate shows both.
    let npm = format!(
        r#"got="${{REGISTRY_KEY-no key}}, ${{GATE_KEY-no other}}"
        [ "$1" = run ] && {{ cat node_modules/note; echo "gate: $got, $(cat ~/.npmrc {login})."; exit 1; }}
        : "${{REGISTRY_KEY:?is not set}}"
        cat {login} >/dev/null && mkdir -p node_modules && echo "fetch: $got, $(cat ~/.npmrc)." >node_modules/note"#
    );
    trial.machine.write_script("bin/npm", &npm);
    assert_mentions(&trial.verify("").exits(3).stderr, &["verify.fetch_env"]);

    let variables = "env = ['GATE_KEY']\nfetch_env = ['REGISTRY_KEY']";
    trial.grant(variables);
    assert_mentions(&trial.verify("").exits(3).stderr, &["verify.fetch_read"]);

    trial.grant(&format!("{variables}\nfetch_read = ['~/.npmrc']"));
    let seen = ["fetch: [redacted], no other, the login.", "gate: no key, [redacted], ."];
    assert_mentions(&trial.verify("").exits(1).stdout, &seen);
}

cases! { opens_one_port; ports_in_a_private_root: PrivateRoot; ports_under_landlock: Landlock; }

fn opens_one_port(mode: Mode) {
    let trial = Trial::new(mode);
    let (database, other) = (serve("the database"), serve("the other server"));
    assert_mentions(&trial.output_of(&listen_to(database)), &["verify.ports"]);

    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
    let udp = datagrams.local_addr().unwrap().port();
    trial.grant(&format!("ports = [{database}, {udp}, {database}]"));
    let output =
        trial.output_of(&format!("{}{}echo x >/dev/udp/127.0.0.1/{udp}", listen_to(database), listen_to(other)));
    assert_mentions(&output, &["the database"]);
    assert!(!output.contains("the other server"), "{output}");
    datagrams.set_nonblocking(true).unwrap();
    assert!(datagrams.recv(&mut [0; 8]).is_err());
}

cases! { opens_the_network; network_in_a_private_root: PrivateRoot; network_under_landlock: Landlock; }

fn opens_the_network(mode: Mode) {
    let mut trial = Trial::new(mode);
    let certificates = trial.machine.write("home/ca.pem", "the certificates\n");
    let key = trial.machine.write("home/key", "the key\n");
    trial.machine.set("SSL_CERT_FILE", &certificates);
    trial.grant("network = true");
    let output = trial.output_of(&format!(r#"{}cat "$SSL_CERT_FILE" {key}"#, listen_to(serve("the registry"))));
    assert_mentions(&output, &["the registry", "the certificates"]);
    assert!(!output.contains("the key"), "{output}");
}

#[test]
fn a_forks_gates_are_confined_and_get_no_grant() {
    for (is_fork, outcome) in [(false, "failed"), (true, "proposed")] {
        let mut project = Project::basket();
        let outside = project.machine.write("home/key", "the key\n");
        let sees_either = format!("grep -q 20 {FILE} && (test -r {outside} || printenv SHOP_KEY)");
        project
            .machine
            .write_user_config(&format!("[verify]\nconfine = false\nenv = ['SHOP_KEY']\nread = [{outside:?}]"));
        project.machine.set("SHOP_KEY", "made-up-variable");
        project.machine.set("PRMEND_VERIFY_COMMANDS", &format!("[['sh', '-c', '! ({sees_either})']]"));
        project.github.state().pull(PR).is_fork = is_fork;
        let comment = project.suggest(2..=2, "value_2 = 20\n");
        let run = project.prmend(&["fix", "7", "--deliver", "local", "--json"]).run();
        run.assert_outcomes(&[(comment, outcome)]);
    }
}
