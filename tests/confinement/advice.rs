//! A grant is advised only for what confinement really refused.

use std::net::UdpSocket;

use super::Mode::{self, Landlock, PrivateRoot};
use super::Trial;
use crate::support::{assert_lacks, assert_mentions, cases};

cases! { words_alone_get_no_advice;
    words_in_a_private_root: PrivateRoot;
    words_under_landlock: Landlock;
}

fn words_alone_get_no_advice(mode: Mode) {
    let script = r#"cat <<END
        ModuleNotFoundError: No module named 'shop'
        $ yarn --offline unit
        AssertionError: expected 'getaddrinfo ENOTFOUND', got 'Network is unreachable' and 'Connection refused'
END"#;
    assert_lacks(&Trial::new(mode).output_of(script), &["confinement may"]);
}

cases! { a_refused_look_up_gets_advice;
    a_look_up_in_a_private_root: PrivateRoot;
    a_look_up_under_landlock: Landlock;
}

fn a_refused_look_up_gets_advice(mode: Mode) {
    let resolver = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = resolver.local_addr().unwrap().port();
    let script = format!("echo query >/dev/udp/127.0.0.1/{port}; echo Could not resolve host");
    assert_mentions(&Trial::new(mode).output_of(&script), &["verify.network"]);
}

#[test]
fn a_server_of_its_own_is_no_reason_to_open_the_network() {
    let listen =
        r#"perl -MIO::Socket -e 'IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die "listen: $!"'"#;
    let output = Trial::new(Landlock).output_of(listen);
    assert_mentions(&output, &["user namespaces"]);
    assert_lacks(&output, &["verify.network", "verify.confine"]);
}

#[test]
fn the_forge_token_is_never_advised() {
    let mut trial = Trial::new(PrivateRoot);
    trial.machine.set("GH_TOKEN", crate::support::TOKEN);
    assert_lacks(&trial.output_of("echo GH_TOKEN is not set"), &["verify.env"]);
}
