//! What each step may reach, by its kind and by whose code it runs.

use crate::config::VerifyConfig;
use crate::git::Checkout;
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::process::{Command, Denial, Grants, Network};

pub struct StepGrants {
    pub config: VerifyConfig,
    pub is_fork: bool,
}

impl StepGrants {
    /// The command that runs a step in this checkout.
    pub fn command(&self, step: &Step, checkout: &Checkout) -> Command {
        Command {
            dir: step.dir.clone().into(),
            env: step.env.iter().cloned().chain(self.plain_variables()).collect(),
            grants: self.grants(step.kind, checkout),
            ..Command::new(&step.program, step.args.clone(), &checkout.tree, &checkout.home, self.config.timeout)
        }
    }

    fn plain_variables(&self) -> impl Iterator<Item = (String, String)> {
        let is_withheld = |name: &String| self.is_fork && self.config.kept_from_forks.contains(name);
        self.config.set.clone().into_iter().filter(move |(name, _)| !is_withheld(name))
    }

    fn grants(&self, kind: StepKind, checkout: &Checkout) -> Grants {
        let (config, is_fetch) = (&self.config, kind == StepKind::Fetch);
        if self.is_fork {
            let network = if is_fetch { Network::Downloads } else { Network::None };
            return Grants { network, read: checkout.git_folders.clone(), ..Grants::default() };
        }
        let (env, read) = if is_fetch { (&config.fetch_env, &config.fetch_read) } else { (&config.env, &config.read) };
        Grants {
            network: if is_fetch || config.network { Network::Host } else { Network::None },
            env: env.clone(),
            read: [read.as_slice(), &checkout.git_folders].concat(),
            ports: config.ports.clone(),
        }
    }

    /// What would let a step have what confinement denied it.
    pub fn advice(&self, denial: Denial, kind: StepKind) -> String {
        let prefix = if kind == StepKind::Fetch { "verify.fetch_" } else { "verify." };
        let (what, setting) = match denial {
            Denial::Network => ("the network", "verify.network = true".into()),
            Denial::Port => ("a local port", "verify.ports".into()),
            Denial::Read => ("a file", format!("{prefix}read")),
            Denial::Variable => ("a variable", format!("{prefix}env")),
            // No grant allows these two, and running unconfined is too high a price.
            Denial::Write => {
                return "confinement may have denied it a write: it can write in the checkout, $HOME and $TMPDIR"
                    .into();
            }
            Denial::PrivateRoot => {
                return "Landlock may have denied it a server, a terminal or shared memory of its own, which it has \
                        where user namespaces are allowed (see docs/confinement.md)"
                    .into();
            }
        };
        match self.is_fork {
            true => format!("confinement may have denied it {what}, and a fork's code gets no grants"),
            false => format!("confinement may have denied it {what}, which {setting} in your own config allows"),
        }
    }
}
