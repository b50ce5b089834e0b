use crate::{Error, Result};
use std::process::{Command, Stdio};

/// With the program that the system has for its kind.
pub fn open_file(path: &str) -> Result<()> {
    Ok(open::that_detached(path)?)
}

/// Opens a web page with `BROWSER`, else with the system's browser. No shell reads the URL.
pub fn open_in_browser(url: &str) -> Result<()> {
    let url =
        postern_config::parse_url(url).map_err(|_| Error::invalid("only http and https links are opened"))?;
    let Some(browsers) = std::env::var_os("BROWSER").filter(|browsers| !browsers.is_empty()) else {
        let has_display = ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
            .iter()
            .any(|name| std::env::var_os(name).is_some());
        return match has_display || !cfg!(target_os = "linux") {
            true => Ok(open::that_detached(url.as_str())?),
            false => Err(Error::failed("there is no display")),
        };
    };
    // As xdg-open reads it: a list of commands, in which `%s` stands for the URL.
    let start = |browser: std::path::PathBuf| {
        let line = browser.to_str()?;
        let mut words = if browser.is_file() { vec![line.to_owned()] } else { shlex::split(line)? };
        words.extend((!line.contains("%s")).then(|| "%s".to_owned()));
        let (program, arguments) = words.split_first()?;
        let mut command = Command::new(program);
        command.args(arguments.iter().map(|word| word.replace("%s", url.as_str())));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    };
    let mut browser = std::env::split_paths(&browsers)
        .find_map(start)
        .ok_or_else(|| Error::failed("`BROWSER` names no program that starts"))?;
    std::thread::spawn(move || browser.wait());
    Ok(())
}
