//! The vectors of tools: made in the background, and kept on disk by model and definition.

use super::embedder::Embedder;
use super::{Corpus, download};
use crate::{Caller, Gateway};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared as SharedFuture};
use parking_lot::Mutex;
use postern_api::{Error, ErrorCode, ModelStage, Result, Topic};
use postern_process::{Env, environment};
use postern_search::Embeddings;
use postern_search::model::Text;
use postern_store::{Fingerprint, run_blocking, sqlite};
use rusqlite::{Connection, OptionalExtension};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::watch;

const SCHEMA: [&str; 1] = ["CREATE TABLE vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT"];
const MAX_CACHED_VECTOR_COUNT: u32 = 50_000;
const SAVED_TOGETHER: usize = 64;
/// A model that could not be had is not tried again by every search.
const RETRY: Duration = Duration::from_secs(300);

type Making = SharedFuture<BoxFuture<'static, Result<Arc<Embeddings>, String>>>;
/// A corpus's vectors, with the model that they are from.
pub type EmbeddingCache = Mutex<Option<(String, Making)>>;

#[derive(Default)]
pub struct Semantic {
    embedder: Embedder,
    /// Held while vectors are made, so that nothing is fetched or made twice.
    making: tokio::sync::Mutex<()>,
    /// With the model that it was about.
    failure: Mutex<Option<(String, String, Instant)>>,
    pub progress: watch::Sender<Option<(ModelStage, u64, u64)>>,
}

impl Semantic {
    pub fn problem(&self, model: &str) -> Option<String> {
        self.failure
            .lock()
            .as_ref()
            .filter(|(failed, ..)| failed == model)
            .map(|(_, reason, _)| reason.clone())
    }

    /// The next search tries again.
    pub fn reset_backoff(&self) {
        self.failure.lock().take();
    }

    pub(super) async fn meanings(
        &'static self,
        caller: &Caller,
        corpus: &Arc<Corpus>,
        timeout_duration: Duration,
    ) -> Result<Arc<Embeddings>, String> {
        let (gateway, model) =
            (caller.gateway, caller.gateway.dependencies.config_files.get_settings().search_model.clone());
        if let Some((_, reason, _)) =
            self.failure.lock().as_ref().filter(|(failed, _, at)| *failed == model && at.elapsed() < RETRY)
        {
            return Err(reason.clone());
        }
        let making = {
            let mut cached_embeddings = corpus.meanings.lock();
            cached_embeddings.take_if(|(of, making)| {
                *of != model || making.clone().now_or_never().is_some_and(|made| made.is_err())
            });
            let begin = || {
                let work =
                    tokio::spawn(self.make(gateway, model.clone(), caller.env.clone(), corpus.clone()));
                (
                    model,
                    work.map(|ended| ended.unwrap_or_else(|error| Err(error.to_string()))).boxed().shared(),
                )
            };
            cached_embeddings.get_or_insert_with(begin).1.clone()
        };
        tokio::time::timeout(timeout_duration, making)
            .await
            .unwrap_or_else(|_| Err("the model is still being prepared".into()))
    }

    pub(super) async fn embed(&'static self, caller: &Caller, query: &str) -> Result<Vec<f32>, String> {
        let (gateway, model) =
            (caller.gateway, caller.gateway.dependencies.config_files.get_settings().search_model.clone());
        let embedded = async {
            self.embedder
                .embed(gateway, &download::folder(gateway, &model, &caller.env)?, Text::Query, query)
                .await
        };
        embedded.await.map_err(|error| self.fail(gateway, model, error))
    }

    fn fail(&self, gateway: &'static Gateway, model: String, error: Error) -> String {
        if error.code == ErrorCode::Config && postern_config::is_hub_name(&model) {
            // What was fetched does not load, so the next try fetches it again.
            drop(download::folder(gateway, &model, &Env::new()).map(std::fs::remove_dir_all));
        }
        let reason = format!("the model {model} cannot be used: {}", error.message);
        *self.failure.lock() = Some((model, reason.clone(), Instant::now()));
        gateway.dependencies.events.publish(Topic::Status);
        reason
    }

    async fn make(
        &'static self,
        gateway: &'static Gateway,
        model: String,
        caller_env: Env,
        corpus: Arc<Corpus>,
    ) -> Result<Arc<Embeddings>, String> {
        let _making = self.making.lock().await;
        let env = environment::combined(
            &gateway.dependencies.login_shell.load_environment().await.env,
            &caller_env,
        );
        let made = async {
            let report = |done, total| {
                self.progress.send_modify(|progress| *progress = Some((ModelStage::Downloading, done, total)))
            };
            let vectors = self
                .vectors(gateway, download::fetched(gateway, &model, &env, report).await?, corpus)
                .await?;
            Ok(Arc::new(Embeddings(vectors)))
        };
        let mut generations = gateway.dependencies.events.subscribe_to_generation();
        let unwanted = async {
            while Some(gateway.dependencies.config_files.get_settings())
                .is_some_and(|now| now.semantic && now.search_model == model)
            {
                drop(generations.changed().await);
            }
        };
        let made = tokio::select! {
            biased;
            () = unwanted => None,
            made = made => Some(made),
        };
        self.progress.send_replace(None);
        let made = made.ok_or("the model was switched off")?;
        self.reset_backoff();
        gateway.dependencies.events.publish(Topic::Status);
        made.map_err(|error| self.fail(gateway, model, error))
    }

    async fn vectors(
        &'static self,
        gateway: &'static Gateway,
        folder: PathBuf,
        corpus: Arc<Corpus>,
    ) -> Result<Vec<Vec<f32>>> {
        let stamp =
            |name| folder.join(name).metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
        let (path, version, all) = (
            gateway.dependencies.home.folder("cache")?.join("vectors.db"),
            (folder.clone(), postern_search::model::FILES.map(stamp)),
            corpus.clone(),
        );
        let read = move || {
            let database = sqlite::DatabaseFile::new(path, &SCHEMA, |_| Ok(())).into_connection()?;
            let keys: Vec<String> =
                all.passages.iter().map(|passage| Fingerprint::of(&(&version, passage)).to_hex()).collect();
            let known = keys
                .iter()
                .map(|key| load(&database, key))
                .collect::<rusqlite::Result<Vec<_>>>()
                .map_err(Error::failed)?;
            prune(&database, &keys).map_err(Error::failed)?;
            Ok((database, keys, known))
        };
        let (mut database, keys, mut vectors) = run_blocking(read).await?;
        let missing: Vec<usize> = (0..keys.len()).filter(|at| vectors[*at].is_none()).collect();
        for (round, some) in missing.chunks(SAVED_TOGETHER).enumerate() {
            let mut made = Vec::new();
            for at in some {
                let done = round * SAVED_TOGETHER + made.len();
                self.progress.send_replace(Some((ModelStage::Reading, done as u64, missing.len() as u64)));
                let vector =
                    self.embedder.embed(gateway, &folder, Text::Passage, &corpus.passages[*at]).await?;
                made.push((keys[*at].clone(), vector.iter().flat_map(|part| part.to_le_bytes()).collect()));
                vectors[*at] = Some(vector);
            }
            database =
                run_blocking(move || save(&mut database, made).map(|()| database).map_err(Error::failed))
                    .await?;
        }
        Ok(vectors.into_iter().flatten().collect())
    }
}

fn load(database: &Connection, key: &str) -> rusqlite::Result<Option<Vec<f32>>> {
    let read = |row: &rusqlite::Row| {
        Ok(row.get_ref(0)?.as_blob()?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    };
    database.prepare_cached("SELECT vector FROM vectors WHERE key = ?")?.query_row([key], read).optional()
}

/// Past a limit, only the vectors that are needed now stay.
fn prune(database: &Connection, needed: &[String]) -> rusqlite::Result<()> {
    let unneeded = "DELETE FROM vectors WHERE (SELECT count(*) FROM vectors) > ? AND key NOT IN (SELECT value FROM json_each(?))";
    database.execute(unneeded, (MAX_CACHED_VECTOR_COUNT, serde_json::json!(needed).to_string())).map(drop)
}

fn save(database: &mut Connection, made: Vec<(String, Vec<u8>)>) -> rusqlite::Result<()> {
    let transaction = database.transaction()?;
    made.into_iter().try_for_each(|row| {
        transaction.execute("INSERT OR REPLACE INTO vectors VALUES (?,?)", row).map(drop)
    })?;
    transaction.commit()
}
