//! A GitHub App, which trades a JWT for an installation's token.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{Account, State, error};
use crate::doubles::http::{Request, Response};

const ROUTES: [&str; 2] = ["GET installation", "POST /app/installations/42/access_tokens"];

pub struct App {
    pub id: u64,
    pub account: Account,
    /// PKCS #1, in DER.
    pub public_key: Vec<u8>,
    pub is_installed: bool,
    pub token_lifetime: SignedDuration,
    /// The tokens so far, oldest first.
    pub issued: Vec<String>,
}

/// `None` unless the route is one that takes a JWT.
pub(super) fn caller(state: &State, route: &str, request: &Request) -> Option<Result<Account, Response>> {
    let app = state.app.as_ref().filter(|_| ROUTES.contains(&route))?;
    Some(app.check(request).map(|()| app.account).ok_or_else(|| error(401, "A JSON web token could not be decoded")))
}

pub(super) fn answer(state: &mut State, route: &str) -> Option<Response> {
    let app = state.app.as_mut().filter(|_| ROUTES.contains(&route))?;
    Some(if !app.is_installed {
        error(404, "Not Found")
    } else if route.starts_with("POST") {
        let token = format!("made-up-token-{}-of-the-app", app.issued.len());
        app.issued.push(token.clone());
        state.tokens.insert(token.clone(), app.account);
        let expires_at = format!("{:.0}", Timestamp::now() + app.token_lifetime);
        Response::json(201, &json!({ "token": token, "expires_at": expires_at }))
    } else {
        Response::json(200, &json!({ "id": 42, "app_id": app.id }))
    })
}

impl App {
    fn check(&self, request: &Request) -> Option<()> {
        let (signed, signature) = request.header("authorization")?.strip_prefix("Bearer ")?.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public_key);
        key.verify(signed.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
        let decode = |part| serde_json::from_slice::<Value>(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok();
        let (header, claims) = signed.split_once('.')?;
        let (header, claims, now) = (decode(header)?, decode(claims)?, Timestamp::now().as_second());
        let is_timely = claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
        (header["alg"] == "RS256" && claims["iss"].as_str()?.parse() == Ok(self.id) && is_timely).then_some(())
    }
}
