//! Where the token comes from, and that it goes nowhere but to its forge.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::doubles::github::error;
use crate::doubles::hooks::ALWAYS;
use crate::doubles::http::{Response, Server};
use crate::support::git::files_under;
use crate::support::{FILE, Project, Run, TOKEN, assert_lacks, assert_mentions, cases};

/// The token as the API is sent it, and as git is.
#[track_caller]
fn assert_no_token(text: &str) {
    assert_lacks(text, &[TOKEN, &BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"))]);
}

#[test]
fn it_comes_from_gh_token_then_github_token_then_gh() {
    let project = Project::basket();
    project.on_pull("findings").env("GITHUB_TOKEN", "made-up-too").run().exits(0);
    project.machine.write_script("bin/gh", "echo made-up-too");
    project.on_pull("findings").without("GH_TOKEN").env("GITHUB_TOKEN", TOKEN).run().exits(0);
    project.machine.write_script("bin/gh", &format!("[ \"$1 $2\" = 'auth token' ] && echo {TOKEN}"));
    project.on_pull("findings").without("GH_TOKEN").run().exits(0);
}

/// `lure` tries to get the token sent to a second server, whose URL it is given.
fn is_not_sent_elsewhere(lure: fn(&Project, &str) -> Run) {
    let project = Project::basket();
    project.suggest(1..=1, "value_1 = 0\n");
    let elsewhere = Server::start(|_| Response::new(401, "").header("www-authenticate", "Basic realm=\"elsewhere\""));
    lure(&project, &elsewhere.url);
    for request in elsewhere.requests() {
        assert_eq!(request.header("authorization"), None, "{}", request.url);
        assert_no_token(request.url.as_str());
    }
}

fn redirect(project: &Project, route: &str, to: String) -> Run {
    project.github.fail(route, ALWAYS, Response::new(307, "").header("location", to));
    let run = project.fix().exits(3);
    assert_ne!(project.github.calls(route), []);
    run
}

cases! { is_not_sent_elsewhere;
    by_a_redirected_read: |project, url| redirect(project, "GET pulls/7", format!("{url}/comments"));
    by_a_redirected_query: |project, url| redirect(project, "query", format!("{url}/graphql"));
    by_a_redirected_write: |project, url| redirect(project, "POST issues/7/comments", format!("{url}/comments"));
    by_a_redirected_push: |project, url| {
        redirect(project, "git refs for push", format!("{url}/acme/shop.git/info/refs?service=git-receive-pack"))
    };
    by_a_paging_link: |project, url| {
        let link = format!("<{url}/comments?page=2>; rel=\"next\"");
        project.github.tamper("GET commits/*/statuses", ALWAYS, move |response| response.header("link", &link));
        project.on_pull("status").run().exits(3)
    };
    by_a_clone_url: |project, url| {
        let (ours, theirs) = (project.github.state().clone_url(), format!("{url}/acme/shop.git"));
        project.github.tamper("GET pulls/7", ALWAYS, move |response| {
            Response::new(200, String::from_utf8_lossy(&response.body).replace(&ours, &theirs))
        });
        project.fix()
    };
    by_an_unknown_remote: |project, url| {
        project.clone.git(&["remote", "set-url", "origin", &format!("{url}/acme/shop.git")]);
        let run = project.on_pull("fix").without("PRMEND_FORGE_API_URL").run().exits(2);
        assert_mentions(&run.stderr, &["forge.api_url"]);
        run
    };
    by_an_unknown_remote_beside_a_known_api: |project, url| {
        project.clone.git(&["remote", "set-url", "origin", &format!("{url}/acme/shop.git")]);
        project.fix()
    };
    by_a_push_url: |project, url| {
        project.clone.git(&["remote", "set-url", "--push", "origin", &format!("{url}/acme/shop.git")]);
        project.fix()
    };
    by_a_rewritten_url: |project, url| {
        project.clone.git(&["config", &format!("url.{url}.pushInsteadOf"), &project.github.server.url]);
        project.fix()
    };
    by_a_pull_requests_url: |project, url| project.prmend(&["fix", &format!("{url}/acme/shop/pull/7")]).run().exits(2);
}

#[test]
fn it_is_in_no_file_comment_log_or_argument_of_gits() {
    let project = Project::new(&[(FILE, "a\n")]);
    let comment = project.suggest(1..=1, "A\n");
    let (git, log) = (which::which("git").unwrap(), project.machine.path("git-arguments"));
    project.machine.write_script("bin/git", &format!("echo \"$@\" >>{}\nexec {} \"$@\"", log.display(), git.display()));

    let run = project.on_pull("fix").args(&["-v"]).env("GIT_TRACE", "1").env("GIT_CURL_VERBOSE", "1").run().exits(0);
    assert_mentions(&std::fs::read_to_string(log).unwrap(), &["push"]);
    let files = files_under(&project.machine.path("")).into_values();
    files
        .chain(project.replies(comment))
        .chain([project.report(), run.output()])
        .for_each(|text| assert_no_token(&text));
}

#[test]
fn it_is_hidden_when_the_forge_repeats_it() {
    let project = Project::basket();
    project.github.fail("*", ALWAYS, error(403, &format!("The token {TOKEN} is suspended")));
    let run = project.fix().exits(3);
    assert_mentions(&run.stderr, &["is suspended"]);
    assert_no_token(&run.stderr);
}
