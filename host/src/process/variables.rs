//! The environment that a command gets: nothing of ours but what is listed or granted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::toolchains::{ALWAYS, CERTIFICATES, OFFLINE, PASSED, PROXIES, TOOL_HOMES, ToolHome};
use super::{Command, os};
use crate::environment::Environment;
use crate::secrets::Secrets;

pub type Variables = BTreeMap<String, String>;

/// Our own environment, as far as commands are concerned.
pub struct Ours(pub Environment);

impl Ours {
    fn get(&self, name: &str) -> Option<&str> {
        let in_any_case = || self.0.iter().find(|(other, _)| cfg!(windows) && other.eq_ignore_ascii_case(name));
        self.0.get(name).or_else(|| Some(in_any_case()?.1))
    }

    pub fn home(&self) -> Option<&Path> {
        os::HOME_VARIABLES.iter().find_map(|name| self.get(name)).map(Path::new)
    }

    /// Less its relative entries, which would let the checkout stand in for any tool.
    pub fn path(&self) -> Vec<PathBuf> {
        self.paths_in("PATH").collect()
    }

    fn paths_in(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.get(name).unwrap_or_default()).filter(|path| path.is_absolute())
    }

    fn tool_homes(&self) -> impl Iterator<Item = (&ToolHome, PathBuf)> {
        TOOL_HOMES.iter().filter_map(|tool| {
            let path = self.get(tool.variable).map(PathBuf::from).or_else(|| Some(self.home()?.join(tool.default)))?;
            path.join(tool.readable).is_dir().then_some((tool, path))
        })
    }

    /// The files and folders that the variables we pass point to.
    pub fn named_paths(&self, network: bool) -> impl Iterator<Item = PathBuf> {
        let certificates = CERTIFICATES.iter().filter(move |_| network).flat_map(|name| self.paths_in(name));
        self.tool_homes().map(|(tool, path)| path.join(tool.readable)).chain(certificates)
    }

    pub fn variables_for(&self, command: &Command, home: &Path, temp: &Path) -> Variables {
        let (online, offline): (&[_], &[_]) =
            if command.grants.network { (&[CERTIFICATES, PROXIES], &[]) } else { (&[], OFFLINE) };
        let passed = [PASSED, os::SYSTEM_VARIABLES].into_iter().chain(online.iter().copied()).flatten().copied();
        let passed = passed.chain(command.grants.env.iter().map(String::as_str));

        let search_path = std::env::join_paths(self.path()).unwrap_or_default();
        let mut paths = vec![("PATH", PathBuf::from(search_path))];
        paths.extend(os::HOME_VARIABLES.iter().map(|name| (*name, home.into())));
        paths.extend(os::TEMP_VARIABLES.iter().map(|name| (*name, temp.into())));
        paths.extend(self.tool_homes().map(|(tool, path)| (tool.variable, path)));

        let own = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let mut variables: Variables = ALWAYS.iter().chain(offline).copied().map(own).collect();
        variables.extend(paths.iter().map(|(name, path)| own((name, &path.to_string_lossy()))));
        variables.extend(passed.filter_map(|name| Some(own((name, self.get(name)?)))));
        variables.extend(command.env.iter().cloned());
        variables
    }

    /// Registers what this command is trusted with, to be hidden from its output and refused in a diff.
    pub fn keep_secrets(&self, command: &Command, secrets: &Secrets) {
        let granted = command.grants.env.iter().filter_map(|name| self.get(name));
        let proxies = PROXIES.iter().filter(|_| command.grants.network).filter_map(|name| self.get(name));
        let passwords = proxies.filter_map(|proxy| Some(proxy.rsplit_once('@')?.0.rsplit_once(':')?.1));
        for value in granted.chain(passwords) {
            secrets.keep(value);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;

    fn ours() -> Ours {
        let variables = [
            ("PATH", "/usr/bin::.:tools:/bin"),
            ("GH_TOKEN", "made-up-token"),
            ("DATABASE_URL", "made-up-database"),
            ("SSL_CERT_FILE", "/certificates.pem"),
            ("https_proxy", "http://me:made-up-password@127.0.0.1:3128"),
        ];
        Ours(variables.into_iter().collect())
    }

    fn command() -> Command {
        Command::new("make", ["check"], "/checkout", "/private", Duration::ZERO)
    }

    fn variables(command: &Command) -> Variables {
        ours().variables_for(command, "/private".as_ref(), "/temp".as_ref())
    }

    #[test]
    fn by_default_nothing_of_ours_passes_but_the_absolute_path() {
        let variables = variables(&command());
        assert_eq!(
            [&variables["PATH"], &variables["HOME"], &variables["TMPDIR"]],
            ["/usr/bin:/bin", "/private", "/temp"]
        );
        assert_eq!(variables["GOPROXY"], "off");
        assert!(!variables.values().any(|value| value.contains("made-up") || value.contains("pem")));
        assert_eq!(ours().named_paths(false).count(), 0);
    }

    #[test]
    fn grants_pass_their_variables_and_make_them_secret() {
        let mut command = command();
        command.grants.network = true;
        command.grants.env = vec!["DATABASE_URL".into(), "UNSET".into()];
        command.env = vec![("CI".into(), "given".into())];
        let variables = variables(&command);
        assert_eq!([&variables["DATABASE_URL"], &variables["CI"]], ["made-up-database", "given"]);
        assert!(["https_proxy", "SSL_CERT_FILE"].iter().all(|name| variables.contains_key(*name)));
        assert!(!["GOPROXY", "GH_TOKEN", "UNSET"].iter().any(|name| variables.contains_key(*name)));
        assert_eq!(ours().named_paths(true).collect::<Vec<_>>(), [Path::new("/certificates.pem")]);

        let secrets = Secrets::default();
        ours().keep_secrets(&command, &secrets);
        assert_eq!(secrets.redact("made-up-database made-up-password"), "[redacted] [redacted]");
    }

    #[test]
    fn a_tool_home_is_found_under_the_real_home() {
        let real = tempfile::tempdir().unwrap();
        std::fs::create_dir(real.path().join(".rustup")).unwrap();
        let ours = Ours([("HOME", real.path().to_str().unwrap())].into_iter().collect());
        let variables = ours.variables_for(&command(), "/private".as_ref(), "/temp".as_ref());
        assert_eq!(Path::new(&variables["RUSTUP_HOME"]), real.path().join(".rustup"));
        assert_eq!(ours.named_paths(false).collect::<Vec<_>>(), [real.path().join(".rustup")]);
    }
}
