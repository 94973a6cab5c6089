//! Landlock: the whole fence in the fallback, and a second one around a private root.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use super::view::{Access, DEVICES};
use super::{PRIVATE_TEMP, Plan};
use crate::error::Context;
use crate::process::{Confinement, Network};
use crate::{Error, Result};

pub fn apply(plan: &Plan) -> Result<()> {
    if plan.confinement == Confinement::Landlock {
        // Before this version any file could be truncated.
        if strict().handle_access(AccessFs::from_all(ABI::V3)).is_err() {
            return Err(Error::outside("the kernel is older than Linux 6.2, or has Landlock turned off"));
        }
        if !plan.has_host_network() && !plan.ports.is_empty() && strict().handle_access(AccessNet::ConnectTcp).is_err()
        {
            let cause = match plan.network {
                Network::Downloads => "this kernel's Landlock cannot keep a fork's downloads from local services",
                Network::None | Network::Host => "this kernel's Landlock cannot open single ports",
            };
            return Err(Error::outside(cause).hint("Use Linux 6.7 or later, or allow user namespaces"));
        }
    }
    restrict(plan).could_not("apply the Landlock rules")
}

/// Whether the host's abstract Unix sockets, which have no path to hide, are out of reach on the host's network.
pub fn scopes_sockets(plan: &Plan) -> bool {
    !plan.old_landlock && strict().scope(Scope::AbstractUnixSocket).is_ok()
}

/// Refuses what the kernel cannot enforce.
fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn restrict(plan: &Plan) -> Result<(), RulesetError> {
    let abi = if plan.old_landlock { ABI::V4 } else { ABI::V6 };
    let has_root = plan.confinement == Confinement::PrivateRoot;
    let guards_ports = !has_root && !plan.has_host_network();

    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if !plan.old_landlock {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    if guards_ports {
        ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?;
    }
    let (read, temporary): (Vec<PathBuf>, Vec<&Path>) = if has_root {
        (vec!["/".into()], vec![PRIVATE_TEMP.as_ref(), "/dev".as_ref()])
    } else {
        let parts = plan.view.with(Access::Read).flat_map(|place| plan.view.whole_parts(place));
        (parts.chain(["/proc".into()]).collect(), DEVICES.iter().map(Path::new).chain([&*plan.temp]).collect())
    };
    // A folder with something hidden in it can still be listed.
    let listed = plan.view.with(Access::Read).filter(|place| place.is_dir());
    let ports = plan.ports.iter().filter(|_| guards_ports);
    ruleset
        .create()?
        .add_rules(path_beneath_rules(read, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(listed, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(plan.view.with(Access::Write).chain(temporary), AccessFs::from_all(abi)))?
        .add_rules(ports.map(|&port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp))))?
        .restrict_self()
        .map(drop)
}
