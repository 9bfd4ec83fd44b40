//! Drives `langgraph_peer.py`, a round at a time.

use std::{
    env,
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result};

/// Names a Python that has the packages of `requirements.txt`.
const PYTHON: &str = "LANGGRAPH_PYTHON";

pub struct LangGraph {
    child: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl LangGraph {
    pub fn start(database: &Path) -> Result<Option<Self>> {
        let Some(python) = env::var_os(PYTHON) else {
            println!("  LangGraph is left out, because {PYTHON} is not set");
            return Ok(None);
        };
        let mut child = Command::new(python)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/langgraph_peer.py"))
            .arg(database)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {PYTHON}"))?;
        let input = child.stdin.take().context("no pipe")?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        let mut peer = Self { child, input, output };
        // Its imports must not compete with the first round.
        peer.seconds_each(3)?;
        Ok(Some(peer))
    }

    pub fn seconds_each(&mut self, questions: u64) -> Result<f64> {
        writeln!(self.input, "{questions}")?;
        Ok(self.output.next().context("the LangGraph peer stopped")??.parse()?)
    }
}

impl Drop for LangGraph {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
