//! A throwaway home in which an agent knows only the scripted model.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::ScriptedModel;

const KEY: &str = "not-a-real-key";
/// What Windows needs to start any program. Nothing else is taken from the real environment.
const WINDOWS_VARIABLES: [&str; 4] = ["SystemRoot", "ComSpec", "PATHEXT", "PATH"];

/// A home, a working folder and an environment, all removed when it is dropped.
///
/// It keeps the user's account and settings out of reach. It does not confine the agent.
#[derive(Debug)]
pub struct Sandbox {
    _root: TempDir,
    home: PathBuf,
    folder: PathBuf,
    env: Vec<(OsString, OsString)>,
    args: Vec<String>,
}

impl Sandbox {
    /// Sets up `codex`, `claude`, `opencode`, or for `acp` the Gemini CLI.
    ///
    /// # Errors
    ///
    /// For any other provider, or if the temporary folder cannot be written.
    pub fn new(provider: &str, model: &ScriptedModel) -> io::Result<Self> {
        let root = tempfile::Builder::new().prefix("delegator-").tempdir()?;
        // Agents report real paths. macOS reaches its temporary folder through a link, and Windows may
        // name it in its short form.
        let base = crate::os::path::real(root.path())?;
        let [home, folder, temporary] = ["home", "work", "tmp"].map(|name| base.join(name));
        [&home, &folder, &temporary].into_iter().try_for_each(fs::create_dir)?;
        let mut sandbox = Self { _root: root, home, folder, env: Vec::new(), args: Vec::new() };
        sandbox.isolate(&temporary)?;
        match provider {
            "codex" => sandbox.set_up_codex(&model.url())?,
            "claude" => sandbox.set_up_claude(&model.url()),
            "acp" => sandbox.set_up_gemini(&model.url())?,
            "opencode" => sandbox.set_up_opencode(&model.url())?,
            _ => {
                let why = format!(
                    "the scripted model serves codex, claude, opencode and acp, not {provider:?}"
                );
                return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
            }
        }
        Ok(sandbox)
    }

    /// The agent's home, which holds its settings and history.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// An empty folder to work in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The agent's whole environment. Clear everything else.
    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.env.clone()
    }

    /// What to pass as [`RunSettings::args`](crate::provider::RunSettings::args).
    pub fn args(&self) -> Vec<String> {
        self.args.clone()
    }

    /// Has the terminal UIs of Codex and Claude trust the folder and the key, so that they open on their prompt.
    ///
    /// # Errors
    ///
    /// If the home cannot be written.
    pub fn skip_first_screens(&self) -> io::Result<()> {
        let folder = self.folder.to_string_lossy();
        let codex = self.home.join(".codex/config.toml");
        if codex.is_file() {
            let trust = format!(
                "\n[projects.{}]\ntrust_level = \"trusted\"\n",
                toml::Value::from(&*folder)
            );
            return fs::write(&codex, fs::read_to_string(&codex)? + &trust);
        }
        let claude = serde_json::json!({
            "hasCompletedOnboarding": true,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
            "projects": {folder: {"hasTrustDialogAccepted": true}},
        });
        fs::write(self.home.join(".claude.json"), claude.to_string())
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    fn isolate(&mut self, temporary: &Path) -> io::Result<()> {
        self.set("HOME", self.home.clone());
        self.set("TMPDIR", temporary);
        self.set("LANG", "C.UTF-8");
        self.set("TERM", "xterm-256color");
        if cfg!(windows) {
            for name in ["USERPROFILE", "APPDATA", "LOCALAPPDATA"] {
                self.set(name, self.home.clone());
            }
            self.set("TEMP", temporary);
            self.set("TMP", temporary);
            let kept =
                WINDOWS_VARIABLES.iter().filter_map(|name| Some((name.into(), env::var_os(name)?)));
            self.env.extend(kept);
        } else {
            // Agents installed from npm may be scripts.
            let node = which::which("node").ok().and_then(|node| Some(node.parent()?.to_owned()));
            let folders = node.into_iter().chain(["/usr/bin", "/bin"].map(PathBuf::from));
            self.set("PATH", env::join_paths(folders).map_err(io::Error::other)?);
        }
        Ok(())
    }

    fn write(&self, folder: &str, file: &str, content: &str) -> io::Result<PathBuf> {
        let folder = self.home.join(folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(file), content)?;
        Ok(folder)
    }

    /// It leaves out what questions need, so a run shows that the codec supplies that.
    fn set_up_codex(&mut self, url: &str) -> io::Result<()> {
        let config = format!(
            r#"model = "gpt-6.3-astra"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics = {{ enabled = false }}
feedback = {{ enabled = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[features]
apps = false
plugins = false
shell_snapshot = false
"#
        );
        let home = self.write(".codex", "config.toml", &config)?;
        self.set("CODEX_HOME", home);
        self.set("SCRIPTED_API_KEY", KEY);
        Ok(())
    }

    fn set_up_claude(&mut self, url: &str) {
        self.set("ANTHROPIC_BASE_URL", url);
        self.set("ANTHROPIC_API_KEY", KEY);
        self.set("CLAUDE_CODE_MAX_RETRIES", "0");
        for name in [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_TELEMETRY",
        ] {
            self.set(name, "1");
        }
        self.args = ["--setting-sources", "user", "--strict-mcp-config"].map(String::from).into();
    }

    fn set_up_gemini(&mut self, url: &str) -> io::Result<()> {
        let settings = serde_json::json!({
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            // In a folder that it does not trust, it starts no MCP server.
            "security": {"folderTrust": {"enabled": false}},
        });
        self.write(".gemini", "settings.json", &settings.to_string())?;
        self.set("GOOGLE_GEMINI_BASE_URL", url);
        self.set("GEMINI_API_KEY", KEY);
        self.args = ["--acp", "--model", "gemini-2.5-flash"].map(String::from).into();
        Ok(())
    }

    /// Its second model has a name for which opencode offers `apply_patch` in place of `write`.
    fn set_up_opencode(&mut self, url: &str) -> io::Result<()> {
        let config = serde_json::json!({
            "model": "scripted/plain",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "models": {"plain": {}, "gpt-5": {}},
                "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
            }},
            "permission": {"edit": "ask", "bash": "ask", "task": "deny"},
        });
        let folder = self.write(".config/opencode", "opencode.json", &config.to_string())?;
        // It fetches its plugin library from npm at each start, unless that looks installed.
        let lock =
            serde_json::json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
        fs::write(folder.join("package-lock.json"), lock.to_string())?;
        fs::create_dir(folder.join("node_modules"))?;
        for feature in ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"] {
            self.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        self.args = vec!["acp".into()];
        Ok(())
    }
}
