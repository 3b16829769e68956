//! A proxy that breaks the requests that a test chooses.

use super::{Reply, Request, Server};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// Hangs up, and passes nothing on.
    Cut,
    /// Passes the request on, and hangs up.
    CutAnswer,
    /// Hangs up halfway through the answer's body.
    CutBody,
    /// Answers with this status, and passes nothing on.
    Status(u16),
    /// Changes one bit of the request's body, if it has one.
    FlipRequest,
    FlipAnswer,
}

impl Server {
    /// In front of the plain HTTP server at `upstream`, which sees the proxy's name as its own.
    pub fn proxy(
        upstream: &str,
        fault: impl Fn(&Request) -> Fault + Send + Sync + 'static,
    ) -> Self {
        let upstream = upstream.to_owned();
        Self::start(move |request| {
            let (fault, mut request) = (fault(request), request.clone());
            match fault {
                Fault::Cut => return Reply::status(0),
                Fault::Status(status) => return Reply::status(status),
                Fault::FlipRequest => flip(&mut request.body),
                _ => {}
            }
            let mut reply = request.send_to(&upstream);
            match fault {
                Fault::CutAnswer => reply.status = 0,
                Fault::CutBody => {
                    let length = reply.body.len();
                    reply.headers.entry("content-length".into()).or_insert(length.to_string());
                    reply.body.truncate(length / 2);
                }
                Fault::FlipAnswer => flip(&mut reply.body),
                _ => {}
            }
            reply
        })
    }
}

/// Near the end, where a manifest has its annotations: a registry would store that unawares.
fn flip(body: &mut [u8]) {
    if let Some(byte) = body.get_mut(body.len().saturating_sub(12)) {
        *byte ^= 1;
    }
}
