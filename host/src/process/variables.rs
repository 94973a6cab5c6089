//! The environment that a command gets: nothing of ours but what is listed or granted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::toolchains::{ALWAYS, CERTIFICATES, NO_PROXY, OFFLINE, PASSED, PROXY_URLS, TOOL_HOMES, ToolHome};
use super::{Command, Network, os};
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
    pub fn named_paths(&self, network: Network) -> impl Iterator<Item = PathBuf> {
        let certificates =
            CERTIFICATES.iter().filter(move |_| network != Network::None).flat_map(|name| self.paths_in(name));
        self.tool_homes().map(|(tool, path)| path.join(tool.readable)).chain(certificates)
    }

    pub fn variables_for(&self, command: &Command, home: &Path, temp: &Path) -> Variables {
        let (online, offline): (&[_], &[_]) = match command.grants.network {
            Network::None => (&[], OFFLINE),
            Network::Downloads => (&[CERTIFICATES], &[]),
            Network::Host => (&[CERTIFICATES, PROXY_URLS, NO_PROXY], &[]),
        };
        let offline = offline.iter().map(|switch| (switch.variable, switch.value));
        let passed = [PASSED, os::SYSTEM_VARIABLES].into_iter().chain(online.iter().copied()).flatten().copied();
        let passed = passed.chain(command.grants.env.iter().map(String::as_str));

        let search_path = std::env::join_paths(self.path()).unwrap_or_default();
        let mut paths = vec![("PATH", PathBuf::from(search_path))];
        paths.extend(os::HOME_VARIABLES.iter().map(|name| (*name, home.into())));
        paths.extend(os::TEMP_VARIABLES.iter().map(|name| (*name, temp.into())));
        paths.extend(self.tool_homes().map(|(tool, path)| (tool.variable, path)));

        let own = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let mut variables: Variables = ALWAYS.iter().copied().chain(offline).map(own).collect();
        variables.extend(paths.iter().map(|(name, path)| own((name, &path.to_string_lossy()))));
        variables.extend(passed.filter_map(|name| Some(own((name, self.get(name)?)))));
        variables.extend(command.env.iter().cloned());
        variables
    }
}

/// Registers the secrets among these variables, and the proxies' passwords, to be hidden and refused in a diff.
pub fn keep_granted_secrets(names: &[String], env: &Environment, secrets: &Secrets) {
    let ours = Ours(env.clone());
    for (name, value) in names.iter().filter_map(|name| Some((name, ours.get(name)?))) {
        secrets.keep_if_secret(name, value);
    }
    for proxy in PROXY_URLS.iter().filter_map(|name| ours.get(name)) {
        secrets.keep_password_in(proxy);
    }
}

/// Whether a variable decides which program runs or where a command's own folders are, so that only we may set it.
pub fn is_reserved_variable(name: &str) -> bool {
    let name = name.to_uppercase();
    let folders = os::HOME_VARIABLES.iter().chain(os::TEMP_VARIABLES);
    let mut names = folders.chain(&["PATH", "PATHEXT", "BASH_ENV", "GIT_DIR", "GIT_WORK_TREE"]);
    names.any(|reserved| *reserved == name) || name.starts_with("LD_") || name.starts_with("DYLD_")
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;

    fn ours() -> Ours {
        let variables = [
            ("PATH", "/usr/bin::.:tools:/bin"),
            ("GH_TOKEN", "made-up-token"),
            ("DATABASE_URL", "made-up-database-7f3a9c"),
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
        assert_eq!(ours().named_paths(Network::None).count(), 0);
    }

    #[test]
    fn grants_pass_their_variables_and_make_them_secret() {
        let mut command = command();
        command.grants.network = Network::Host;
        command.grants.env = vec!["DATABASE_URL".into(), "UNSET".into()];
        command.env = vec![("CI".into(), "given".into())];
        let variables = variables(&command);
        assert_eq!([&variables["DATABASE_URL"], &variables["CI"]], ["made-up-database-7f3a9c", "given"]);
        assert!(["https_proxy", "SSL_CERT_FILE"].iter().all(|name| variables.contains_key(*name)));
        assert!(!["GOPROXY", "GH_TOKEN", "UNSET"].iter().any(|name| variables.contains_key(*name)));
        assert_eq!(ours().named_paths(Network::Host).collect::<Vec<_>>(), [Path::new("/certificates.pem")]);

        let secrets = Secrets::default();
        keep_granted_secrets(&command.grants.env, &ours().0, &secrets);
        assert_eq!(secrets.redact("made-up-database-7f3a9c made-up-password"), "[redacted] [redacted]");
    }

    #[test]
    fn downloads_get_the_certificates_and_not_the_users_proxy() {
        let mut command = command();
        command.grants.network = Network::Downloads;
        let variables = variables(&command);
        assert_eq!(variables["SSL_CERT_FILE"], "/certificates.pem");
        assert!(!variables.contains_key("https_proxy") && !variables.contains_key("GOPROXY"));
    }

    #[test]
    fn a_tool_home_is_found_under_the_real_home() {
        let real = tempfile::tempdir().unwrap();
        std::fs::create_dir(real.path().join(".rustup")).unwrap();
        let ours = Ours([("HOME", real.path().to_str().unwrap())].into_iter().collect());
        let variables = ours.variables_for(&command(), "/private".as_ref(), "/temp".as_ref());
        assert_eq!(Path::new(&variables["RUSTUP_HOME"]), real.path().join(".rustup"));
        assert_eq!(ours.named_paths(Network::None).collect::<Vec<_>>(), [real.path().join(".rustup")]);
    }
}
