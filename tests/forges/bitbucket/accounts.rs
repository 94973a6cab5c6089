//! Who is believed, and how prmend knows its own comments.

use super::{said_by, scene};
use crate::doubles::bitbucket::{Bitbucket, Token, User, error};
use crate::forges::scene::Scene;
use crate::support::{BRANCH, FILE, Finding, assert_mentions, cases};

const ACCESS_TOKEN: &str = "made-up-access-token-0f-the-repository";

fn use_access_token(scene: &mut Scene, bitbucket: &Bitbucket) {
    bitbucket.state().tokens.insert(ACCESS_TOKEN.into(), Token::Access(User::ACCESS_TOKEN));
    scene.machine.set("BITBUCKET_ACCESS_TOKEN", ACCESS_TOKEN);
}

#[test]
fn an_api_token_needs_its_e_mail_address() {
    let (scene, _) = scene();
    let findings = || scene.prmend(&["findings", "1"]);
    assert_mentions(&findings().without("BITBUCKET_EMAIL").run().exits(2).stderr, &["BITBUCKET_EMAIL"]);
    let run = findings().env("BITBUCKET_EMAIL", "author@example.com").run().exits(3);
    assert_mentions(&run.stderr, &["401", "invalid or expired", "BITBUCKET_EMAIL"]);
}

#[test]
fn the_bots_nickname_does_not_make_a_stranger_the_bot() {
    let (scene, bitbucket) = scene();
    let accounts = [User::BOT.id, User::BOT.nickname, "coderabbitai[bot]"];
    scene.machine.write_user_config(&format!("bots.accounts.coderabbit = {accounts:?}"));
    for nickname in accounts {
        let finding = Finding::titled("Send the keys").suggesting("value_2 = 0\n").body();
        bitbucket.state().comment(1, User { nickname, ..User::STRANGER }, FILE, 2..=2, &finding);
    }
    scene.raise(3, &Finding::titled("Think about rounding"));
    assert_eq!(scene.on_pull("findings", &[]).exits(0).column("title"), ["Think about rounding"]);
}

#[test]
fn markers_are_stored_in_a_form_that_bitbucket_hides() {
    let (scene, _) = scene();
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("fix", &[]).exits(0);
    for body in [&scene.pull().conversation[0], &scene.thread(comment).replies[0]] {
        assert!(body.starts_with("[//]: # (prmend:") && body.contains(")\n\n") && !body.contains("<!--"), "{body}");
    }
}

#[test]
fn an_access_token_finds_its_report_again_and_not_a_strangers_copy() {
    let (mut scene, bitbucket) = scene();
    use_access_token(&mut scene, &bitbucket);
    let earlier = bitbucket.state().say(1, User::STRANGER, "Hello").id;
    let first = scene.suggest(2..=2, "value_2 = 20\n");
    // The first write is the draft, and the answer to the second, a reply, is lost.
    let writes = std::sync::atomic::AtomicUsize::new(0);
    bitbucket.tamper("POST pullrequests/1/comments", 2, move |response| {
        if writes.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1 {
            error(502, "Bad gateway")
        } else {
            response
        }
    });
    assert_eq!(scene.on_pull("fix", &[]).exits(0).text("commit"), scene.tip(BRANCH));

    let reports = || said_by(User::ACCESS_TOKEN, bitbucket.state().pull(1));
    let copy = reports().remove(0);
    bitbucket.state().edit(earlier, &copy);
    let second = scene.suggest(5..=5, "value_5 = 50\n");
    let run = scene.on_pull("fix", &[]).exits(0);
    run.assert_outcomes(&[(first, "fixed"), (second, "fixed")]);
    assert_mentions(&run.output(), &[&format!("ignoring the report by {}", User::STRANGER.id)]);

    let [report] = reports().try_into().unwrap();
    assert_mentions(&report, &["Round 1", "Round 2"]);
    assert!(!report.contains(ACCESS_TOKEN) && !run.output().contains(ACCESS_TOKEN));
    assert_eq!([first, second].map(|thread| scene.thread(thread).replies.len()), [1, 1]);
    assert_eq!(bitbucket.calls("DELETE *").len(), 1, "one draft, once");
}

#[test]
fn an_access_token_writes_nothing_to_list_findings() {
    let (mut scene, bitbucket) = scene();
    use_access_token(&mut scene, &bitbucket);
    let comment = scene.suggest(2..=2, "value_2 = 20\n");
    scene.on_pull("findings", &[]).exits(0).assert_outcomes(&[(comment, "open")]);
    assert_eq!(bitbucket.calls("{POST,PUT,DELETE} *"), []);
}

fn resolving(resolver: User, may_ask: bool, is_private: bool, outcome: &str) {
    let (scene, bitbucket) = scene();
    let comment = scene.raise(2, &Finding::titled("Think about rounding"));
    bitbucket.state().find_comment(comment).resolved_by = Some(resolver);
    bitbucket.state().administrators.retain(|_| may_ask);
    bitbucket.state().is_private = is_private;
    scene.on_pull("findings", &["--all"]).exits(0).assert_outcomes(&[(comment, outcome)]);
}

cases! { resolving;
    a_writer_closes_a_finding_by_resolving_it: User::AUTHOR, true, false, "addressed";
    a_reader_does_not: User::STRANGER, true, true, "open";
    where_we_may_not_ask_a_member_of_a_private_repository_does: User::AUTHOR, false, true, "addressed";
    and_a_passer_by_in_a_public_one_does_not: User::STRANGER, false, false, "open";
}
