//! An organisation's limits, which no configuration, variable or flag can loosen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::config::{self, Capability};
use crate::environment::Environment;
use crate::glob::Globs;
use crate::{Error, Result, files};

const SYSTEM_FILE: &str = if cfg!(windows) { r"C:\ProgramData\prmend\policy.toml" } else { "/etc/prmend/policy.toml" };

/// One file. A list that is left out allows everything.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    #[serde(skip)]
    name: String,
    plugin_digests: Option<Vec<String>>,
    capabilities: Option<Vec<Capability>>,
    model_endpoints: Option<Vec<String>>,
    programs: Option<Vec<String>>,
    never_send: Vec<String>,
    require_confinement: bool,
    forbid_merge: bool,
    audit_log: Option<PathBuf>,
}

/// The system's file and that of `PRMEND_POLICY`. What either forbids is forbidden.
#[derive(Debug, Clone, Default)]
pub struct Policy(Vec<Rules>);

impl Policy {
    pub fn load(env: &Environment) -> Result<Self> {
        let system = Path::new(SYSTEM_FILE);
        // If we cannot even tell whether it is there, reading it will say why.
        let paths = system
            .try_exists()
            .unwrap_or(true)
            .then_some(system)
            .into_iter()
            .chain(env.get("PRMEND_POLICY").map(Path::new));
        paths.map(Rules::read).collect::<Result<_>>().map(Self)
    }

    fn require(&self, allows: impl Fn(&Rules) -> bool, what: impl FnOnce() -> String) -> Result<()> {
        self.0.iter().find(|rules| !allows(rules)).map_or(Ok(()), |rules| {
            Err(Error::usage(format!("the policy in {} forbids {}", rules.name, what()))
                .hint("Do without it, or ask whoever keeps that file."))
        })
    }

    /// Bundled plugins are part of the program, and are not asked about.
    pub fn check_plugin(&self, name: &str, sha256: &str) -> Result<()> {
        let allows = |rules: &Rules| {
            lists(&rules.plugin_digests, |digest| digest.trim_start_matches("sha256:").eq_ignore_ascii_case(sha256))
        };
        self.require(allows, || format!("the plugin {name}, whose sha256 is {sha256}"))
    }

    pub fn allows(&self, capability: Capability) -> bool {
        self.0.iter().all(|rules| lists(&rules.capabilities, |allowed| *allowed == capability))
    }

    pub fn check_endpoint(&self, endpoint: &str) -> Result<()> {
        let is_same =
            |allowed: &String| allowed.trim_end_matches('/').eq_ignore_ascii_case(endpoint.trim_end_matches('/'));
        self.require(|rules| lists(&rules.model_endpoints, is_same), || format!("the model endpoint {endpoint}"))
    }

    pub fn check_program(&self, program: &str) -> Result<()> {
        let matches = |pattern: &String| Globs::new([pattern]).is_ok_and(|glob| glob.matches(program));
        self.require(|rules| lists(&rules.programs, matches), || format!("the program {program}"))
    }

    pub fn check_unconfined(&self) -> Result<()> {
        self.require(|rules| !rules.require_confinement, || "running commands unconfined".into())
    }

    pub fn check_merge(&self) -> Result<()> {
        self.require(|rules| !rules.forbid_merge, || "merging".into())
    }

    /// The paths that no model may see; `None` if there are none.
    pub fn withheld(&self) -> Option<Arc<Globs>> {
        let patterns: Vec<_> = self.0.iter().flat_map(|rules| &rules.never_send).collect();
        Globs::like_gitignore(&patterns).ok().filter(|_| !patterns.is_empty()).map(Arc::new)
    }

    pub fn audit_logs(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|rules| rules.audit_log.as_deref())
    }
}

fn lists<T>(list: &Option<Vec<T>>, is_wanted: impl FnMut(&T) -> bool) -> bool {
    list.as_ref().is_none_or(|list| list.iter().any(is_wanted))
}

impl Rules {
    fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let for_its_keeper = |error: Error| error.hint("Ask whoever keeps that file.");
        let bad = |cause: String| for_its_keeper(Error::usage(format!("the policy in {name} cannot be used: {cause}")));
        let bytes = files::read_file(path, config::MAX_BYTES).map_err(|error| bad(error.to_string()))?;
        let mut rules: Self = config::parse_toml(&format!("the policy in {name}"), &bytes).map_err(for_its_keeper)?;
        // Hiding too much is harmless, so `/secrets` hides a folder of that name at any depth.
        for pattern in &mut rules.never_send {
            *pattern = pattern.trim_start_matches("./").trim_start_matches('/').to_owned();
        }
        Globs::like_gitignore(&rules.never_send).map_err(|cause| bad(format!("never_send: {cause}")))?;
        Globs::new(rules.programs.iter().flatten()).map_err(|error| bad(error.to_string()))?;
        rules.audit_log = rules.audit_log.map(|log| path.with_file_name("").join(log));
        Ok(Self { name, ..rules })
    }
}
