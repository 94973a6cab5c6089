//! The HTTP client settings that forges and models share.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::{Request, Response};
use ureq::middleware::{Middleware, MiddlewareNext};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy, SendBody};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Enough that a burst of concurrent requests finds its connections open the next time.
const IDLE_CONNECTIONS: usize = 32;

/// A client that gives each request `timeout`, follows no redirect and takes no status for an error.
///
/// It trusts the system's certificates, and uses the environment's proxy except for this machine.
pub fn agent(timeout: Duration) -> Agent {
    agent_behind(Proxy::try_from_env(), timeout)
}

/// Only this machine may be spoken to without TLS.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(is_loopback)
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn agent_behind(proxy: Option<Proxy>, timeout: Duration) -> Agent {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere with a C compiler")]
    let crypto = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(crypto))
        .build();
    let settings = || {
        Agent::config_builder()
            .tls_config(tls.clone())
            .proxy(proxy.clone())
            .user_agent(concat!("prmend/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout))
    };
    settings().middleware(DirectToLoopback(settings().build().into())).build().into()
}

/// Holds the settings to start from, as a middleware cannot reach its own agent's.
struct DirectToLoopback(Agent);

impl Middleware for DirectToLoopback {
    fn handle(&self, request: Request<SendBody>, next: MiddlewareNext) -> Result<Response<Body>, ureq::Error> {
        if request.uri().host().is_some_and(is_loopback) {
            next.handle(self.0.configure_request(request).proxy(None).build())
        } else {
            next.handle(request)
        }
    }
}

#[cfg(test)]
mod tests {
    use tiny_http::{Header, Response, Server};

    use super::*;

    #[test]
    fn reaches_loopback_past_the_proxy_and_hands_back_a_redirect() {
        let [server, proxy] = [(); 2].map(|()| Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}/", server.server_addr());
        let through = Proxy::new(&format!("http://{}", proxy.server_addr())).unwrap();
        std::thread::spawn(move || {
            let moved = Response::empty(302).with_header(Header::from_bytes("Location", "/next").unwrap());
            server.recv().unwrap().respond(moved).unwrap();
        });
        let reply = agent_behind(Some(through), Duration::from_secs(30)).get(url).call().unwrap();
        assert_eq!(reply.status(), 302);
        assert!(proxy.try_recv().unwrap().is_none());
    }

    #[test]
    fn only_this_machine_is_loopback() {
        assert!(["LocalHost", "127.0.0.1", "127.8.0.1", "[::1]"].into_iter().all(is_loopback));
        assert!(!["localhost.example.com", "127.0.0.1.example.com", "192.0.2.1", ""].into_iter().any(is_loopback));
    }
}
