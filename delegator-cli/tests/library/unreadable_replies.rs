//! A client that cannot read a hub's reply never says that nothing was saved.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::Arc,
};

use delegator_adapters::{Link, LinkError, client::HubClient};
use delegator_core::{Channel, Command, NoteView, Token, WireVersion};
use serde_json::{Value, json};

/// Posts a note to a stand-in hub that gives these replies in turn, and then the last one again.
async fn post_to(replies: Vec<(u16, Value)>) -> LinkError {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (number, connection) in listener.incoming().enumerate() {
            let mut connection = BufReader::new(connection.unwrap());
            let head = connection.by_ref().lines().map(Result::unwrap);
            let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
            assert!(head.contains(&format!("delegator-wire: {}", WireVersion::CURRENT)));
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            connection.read_exact(&mut vec![0; length.unwrap().parse().unwrap()]).unwrap();
            let (status, body) = &replies[number.min(replies.len() - 1)];
            write!(connection.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}")
                .unwrap();
        }
    });
    let client = HubClient::remote(&url, false, Token::new("token"), Channel::Api).unwrap();
    let link: Arc<dyn Link> = Arc::new(client);
    let post = Command::Post { project: "shop".parse().unwrap(), task: None, text: "Hello".into() };
    link.submit::<NoteView>(post).await.unwrap_err()
}

fn error(code: &str) -> Value {
    json!({ "error": { "code": code, "message": "its words", "hint": "its hint" } })
}

#[tokio::test]
async fn a_reply_of_a_later_release_is_an_unknown_outcome() {
    let outcome = |view| json!({ "repeated": false, "view": view });
    for replies in [
        vec![(200, outcome(json!({ "novel": {} })))],
        vec![(200, outcome(json!({ "board": [] })))],
        vec![(200, json!(["novel"]))],
        vec![(202, error("novel"))],
        vec![(500, error("novel"))],
        vec![(500, error("outcome_unknown")), (400, error("malformed"))],
    ] {
        let error = post_to(replies.clone()).await;
        assert!(matches!(error, LinkError::Unknown(_)), "{replies:?} gave {error:?}");
    }
}

#[tokio::test]
async fn a_refusal_that_is_not_known_is_still_a_refusal() {
    let mut body = error("novel");
    body["refusal"] = json!({ "code": "novel" });
    assert_eq!(post_to(vec![(409, body)]).await, LinkError::Rejected("its words".into()));
}

#[tokio::test]
async fn an_older_hub_that_cannot_read_a_request_is_named_as_the_cause() {
    let error = post_to(vec![(400, error("malformed"))]).await;
    assert!(
        matches!(&error, LinkError::Rejected(why) if why.contains("older release")),
        "{error:?}"
    );
}
