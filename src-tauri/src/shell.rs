//! The few things that the window asks of the desktop around it.

use crate::service::{Service, blocking};
use postern_api::{CallFilter, CheckConfig, Error, Event, ExportCalls, ExportFormat, Result, Scope};
use std::io::Write;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager};
use tauri_plugin_autostart::ManagerExt;
use tauri_plugin_dialog::DialogExt;

#[tauri::command]
pub async fn open_link(url: String) -> Result<()> {
    blocking(move || postern_api::open_in_browser(&url)).await
}

/// Opens one of the config files in force in the user's editor, and no other file.
#[tauri::command]
pub async fn open_config(app: AppHandle, scope: Scope, file: String) -> Result<()> {
    blocking(move || {
        let report = app.state::<Service>().command(CheckConfig {}, scope, None, drop)?;
        if !report.files.contains(&file) {
            return Err(Error::invalid("that is not a config file"));
        }
        postern_api::open_file(&file)
    })
    .await
}

#[tauri::command]
pub async fn pick_directory(app: AppHandle) -> Result<Option<String>> {
    blocking(move || Ok(app.dialog().file().blocking_pick_folder().map(|folder| folder.to_string()))).await
}

#[tauri::command]
pub async fn pick_file(app: AppHandle) -> Result<Option<String>> {
    blocking(move || Ok(app.dialog().file().blocking_pick_file().map(|file| file.to_string()))).await
}

/// Says whether Postern starts in the tray at login, after setting that if `enabled` is given.
#[tauri::command]
pub async fn start_at_login(app: AppHandle, enabled: Option<bool>) -> Result<bool> {
    let launcher = app.autolaunch();
    let set = enabled.map(|enabled| if enabled { launcher.enable() } else { launcher.disable() });
    set.transpose().and_then(|_| launcher.is_enabled()).map_err(Error::failed)
}

#[derive(serde::Serialize)]
pub struct Exported {
    file: String,
    calls: u64,
}

/// The file is replaced only once the export is whole. `None` if the user picks none.
#[tauri::command]
pub async fn export_calls(
    app: AppHandle,
    scope: Scope,
    filter: CallFilter,
    format: ExportFormat,
    ticket: Option<String>,
    events: Channel<Event>,
) -> Result<Option<Exported>> {
    blocking(move || {
        let name = if format == ExportFormat::Csv { "postern-calls.csv" } else { "postern-calls.jsonl" };
        let Some(path) = app
            .dialog()
            .file()
            .set_file_name(name)
            .blocking_save_file()
            .and_then(|path| path.into_path().ok())
        else {
            return Ok(None);
        };
        let (mut file, mut written) = (atomic_write_file::AtomicWriteFile::open(&path)?, Ok(()));
        let calls = app.state::<Service>().command(
            ExportCalls { filter, format },
            scope,
            ticket,
            |event| match event {
                Event::Text { text } if written.is_ok() => written = file.write_all(text.as_bytes()),
                Event::Text { .. } => {}
                progress => drop(events.send(progress)),
            },
        )?;
        written.and_then(|()| file.commit())?;
        Ok(Some(Exported { file: path.display().to_string(), calls }))
    })
    .await
}
