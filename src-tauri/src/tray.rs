use crate::service::Service;
use crate::windows;
use postern_api::SetPaused;
use tauri::menu::{CheckMenuItem, Menu, MenuItem, PredefinedMenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Result, Wry};

pub struct Tray {
    icon: TrayIcon,
    state: MenuItem<Wry>,
    approvals: MenuItem<Wry>,
    pause: CheckMenuItem<Wry>,
}

impl Tray {
    pub fn new(app: &AppHandle) -> Result<Self> {
        let item = |id, text, enabled| MenuItem::with_id(app, id, text, enabled, None::<&str>);
        let (state, approvals) =
            (item("state", "Starting", false)?, item("approvals", "No approvals waiting", false)?);
        let pause = CheckMenuItem::with_id(app, "pause", "Pause all calls", true, false, None::<&str>)?;
        let (open, quit, line) = (
            item("open", "Open Postern", true)?,
            item("quit", "Quit", true)?,
            PredefinedMenuItem::separator(app)?,
        );
        let menu = Menu::with_items(app, &[&state, &approvals, &pause, &line, &open, &quit])?;

        let switch = pause.clone();
        let icon = TrayIconBuilder::new()
            .icon(tauri::include_image!("../icons/128x128.png"))
            .menu(&menu)
            .on_menu_event(move |app, event| {
                let (app, paused) = (app.clone(), switch.is_checked().unwrap_or(true));
                let switch = switch.clone();
                std::thread::spawn(move || match event.id.as_ref() {
                    "approvals" => windows::show_approval(&app),
                    // The tick must not claim a pause that the service does not have.
                    "pause" => app
                        .state::<Service>()
                        .ask(SetPaused { paused })
                        .or_else(|_| switch.set_checked(!paused)),
                    "open" => windows::show_main(&app),
                    _ => {
                        app.exit(0);
                        Ok(())
                    }
                });
            });
        Ok(Self { icon: icon.build(app)?, state, approvals, pause })
    }

    pub fn show(&self, state: &str, waiting: usize, paused: bool) -> Result<()> {
        self.state.set_text(state)?;
        self.approvals.set_text(match waiting {
            0 => "No approvals waiting".to_owned(),
            1 => "1 approval waiting".to_owned(),
            _ => format!("{waiting} approvals waiting"),
        })?;
        self.approvals.set_enabled(waiting > 0)?;
        self.pause.set_checked(paused)?;
        self.icon.set_title((waiting > 0).then(|| waiting.to_string()))?;
        self.icon.set_tooltip(Some(format!("Postern: {state}")))
    }
}
