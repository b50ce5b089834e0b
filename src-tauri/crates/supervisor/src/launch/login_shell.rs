//! The environment of the user's login shell, which has the `PATH` that an app started from the desktop lacks.

use postern_process::{LoginEnvironment, Spawner};
use tokio::sync::OnceCell;

pub struct LoginShell {
    spawner: Spawner,
    environment: OnceCell<LoginEnvironment>,
}

impl LoginShell {
    pub fn new(spawner: Spawner) -> Self {
        Self { spawner, environment: OnceCell::new() }
    }

    /// Uses `environment` instead of running a shell.
    pub fn with_environment(environment: LoginEnvironment) -> Self {
        Self { spawner: Spawner::default(), environment: environment.into() }
    }

    /// The first call runs the shell, which can take a second.
    pub async fn load_environment(&self) -> &LoginEnvironment {
        self.environment.get_or_init(|| postern_process::login_environment(&self.spawner)).await
    }

    pub fn get_loaded_environment(&self) -> Option<&LoginEnvironment> {
        self.environment.get()
    }
}
