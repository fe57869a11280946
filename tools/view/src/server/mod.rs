//! HTTP on loopback. The engine stays on the caller's thread, which has the stack for it, and does one thing at a time.

mod guard;
mod watch;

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
use crate::api::{Answer, Outdated};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

/// Room for the longest script, with its escapes.
const REQUEST_BYTES: usize = 4 * kiln_clay::limits::BYTES;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

type Errand = Box<dyn FnOnce(&mut Session) + Send>;

/// The way to the session from other threads.
#[derive(Clone)]
struct Engine {
    errands: mpsc::Sender<Errand>,
    /// Counts what has happened to the files.
    changes: tokio::sync::watch::Sender<u64>,
}

impl Engine {
    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        // If this fails, so does waiting for the answer. And the page may have gone by then.
        let _ = self.errands.send(Box::new(move |session| _ = reply.send(work(session))));
        answer.await.map_err(|_| anyhow!("internal error in Kiln; its terminal has the details"))
    }

    async fn answer(&self, name: String, body: Bytes) -> Result<Value> {
        let request: Value = serde_json::from_slice(&body).context("the request is not JSON")?;
        if name == "changes" {
            let mut changes = self.changes.subscribe();
            let count = *changes.wait_for(|&count| request["seen"] != count).await?;
            return Ok(json!({ "count": count }));
        }
        match self.call(move |session| session.answer(&name, &request)).await?? {
            Answer::Now(value) => Ok(value),
            Answer::Later(work) => work.await,
        }
    }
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

    /// Returns only on a failure. It is `ready` once the files are watched.
    pub fn serve(self, mut session: Session, ready: impl FnOnce() -> Result<()>) -> Result<()> {
        let (sender, errands) = mpsc::channel();
        let engine = Engine { errands: sender, changes: Default::default() };
        let watching = session.worker.clone().map(|it| watch::start(engine.clone(), it, session.files()));
        session.watch_error = watching.as_ref().and_then(|it| it.as_ref().err()).map(watch::complaint);
        let routes = Router::new()
            .route("/{token}/", get(|| async { file("index.html") }))
            .route(
                "/{token}/{*path}",
                get(|Path((_, path)): Path<(String, String)>| async move { file(&path) }),
            )
            .route("/{token}/api/{name}", post(ask))
            .layer(DefaultBodyLimit::max(REQUEST_BYTES))
            .layer(middleware::from_fn_with_state(Arc::new(self.guard), guard::check))
            .with_state(engine);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        if let Some(Ok(watching)) = watching {
            runtime.spawn(watching);
        }
        let listen = async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await };
        let server = thread::spawn(move || runtime.block_on(listen));
        ready()?;
        for errand in errands {
            // Whoever has asked finds the answer missing.
            let _ = catch_unwind(AssertUnwindSafe(|| errand(&mut session)));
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

async fn ask(State(engine): State<Engine>, Path((_, name)): Path<(String, String)>, body: Bytes) -> Response {
    let (status, value) = match engine.answer(name, body).await {
        Ok(value) => (StatusCode::OK, value),
        Err(error) if error.is::<Outdated>() => (StatusCode::CONFLICT, json!({ "error": error.to_string() })),
        Err(error) => (StatusCode::BAD_REQUEST, json!({ "error": format!("{error:#}") })),
    };
    (status, [(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
