//! The server of `--listen`. It runs on the reconciler's thread, so any answer shows that to be alive.

use std::convert::Infallible;
use std::time::Duration;

use futures::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::metrics::Metrics;
use crate::diagnostic::{Result, error as refusal};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// These two limits keep idle clients from using up the process's files, or the kubelet's turn.
const MOST_CONNECTIONS: usize = 256;
const TIME_TO_ASK: Duration = Duration::from_secs(5);

/// `:PORT` is every address, as Go programs have it.
pub async fn bind(address: &str) -> Result<TcpListener> {
    let bound = match address.strip_prefix(':').and_then(|port| port.parse::<u16>().ok()) {
        Some(port) => {
            TcpListener::bind(
                &[(std::net::Ipv6Addr::UNSPECIFIED, port).into(), ([0; 4], port).into()][..],
            )
            .await
        }
        None => TcpListener::bind(address).await,
    };
    bound.map_err(|cause| {
        refusal(format!("cannot listen on `{address}`: {cause}"))
            .hint("name a free port, as in `:8080` or `127.0.0.1:8080`")
    })
}

/// Serves requests, and never ends.
pub async fn serve(listener: &TcpListener, metrics: &Metrics) {
    let connections = stream::repeat(()).then(|()| listener.accept());
    let attend = connections.for_each_concurrent(MOST_CONNECTIONS, |accepted| async move {
        let Ok((socket, _)) = accepted else { return sleep(Duration::from_millis(100)).await };
        let service = service_fn(|request: http::Request<_>| {
            std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), metrics)))
        });
        let exchange =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        // What becomes of a client is no concern of the log.
        _ = timeout(TIME_TO_ASK, exchange).await;
    });
    attend.await;
}

fn answer(path: &str, metrics: &Metrics) -> Response<String> {
    let (status, kind, text) = match path {
        "/metrics" => (StatusCode::OK, OPEN_METRICS, metrics.encode()),
        "/readyz" if !metrics.is_serving.get() => (
            StatusCode::SERVICE_UNAVAILABLE,
            "text/plain",
            "it lacks its source or its cluster\n".into(),
        ),
        "/healthz" | "/readyz" => (StatusCode::OK, "text/plain", "ok\n".into()),
        _ => (StatusCode::NOT_FOUND, "text/plain", "try /healthz, /readyz or /metrics\n".into()),
    };
    let mut response = Response::new(text);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
