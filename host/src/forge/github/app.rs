//! Signs in as a GitHub App: its key signs a JWT, which buys a token for one repository and one hour.

use std::sync::Mutex;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;
use url::Url;

use super::locate::dialect;
use super::token::Token;
use crate::config::ForgeConfig;
use crate::forge::client::{Client, Fault};
use crate::forge::memo::lock;
use crate::secrets::Secrets;
use crate::{Error, Result, files};

const SOURCE: &str = "forge.app_id and forge.app_key";
const MAX_KEY_BYTES: u64 = 1 << 20;

/// A token with less time left is renewed, so that a slow push does not outlive it.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

pub struct App {
    id: String,
    key: RsaKeyPair,
}

impl App {
    /// `None` unless the settings name one.
    pub fn configured(config: &ForgeConfig, secrets: &Secrets) -> Result<Option<Self>> {
        match (&config.app_id, &config.app_key) {
            (Some(id), Some(key)) => Ok(Some(Self { id: id.clone(), key: read_key(key, secrets)? })),
            (None, None) => Ok(None),
            _ => Err(Error::usage(format!("{SOURCE} go together, and only one is set")).hint("Set both, or neither")),
        }
    }

    /// It starts a minute ago and ends a minute short of the limit, as clocks differ.
    fn jwt(&self, now: Timestamp) -> Option<String> {
        let claims = json!({"iss": self.id, "iat": now.as_second() - 60, "exp": now.as_second() + 540});
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), claims];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key.sign(&RSA_PKCS1_SHA256, &ring::rand::SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
        Some(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

/// Errors never repeat the setting, which may be the key in a form that we do not know.
fn read_key(setting: &str, secrets: &Secrets) -> Result<RsaKeyPair> {
    let refuse = |problem: String| {
        Error::usage(format!("forge.app_key {problem}"))
            .hint("Give the whole text of the .pem file from the app's settings page, or that file's path")
    };
    let text = if setting.contains("-----BEGIN") {
        // One-line secret stores hold line ends so.
        setting.replace("\\n", "\n")
    } else {
        let text = files::read_text(setting.as_ref(), MAX_KEY_BYTES);
        text.map_err(|error| refuse(format!("is neither PEM text nor a file to read: {error}")))?
    };
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
    lines.iter().filter(|line| !line.starts_with("-----")).for_each(|line| drop(secrets.keep(line)));
    let key = match PrivateKeyDer::from_pem_slice(lines.join("\n").as_bytes()) {
        Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
        Ok(key) => RsaKeyPair::from_pkcs8(key.secret_der()),
        Err(_) => return Err(refuse("holds no unencrypted private key in PEM, with its line ends".into())),
    };
    key.map_err(|error| refuse(format!("is no RSA key of 2048 to 4096 bits: {error}")))
}

/// An app on one repository.
pub struct Installation {
    app: App,
    api: Url,
    owner: String,
    name: String,
    secrets: Secrets,
    /// The latest token, and when it ends.
    held: Mutex<Option<(Token, Timestamp)>>,
}

impl Installation {
    pub fn new(app: App, api: &Url, owner: &str, name: &str, secrets: &Secrets) -> Self {
        let (owner, name) = (owner.into(), name.into());
        Self { app, api: api.clone(), owner, name, secrets: secrets.clone(), held: Mutex::default() }
    }

    pub fn for_api(&self) -> Result<SecretString, Fault> {
        self.token().map(|token| token.for_api)
    }

    /// If renewing fails, the last token may still work, and git says so if it does not.
    pub fn for_git(&self) -> Option<SecretString> {
        self.token().ok().or_else(|| Some(lock(&self.held).as_ref()?.0.clone())).map(|token| token.for_git)
    }

    fn token(&self) -> Result<Token, Fault> {
        let mut held = lock(&self.held);
        match &*held {
            Some((token, ends)) if ends.duration_since(Timestamp::now()) > MARGIN => Ok(token.clone()),
            _ => Ok(held.insert(self.sign_in().map_err(Fault::of_signing_in)?).0.clone()),
        }
    }

    fn sign_in(&self) -> Result<(Token, Timestamp), Fault> {
        #[derive(Deserialize)]
        struct Installed {
            id: u64,
        }
        #[derive(Deserialize)]
        struct Granted {
            token: String,
            expires_at: Timestamp,
        }
        let Self { app, owner, name, secrets, .. } = self;
        let jwt = app.jwt(Timestamp::now()).ok_or_else(|| Error::outside("could not sign with forge.app_key"))?;
        let refused = format!("Check {SOURCE}, and this machine's clock");
        let client =
            Client::new(self.api.clone(), Token::new(&jwt, SOURCE, secrets)?.for_api, dialect(refused), secrets);
        let missing = || format!("the app {} is not installed on {owner}/{name}", app.id);
        let installed = client.get::<Installed>(&client.url(["repos", owner, name, "installation"]));
        let id = installed.map_err(|fault| fault.if_not_found(missing))?.id.to_string();
        let url = client.url(["app", "installations", &id, "access_tokens"]);
        let granted: Granted = client.write_and_read(Method::POST, &url, &json!({"repositories": [name]}))?;
        Ok((Token::new(&granted.token, SOURCE, secrets)?, granted.expires_at))
    }
}
