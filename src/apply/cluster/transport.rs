//! The sockets under a client, and the words for their failures.

use std::error::Error;

use hyper_util::client::legacy::Builder;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{AuthError, Body, ConfigExt};
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

/// kube's own client leaves Nagle's algorithm on, and has no setting for it. The first request on
/// each connection then waits 40 ms for the server's delayed acknowledgement of the handshake.
pub fn client(config: &kube::Config) -> kube::Result<kube::Client> {
    if config.proxy_url.is_some() {
        // Only kube's own can tunnel. Its retries are blind to whether a request is safe to repeat.
        let mut config = config.clone();
        config.default_retry = false;
        return config.try_into();
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let auth = config.auth_layer()?;
    let pool = Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build::<_, Body>(config.rustls_https_connector_with_connector(tcp)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(auth)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool);
    Ok(kube::Client::new(service, &config.default_namespace))
}

/// The root of a failure, without the credentials that kube's own messages can hold.
pub fn describe(error: &kube::Error) -> String {
    let spoken = |cause: &(dyn Error + 'static)| {
        cause.downcast_ref::<AuthError>().map(|cause| match cause {
            AuthError::AuthExecRun { out, .. } => {
                format!("the kubeconfig's `auth-provider` ended with {}", out.status)
            }
            other => other.to_string(),
        })
    };
    match error {
        kube::Error::ProxyProtocolUnsupported { .. }
        | kube::Error::ProxyProtocolDisabled { .. } => {
            "the proxy's URL must start with `http://` or `https://`".into()
        }
        _ => causes(error)
            .find_map(spoken)
            .or_else(|| causes(error).last().map(ToString::to_string))
            .unwrap_or_default(),
    }
}

/// The error, then what caused it, and so on.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}
