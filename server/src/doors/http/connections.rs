//! Accepts connections, and drops those that are slow to send their request.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::{BODY_BYTES, refusal};

/// A request's headers must arrive this soon after the connection opens or the previous reply ends.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(20);
/// At most this many connections may be waiting for their first whole request. A process may have as
/// few as 256 open files, and the store needs some of them.
const MAX_SILENT: usize = 100;
/// A connection has at least this long before it is dropped to make room for another.
const GRACE: Duration = Duration::from_millis(250);

/// This is set once a connection has sent a whole request.
#[derive(Clone, Default)]
struct Heard(Arc<AtomicBool>);

struct Connection {
    opened: Instant,
    heard: Heard,
    task: JoinHandle<()>,
}

/// Serves until the future is dropped.
pub(super) async fn serve(listener: TcpListener, router: Router) -> ! {
    let (mut silent, mut is_out_of_files) = (VecDeque::<Connection>::new(), false);
    loop {
        silent.retain(|it| !(it.heard.0.load(Ordering::Relaxed) || it.task.is_finished()));
        if is_out_of_files || silent.len() > MAX_SILENT {
            is_out_of_files = false;
            match silent.pop_front_if(|oldest| oldest.opened.elapsed() >= GRACE) {
                Some(oldest) => {
                    oldest.task.abort();
                    // The socket is closed only once the task has ended.
                    let _ = oldest.task.await;
                }
                None => sleep(Duration::from_millis(10)).await,
            }
            continue;
        }
        match listener.accept().await {
            Ok((stream, _)) => silent.push_back(open(stream, router.clone())),
            Err(_) => is_out_of_files = true,
        }
    }
}

fn open(stream: TcpStream, router: Router) -> Connection {
    // Without this, small replies can wait 40 ms for an acknowledgement.
    let _ = stream.set_nodelay(true);
    let (heard, router) = (Heard::default(), TowerToHyperService::new(router));
    let flag = heard.clone();
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(flag.clone());
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service);
    // An error here means that the client was too slow or has left, so there is no one to tell.
    let task = tokio::spawn(async move { _ = connection.await });
    Connection { opened: Instant::now(), heard, task }
}

/// Reads the whole body before any route sees the request, within the limits of time and size.
pub(super) async fn read_body(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    match timeout(BODY_TIMEOUT, to_bytes(body, BODY_BYTES)).await {
        Ok(Ok(bytes)) => {
            head.extensions.get::<Heard>().inspect(|heard| heard.0.store(true, Ordering::Relaxed));
            next.run(Request::from_parts(head, Body::from(bytes))).await
        }
        Ok(Err(_)) => {
            let why = format!("the body is over {} MiB, or was cut short", BODY_BYTES >> 20);
            refusal(StatusCode::PAYLOAD_TOO_LARGE, &why)
        }
        Err(_) => {
            let why = format!("the body did not arrive within {} s", BODY_TIMEOUT.as_secs());
            refusal(StatusCode::REQUEST_TIMEOUT, &why)
        }
    }
}
