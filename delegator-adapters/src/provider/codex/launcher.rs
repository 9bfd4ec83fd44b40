//! Finds the native binary behind npm's launcher, which leaves it running when killed.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    path::{Path, PathBuf},
};

use crate::{os, provider::shared::files::entries};

pub(super) fn native_binary(launcher: &Path) -> Option<PathBuf> {
    let package = package(launcher)?;
    let platform = platform_package();
    // Nested by a global npm install, beside it in a local or pnpm one, or bundled.
    let homes = [
        package.join("node_modules").join("@openai").join(&platform),
        package.with_file_name(&platform),
        package,
    ];
    homes
        .iter()
        .flat_map(|home| entries(&home.join("vendor")))
        .filter(|target| target.file_name().is_some_and(|name| is_ours(&name.to_string_lossy())))
        .map(|target| target.join("bin").join(format!("codex{EXE_SUFFIX}")))
        .find(|binary| binary.is_file())
}

fn package(launcher: &Path) -> Option<PathBuf> {
    let real = os::path::real(launcher).ok()?;
    if real.ends_with("bin/codex.js") {
        return real.ancestors().nth(2).map(Path::to_owned);
    }
    // npm's own `.cmd` has been looked through already. Its `.ps1` has not, nor what pnpm writes.
    if !matches!(real.extension()?.to_str()?, "cmd" | "ps1") {
        return None;
    }
    ["node_modules/@openai/codex", "../@openai/codex"]
        .into_iter()
        .find_map(|relative| os::path::real(&launcher.with_file_name(relative)).ok())
}

fn platform_package() -> String {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    format!("codex-{os}-{}", if ARCH == "aarch64" { "arm64" } else { "x64" })
}

fn is_ours(target: &str) -> bool {
    target.starts_with(ARCH) && target.contains(if OS == "macos" { "darwin" } else { OS })
}
