//! `postern://` links, whether they start this program or find it running.

use crate::arrivals::{Arrival, OpenRequestQueue};
use crate::service::Service;
use postern_api::{FinishSignIn, visible};
use std::path::Path;
use tauri::{AppHandle, Manager, Url};
use tauri_plugin_deep_link::DeepLinkExt;
use tauri_plugin_notification::NotificationExt;

pub fn start(app: &AppHandle) {
    let handle = app.clone();
    app.deep_link()
        .on_open_url(move |event| event.urls().into_iter().for_each(|url| open(handle.clone(), url)));
    app.deep_link().get_current().into_iter().flatten().flatten().for_each(|url| open(app.clone(), url));
    open_bundles(app, &std::env::args().collect::<Vec<_>>(), &std::env::current_dir().unwrap_or_default());
    // A package registers the scheme itself. Any other install does it here, and without it an address can be pasted.
    #[cfg(not(target_os = "macos"))]
    {
        let app = app.clone();
        std::thread::spawn(move || app.deep_link().register_all());
    }
}

/// The files that the program was started with.
pub fn open_bundles(app: &AppHandle, arguments: &[String], folder: &Path) {
    for path in arguments.iter().skip(1).map(|argument| folder.join(argument)).filter(|path| path.is_file()) {
        app.state::<OpenRequestQueue>().add(Arrival::File { path: path.display().to_string() });
    }
}

fn open(app: AppHandle, url: Url) {
    if url.host_str() != Some("oauth") {
        let file = url.to_file_path().ok().filter(|_| url.scheme() == "file");
        app.state::<OpenRequestQueue>().add(file.map_or(Arrival::Link { url: url.into() }, |path| {
            Arrival::File { path: path.display().to_string() }
        }));
        // Elsewhere a link starts the program, which shows the window.
        #[cfg(target_os = "macos")]
        drop(crate::windows::show_main(&app));
    } else {
        std::thread::spawn(move || {
            let title = match app.state::<Service>().ask(FinishSignIn { url: url.into() }) {
                Ok(server) => format!("Signed in to {server}"),
                Err(error) => format!("Sign-in failed: {error}"),
            };
            app.notification().builder().title(visible(&title)).show()
        });
    }
}
