//! Text that is made from the command line's and the configuration's own definitions.

use clap::CommandFactory;
use prmend::error::Context;
use prmend::{Result, config};
use serde_json::Value;

use crate::cli::args::{Cli, Page};
use crate::cli::{Console, Exit};

const GENERATED: &str = "<!-- Made by `./x docs`. Edit the source, not this file. -->";

pub fn completions(shell: clap_complete::Shell, console: &Console) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "prmend", &mut script);
    console.print_bytes(&script).map(|()| Exit::Done)
}

pub fn page(page: Page, console: &Console) -> Result<Exit> {
    let mut command = Cli::command().disable_help_subcommand(true).term_width(100);
    command.build();
    let bytes = match page {
        Page::Man => man(command).could_not("make the manual page")?,
        Page::Commands => format!("{GENERATED}\n# Commands\n{}", commands(&mut command)).into(),
        Page::Schema => format!("{:#}\n", config::json_schema()).into(),
        Page::Settings => settings(&config::json_schema()).into(),
    };
    console.print_bytes(&bytes).map(|()| Exit::Done)
}

/// Each command below this one, without the global options that its help would repeat.
fn descendants(command: &clap::Command) -> Vec<clap::Command> {
    let shown = command.get_subcommands().filter(|child| !child.is_hide_set());
    let bare =
        |child: &clap::Command| child.clone().mut_args(|arg| if arg.is_global_set() { arg.hide(true) } else { arg });
    shown.flat_map(|child| [bare(child)].into_iter().chain(descendants(child))).collect()
}

fn commands(root: &mut clap::Command) -> String {
    let all = [root.clone()].into_iter().chain(descendants(root));
    let section = |mut command: clap::Command| {
        let help: Vec<_> = command.render_help().to_string().lines().map(|line| line.trim_end().to_owned()).collect();
        format!("\n## {}\n\n```text\n{}\n```\n", command.get_bin_name().unwrap_or("prmend"), help.join("\n").trim_end())
    };
    all.map(section).collect()
}

/// One page for all commands.
fn man(root: clap::Command) -> std::io::Result<Vec<u8>> {
    let (mut page, main) = (Vec::new(), clap_mangen::Man::new(root.clone()));
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_options_section(&mut page)?;
    main.render_extra_section(&mut page)?;
    for mut command in descendants(&root) {
        let help = command.render_help().to_string().replace('\\', "\\e").replace('-', "\\-");
        page.extend(
            format!(".SH \"{}\"\n.nf\n{help}.fi\n", command.get_bin_name().unwrap_or_default().to_uppercase()).bytes(),
        );
    }
    Ok(page)
}

fn settings(schema: &Value) -> String {
    let mut page = format!(
        "{GENERATED}\n# Settings\n\nA key marked † cannot be set by a file inside the checkout: see [configuration](configuration.md).\n\n"
    );
    page += "| Key | Default | Meaning |\n|---|---|---|\n";
    rows("", schema, &mut page);
    page
}

fn rows(prefix: &str, table: &Value, page: &mut String) {
    let named = Some(&table["additionalProperties"])
        .filter(|entry| entry.get("properties").is_some())
        .map(|entry| ("NAME", entry));
    let fields = table["properties"].as_object().into_iter().flatten().map(|(name, field)| (name.as_str(), field));
    for (name, field) in fields.chain(named) {
        let key = format!("{prefix}{name}");
        if field.get("properties").is_some() {
            rows(&format!("{key}."), field, page);
            continue;
        }
        let default = Some(&field["default"])
            .filter(|default| !default.is_null())
            .map_or("unset".into(), |default| format!("`{default}`"));
        let choices = field["enum"]
            .as_array()
            .map(|names| names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("`, `"));
        let choices = choices.map(|names| format!(" One of `{names}`.")).unwrap_or_default();
        let (mark, meaning) =
            (if config::is_user_only(&key) { " †" } else { "" }, field["description"].as_str().unwrap_or_default());
        *page += &format!("| `{key}`{mark} | {default} | {}{choices} |\n", meaning.replace('\n', " "));
    }
}
