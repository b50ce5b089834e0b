//! The measurements. Every reply is checked, after its clock has stopped.

use crate::client::{Client, excerpt, next_id, request};
use crate::http::{Endpoint, Sse, Streamable, status};
use crate::{Result, USAGE, rss, serve, stdio};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

const IN_FLIGHT: usize = 16;
const MAX_SMALL_CALLS: usize = 20_000;
const MAX_LARGE_CALLS: usize = 40;
const MAX_LOAD_CALLS: usize = 320_000;
const START_TIMEOUT: Duration = Duration::from_secs(30);
const RUN_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Options {
    pub url: Option<String>,
    pub headers: Vec<String>,
    pub command: Vec<String>,
    pub pids: Vec<u32>,
    pub quick: bool,
}

pub fn run(mut options: Options) -> Result<String> {
    thread::spawn(|| {
        thread::sleep(RUN_TIMEOUT);
        eprintln!("yardstick: gave up after {RUN_TIMEOUT:?}");
        std::process::exit(1);
    });
    let phase = Duration::from_millis(if options.quick { 500 } else { 2000 });

    let start = Instant::now();
    let client = &mut connect(&mut options)?;
    let (names, first_list) = first_list(client, start)?;
    let tool = |suffix| find(&names, suffix).ok_or(format!("no tool ends in `{suffix}`"));
    let (echo_tool, blob_tool, rows_tool) = (tool("echo")?, tool("blob")?, tool("rows")?);

    sample(phase / 2, MAX_SMALL_CALLS / 10, |_| echo(client, echo_tool))?; // Warm-up.
    let echoes = sample(phase, MAX_SMALL_CALLS, |_| echo(client, echo_tool))?;
    let calls_per_s = throughput(client, echo_tool, phase)?;
    // Sizes grow by one on each call, so that a result cache cannot answer.
    let blobs = sample(phase, MAX_LARGE_CALLS, |n| blob(client, blob_tool, (1 << 20) + n))?;
    let tables = sample(phase, MAX_LARGE_CALLS, |n| rows(client, rows_tool, 5000 + n))?;
    let lists = sample(phase, MAX_LARGE_CALLS, |_| match list(client)? {
        (now, _) if now.len() < names.len() => Err("tools/list lost tools".into()),
        (_, took) => Ok(took),
    })?;
    let rss = rss::megabytes(&options.pids).map_or("null".into(), |mb| format!("{mb:.1}"));

    Ok(format!(
        "{{\"first_list_ms\":{:.1},\"echo_p50_us\":{:.1},\"echo_p99_us\":{:.1},\
         \"calls_per_s\":{calls_per_s:.0},\"blob_1mb_ms\":{:.2},\"rows_5000_ms\":{:.2},\
         \"list_ms\":{:.2},\"rss_mb\":{rss}}}",
        first_list.as_secs_f64() * 1e3,
        percentile(&echoes, 50) * 1e6,
        percentile(&echoes, 99) * 1e6,
        percentile(&blobs, 50) * 1e3,
        percentile(&tables, 50) * 1e3,
        percentile(&lists, 50) * 1e3,
    ))
}

fn connect(options: &mut Options) -> Result<Client> {
    match (&options.url, options.command.as_slice()) {
        (None, [program, args @ ..]) => {
            let process = stdio::Process::spawn(program, args)?;
            options.pids.push(process.pid());
            Client::initialize(Box::new(process))
        }
        (Some(url), []) => {
            let endpoint = Endpoint::new(url, &options.headers)?;
            endpoint.wait(START_TIMEOUT)?;
            let start = Instant::now();
            loop {
                match connect_http(&endpoint) {
                    // Some gateways open their port first and answer 5xx until they are ready.
                    Err(error) if status(&error) >= Some(500) && start.elapsed() < START_TIMEOUT => {
                        thread::sleep(Duration::from_millis(5));
                    }
                    outcome => return outcome,
                }
            }
        }
        _ => Err(USAGE.into()),
    }
}

/// The specification's fallback: if the POST finds no endpoint, try the older transport.
fn connect_http(endpoint: &Endpoint) -> Result<Client> {
    match Client::initialize(Box::new(Streamable::new(endpoint.clone()))) {
        Err(error) if matches!(status(&error), Some(404 | 405)) => {
            Client::initialize(Box::new(Sse::open(endpoint.clone())?))
        }
        outcome => outcome,
    }
}

/// Polls until the server's tools are listed; a gateway's own tools do not count.
fn first_list(client: &mut Client, start: Instant) -> Result<(Vec<String>, Duration)> {
    loop {
        let before = start.elapsed();
        let (names, took) = list(client)?;
        if find(&names, "echo").is_some() {
            return Ok((names, before + took));
        }
        if before > START_TIMEOUT {
            return Err(format!("no `echo` tool among: {}", excerpt(names.join(", "))).into());
        }
        thread::sleep(Duration::from_millis(5));
    }
}

fn find<'a>(names: &'a [String], suffix: &str) -> Option<&'a str> {
    names
        .iter()
        .map(String::as_str)
        .find(|name| name.strip_suffix(suffix).is_some_and(|prefix| !prefix.ends_with(char::is_alphanumeric)))
}

/// All tool names, and the time that all pages took together.
fn list(client: &mut Client) -> Result<(Vec<String>, Duration)> {
    let (mut names, mut total, mut params) = (Vec::new(), Duration::ZERO, json!({}));
    loop {
        let (page, took) = client.call("tools/list", &params)?;
        total += took;
        for tool in page["tools"].as_array().ok_or("tools/list has no tools")? {
            match tool["name"].as_str() {
                Some(name) if tool["inputSchema"].is_object() => names.push(name.into()),
                _ => return Err(format!("malformed tool: {}", excerpt(tool)).into()),
            }
        }
        match page["nextCursor"].as_str() {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => return Ok((names, total)),
        }
    }
}

fn echo_params(tool: &str, n: u64) -> Value {
    json!({"name": tool, "arguments": {"text": echo_text(n)}})
}

fn echo_text(n: u64) -> String {
    format!("hello number {n}")
}

fn echo(client: &mut Client, tool: &str) -> Result<Duration> {
    let n = next_id();
    let (result, took) = client.call("tools/call", &echo_params(tool, n))?;
    check("echo", &result, result["content"][0]["text"] == echo_text(n))?;
    Ok(took)
}

fn blob(client: &mut Client, tool: &str, bytes: usize) -> Result<Duration> {
    let params = json!({"name": tool, "arguments": {"bytes": bytes}});
    let (result, took) = client.call("tools/call", &params)?;
    check("blob", &result, result["content"][0]["text"] == serve::blob(bytes))?;
    Ok(took)
}

fn rows(client: &mut Client, tool: &str, count: usize) -> Result<Duration> {
    let params = json!({"name": tool, "arguments": {"count": count}});
    let (result, took) = client.call("tools/call", &params)?;
    let expected: Value = serde_json::from_str(&serve::rows(count as u64))?;
    check("rows", &result, result["structuredContent"] == expected)?;
    Ok(took)
}

fn check(tool: &str, result: &Value, as_expected: bool) -> Result<()> {
    if as_expected && result["isError"] != true {
        return Ok(());
    }
    Err(format!("wrong result from {tool}: {}", excerpt(result)).into())
}

/// Sorted timings: at least three, then as many as `budget` and `max` allow.
fn sample(
    budget: Duration,
    max: usize,
    mut once: impl FnMut(usize) -> Result<Duration>,
) -> Result<Vec<Duration>> {
    let (start, mut timings) = (Instant::now(), Vec::new());
    while timings.len() < 3 || (timings.len() < max && start.elapsed() < budget) {
        timings.push(once(timings.len())?);
    }
    timings.sort();
    Ok(timings)
}

fn percentile(sorted: &[Duration], percent: usize) -> f64 {
    sorted[sorted.len() * percent / 100].as_secs_f64()
}

/// Echo calls per second: pipelined on one link, or one at a time on many.
fn throughput(client: &mut Client, tool: &str, budget: Duration) -> Result<f64> {
    let links: Vec<_> = (0..IN_FLIGHT).map_while(|_| client.0.fork()).collect();
    let start = Instant::now();
    let deadline = start + budget;
    let calls = if links.is_empty() {
        load(client, tool, IN_FLIGHT, deadline)?
    } else {
        thread::scope(|scope| {
            let spawn = |link| scope.spawn(move || load(&mut Client(link), tool, 1, deadline));
            let workers: Vec<_> = links.into_iter().map(spawn).collect();
            let counts = workers.into_iter().map(|w| w.join().expect("no panic"));
            counts.sum::<Result<usize>>()
        })?
    };
    Ok(calls as f64 / start.elapsed().as_secs_f64())
}

/// Keeps `window` echo calls in flight until `deadline`, and counts the replies.
fn load(client: &mut Client, tool: &str, window: usize, deadline: Instant) -> Result<usize> {
    let max = MAX_LOAD_CALLS * window / IN_FLIGHT;
    let (mut waiting, mut done) = (HashSet::new(), 0);
    loop {
        while waiting.len() < window && done < max && Instant::now() < deadline {
            let id = next_id();
            client.0.send(&request(id, "tools/call", &echo_params(tool, id)))?;
            waiting.insert(id);
        }
        if waiting.is_empty() {
            return Ok(done);
        }
        let reply = client.reply()?;
        let matches = reply.result["content"][0]["text"] == echo_text(reply.id);
        check("echo", &reply.result, waiting.remove(&reply.id) && matches)?;
        done += 1;
    }
}
