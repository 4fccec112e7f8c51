//! `http_get` and `http_post`, and their redirects.

use serde_json::json;

use super::script::{holds, low, told, unguarded};
use super::server::{Response, Server, response};
use crate::support::Scratch;

fn moved(status: u16, to: &str) -> Response {
    response(status, &[&format!("location: {to}")], "")
}

#[test]
fn a_redirect_to_another_host_is_judged_again() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "allow fetch \"127.0.0.1\"\n");
    let other = Server::scripted([]);
    let first =
        Server::scripted([moved(302, "/b"), moved(301, &other.url.replace("127.0.0.1", "localhost"))]);
    let told = told(&scratch, &[low("http_get", json!({"url": first.url}))]);
    holds(&told[0], &["redirects to http://localhost", "did not run"]);
    assert_eq!((first.requests().len(), other.requests().len()), (2, 0));
}

#[test]
fn headers_stay_with_their_server_and_a_post_moves_as_the_status_says() {
    let scratch = unguarded();
    let other = Server::scripted([moved(303, "/result"), response(200, &[], "arrived")]);
    let first = Server::scripted([moved(307, "/b"), moved(308, &other.url)]);
    let headers = json!({"Authorization": "Bearer t", "X-Own": "t"});
    let told =
        told(&scratch, &[low("http_post", json!({"url": first.url, "json": {"a": 1}, "headers": headers}))]);
    assert_eq!(told, ["HTTP 200 OK\n\narrived"]);
    let seen = [first.requests(), other.requests()].concat().into_iter().map(|request| {
        json!([
            request.line,
            request.body,
            request.headers.values().filter(|value| ["Bearer t", "t"].contains(&value.as_str())).count()
        ])
    });
    let expected = json!([["POST /", {"a": 1}, 2], ["POST /b", {"a": 1}, 2], ["POST /", {"a": 1}, 0], ["GET /result", "", 0]]);
    assert_eq!(seen.collect::<serde_json::Value>(), expected);
}

#[test]
fn loops_other_schemes_and_long_bodies_end_well() {
    let scratch = unguarded();
    let (circle, long) = (
        Server::answering(|_| moved(302, "/")),
        Server::scripted([response(404, &[], &"x".repeat(1 << 20))]),
    );
    let get = |url: &str| low("http_get", json!({"url": url}));
    let fronted = low("http_get", json!({"url": circle.url, "headers": {"Host": "localhost"}}));
    let told = told(&scratch, &[get(&circle.url), get("file:///absent"), get(&long.url), fronted]);
    holds(&told[0], &["gave up after 5 redirects"]);
    holds(&told[1], &["not a plain"]);
    holds(&told[2], &["HTTP 404", "the rest is left out"]);
    holds(&told[3], &["cannot set the header `Host`"]);
}
