//! The process that Claude starts for a hook. It passes its payload to the bridge, and may wait for a reply.

use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    bridge::lines::LINE_BYTES_MAX,
    provider::{claude::terminal::plugin, shared::frame::parse_frame},
};

/// The subcommand of the installation's program that has to call [`serve_hook`], with its one argument.
pub const HOOK_ARGUMENT: &str = "terminal-hook";
/// Claude waits for most hooks, so a bridge that does not read is given up on.
pub(super) const WRITE_WAIT: Duration = Duration::from_secs(1);

/// What a hook tells its bridge, on one line.
#[derive(Serialize, Deserialize)]
pub(super) struct HookCall {
    pub(super) payload: Value,
    /// How long the transcript that it names is, while Claude waits for the hook.
    pub(super) transcript_bytes: u64,
    /// The process of the Claude that started it.
    pub(super) parent: u32,
    pub(super) inbox: Option<Inbox>,
}

/// Where a Claude takes messages.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Inbox {
    pub(super) socket: PathBuf,
    pub(super) token: Option<String>,
}

/// Serves one of Claude's hooks on this process's standard streams, for the bridge behind this socket.
///
/// It cannot fail. With that bridge gone or stuck it says nothing, and the terminal works as it would alone.
pub fn serve_hook(socket: &Path) {
    let _ = pass_on(socket);
}

fn pass_on(socket: &Path) -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().take(LINE_BYTES_MAX as u64).read_to_end(&mut bytes)?;
    let payload = parse_frame(&String::from_utf8_lossy(&bytes));
    let transcript =
        payload["transcript_path"].as_str().and_then(|path| Path::new(path).metadata().ok());
    let inbox = env::var_os("CLAUDE_CODE_MESSAGING_SOCKET").map(|socket| Inbox {
        socket: socket.into(),
        token: env::var("CLAUDE_CODE_MESSAGING_TOKEN").ok(),
    });
    let waits = plugin::waits(&payload);
    let transcript_bytes = transcript.map_or(0, |file| file.len());
    let call =
        HookCall { payload, transcript_bytes, parent: std::os::unix::process::parent_id(), inbox };

    let mut bridge = UnixStream::connect(socket)?;
    bridge.set_write_timeout(Some(WRITE_WAIT))?;
    bridge.write_all(format!("{}\n", serde_json::to_string(&call)?).as_bytes())?;
    let mut reply = String::new();
    if waits {
        BufReader::new(bridge).read_line(&mut reply)?;
    }
    // A bridge that was killed as it wrote leaves half a reply.
    if reply.ends_with('\n') { io::stdout().write_all(reply.as_bytes()) } else { Ok(()) }
}
