//! One run's settings and plugins, gathered from wherever they may be trusted to come from.

mod grants;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::config::{self, Config, FILE_NAME, Layer, Trust};
use crate::environment::Environment;
use crate::event::Events;
use crate::files::{self, Folders};
use crate::git::{Head, Store, UserClone};
use crate::plugin::{self, Plugins, Services};
use crate::policy::Policy;
use crate::secrets::Secrets;
use crate::{Error, Result, llm};

/// Puts a question to the user, and gives the answer that they chose. The last is the safe one, and the default.
pub type Ask = Arc<dyn Fn(&str, &[&'static str]) -> &'static str + Send + Sync>;

/// Reads a file of the default branch; `None` if it has no such file.
pub type DefaultBranch<'a> = &'a dyn Fn(&str) -> Result<Option<Vec<u8>>>;

/// What the command line and the process give.
#[derive(Clone)]
pub struct Setup {
    /// The folder that prmend was run in.
    pub folder: PathBuf,
    pub clone: Option<UserClone>,
    pub config_file: Option<PathBuf>,
    pub trial_plugins: Vec<PathBuf>,
    pub flags: Vec<Layer>,
    pub env: Environment,
    pub folders: Folders,
    pub policy: Policy,
    pub secrets: Secrets,
    pub events: Events,
    /// `None` where nobody is there to answer.
    pub ask: Option<Ask>,
}

pub struct Session {
    pub setup: Setup,
    pub config: Config,
    pub plugins: Plugins,
    /// The repository's files that configure this run, which no fix may edit.
    pub own_files: Vec<String>,
    model: Option<Arc<llm::Client>>,
    started: Instant,
}

impl Setup {
    pub fn clone_of_user(&self) -> Result<&UserClone> {
        let folder = self.folder.display();
        let missing = || {
            Error::usage(format!("{folder} is not in a git repository")).hint("Run this in a clone, or pass -C DIR.")
        };
        self.clone.as_ref().ok_or_else(missing)
    }

    pub fn remotes(&self) -> crate::forge::CloneInfo {
        self.clone.as_ref().map(|clone| clone.info.clone()).unwrap_or_default()
    }

    fn root(&self) -> &Path {
        self.clone.as_ref().map_or(&self.folder, |clone| &clone.root)
    }

    /// A path from the repository's root, if the file or a link to it is inside the checkout.
    pub fn in_checkout(&self, path: &Path) -> Option<String> {
        let root = self.clone.as_ref()?.root.canonicalize().ok()?;
        let path = self.folder.join(path);
        let inside = |folder: &Path| {
            Some(folder.canonicalize().ok()?.strip_prefix(&root).ok()?.join(path.strip_prefix(folder).ok()?))
        };
        path.ancestors()
            .find_map(inside)
            .map(|found| found.to_string_lossy().replace('\\', "/").trim_end_matches('/').into())
    }

    /// How far a file of settings is trusted, by where it is.
    pub fn trust_in(&self, path: &Path) -> Trust {
        if self.in_checkout(path).is_some() { Trust::Checkout } else { Trust::User }
    }

    fn file_layer(&self, path: &Path, is_optional: bool) -> Result<Option<Layer>> {
        let trust = self.trust_in(path);
        let (name, path) = (path.display().to_string(), self.folder.join(path));
        let bytes = read_if_present(&path, config::MAX_BYTES)?;
        if bytes.is_none() && !is_optional {
            return Err(Error::usage(format!("{name} does not exist")).hint("Check the path given to --config."));
        }
        bytes.map(|bytes| Layer::parse(&name, &bytes, path.parent(), trust, &self.env)).transpose()
    }

    /// All layers, with `repository` as the repository's. The forge's settings need none of that.
    pub fn config(&self, repository: Option<&Layer>) -> Result<Config> {
        let user = self.file_layer(&self.folders.user_config(), true)?;
        let given = self.config_file.as_ref().map(|path| self.file_layer(path, false)).transpose()?.flatten();
        let variables = Layer::from_environment(&self.env)?;
        config::resolve(user.iter().chain(repository).chain(&given).chain(&variables).chain(&self.flags))
    }
}

impl Session {
    /// For work with no pull request. In CI the working copy may be anybody's, so it is not believed.
    pub fn local(setup: Setup) -> Result<Self> {
        match setup.clone.clone().filter(|_| setup.env.is_ci()) {
            Some(clone) => Self::new(setup, Some(&|path| clone.default_branch_file(path))),
            None => Self::new(setup, None),
        }
    }

    /// Takes the repository's settings and plugins from `default_branch` or, with none, from the working copy.
    pub fn new(setup: Setup, default_branch: Option<DefaultBranch>) -> Result<Self> {
        let working_copy = || read_if_present(&setup.root().join(FILE_NAME), config::MAX_BYTES);
        let (name, bytes, folder) = match default_branch {
            Some(read) => (format!("{FILE_NAME} of the default branch"), read(FILE_NAME)?, None),
            None => (FILE_NAME.into(), working_copy()?, Some(setup.root())),
        };
        let same_text = |a: &[u8], b: &[u8]| match (files::decode(a), files::decode(b)) {
            (Ok(a), Ok(b)) => a.lines().eq(b.lines()),
            _ => false,
        };
        if default_branch.is_some()
            && let Ok(Some(local)) = working_copy()
            && !bytes.as_ref().is_some_and(|bytes| same_text(bytes, &local))
        {
            setup.events.warn(format!(
                "the working copy's {FILE_NAME} differs from the default branch's, which is the one used"
            ));
        }
        let repository =
            bytes.map(|bytes| Layer::parse(&name, &bytes, folder, Trust::Checkout, &setup.env)).transpose()?;
        let mut config = setup.config(repository.as_ref())?;
        grants::admit(&mut config, repository.as_ref(), &setup)?;

        let read_plugin = |path: &Path| {
            let bytes = match default_branch.filter(|_| path.is_relative()) {
                Some(read) => read(path.to_string_lossy().trim_start_matches("./"))?,
                None => read_if_present(&setup.folder.join(path), plugin::MAX_BYTES)?,
            };
            let place = if path.is_relative() && default_branch.is_some() { " on the default branch" } else { "" };
            bytes.ok_or_else(|| {
                Error::usage(format!("there is no plugin {}{place}", path.display())).hint("Check its path.")
            })
        };
        let trials: Vec<_> = setup.trial_plugins.iter().map(|path| setup.folder.join(path)).collect();
        let mut plugins = Plugins::new(&config, &trials, &read_plugin, &setup)?;
        plugins.hand_accounts_to_profiles(&mut config.bots);
        let own_files = setup.config_file.iter().filter_map(|path| setup.in_checkout(path)).collect();
        let model =
            llm::Client::from_config(&config.llm, &setup.env, &setup.secrets, &setup.folders.cache, &setup.events)?
                .map(Arc::new);
        model.iter().try_for_each(|_| llm::check_policy(&config.llm, &setup.policy))?;
        Ok(Self { setup, config, plugins, own_files, model, started: Instant::now() })
    }

    pub fn model(&self) -> Option<&dyn plugin::Model> {
        self.model.as_deref().map(|model| model as _)
    }

    pub fn age(&self) -> std::time::Duration {
        self.started.elapsed()
    }

    pub fn is_out_of_tokens(&self) -> bool {
        self.model.as_ref().is_some_and(|model| model.is_over_budget())
    }

    /// What the model has cost so far.
    pub fn usage(&self) -> llm::Usage {
        self.model.as_ref().map(|model| model.usage()).unwrap_or_default()
    }

    pub fn has_time_left(&self) -> bool {
        self.age() < self.config.fix.max_time
    }

    /// What fixers and reviewers may be granted while they work on `head`.
    pub fn services(&self, head: &Arc<Head>) -> Services {
        Services {
            workspace: Some(Arc::clone(head) as _),
            model: self.model.clone().map(|model| model as _),
            agent: None,
            withheld: self.setup.policy.withheld(),
        }
    }

    /// The commit that is checked out.
    pub fn local_head(&self) -> Result<(&UserClone, Head)> {
        let clone = self.setup.clone_of_user()?;
        let store = Store::open(&self.setup.folders.cache, "local", Some(clone), &clone.root)?;
        Ok((clone, Head::new(store.into(), clone.head()?, None)?))
    }
}

fn read_if_present(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    match files::read_file(path, limit) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::usage(format!("could not read {}: {error}", path.display())).hint("Check that file.")),
        Ok(bytes) => Ok(Some(bytes)),
    }
}
