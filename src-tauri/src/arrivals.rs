//! Links and dropped files that wait for the window. Nothing is done with them before the user confirms.

use serde::Serialize;
use std::sync::{Mutex, PoisonError};
use tauri::State;
use tauri::ipc::Channel;

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Arrival {
    Link { url: String },
    File { path: String },
}

#[derive(Default)]
pub struct OpenRequestQueue(Mutex<(Option<Channel<Arrival>>, Vec<Arrival>)>);

impl OpenRequestQueue {
    pub fn add(&self, arrival: Arrival) {
        let (listener, waiting) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if listener.as_ref().is_none_or(|listener| listener.send(arrival.clone()).is_err()) {
            waiting.push(arrival);
        }
    }

    pub fn listen(&self, listener: Option<Channel<Arrival>>) {
        let waiting = std::mem::replace(
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner),
            (listener, Vec::new()),
        )
        .1;
        waiting.into_iter().for_each(|arrival| self.add(arrival));
    }
}

#[tauri::command]
pub fn watch_arrivals(arrivals: State<OpenRequestQueue>, events: Channel<Arrival>) {
    arrivals.listen(Some(events));
}
