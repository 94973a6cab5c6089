//! A conda environment is readable as a toolchain, less what conda has saved there about its user.

use super::Mode::{self, Landlock, PrivateRoot};
use super::Trial;
use crate::support::{assert_lacks, assert_mentions, cases};

const SAVED: [&str; 5] = [
    "conda-meta/state",
    "etc/conda/activate.d/env_vars.sh",
    ".condarc",
    "envs/other/conda-meta/state",
    "envs/other/etc/conda/activate.d/env_vars.sh",
];

cases! { hides_saved_variables;
    on_the_path_in_a_private_root: PrivateRoot, false;
    on_the_path_under_landlock: Landlock, false;
    in_a_granted_folder_in_a_private_root: PrivateRoot, true;
    in_a_granted_folder_under_landlock: Landlock, true;
}

fn hides_saved_variables(mode: Mode, is_granted: bool) {
    let mut trial = Trial::new(mode);
    let root = trial.machine.path("tools/conda").display().to_string();
    trial.machine.write_script("tools/conda/bin/tool", &format!("cat {root}/share/data {root}/etc/tool.conf"));
    trial.machine.write("tools/conda/share/data", "the data\n");
    trial.machine.write("tools/conda/etc/tool.conf", "the settings\n");
    for file in SAVED {
        trial.machine.write(&format!("tools/conda/{file}"), "made-up-variable\n");
    }
    if is_granted {
        trial.grant(&format!("read = [{:?}]", trial.machine.path("tools")));
    } else {
        trial.machine.set("PATH", &format!("{root}/bin:{}", trial.machine.variables["PATH"]));
    }

    let output = trial.output_of(&format!("{root}/bin/tool; cd {root}; cat {}", SAVED.join(" ")));
    assert_mentions(&output, &["the data", "the settings"]);
    assert_lacks(&output, &["made-up-variable"]);
}
