//! Reading the head's tracked files, less those that look like secrets.

use std::sync::{Arc, LazyLock};

use super::Capabilities;
use crate::config::Capability;
use crate::glob::Globs;
use crate::plugin::wit::workspace::{Hit, Host};
use crate::text;

const MAX_HITS: usize = 100;

static SECRET_FILES: LazyLock<Globs> = LazyLock::new(|| {
    Globs::ignoring_case([
        "**/{.env,.env.*,*.env,.envrc,.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.dockercfg}",
        "**/*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,gpg,tfstate,tfvars}",
        "**/id_{rsa,dsa,ecdsa,ed25519}",
        "**/{credentials,secrets,kubeconfig}",
        "**/{credentials,secret,secrets,*.secret,*.secrets,service-account*}.{json,yml,yaml,toml,ini,xml,txt,properties}",
        "**/{.ssh,.aws,.gnupg,.kube,.docker}/**",
    ])
    .expect("the patterns are fixed, and tested")
});

/// The files of one tree.
pub trait Workspace: Send + Sync {
    /// Every regular file, sorted.
    fn paths(&self) -> &[String];

    fn text(&self, path: &str) -> Result<String, String>;

    /// What the pull request changes in the file, as unified hunks.
    fn diff(&self, path: &str) -> String;
}

impl Capabilities {
    pub(super) fn may_read(&self, path: &str) -> bool {
        !SECRET_FILES.matches(path) && !self.services.withheld.as_ref().is_some_and(|withheld| withheld.matches(path))
    }

    fn workspace(&self, function: &str, argument: &str) -> Result<Arc<dyn Workspace>, crate::Error> {
        self.permit(Capability::Workspace, &self.services.workspace, function, argument)
    }
}

impl Host for Capabilities {
    fn read(&mut self, path: String) -> wasmtime::Result<Result<String, String>> {
        let workspace = self.workspace("read", &path)?;
        Ok(if self.may_read(&path) { workspace.text(&path) } else { Err(format!("{path} may hold secrets")) })
    }

    fn find(&mut self, glob: String) -> wasmtime::Result<Result<Vec<String>, String>> {
        let workspace = self.workspace("find", &glob)?;
        let found =
            |globs: Globs| workspace.paths().iter().filter(|p| globs.matches(p) && self.may_read(p)).cloned().collect();
        Ok(Globs::new([glob]).map(found).map_err(|error| error.to_string()))
    }

    fn search(&mut self, wanted: String) -> wasmtime::Result<Vec<Hit>> {
        let workspace = self.workspace("search", &wanted)?;
        let hits_in = |path: &String| {
            let content = workspace.text(path).unwrap_or_default();
            let lines = content.lines().zip(1..).filter(|(found, _)| found.contains(&wanted)).take(MAX_HITS);
            lines
                .map(|(found, line)| Hit { path: path.clone(), line, text: text::head(found, 500).into() })
                .collect::<Vec<_>>()
        };
        Ok(workspace.paths().iter().filter(|path| self.may_read(path)).flat_map(hits_in).take(MAX_HITS).collect())
    }

    fn diff(&mut self, path: String) -> wasmtime::Result<String> {
        let workspace = self.workspace("diff", &path)?;
        Ok(if self.may_read(&path) { workspace.diff(&path) } else { String::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::SECRET_FILES;

    #[test]
    fn hides_secret_files_but_not_code_about_secrets() {
        for path in [".env", "app/.ENV.local", "certs/site.key", ".aws/config", "k8s/secrets.yaml", "id_rsa", ".npmrc"]
        {
            assert!(SECRET_FILES.matches(path), "{path}");
        }
        for path in ["src/secrets.rs", "src/env.rs", "credentials.py", "keys/mod.rs"] {
            assert!(!SECRET_FILES.matches(path), "{path}");
        }
    }
}
