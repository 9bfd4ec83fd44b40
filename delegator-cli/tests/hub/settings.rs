//! The settings that the hub keeps, and the port that it returns to.

use std::{fs, net::TcpListener};

use delegator_adapters::os::private;

use crate::support::{World, open_to_all};

fn kept(world: &World) -> String {
    fs::read_to_string(world.home().join("hub.toml")).unwrap_or_default()
}

#[test]
fn settings_add_up_and_last_until_they_are_reset() {
    let world = World::new();
    world.json(&["serve", "--detach", "--public-url", "https://hub.example.com"]);
    world.json(&["serve", "--detach", "--notify", "true"]);
    assert_eq!(kept(&world), "public_url = \"https://hub.example.com\"\nnotify = \"true\"\n");
    world.json(&["serve", "--stop"]);
    assert!(world.link(&[]).starts_with("https://hub.example.com/"));

    world.json(&["serve", "--detach", "--notify", ""]);
    assert!(!kept(&world).contains("notify"));
    world.json(&["serve", "--detach", "--reset"]);
    assert!(world.link(&[]).starts_with("http://127.0.0.1:"));
}

#[test]
fn settings_that_cannot_work_are_refused_and_not_kept() {
    let world = World::new();
    let (url, taken) = (world.hub_url(), TcpListener::bind("127.0.0.1:0").unwrap());
    for (flags, cause) in [
        (["--listen", "0.0.0.0:0"], "in clear"),
        (["--public-url", "http://hub.example.com"], "in clear"),
        (["--public-url", "https://example.com/hub"], "no path"),
        (
            ["--listen", &taken.local_addr().unwrap().to_string()],
            if cfg!(windows) { "10048" } else { "in use" },
        ),
    ] {
        let error = world.refused(&[&["serve", "--detach"], &flags[..]].concat());
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        assert_eq!(kept(&world), "");
        assert_eq!(crate::web::http().get(&url).call().unwrap().status(), 200);
    }
}

#[test]
fn leave_for_plain_http_covers_one_address() {
    let world = World::new();
    world.json(&["serve", "--detach", "--public-url", "http://one.example", "--allow-plain-http"]);
    assert_eq!(
        world.refused(&["serve", "--detach", "--public-url", "http://two.example"])["code"],
        "cannot_listen"
    );
    assert!(world.link(&[]).starts_with("http://one.example/"));
}

#[test]
fn an_edited_file_is_read_or_refused_by_line() {
    let world = World::new();
    let path = world.home().join("hub.toml");
    let refused = |cause: &str| {
        let error = world.refused(&["inbox"]);
        assert!(
            error["code"] == "invalid_settings"
                && error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
    };
    private::write(&path, "# Mine\nnotfy = 'true'\n").unwrap();
    refused("line 2: unknown field `notfy`");
    private::write(&path, "\u{feff}public_url = 'https://hub.example.com'\r\n").unwrap();
    assert!(world.link(&[]).starts_with("https://hub.example.com/"));

    world.json(&["serve", "--stop"]);
    open_to_all(&path);
    refused("others can read or change it");
    world.json(&["serve", "--detach", "--reset"]);
}

#[test]
fn a_hub_returns_to_its_port_unless_that_is_taken() {
    let world = World::new();
    let url = world.hub_url();
    world.json(&["serve", "--stop"]);
    assert_eq!(world.hub_url(), url);
    world.json(&["serve", "--stop"]);
    let _taken = TcpListener::bind(url.trim_start_matches("http://")).unwrap();
    assert_ne!(world.hub_url(), url);
}
