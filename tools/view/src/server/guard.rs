//! Keeps other users of the machine, and other pages in the browser, away from the server.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Guard {
        Guard { port, token: uuid::Uuid::new_v4().simple().to_string() }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The host is checked because another site can make its own name lead to this address.
    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let is_own = |value: &HeaderValue, scheme: &str| {
            ["127.0.0.1", "localhost"].iter().any(|host| *value == format!("{scheme}{host}:{}", self.port))
        };
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if !request.headers().get(header::HOST).is_some_and(|host| is_own(host, "")) {
            Some("This server answers only to its own address.\n")
        } else if !request.headers().get(header::ORIGIN).is_none_or(|origin| is_own(origin, "http://")) {
            Some("This server answers only its own page.\n")
        } else if !constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            Some("Open the whole address that `kiln view` has printed.\n")
        } else {
            None
        }
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    match guard.refusal(&request) {
        Some(why) => (StatusCode::FORBIDDEN, headers, why).into_response(),
        None => (headers, next.run(request).await).into_response(),
    }
}
