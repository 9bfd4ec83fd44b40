//! Each way in which a database cannot be used is named, and none shows its password.

use std::process::Command;

use crate::{
    cluster::{Cluster, PASSWORD, free_port},
    rig::assert_holds,
    support::World,
    team::Member,
};

#[track_caller]
fn assert_refused(command: &[&str], url: &str, code: &str, cause: &str) {
    let error = World::new().refused(&[command, &["--store", url]].concat());
    assert_eq!(error["code"], code, "{error}");
    assert_holds(&error["message"], cause);
    assert!(!error.to_string().contains(PASSWORD), "{error}");
}

fn serve_once(url: &str) {
    let world = World::new();
    world.json(&["serve", "--detach", "--store", url]);
    world.json(&["serve", "--stop"]);
}

#[test]
fn an_unreachable_server_a_wrong_login_a_missing_privilege_and_a_newer_schema() {
    let cluster = Cluster::start();
    let (url, auditors) = (cluster.url(), cluster.url_of("auditor", cluster.port));
    assert_refused(&["log", "head"], &url, "no_log", "holds no log");
    assert_refused(&["serve"], &auditors, "database_privilege", "CREATE");
    serve_once(&url);
    for command in [&["serve"][..], &["serve", "--detach"], &["log", "verify"]] {
        let refused = |url: &str, code, cause| assert_refused(command, url, code, cause);
        refused(&cluster.url_of("hub", free_port()), "database_unreachable", "Connection refused");
        refused(
            &url.replace(PASSWORD, &format!("{PASSWORD}x")),
            "database_login",
            "password authentication failed",
        );
        refused(&url.replace(&format!(":{PASSWORD}"), ""), "database_login", "wants a password");
        refused(&format!("{url}s"), "database_login", "\\\"teams\\\" does not exist");
        refused(&auditors, "database_privilege", "USAGE on schema delegator");
        refused(&format!("{url}?sslmod=require"), "invalid_settings", "sslmod");
        refused(&url.replace('@', "@@"), "invalid_settings", "%40");
    }
    cluster.sql(
        "GRANT USAGE ON SCHEMA delegator TO auditor; GRANT SELECT ON delegator.version TO auditor",
    );
    assert_refused(&["log", "verify"], &auditors, "database_privilege", "table frames");
    cluster.sql("GRANT SELECT ON ALL TABLES IN SCHEMA delegator TO auditor");
    assert_refused(
        &["serve"],
        &auditors,
        "database_privilege",
        "INSERT, UPDATE, DELETE on delegator.frames",
    );
    cluster.sql("UPDATE delegator.version SET schema = 2");
    for command in [&["serve"][..], &["log", "verify"]] {
        assert_refused(command, &url, "newer_format", "schema version 2");
    }
    let misplaced = World::new().command(&["serve", &url]).output().unwrap();
    assert!(
        misplaced.status.code() == Some(2) && !format!("{misplaced:?}").contains(PASSWORD),
        "{misplaced:?}"
    );
}

#[test]
fn settings_under_which_a_commit_might_not_last_are_refused_also_once_it_serves() {
    let cluster = Cluster::start();
    let set = |setting: &str, value: &str| {
        cluster.sql(&format!("ALTER SYSTEM SET {setting} = {value}"));
        cluster.sql("SELECT pg_reload_conf()");
        crate::support::eventually(setting, || {
            (cluster.sql(&format!("SHOW {setting}")) == value).then_some(())
        });
    };
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        set(setting, "off");
        assert_refused(
            &["serve"],
            &cluster.url(),
            "database_unsuitable",
            &format!("{setting} = off"),
        );
        set(setting, "on");
    }
    let by_url = format!("{}?options=-c%20synchronous_commit%3Doff", cluster.url());
    assert_refused(&["serve"], &by_url, "database_unsuitable", "synchronous_commit = off");
    let read_only = format!("{}?options=-c%20default_transaction_read_only%3Don", cluster.url());
    assert_refused(&["serve"], &read_only, "database_unsuitable", "read-only");

    let hub = Member::start(&cluster, World::new());
    set("fsync", "off");
    assert_holds(&hub.process.event("no_database")["why"], "fsync = off");
    hub.becomes("no_store");
    set("fsync", "on");
    hub.becomes("active");
    cluster.sql("ALTER TABLE delegator.frames SET UNLOGGED");
    assert_refused(&["serve"], &cluster.url(), "database_unsuitable", "unlogged");
}

#[test]
fn each_sslmode_checks_what_libpq_would() {
    let cluster = Cluster::start();
    let url =
        |host: &str, query: &str| format!("{}?{query}", cluster.url().replace("127.0.0.1", host));
    let works = |url: &str| drop(World::new().json(&["log", "head", "--store", url]));
    serve_once(&format!(
        "postgres://hub@/team?host={}&port={}",
        cluster.path("").display(),
        cluster.port
    ));
    assert_refused(
        &["log", "head"],
        &url("127.0.0.1", "sslmode=require"),
        "database_unreachable",
        "securely",
    );

    let make = "new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout $name.key -out $name.crt \"$@\"; }
        signed='-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'
        new ca -subj /CN=ca && new other -subj /CN=other && new client -subj /CN=hub $signed &&
        new server -subj /CN=localhost -addext subjectAltName=DNS:localhost $signed";
    let made =
        Command::new("sh").args(["-c", make]).current_dir(cluster.path("")).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    cluster.hand_over("server.key");
    let file = |name: &str| cluster.path(name).display().to_string();
    for (setting, value) in [
        ("ssl", "on".into()),
        ("ssl_cert_file", file("server.crt")),
        ("ssl_key_file", file("server.key")),
        ("ssl_ca_file", file("ca.crt")),
    ] {
        cluster.sql(&format!("ALTER SYSTEM SET {setting} = '{value}'"));
    }
    let only_tls = |method: &str| {
        std::fs::write(
            cluster.path("data/pg_hba.conf"),
            format!("local all all trust\nhostssl all all 127.0.0.1/32 {method}\n"),
        )
        .unwrap();
        cluster.restart();
    };
    only_tls("scram-sha-256");
    let [ours, others] = ["ca.crt", "other.crt"].map(|name| format!("sslrootcert={}", file(name)));
    works(&url("127.0.0.1", ""));
    works(&url("127.0.0.1", "sslmode=require&channel_binding=require"));
    works(&url("127.0.0.1", &format!("sslmode=verify-ca&{ours}")));
    works(&url("localhost", &format!("sslmode=verify-full&{ours}")));
    let refused = |url: &str, code, cause| assert_refused(&["log", "head"], url, code, cause);
    refused(&url("127.0.0.1", "sslmode=disable"), "database_login", "no encryption");
    refused(
        &url("127.0.0.1", &format!("sslmode=verify-full&{ours}")),
        "database_unreachable",
        "not valid for name",
    );
    for query in [
        format!("sslmode=require&{others}"),
        format!("sslmode=verify-full&{others}"),
        "sslmode=verify-full".into(),
    ] {
        refused(&url("localhost", &query), "database_unreachable", "UnknownIssuer");
    }
    refused(&url("localhost", "sslmode=verify-ca"), "invalid_settings", "sslrootcert");
    only_tls("cert");
    refused(&url("localhost", ""), "database_login", "certificate");
    works(&url(
        "localhost",
        &format!("sslcert={}&sslkey={}", file("client.crt"), file("client.key")),
    ));
}
