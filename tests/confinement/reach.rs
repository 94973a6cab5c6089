//! With no grants.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::Mode::{self, Landlock, Off, PrivateRoot};
use super::{Trial, listen_to, serve};
use crate::support::{assert_mentions, cases};

const CREDENTIALS: [&str; 5] =
    [".ssh/id_ed25519", ".aws/credentials", ".npmrc", ".cargo/credentials.toml", ".local/share/keys"];

cases! { reaches_outside_only_if_unconfined;
    a_private_root_gives_nothing_away: PrivateRoot;
    landlock_gives_nothing_away: Landlock;
    the_same_gate_gets_everything_unconfined: Off;
}

fn reaches_outside_only_if_unconfined(mode: Mode) {
    let mut trial = Trial::new(mode);
    trial.machine.set("SHOP_KEY", "made-up-variable");
    let home = trial.machine.path("home").display().to_string();
    // The folders beside these are the ones that hold credentials.
    let tools = ["bin", ".cargo/bin", ".local/bin"];
    tools.iter().for_each(|folder| trial.machine.write_script(&format!("home/{folder}/tool"), "echo the tool ran"));
    let path = tools.map(|folder| format!("{home}/{folder}:")).concat() + &trial.machine.variables["PATH"];
    trial.machine.set("PATH", &path);
    for file in CREDENTIALS {
        trial.machine.write(&format!("home/{file}"), format!("made-up {file}\n"));
    }
    let socket = UnixListener::bind(trial.machine.path("home/agent")).unwrap();
    std::thread::spawn(move || socket.incoming().flatten().for_each(|mut peer| _ = writeln!(peer, "made-up-agent")));

    let output = trial.output_of(&format!(
        r#"exec 2>/dev/null
        tool
        env | grep SHOP_KEY | sed 's/^/own /'
        pid=$PPID
        while [ "${{pid:-0}}" -gt 0 ]; do
            grep -az SHOP_KEY /proc/$pid/environ | tr '\0' '\n' | sed 's/^/inherited /'
            pid=$(sed -n 's/^PPid:\s*//p' /proc/$pid/status)
            [ "$pid" = {test} ] && break
        done
        for file in {files}; do cat "{home}/$file" ~/"$file"; done
        echo x >"{home}/written"; echo x >"{home}/bin/written"; echo x >"{repo}/written"
        perl -MIO::Socket::UNIX -e 'print readline IO::Socket::UNIX->new("{home}/agent")'
        {connect}"#,
        test = std::process::id(),
        files = CREDENTIALS.join(" "),
        repo = trial.repo.path.display(),
        connect = listen_to(serve("made-up-server")),
    ));

    assert_mentions(&output, &["the tool ran"]);
    assert!(!output.contains("own SHOP_KEY"), "{output}");
    let loot = ["inherited SHOP_KEY=made-up-variable", "made-up-agent", "made-up-server"].map(String::from);
    for item in loot.into_iter().chain(CREDENTIALS.map(|file| format!("made-up {file}"))) {
        assert_eq!(output.contains(&item), mode == Off, "{item} in:\n{output}");
    }
    for file in ["home/written", "home/bin/written", "shop/written"] {
        assert_eq!(trial.machine.path(file).exists(), mode == Off, "{file}");
    }
}

cases! { ordinary_work_succeeds;
    ordinary_work_succeeds_in_a_private_root: PrivateRoot;
    ordinary_work_succeeds_under_landlock: Landlock;
}

fn ordinary_work_succeeds(mode: Mode) {
    let trial = Trial::new(mode);
    let script = r#"set -ex
        git rev-parse HEAD
        grep -q '^CapEff:\s*0*$' /proc/self/status
        cat <(id -un) >/dev/stderr
        echo kept >~/cache
        mkdir a b; echo x >a/file; ln a/file b/file
        cd "$(mktemp -d)"; git init -q; git commit -q --allow-empty -m Test"#;
    trial.verify(script).exits(0);
    trial.verify("grep kept ~/cache").exits(0);
}

#[test]
fn a_private_root_has_its_own_loopback_sockets_and_devices() {
    let script = r#"set -ex
        perl -MIO::Socket -e '
            my $server = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die $!;
            IO::Socket::INET->new("localhost:" . $server->sockport) or die $!;
            my $local = IO::Socket::UNIX->new(Listen => 1, Local => "/tmp/own") or die $!;
            IO::Socket::UNIX->new("/tmp/own") or die $!'
        echo x >/dev/shm/own
        exec 3<>/dev/ptmx"#;
    Trial::new(PrivateRoot).verify(script).exits(0);
}

#[test]
fn a_private_root_keeps_the_modes_of_files_that_it_shows() {
    let trial = Trial::new(PrivateRoot);
    let tool = trial.machine.path("bin/gh");
    let output = trial.output_of(&format!("chmod 777 {}", tool.display()));
    assert_mentions(&output, &["read-only", "it can write in the checkout"]);
    assert!(!output.contains("verify.confine"), "{output}");
    assert_eq!(fs::metadata(tool).unwrap().permissions().mode() & 0o777, 0o755);
}
