use std::path::Path;
use std::process::Command;

const UI: &str = "../ui";

fn main() -> Result<(), String> {
    // `make` builds the UI first. `cargo install` has only the sources.
    if cfg!(feature = "custom-protocol") && !Path::new(UI).join("dist/index.html").exists() {
        npm(&["ci", "--include=dev", "--no-audit", "--no-fund"])?;
        npm(&["run", "build"])?;
    }
    tauri_build::build();
    Ok(())
}

fn npm(arguments: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    // Cargo reads this script's own output as orders.
    match Command::new(program).args(arguments).current_dir(UI).stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed with {status}", arguments.join(" "))),
        Err(error) => {
            Err(format!("the window is built with Node.js 26 or later, and npm does not start: {error}"))
        }
    }
}
