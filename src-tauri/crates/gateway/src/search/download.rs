//! Where a model's files are, and fetching them from Hugging Face.

use crate::Gateway;
use postern_api::{Error, ErrorCode, Result};
use postern_config::SEARCH_MODEL;
use postern_config::variables::Variables;
use postern_mcp::upstream::{describe_error, http_client_builder};
use postern_process::Env;
use postern_search::model::{FILES, POOLING, WEIGHTS};
use postern_store::run_blocking;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

/// The default model as it was measured.
const REVISION: &str = "9b5b096411652ec1189c68fcfb90d0a82c5b45af";
const MAX_FILE_BYTES: u64 = 2 << 30;
const STALLED: Duration = Duration::from_secs(60);

pub fn folder(gateway: &'static Gateway, model: &str, env: &Env) -> Result<PathBuf> {
    if postern_config::is_hub_name(model) {
        return Ok(gateway.dependencies.home.path().join("models").join(model));
    }
    let outer = |name: &str| {
        env.get(name)
            .or_else(|| gateway.dependencies.login_shell.get_loaded_environment()?.env.get(name))
            .cloned()
    };
    Variables::new(Vec::new(), &outer, &|_| None, None)
        .expand(model)
        .map(PathBuf::from)
        .map_err(Error::failed)
}

/// Its folder, once all its files are there. `report` gets the bytes so far of the one that is being fetched, and its size.
pub async fn fetched(
    gateway: &'static Gateway,
    model: &str,
    env: &Env,
    report: impl Fn(u64, u64),
) -> Result<PathBuf> {
    let folder = folder(gateway, model, env)?;
    let (has, is_on_hub) = (|name: &str| folder.join(name).is_file(), postern_config::is_hub_name(model));
    // The weights come last, so once they are there the hub has been asked whether it has a pooling file.
    let is_wanted = |name: &str| !has(name) && (name != POOLING || is_on_hub && !has(WEIGHTS));
    for name in FILES.into_iter().filter(|name| is_wanted(name)) {
        if !is_on_hub {
            return Err(Error::failed(format!("its folder has no {name}")));
        }
        let hub = env.get("HF_ENDPOINT").map_or("https://huggingface.co", |hub| hub.trim_end_matches('/'));
        let url =
            format!("{hub}/{model}/resolve/{}/{name}", if model == SEARCH_MODEL { REVISION } else { "main" });
        match fetch(&url, env, folder.join(name), &report).await {
            Err(error) if name != POOLING || error.code != ErrorCode::NotFound => {
                return Err(Error::failed(format!("cannot fetch its {name}: {}", error.message)));
            }
            _ => {}
        }
    }
    Ok(folder)
}

/// A file that is cut short never gets its name.
async fn fetch(url: &str, env: &Env, path: PathBuf, report: impl Fn(u64, u64)) -> Result<()> {
    let failed = |error| Error::failed(describe_error(error));
    // Large files come from another host. No token is sent to either.
    let builder = http_client_builder(env).map_err(|failure| Error::failed(failure.message))?;
    let client = builder
        .redirect(reqwest::redirect::Policy::limited(5))
        .read_timeout(STALLED)
        .build()
        .map_err(failed)?;
    let mut response = client.get(url).send().await.map_err(failed)?;
    if !response.status().is_success() {
        let is_absent = response.status() == reqwest::StatusCode::NOT_FOUND;
        let code = if is_absent { ErrorCode::NotFound } else { ErrorCode::Failed };
        return Err(Error::new(code, format!("the hub answered {}", response.status())));
    }
    std::fs::create_dir_all(path.with_file_name(""))?;
    let (mut file, mut done, total) = (
        tempfile::NamedTempFile::new_in(path.with_file_name(""))?,
        0,
        response.content_length().unwrap_or(0),
    );
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        // A network's sign-in page would otherwise be kept for good.
        if done == 0
            && chunk.trim_ascii_start().starts_with(b"<")
            && path.extension().is_some_and(|ending| ending == "json")
        {
            return Err(Error::failed("a web page came in its place"));
        }
        done += chunk.len() as u64;
        if done.max(total) > MAX_FILE_BYTES {
            return Err(Error::failed("it is over the limit of 2 GiB"));
        }
        file = run_blocking(move || Ok(file.write_all(&chunk).map(|()| file)?)).await?;
        report(done, total);
    }
    run_blocking(move || {
        file.as_file().sync_all().and_then(|()| Ok(file.persist(path).map(drop)?)).map_err(Error::from)
    })
    .await
}
