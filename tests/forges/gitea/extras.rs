//! Submodules and Git LFS files that the user's clone lacks come from the forge.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::Gitea;
use super::server::{AUTHOR, SERVER};
use crate::forges::driver::Driver;
use crate::forges::scene::Scene;
use crate::support::git::Repo;
use crate::support::{BRANCH, assert_mentions, gate};

/// The gate refuses the words in `data/words`, and passes if there are none.
fn scene() -> (Gitea, Scene) {
    let gitea = Gitea::new();
    let scene = Scene::new(|_| gitea.clone());
    scene.author.git(&["switch", "--quiet", "main"]);
    scene.author.write("prmend.toml", gate("! grep -rqf data/words src"));
    scene.author.git(&["commit", "--quiet", "--all", "--message", "Read the words from a file"]);
    (gitea, scene)
}

/// Makes a repository of words, and stages it as a submodule.
fn add_submodule(scene: &Scene, is_private: bool) {
    let forge = Gitea::new();
    SERVER.try_call(AUTHOR, "PATCH", &format!("repos/{}", forge.path), &json!({"private": is_private})).unwrap();
    let data = Repo::at(scene.machine.path("data"));
    data.write("words", "BROKEN\n");
    data.git(&["init", "--quiet", "--template="]);
    data.git(&["add", "."]);
    data.git(&["commit", "--quiet", "--message", "List words"]);
    data.git(&["push", "--quiet", &forge.git_url(), "HEAD:refs/heads/main"]);
    scene.author.write(".gitmodules", format!("[submodule \"data\"]\npath = data\nurl = ../../{}\n", forge.path));
    scene.author.git(&["add", ".gitmodules"]);
    let link = format!("160000,{},data", data.git(&["rev-parse", "HEAD"]));
    scene.author.git(&["update-index", "--add", "--cacheinfo", &link]);
}

/// Commits what is staged, brings the default branch into the pull request, and pushes both.
fn publish(scene: &Scene) {
    scene.author.git(&["commit", "--quiet", "--message", "Add the words"]);
    scene.author.git(&["switch", "--quiet", BRANCH]);
    scene.author.git(&["merge", "--quiet", "--no-edit", "main"]);
    scene.author.git(&["push", "--quiet", "origin", "main", BRANCH]);
    super::server::eventually(|| {
        let listed = scene.author.git(&["ls-remote", "origin", &format!("refs/pull/{}/head", scene.number)]);
        listed.starts_with(&scene.tip(BRANCH)).then_some(()).ok_or(listed)
    });
}

#[track_caller]
fn assert_tells_good_from_bad(scene: &Scene) {
    let good = scene.suggest(1..=1, "value_1 = 0\n");
    let bad = scene.suggest(5..=5, "BROKEN\n");
    scene.on_pull("fix", &[]).exits(1).assert_outcomes(&[(good, "fixed"), (bad, "failed")]);
}

#[test]
fn a_private_submodule_that_the_base_has_is_fetched() {
    let (_, scene) = scene();
    add_submodule(&scene, true);
    publish(&scene);
    assert_tells_good_from_bad(&scene);
}

#[test]
fn a_public_submodule_that_the_pull_request_adds_is_fetched() {
    let (_, scene) = scene();
    scene.author.git(&["switch", "--quiet", BRANCH]);
    add_submodule(&scene, false);
    publish(&scene);
    assert_tells_good_from_bad(&scene);
}

#[test]
fn a_pull_request_cannot_read_a_private_repository_by_naming_it() {
    let (_, scene) = scene();
    scene.author.git(&["switch", "--quiet", BRANCH]);
    add_submodule(&scene, true);
    publish(&scene);
    let comment = scene.suggest(1..=1, "value_1 = 0\n");
    let run = scene.on_pull("fix", &[]).exits(1);
    run.assert_outcomes(&[(comment, "manual")]);
    assert_mentions(&run.field(comment, "reason"), &["the submodule data could not be fetched"]);
}

#[test]
fn a_large_file_is_downloaded() {
    let (gitea, scene) = scene();
    let digest = hex::encode(Sha256::digest("BROKEN\n"));
    SERVER.upload_large_file(&gitea.path, &digest, "BROKEN\n");
    scene.author.write(".gitattributes", "data/* filter=lfs -text\n");
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 7\n");
    scene.author.write("data/words", pointer);
    scene.author.git(&["add", "."]);
    publish(&scene);
    assert_tells_good_from_bad(&scene);
}
