//! The two windows. A closed one is destroyed, which gives its memory back.

use crate::arrivals::{Arrival, OpenRequestQueue};
use crate::service::Service;
use tauri::{
    AppHandle, DragDropEvent, Manager, Result, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent,
};

const MAIN: &str = "main";
const APPROVAL: &str = "approval";

pub fn show_main(app: &AppHandle) -> Result<()> {
    match app.get_webview_window(MAIN) {
        Some(window) => window.unminimize().and_then(|()| window.set_focus()),
        None => open(
            builder(app, MAIN, "index.html")
                .title("Postern")
                .inner_size(1120.0, 740.0)
                .min_inner_size(720.0, 480.0),
        ),
    }
}

/// It comes to the front without taking the keyboard from what the user is typing in.
pub fn show_approval(app: &AppHandle) -> Result<()> {
    match app.get_webview_window(APPROVAL) {
        Some(window) => window.unminimize(),
        None => {
            let window = builder(app, APPROVAL, "index.html#approval").title("Postern: approval");
            open(
                window
                    .inner_size(480.0, 600.0)
                    .min_inner_size(420.0, 420.0)
                    .always_on_top(true)
                    .focused(false),
            )
        }
    }
}

pub fn close_approval(app: &AppHandle) -> Result<()> {
    app.get_webview_window(APPROVAL).as_ref().map_or(Ok(()), WebviewWindow::destroy)
}

type Builder<'a> = WebviewWindowBuilder<'a, tauri::Wry, AppHandle>;

fn builder<'a>(app: &'a AppHandle, label: &str, page: &str) -> Builder<'a> {
    WebviewWindowBuilder::new(app, label, WebviewUrl::App(page.into()))
}

fn open(builder: Builder) -> Result<()> {
    let window = builder.build()?;
    let (app, label) = (window.app_handle().clone(), window.label().to_owned());
    window.on_window_event(move |event| match event {
        WindowEvent::Destroyed => {
            app.state::<Service>().cancel_all_of(&label);
            if label == MAIN {
                app.state::<OpenRequestQueue>().listen(None);
            }
        }
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) if label == MAIN => {
            paths.iter().for_each(|path| {
                app.state::<OpenRequestQueue>().add(Arrival::File { path: path.display().to_string() })
            });
        }
        _ => {}
    });
    Ok(())
}
