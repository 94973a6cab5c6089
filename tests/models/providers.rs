use serde_json::{Value, json};

use super::*;
use crate::doubles::http::Request;
use crate::doubles::model::{INPUT_TOKENS, fixes};
use crate::support::assert_mentions;

/// The one request of a run that fixes a finding.
fn request_of(adjust: impl FnOnce(Invocation) -> Invocation) -> Request {
    let (project, model) = (Project::basket(), Model::start(mend));
    raise(&project, 2);
    let run = adjust(fix(&project, &model)).run().exits(0);
    project.assert_pushed(&run, &[(FILE, mended(&[2]))]);
    assert_eq!(usage(&run, "input_tokens"), INPUT_TOKENS);
    model.requests().remove(0)
}

#[test]
fn openai_gets_a_bearer_key_and_a_strict_schema() {
    let request = request_of(|run| run);
    let (body, bearer) = (request.json(), format!("Bearer {KEY}"));
    assert_eq!(request.header("authorization"), Some(bearer.as_str()));
    let format = &body["response_format"]["json_schema"];
    assert_eq!(json!([body["model"], body["max_tokens"], format["strict"]]), json!(["scripted", 8192, true]));
    assert_eq!(format["schema"]["additionalProperties"], false);
}

#[test]
fn anthropic_gets_its_own_headers_and_fields() {
    let request = request_of(|run| run.env("PRMEND_LLM_PROVIDER", "anthropic"));
    let headers = ["x-api-key", "anthropic-version", "authorization"].map(|name| request.header(name));
    assert_eq!(headers, [Some(KEY), Some("2023-06-01"), None]);
    let body = request.json();
    assert_eq!([&body["messages"][0]["role"], &body["output_config"]["format"]["type"]], ["user", "json_schema"]);
}

#[test]
fn a_plainer_server_can_be_catered_for() {
    let plainer =
        |run: Invocation| run.env("PRMEND_LLM_REPLY_FORMAT", "text").env("PRMEND_LLM_REPLY_LIMIT_FIELD", "n_predict");
    let body = request_of(plainer).json();
    assert_eq!(json!([body["response_format"], body["max_tokens"], body["n_predict"]]), json!([null, null, 8192]));
}

#[test]
fn the_usual_key_never_goes_to_another_server() {
    let request = request_of(|run| run.without("PRMEND_LLM_API_KEY_ENV").env("OPENAI_API_KEY", KEY));
    assert_eq!(request.header("authorization"), None);
}

#[test]
fn a_missing_key_is_named_once_it_is_needed() {
    let (project, model) = (Project::basket(), Model::start(mend));
    raise(&project, 2);
    with_model(project.on_pull("findings"), &model).without("MODEL_KEY").run().exits(0);
    assert_mentions(&fix(&project, &model).without("MODEL_KEY").run().exits(2).stderr, &["MODEL_KEY is not set"]);
    assert!(model.requests().is_empty());
}

#[test]
fn copilot_gets_the_prompt_and_its_own_token_alone() {
    let project = Project::basket();
    raise(&project, 2);
    let args =
        "-s --no-ask-user --available-tools=none --disable-builtin-mcps --no-custom-instructions --no-auto-update";
    let checks = format!(r#"grep -q 'Line 2' && [ "$COPILOT_GITHUB_TOKEN|$GH_TOKEN|$*" = '{KEY}||{args}' ]"#);
    project.machine.write_script("bin/copilot", &format!("{checks} && echo '{}'", fixes(&[(FILE, "= 2", "= 20")])));
    let with_copilot = || project.on_pull("fix").env("PRMEND_LLM_PROVIDER", "copilot");
    assert_mentions(&with_copilot().run().exits(2).stderr, &["COPILOT_GITHUB_TOKEN is not set"]);
    let refused = with_copilot().env("PRMEND_LLM_API_KEY_ENV", "GH_TOKEN").run().exits(2);
    assert_mentions(&refused.stderr, &["never given GH_TOKEN"]);
    let refused = with_copilot().env("COPILOT_GITHUB_TOKEN", crate::support::TOKEN).run().exits(2);
    assert_mentions(&refused.stderr, &["never given COPILOT_GITHUB_TOKEN"]);
    let run = with_copilot().env("COPILOT_GITHUB_TOKEN", KEY).run().exits(0);
    project.assert_pushed(&run, &[(FILE, mended(&[2]))]);
    assert_ne!(run.json()["usage"]["total_tokens"], Value::from(0));
}
