//! Who may read the page: not another site in the same browser, and not so many that the daemon runs out of sockets.

use std::{io, net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::{Request, connect_info::Connected},
    http::{HeaderMap, StatusCode, uri::Authority},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    serve::{IncomingStream, Listener},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};

/// A page holds two. More wait their turn.
const MOST_CONNECTIONS: usize = 32;

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
    // An idle connection would hold a place.
    ("connection", "close"),
];

/// Serves `router` on the current runtime.
pub(super) fn spawn_server(listener: std::net::TcpListener, router: Router) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let door = Door { listener: TcpListener::from_std(listener)?, places: Arc::new(Semaphore::new(MOST_CONNECTIONS)) };
    let service = router.layer(middleware::from_fn(admit)).into_make_service_with_connect_info::<Place>();
    tokio::spawn(axum::serve(door, service).into_future());
    Ok(())
}

async fn admit(request: Request, next: Next) -> Response {
    match refusal(request.headers(), request.uri().path()) {
        Some(reason) => (StatusCode::FORBIDDEN, HEADERS, reason).into_response(),
        None => (HEADERS, next.run(request).await).into_response(),
    }
}

fn refusal(headers: &HeaderMap, path: &str) -> Option<&'static str> {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let Some(host) = header("host").filter(|host| is_unforgeable(host)) else {
        return Some("open this page by its IP address or as localhost, not by a host name\n");
    };
    let is_foreign = header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host));
    // Another site may link to the page, but not load its parts.
    let is_embedded = path != "/" && matches!(header("sec-fetch-site"), Some("cross-site" | "same-site"));
    (is_foreign || is_embedded).then_some("other sites may not read this page\n")
}

/// Any site can point its own name at this machine (DNS rebinding), but none can go by an address or by `localhost`.
fn is_unforgeable(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    })
}

/// A listener that accepts a connection only when there is a place for it.
struct Door {
    listener: TcpListener,
    places: Arc<Semaphore>,
}

/// Stands in for the peer's address, which axum keeps for as long as the connection lasts.
#[derive(Clone, Debug)]
struct Place {
    _permit: Option<Arc<OwnedSemaphorePermit>>,
}

impl Listener for Door {
    type Io = TcpStream;
    type Addr = Place;

    async fn accept(&mut self) -> (TcpStream, Place) {
        let permit = self.places.clone().acquire_owned().await.ok();
        (Listener::accept(&mut self.listener).await.0, Place { _permit: permit.map(Arc::new) })
    }

    fn local_addr(&self) -> io::Result<Place> {
        Ok(Place { _permit: None })
    }
}

impl Connected<IncomingStream<'_, Door>> for Place {
    fn connect_info(stream: IncomingStream<'_, Door>) -> Self {
        stream.remote_addr().clone()
    }
}
