//! What the server answers: the page's files, and its two streams. Nothing can be changed through it.

use std::convert::Infallible;

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
    routing::get,
};
use tokio::sync::{mpsc::WeakSender, oneshot};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};

use super::{
    feed::Subscription,
    hub::{Order, Topic},
};

macro_rules! scripts {
    ($($name:literal),*) => {
        [$((concat!("/", $name, ".js"), "text/javascript", include_str!(concat!("page/", $name, ".js")))),*]
    };
}

/// The path, media type and text of a file.
type Asset = (&'static str, &'static str, &'static str);

const DOCUMENTS: [Asset; 3] = [
    ("/", "text/html", include_str!("page/index.html")),
    ("/style.css", "text/css", include_str!("page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
];
const SCRIPTS: &[Asset] = &scripts![
    "alarm",
    "clock",
    "detections",
    "dom",
    "health",
    "main",
    "meters",
    "plot",
    "run",
    "spectrogram",
    "stream",
    "tracks",
    "words"
];

pub(super) fn router(orders: WeakSender<Order>) -> Router {
    let mut router = Router::new();
    for &(path, media_type, text) in DOCUMENTS.iter().chain(SCRIPTS) {
        router = router.route(path, get(([(CONTENT_TYPE, format!("{media_type}; charset=utf-8"))], text)));
    }
    for (path, topic) in [("/events", Topic::Events), ("/sound", Topic::Sound)] {
        let orders = orders.clone();
        router = router.route(path, get(move || stream(orders, topic)));
    }
    router
}

async fn stream(orders: WeakSender<Order>, topic: Topic) -> Response {
    let Some(Subscription { past, future }) = subscribe(orders, topic).await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let messages = tokio_stream::iter(past).chain(ReceiverStream::new(future));
    let events = messages.map(|message| Ok::<_, Infallible>(Event::default().data(message)));
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

async fn subscribe(orders: WeakSender<Order>, topic: Topic) -> Option<Subscription> {
    let (reply, subscription) = oneshot::channel();
    orders.upgrade()?.send(Order::Subscribe(topic, reply)).await.ok()?;
    subscription.await.ok()
}
