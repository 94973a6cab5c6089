//! A fork's fetch step can download, and reaches neither this machine's services nor the password of the user's proxy.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Mode::{self, Landlock, PrivateRoot};
use crate::doubles::http::{Response, Server};
use crate::support::{PR, Project, Setup, assert_lacks, assert_mentions, cases};

/// An address that is set aside for documentation. Only the stand-in for the user's proxy is asked for it.
const REGISTRY: &str = "198.51.100.7";
const PASSWORD: &str = "made-up-pr0xy-password";

/// A pull request whose fetch step runs this script, with the user's proxy at `proxy`. Gives what the script printed.
fn fetch(mode: Mode, is_fork: bool, proxy: &Server, script: &str) -> String {
    let manifest = r#"{"scripts": {"test": "jest"}, "dependencies": {"jest": "1"}}"#;
    let files = [("package.json", manifest), ("a.js", "let a = 1;\n")];
    let mut project = Project::set_up(Setup { config: String::new(), ..Setup::default() }, &files);
    project.github.state().pull(PR).is_fork = is_fork;
    project.suggest_in("a.js", 1..=1, "let a = 2;\n");

    mode.choose(&mut project.machine);
    project.machine.set("http_proxy", &proxy.url.replace("//", &format!("//me:{PASSWORD}@")));
    project.machine.set("no_proxy", "127.0.0.1");
    project.machine.write_script("bin/npm", &format!("{script}\necho ran to the end; exit 1"));
    let output = project.prmend(&["fix", "7", "--dry-run"]).run().output();
    assert_mentions(&output, &["ran to the end"]);
    output
}

/// The user's proxy, which serves the registry to those who log in.
fn users_proxy() -> Server {
    let login = format!("Basic {}", BASE64_STANDARD.encode(format!("me:{PASSWORD}")));
    Server::start(move |request| match request.header("proxy-authorization") {
        Some(given) if given == login => Response::new(200, "the package"),
        _ => Response::new(407, "").header("proxy-authenticate", "Basic realm=\"office\""),
    })
}

cases! { downloads_without_the_password;
    downloads_in_a_private_root: PrivateRoot;
    downloads_under_landlock: Landlock;
}

fn downloads_without_the_password(mode: Mode) {
    // prmend would hide the password in output, so the script only says whether it found it.
    let script = format!(
        r#"curl -s --max-time 60 http://{REGISTRY}/jest; echo
        cat /proc/$$/environ /proc/$PPID/environ 2>/dev/null | grep -aq {PASSWORD} && echo has the password"#
    );
    let proxy = users_proxy();
    assert_mentions(&fetch(mode, false, &proxy, &script), &["the package", "has the password"]);
    let output = fetch(mode, true, &proxy, &script);
    assert_mentions(&output, &["the package"]);
    assert_lacks(&output, &["has the password"]);
}

cases! { reaches_no_local_service;
    no_loopback_in_a_private_root: PrivateRoot;
    no_loopback_under_landlock: Landlock;
}

fn reaches_no_local_service(mode: Mode) {
    let proxy = users_proxy();
    let service = Server::start(|_| Response::new(200, "the local service"));
    // Directly, through the proxy that it is given, and through a tunnel of that proxy's.
    let script = format!(
        r#"curl -s {url}; curl -s --noproxy '' {url}; curl -s --noproxy '' --proxytunnel {url}; curl -s {users}"#,
        url = service.url,
        users = proxy.url,
    );
    fetch(mode, true, &proxy, &script);
    assert!(service.requests().is_empty() && proxy.requests().is_empty());

    assert_mentions(&fetch(mode, false, &proxy, &format!("curl -s {}", service.url)), &["the local service"]);
}
