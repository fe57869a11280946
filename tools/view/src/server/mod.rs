//! HTTP on loopback. The engine stays on the caller's thread, since IR cannot leave the thread that made it.

mod guard;

use std::net::{Ipv4Addr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, anyhow};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use self::guard::Guard;
use crate::Session;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

/// Room for the longest script, with its escapes.
const REQUEST_BYTES: usize = 4 * kiln_clay::limits::BYTES;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

struct Question {
    name: String,
    body: Bytes,
    reply: oneshot::Sender<Result<Value>>,
}

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(port: u16) -> Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        listener.set_nonblocking(true)?;
        Ok(Server { guard: Guard::new(listener.local_addr()?.port()), listener })
    }

    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// Returns only on a failure.
    pub fn serve(self, mut session: Session) -> Result<()> {
        let (sender, questions) = mpsc::channel();
        let routes = Router::new()
            .route("/{token}/", get(|| async { file("index.html") }))
            .route(
                "/{token}/{*path}",
                get(|Path((_, path)): Path<(String, String)>| async move { file(&path) }),
            )
            .route("/{token}/api/{name}", post(ask))
            .layer(DefaultBodyLimit::max(REQUEST_BYTES))
            .layer(middleware::from_fn_with_state(Arc::new(self.guard), guard::check))
            .with_state(sender);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listen = async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await };
        let server = thread::spawn(move || runtime.block_on(listen));
        for Question { name, body, reply } in questions {
            let answer =
                || session.answer(&name, &serde_json::from_slice(&body).context("the request is not JSON")?);
            let answer = catch_unwind(AssertUnwindSafe(answer));
            // The page may have gone.
            let _ = reply
                .send(answer.unwrap_or_else(|_| {
                    Err(anyhow!("internal error in Kiln; its terminal has the details"))
                }));
        }
        Ok(server.join().map_err(|_| anyhow!("the server has failed"))??)
    }
}

fn file(path: &str) -> Response {
    let kind = mime_guess::from_path(path).first_or_octet_stream().to_string();
    match PAGE.get_file(path) {
        Some(file) => ([(header::CONTENT_TYPE, kind)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn ask(
    State(engine): State<mpsc::Sender<Question>>,
    Path((_, name)): Path<(String, String)>,
    body: Bytes,
) -> Response {
    let (reply, answer) = oneshot::channel();
    // If this fails, so does waiting for the answer.
    let _ = engine.send(Question { name, body, reply });
    let (status, value) = match answer.await.context("the engine has stopped").flatten() {
        Ok(value) => (StatusCode::OK, value),
        Err(error) => (StatusCode::BAD_REQUEST, json!({ "error": format!("{error:#}") })),
    };
    (status, [(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
