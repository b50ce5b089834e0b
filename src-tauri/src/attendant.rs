//! Follows the service whether or not a window is open: keeps the tray true, and shows approvals and tasks' questions.

use crate::service::Service;
use crate::tray::Tray;
use crate::windows;
use postern_api::{
    Approval, Error, Event, ListApprovals, ListTasks, Result, Status, TaskState, Topic, visible,
};
use std::collections::HashSet;
use std::time::Duration;
use tauri::{AppHandle, Manager};
use tauri_plugin_notification::NotificationExt;

/// While the service is stopped. If it needs a person sooner, it starts this program, which wakes nothing.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

pub fn start(app: AppHandle, tray: Tray) {
    std::thread::spawn(move || {
        let (mut announced, mut asked) = (HashSet::new(), HashSet::new());
        loop {
            drop(app.state::<Service>().attend(|event| {
                // If the service has gone, `attend` ends too.
                let Event::Changed { topics } = event else { return };
                if topics.contains(&Topic::Approvals) || topics.contains(&Topic::Status) {
                    drop(refresh(&app, &tray, &mut announced));
                }
                if topics.contains(&Topic::Chat) {
                    drop(tell_questions(&app, &mut asked));
                }
            }));
            drop(tray.show("Not running", 0, false).and_then(|()| windows::close_approval(&app)));
            std::thread::sleep(LOOK_AGAIN);
        }
    });
}

fn refresh(app: &AppHandle, tray: &Tray, announced: &mut HashSet<String>) -> Result<()> {
    let service = app.state::<Service>();
    let (status, waiting) = (service.ask_running(Status {})?, service.ask_running(ListApprovals {})?.waiting);
    let newest = waiting.iter().rfind(|approval| !announced.contains(&approval.id));
    match newest {
        _ if waiting.is_empty() => windows::close_approval(app).map_err(Error::failed)?,
        Some(approval) => {
            windows::show_approval(app).map(|()| notify(app, approval)).map_err(Error::failed)?
        }
        None => {}
    }
    *announced = waiting.iter().map(|approval| approval.id.clone()).collect();

    let state = match status.clients.len() {
        _ if status.paused => "Paused: every call is refused".to_owned(),
        0 => "Running".to_owned(),
        1 => "Running, with 1 client".to_owned(),
        clients => format!("Running, with {clients} clients"),
    };
    tray.show(&state, waiting.len(), status.paused).map_err(Error::failed)
}

/// Notifies once of each task that waits for an answer.
fn tell_questions(app: &AppHandle, asked: &mut HashSet<u64>) -> Result<()> {
    for task in app.state::<Service>().ask_running(ListTasks { text: String::new() })? {
        if let Some(run) =
            task.last_run.filter(|run| task.state == TaskState::Waiting && asked.insert(run.id))
        {
            let title = visible(&format!("{} has a question about “{}”", run.agent, task.draft.title));
            drop(app.notification().builder().title(title).body("Answer in Postern, under Tasks.").show());
        }
    }
    Ok(())
}

/// The names go in the title, which no desktop reads as markup. The window shows the call with or without it.
fn notify(app: &AppHandle, approval: &Approval) {
    let title = visible(&format!("{} asks for {}", approval.client, approval.tool));
    drop(app.notification().builder().title(title).body("Answer in Postern's approval window.").show());
}
