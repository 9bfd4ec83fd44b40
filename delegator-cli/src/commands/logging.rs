//! What a hub writes to standard error.

use std::{env, ffi::OsString, io};

use clap::ValueEnum;
use delegator_adapters::start::Environment;
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

const FORMAT: &str = "DELEGATOR_LOG_FORMAT";
const LEVEL: &str = "DELEGATOR_LOG_LEVEL";

#[derive(clap::Args, Clone, Copy)]
pub(super) struct Logging {
    /// How to write its own log to standard error
    #[arg(long, env = FORMAT, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
    /// How much to write there. `info` adds each command and each change of role, and `debug` each query
    #[arg(long, env = LEVEL, value_name = "LEVEL", default_value = "warn")]
    log_level: Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Warn,
    Info,
    Debug,
}

impl Logging {
    pub(super) fn start(self) {
        let level = match self.log_level {
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        // Other crates' details may hold a header or a statement's values.
        let ours = Targets::new().with_default(LevelFilter::WARN).with_target("delegator", level);
        let lines = tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .with_max_level(level)
            .log_internal_errors(false);
        match self.log_format {
            Format::Text => lines.finish().with(ours).init(),
            Format::Json => lines.json().flatten_event(true).finish().with(ours).init(),
        }
    }

    pub(super) fn is_json(self) -> bool {
        matches!(self.log_format, Format::Json)
    }

    /// This process's environment, in which a hub that it starts in the background logs alike.
    pub(super) fn handed_down(self) -> Environment {
        let chosen = [
            (FORMAT, self.log_format.to_possible_value()),
            (LEVEL, self.log_level.to_possible_value()),
        ];
        let chosen = chosen
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), OsString::from(value?.get_name()))));
        Environment::only(env::vars_os().chain(chosen))
    }
}
