//! Two hubs on one database, each with a data folder of its own.

use std::{fs, sync::Arc};

use delegator_adapters::os::private;

use crate::{
    cluster::{Cluster, free_port},
    line::Line,
    support::{Running, World, eventually},
    web::http,
};

pub(crate) struct Member {
    pub(crate) process: Running,
    pub(crate) world: World,
    pub(crate) line: Line,
    pub(crate) url: String,
}

pub(crate) struct Team {
    pub(crate) hubs: [Member; 2],
    pub(crate) cluster: Arc<Cluster>,
    /// A machine that is neither hub's, with an owner's token.
    pub(crate) desk: World,
    token: String,
}

impl Member {
    pub(crate) fn start(cluster: &Cluster, mut world: World) -> Self {
        let (line, address) = (Line::to(cluster.port), format!("127.0.0.1:{}", free_port()));
        world.env.push(("DELEGATOR_STORE".into(), cluster.url_of("hub", line.port).into()));
        let process = world.start(&["serve", "--listen", &address]);
        process.event("ready");
        Self { process, world, line, url: format!("http://{address}") }
    }

    pub(crate) fn restart(&mut self) {
        self.process.status();
        self.process = self.world.start(&["serve"]);
        self.process.event("ready");
    }

    /// The `state` that its health route gives; none if it does not reply at once.
    pub(crate) fn health(&self) -> Option<String> {
        let request = http().get(format!("{}/health", self.url)).config();
        let mut reply = request
            .timeout_global(Some(std::time::Duration::from_millis(500)))
            .build()
            .call()
            .ok()?;
        let state =
            reply.body_mut().read_json::<serde_json::Value>().ok()?["state"].as_str()?.to_owned();
        assert_eq!(reply.status() == 200, state == "active");
        Some(state)
    }

    #[track_caller]
    pub(crate) fn becomes(&self, state: &str) {
        eventually(state, || self.health().filter(|now| now == state));
    }
}

impl Team {
    pub(crate) fn start() -> Self {
        Self::start_in([World::new(), World::new()])
    }

    /// The first is active.
    pub(crate) fn start_in([first, second]: [World; 2]) -> Self {
        let cluster = Arc::new(Cluster::start());
        let first = Member::start(&cluster, first);
        let key = fs::read_to_string(first.world.home().join("store.key")).unwrap();
        private::write(&second.home().join("store.key"), &key).unwrap();
        let (token, second) = (first.world.owner_token(), Member::start(&cluster, second));
        let mut team = Self { hubs: [first, second], cluster, desk: World::new(), token };
        team.desk.env.extend(team.variables());
        team
    }

    /// What makes a machine's commands and bridges use the team's hubs, as an owner.
    pub(crate) fn variables(&self) -> [(std::ffi::OsString, std::ffi::OsString); 2] {
        let hubs = format!("{},{}", self.hubs[0].url, self.hubs[1].url);
        [
            ("DELEGATOR_HUB".into(), hubs.into()),
            ("DELEGATOR_TOKEN".into(), self.token.clone().into()),
        ]
    }

    /// Which is the active one, once one is and the other stands by.
    pub(crate) fn settled(&self) -> usize {
        eventually("one active hub and one standby", || {
            let [first, second] = self.hubs.each_ref().map(|hub| hub.health().unwrap_or_default());
            [["active", "standby"], ["standby", "active"]]
                .iter()
                .position(|roles| *roles == [&first, &second])
        })
    }

    /// The hash of the log's last record, as the database has it.
    pub(crate) fn head(&self) -> String {
        self.auditing(&["log", "head"])["hash"].as_str().unwrap().into()
    }

    /// A `log` command on a machine that has no hub.
    #[track_caller]
    pub(crate) fn auditing(&self, args: &[&str]) -> serde_json::Value {
        World::new().json(&[args, &["--store", &self.cluster.url()]].concat())
    }
}
