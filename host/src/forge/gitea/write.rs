//! Labels and merging.

use serde_json::{Value, json};
use ureq::http::Method;

use super::Gitea;
use super::pull::Label;
use crate::config::MergeMethod;
use crate::forge::Merge;
use crate::model::{Named, Pull};
use crate::{Error, Result};

const LABEL_COLOUR: &str = "#d93f0b";

/// Gitea passes over a name that it has no label for, and would make a second label of a name that it has.
pub fn add_label(gitea: &Gitea, pull: &Pull, name: &str) -> Result<()> {
    let url = gitea.url_of("issues", pull.number, &["labels"]);
    let add = |label: Value| gitea.client.write_and_read::<Vec<Label>>(Method::POST, &url, &json!({"labels": [label]}));
    if !add(name.into())?.iter().any(|label| label.name == name) {
        let new = json!({"name": name, "color": LABEL_COLOUR});
        let made: Label = gitea.client.write_and_read(Method::POST, &gitea.url(&["labels"]), &new)?;
        add(made.id.into())?;
    }
    Ok(())
}

pub fn remove_label(gitea: &Gitea, pull: &Pull, name: &str) -> Result<()> {
    let labels: Vec<Label> = gitea.client.get(&gitea.url_of("issues", pull.number, &["labels"]))?;
    for label in labels.iter().filter(|label| label.name.eq_ignore_ascii_case(name)) {
        let url = gitea.url_of("issues", pull.number, &["labels", &label.id.to_string()]);
        gitea.client.write(Method::DELETE, &url, &json!({}))?;
    }
    Ok(())
}

pub fn merge(gitea: &Gitea, pull: &Pull, method: MergeMethod, title: Option<&str>) -> Result<Merge> {
    if method == MergeMethod::Queue {
        return Err(Error::usage("Gitea has no merge queue").hint("Set merge.method to squash, merge or rebase"));
    }
    let body = json!({"Do": method.name(), "head_commit_id": pull.head.commit, "MergeTitleField": title.unwrap_or("")});
    let merged = gitea.client.write(Method::POST, &gitea.url_of("pulls", pull.number, &["merge"]), &body);
    Ok(merged.map(|()| Merge::Done).or_else(|fault| fault.into_refusal().map(Merge::Refused))?)
}
