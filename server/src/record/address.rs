//! An address that the user has typed, and how to ask it for a profile.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ureq::http::{HeaderName, HeaderValue};
use ureq::tls::{RootCerts, TlsConfig};
use url::{Host, Url};

use super::work;

/// The variable with the headers to send, one a line.
const HEADERS: &str = "PROFHINT_HEADER";
/// An answer has so long, besides the time that its profile is to cover.
const PATIENCE: Duration = Duration::from_secs(30);
const CONNECTING: Duration = Duration::from_secs(10);
const MAX_BYTES: u64 = 256 << 20;
/// So many characters are shown of an answer that is no profile.
const QUOTED: usize = 200;
const GO_FOLDER: &str = "/debug/pprof/";

/// Nothing listens there, or not yet.
#[derive(Debug)]
pub struct Unheard(String);

impl std::fmt::Display for Unheard {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "nothing listens at {}", self.0)
    }
}

impl std::error::Error for Unheard {}

#[derive(Clone)]
pub struct Address {
    url: Url,
    agent: ureq::Agent,
    headers: Vec<(HeaderName, HeaderValue)>,
}

/// What an address has answered with success.
pub struct Answer {
    pub bytes: Vec<u8>,
    /// Its type and its first words, for a message.
    pub in_words: String,
}

fn headers() -> Result<Vec<(HeaderName, HeaderValue)>> {
    let parse = |row: &str| {
        let (name, value) = row.split_once(':')?;
        let mut value = HeaderValue::try_from(value.trim()).ok()?;
        value.set_sensitive(true);
        Some((name.trim().try_into().ok()?, value))
    };
    let all = std::env::var(HEADERS).unwrap_or_default();
    let rows = all.lines().filter(|row| !row.trim().is_empty());
    Option::from_iter(rows.map(parse)).with_context(|| {
        format!("{HEADERS} must be a header, such as `Authorization: Bearer TOKEN`")
    })
}

impl Address {
    /// `:6060` and `host:6060` stand for Go's `/debug/pprof` there.
    pub fn parse(typed: &str) -> Result<Self> {
        let whole = match typed {
            _ if typed.contains("://") => typed.to_owned(),
            _ if typed.starts_with(':') => format!("http://localhost{typed}"),
            _ => format!("http://{typed}"),
        };
        let mut url = Url::parse(&whole)
            .context("--url needs an address, such as http://localhost:6060/debug/pprof")?;
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--url takes only http and https; name a file as a profile"
        );
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "an address is stored and shown, so it must hold no password; put the header in {HEADERS}"
        );
        url.set_fragment(None);
        match url.path().to_owned() {
            path if path == "/" => url.set_path(GO_FOLDER),
            path if path.ends_with("/pprof") => url.set_path(&(path + "/")),
            _ => {}
        }
        #[expect(
            deprecated,
            reason = "the other provider takes minutes to build, and more tools"
        )]
        let ciphers = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(ciphers));
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A token must reach no address but the typed one.
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local(&url)))
            .timeout_connect(Some(CONNECTING))
            .tls_config(tls.build());
        Ok(Self {
            agent: config.build().into(),
            headers: headers()?,
            url,
        })
    }

    /// Which of Go's profiles it names. It is empty for their folder, and `None` for any other address.
    pub fn go_profile(&self) -> Option<&str> {
        let (folder, name) = self.url.path().rsplit_once('/')?;
        folder.ends_with("/pprof").then_some(name)
    }

    /// The time that it asks for itself.
    pub fn seconds(&self) -> Option<Duration> {
        let (_, value) = self.url.query_pairs().find(|(key, _)| key == "seconds")?;
        Duration::try_from_secs_f64(value.parse().ok()?).ok()
    }

    /// Its port, if it is of this machine.
    pub fn local_port(&self) -> Option<u16> {
        self.url
            .port_or_known_default()
            .filter(|_| is_local(&self.url))
    }

    /// Another of Go's profiles, with these values in place of `seconds`.
    pub fn beside(&self, name: &str, values: &[(&str, &str)]) -> Self {
        let mut url = self.url.clone();
        url.path_segments_mut()
            .map(|mut path| _ = path.pop().push(name))
            .ok();
        let kept = self.url.query_pairs().filter(|(key, _)| key != "seconds");
        url.query_pairs_mut()
            .clear()
            .extend_pairs(kept)
            .extend_pairs(values);
        Self {
            url,
            ..self.clone()
        }
    }

    /// As it is stored and shown. A value that may be a secret is only a digest.
    pub fn shown(&self) -> String {
        let pairs = self.url.query_pairs();
        let pairs = pairs
            .map(|(key, value)| format!("{key}={}", work::unless_secret(&key, (*value).as_ref())));
        let query = Vec::from_iter(pairs).join("&");
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{}{mark}{query}", &self.url[..url::Position::AfterPath])
    }

    pub fn fetch(&self) -> Result<Answer> {
        let limit = PATIENCE.saturating_add(self.seconds().unwrap_or_default());
        let mut request = self.agent.get(self.url.as_str());
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let asked = request.config().timeout_global(Some(limit)).build().call();
        let mut answer = asked.map_err(|error| self.explain(error, limit))?;
        let header = |name| {
            answer
                .headers()
                .get(name)
                .and_then(|it| it.to_str().ok())
                .unwrap_or_default()
        };
        let (shown, status, kind) = (
            self.shown(),
            answer.status(),
            header("content-type").to_owned(),
        );
        if status.is_redirection() {
            let target = self.quote(
                header("location")
                    .split('?')
                    .next()
                    .unwrap_or_default()
                    .as_bytes(),
            );
            bail!(
                "{shown} answered {status}, a redirect to `{target}`, which is not followed; if you trust that address, name it"
            );
        }
        let body = answer.body_mut();
        let bytes = match body.content_length() {
            Some(length) if length > MAX_BYTES => Err(ureq::Error::BodyExceedsLimit(MAX_BYTES)),
            _ => body.with_config().limit(MAX_BYTES).read_to_vec(),
        };
        let bytes = bytes.map_err(|error| self.explain(error, limit))?;
        let words = self.quote(&bytes);
        if status.is_success() {
            let in_words = match (self.quote(kind.as_bytes()), words) {
                _ if bytes.is_empty() => "nothing".to_owned(),
                (kind, words) => format!("{kind} `{words}`").trim().to_owned(),
            };
            return Ok(Answer { bytes, in_words });
        }
        let remedy = match status.as_u16() {
            401 | 403 if self.headers.is_empty() => {
                format!("; put its header in {HEADERS}, as `Authorization: Bearer TOKEN`")
            }
            401 | 403 => format!("; it does not accept the header in {HEADERS}"),
            404 if self.go_profile().is_some() => {
                "; a Go service needs `import _ \"net/http/pprof\"`".to_owned()
            }
            _ => String::new(),
        };
        let colon = if words.is_empty() { "" } else { ": " };
        bail!("{shown} answered {status}{colon}{words}{remedy}")
    }

    fn explain(&self, error: ureq::Error, limit: Duration) -> anyhow::Error {
        let (shown, host) = (self.shown(), self.url.authority());
        match error {
            ureq::Error::Io(it) if it.kind() == std::io::ErrorKind::ConnectionRefused => {
                Unheard(host.to_owned()).into()
            }
            ureq::Error::Timeout(ureq::Timeout::Connect) => {
                anyhow!("{host} took no connection within {CONNECTING:?}")
            }
            ureq::Error::Timeout(_) => anyhow!("{shown} gave no whole answer within {limit:.0?}"),
            ureq::Error::BodyExceedsLimit(_) => anyhow!(
                "the answer of {shown} is above the limit of {} MiB",
                MAX_BYTES >> 20
            ),
            error => anyhow!(
                "{shown} could not be asked: {}",
                self.quote(error.to_string().as_bytes())
            ),
        }
    }

    /// The start of a text from the other side, which may repeat what it was sent.
    fn quote(&self, bytes: &[u8]) -> String {
        const SHORTEST_SECRET: usize = 4;
        let mut text = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]).into_owned();
        let values = self.headers.iter().flat_map(|(_, value)| value.to_str());
        let asked = self
            .url
            .query_pairs()
            .filter(|(key, value)| work::is_secret(key, value));
        let secrets = values
            .flat_map(|it| it.split([' ', ';', '=']))
            .map(Into::into);
        for secret in secrets
            .chain(asked.map(|it| it.1))
            .filter(|it| it.len() >= SHORTEST_SECRET)
        {
            text = text.replace(&*secret, "…");
        }
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        console::truncate_str(&words, QUOTED, "…").into_owned()
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(it)) => it.is_loopback() || it.is_unspecified(),
        Some(Host::Ipv6(it)) => it.is_loopback() || it.is_unspecified(),
        other => other == Some(Host::Domain("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_port_or_host_stands_for_gos_folder() {
        for typed in [
            ":6060",
            "localhost:6060",
            "http://localhost:6060/debug/pprof",
        ] {
            let address = Address::parse(typed).unwrap();
            assert_eq!(address.shown(), "http://localhost:6060/debug/pprof/");
            assert_eq!(
                (address.go_profile(), address.local_port()),
                (Some(""), Some(6060))
            );
        }
        let typed = Address::parse("https://a.test/x/pprof/profile?seconds=5&token=abc").unwrap();
        assert_eq!(
            (typed.seconds(), typed.local_port()),
            (Some(Duration::from_secs(5)), None)
        );
        assert_eq!(
            typed.beside("heap", &[("gc", "1")]).url.as_str(),
            "https://a.test/x/pprof/heap?token=abc&gc=1"
        );
        assert!(!typed.shown().contains("abc"));
    }
}
