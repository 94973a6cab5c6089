//! What each step may reach, by its kind and by whose code it runs.

use crate::config::VerifyConfig;
use crate::git::Checkout;
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::process::{Command, Denial, Grants};

pub struct StepGrants {
    pub config: VerifyConfig,
    pub is_fork: bool,
}

impl StepGrants {
    /// The command that runs a step in this checkout.
    pub fn command(&self, step: &Step, checkout: &Checkout) -> Command {
        Command {
            dir: step.dir.clone().into(),
            env: step.env.clone(),
            grants: self.grants(step.kind, checkout),
            ..Command::new(&step.program, step.args.clone(), &checkout.tree, &checkout.home, self.config.timeout)
        }
    }

    fn grants(&self, kind: StepKind, checkout: &Checkout) -> Grants {
        let (config, is_fetch) = (&self.config, kind == StepKind::Fetch);
        if self.is_fork {
            return Grants { network: is_fetch, read: checkout.git_folders.clone(), ..Grants::default() };
        }
        let (env, read) = if is_fetch { (&config.fetch_env, &config.fetch_read) } else { (&config.env, &config.read) };
        Grants {
            network: is_fetch || config.network,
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
            Denial::Write => ("a write outside the checkout", "verify.confine = false".into()),
        };
        match self.is_fork {
            true => format!("confinement may have denied it {what}, and a fork's code gets no grants"),
            false => format!("confinement may have denied it {what}, which {setting} in your own config allows"),
        }
    }
}
