//! Postern's window and tray. They hold no logic: every command goes to the service.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod arrivals;
mod attendant;
mod links;
mod service;
mod shell;
mod tray;
mod windows;

use postern_api::{BACKGROUND_FLAG, Home};
use tauri::{Manager, RunEvent};
use tauri_plugin_deep_link::DeepLinkExt;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let home = Home::find()?;
    let mut context = tauri::generate_context!();
    // One instance for each home, not one for the machine.
    if std::env::var_os("POSTERN_HOME").is_some() {
        context.config_mut().identifier += &format!(".home{}", home.digest());
    }
    let wants_window = |arguments: &[String]| !arguments.iter().any(|argument| argument == BACKGROUND_FLAG);
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(move |app, arguments, directory| {
            app.deep_link().handle_cli_arguments(arguments.iter());
            if wants_window(&arguments) {
                links::open_bundles(app, &arguments, directory.as_ref());
                drop(windows::show_main(app));
            }
        }))
        .manage(arrivals::OpenRequestQueue::default())
        .plugin(tauri_plugin_autostart::Builder::new().arg(BACKGROUND_FLAG).build())
        .plugin(tauri_plugin_deep_link::init())
        .plugin(tauri_plugin_shell::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .setup(move |app| {
            app.manage(service::Service::new(app.handle().clone(), home));
            if wants_window(&std::env::args().collect::<Vec<_>>()) {
                windows::show_main(app.handle())?;
            }
            links::start(app.handle());
            attendant::start(app.handle().clone(), tray::Tray::new(app.handle())?);
            Ok(())
        })
        .invoke_handler(tauri::generate_handler![
            service::send,
            shell::open_link,
            shell::open_config,
            shell::pick_directory,
            shell::pick_file,
            shell::start_at_login,
            arrivals::watch_arrivals,
            shell::export_calls
        ])
        .build(context)?;
    app.run(|_, event| {
        // With its last window closed it stays in the tray, to show approvals. Quit has a code.
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
