//! The project that `prmend demo` works on. Only this input is canned: the round on it is real.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::error::Context;
use crate::files::Folders;
use crate::git::UserClone;
use crate::session::Setup;

pub const REVIEW_FILE: &str = "review.json";

const FILES: [(&str, &str); 4] = [
    ("prmend.toml", include_str!("../../examples/demo/prmend.toml")),
    ("cart.sh", include_str!("../../examples/demo/cart.sh")),
    ("text.sh", include_str!("../../examples/demo/text.sh")),
    ("test.sh", include_str!("../../examples/demo/test.sh")),
];
const REVIEW: &str = include_str!("../../examples/demo/review.json");

/// Makes the project in a temporary folder, and gives a setup for it that has none of the user's settings.
pub fn make_project(setup: Setup) -> Result<Setup> {
    let parent = tempfile::Builder::new().prefix("prmend-demo-").tempdir().could_not("make a temporary folder")?.keep();
    let folder = parent.join("shop");
    commit_files(&folder).could_not("make the demo project")?;
    Ok(Setup {
        clone: UserClone::around(&folder)?,
        folder,
        config_file: None,
        env: setup.env.iter().filter(|(name, _)| !name.starts_with("PRMEND_")).collect(),
        folders: Folders { config: parent.join("config"), cache: parent.join("cache"), state: parent.join("state") },
        ..setup
    })
}

fn commit_files(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let repository = git2::Repository::init_opts(folder, git2::RepositoryInitOptions::new().initial_head("main")?)?;
    let mut config = repository.config()?;
    config.set_bool("commit.gpgsign", false)?;
    config.set_bool("core.autocrlf", false)?;
    let mut index = repository.index()?;
    for (name, text) in FILES {
        fs::write(folder.join(name), text)?;
        index.add_path(Path::new(name))?;
    }
    index.write()?;
    let (author, tree) =
        (git2::Signature::now("prmend demo", "demo@localhost")?, repository.find_tree(index.write_tree()?)?);
    let commit = repository.commit(Some("HEAD"), &author, &author, "Add the cart\n", &tree, &[])?;
    Ok(fs::write(folder.join(REVIEW_FILE), REVIEW.replace("REVIEWED_COMMIT", &commit.to_string()))?)
}
