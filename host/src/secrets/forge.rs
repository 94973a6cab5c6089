//! prmend's own tokens for a forge. They can push, so no setting may hand one to a command.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Secrets;
use crate::config::ForgeConfig;
use crate::environment::Environment;
use crate::{Error, Result, files, process};

/// Every variable that a forge's token, or an app's key, is read from.
const VARIABLES: [&str; 10] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "BITBUCKET_ACCESS_TOKEN",
    "BITBUCKET_API_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
    APP_KEY,
];
const APP_KEY: &str = "PRMEND_FORGE_APP_KEY";

/// Where git keeps a login, which may be the same token.
const GIT_LOGINS: [&str; 3] = ["~/.git-credentials", "~/.config/git/credentials", "~/.netrc"];

const MAX_FILE_BYTES: u64 = 1 << 20;

/// How many of a granted folder's own files are searched.
const MAX_FILES: usize = 100;

pub fn is_forge_variable(name: &str) -> bool {
    VARIABLES.iter().any(|variable| variable.eq_ignore_ascii_case(name.trim()))
}

/// Refuses the grants that would give a token away.
pub struct ForgeTokens<'a> {
    env: &'a Environment,
    secrets: &'a Secrets,
}

impl<'a> ForgeTokens<'a> {
    /// Registers the tokens of every forge, in use or not, and the files that hold one. `own_files` may.
    pub fn register(config: &ForgeConfig, own_files: Vec<PathBuf>, env: &'a Environment, secrets: &'a Secrets) -> Self {
        for token in VARIABLES.into_iter().filter(|name| *name != APP_KEY).filter_map(|name| env.get(name)) {
            secrets.keep_forge_token(token);
            // The form in which GitHub's checkout action leaves it in a clone's settings.
            secrets.keep_forge_token(&BASE64_STANDARD.encode(format!("x-access-token:{token}")));
        }
        let mut candidates = own_files;
        for hosts in gh_hosts_files(env) {
            let text = text_of(&hosts);
            for token in text.lines().filter_map(|line| line.trim().strip_prefix("oauth_token:")) {
                secrets.keep_forge_token(token.trim().trim_matches(['"', '\'']));
            }
            candidates.push(hosts);
        }
        if let Some(key) = &config.app_key {
            let is_text = key.contains("-----BEGIN");
            let text = if is_text { key.replace("\\n", "\n") } else { text_of(key.as_ref()) };
            for line in text.lines().filter(|line| !line.contains("-----")) {
                secrets.keep_forge_token(line);
            }
            candidates.extend((!is_text).then(|| key.into()));
        }
        candidates.extend(GIT_LOGINS.iter().filter_map(|path| process::granted_path(path.as_ref(), env)));
        for file in candidates.iter().filter_map(|file| file.canonicalize().ok()) {
            if secrets.has_forge_token(&text_of(&file)) {
                secrets.keep_forge_file(file);
            }
        }
        Self { env, secrets }
    }

    /// For a list of our variables that `setting` passes on.
    pub fn check_variables(&self, setting: &str, names: &[String]) -> Result<()> {
        names.iter().try_for_each(|name| self.check_variable(setting, name, self.env.get(name).unwrap_or_default()))
    }

    pub fn check_variable(&self, setting: &str, name: &str, value: &str) -> Result<()> {
        self.check_words(setting, &[name.into()])?;
        if is_forge_variable(name) {
            return Err(refusal(format!("{setting} names {name}, which is for prmend's own forge token")));
        }
        if self.secrets.has_forge_token(value) {
            return Err(refusal(format!("{setting} names {name}, which holds prmend's own forge token")));
        }
        Ok(())
    }

    /// `${VAR}` can put a token into a command's words.
    pub fn check_words(&self, setting: &str, words: &[String]) -> Result<()> {
        if words.iter().any(|word| self.secrets.has_forge_token(word)) {
            return Err(refusal(format!("{setting} holds prmend's own forge token")));
        }
        Ok(())
    }

    pub fn check_paths(&self, setting: &str, grants: &[PathBuf]) -> Result<()> {
        for granted in grants.iter().filter_map(|grant| process::granted_path(grant, self.env)) {
            if let Some(file) = self.file_with_token(&granted) {
                let cause =
                    format!("{setting} lets a command read {}, which holds prmend's own forge token", file.display());
                return Err(refusal(cause));
            }
        }
        Ok(())
    }

    fn file_with_token(&self, granted: &Path) -> Option<PathBuf> {
        let known = self.secrets.forge_files().into_iter().find(|file| file.starts_with(granted));
        let entries = fs::read_dir(granted).into_iter().flatten().flatten();
        let inside = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).take(MAX_FILES);
        let mut files = inside.map(|entry| entry.path()).chain([granted.into()]);
        known.or_else(|| files.find(|file| self.secrets.has_forge_token(&text_of(file))))
    }
}

fn refusal(cause: String) -> Error {
    Error::usage(cause).hint(
        "That token can push, so no command gets it. Remove it from there. If the command needs a token, make \
         another that cannot push, and grant that under a name of its own.",
    )
}

fn gh_hosts_files(env: &Environment) -> Vec<PathBuf> {
    let places = [
        ("GH_CONFIG_DIR", "hosts.yml"),
        ("XDG_CONFIG_HOME", "gh/hosts.yml"),
        ("HOME", ".config/gh/hosts.yml"),
        ("APPDATA", "GitHub CLI/hosts.yml"),
    ];
    places.into_iter().filter_map(|(folder, file)| Some(Path::new(env.get(folder)?).join(file))).collect()
}

/// Empty for what is no small regular file. Reading a pipe would empty it, or hang.
fn text_of(path: &Path) -> String {
    let bytes = path.is_file().then(|| files::read_file(path, MAX_FILE_BYTES).ok()).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
