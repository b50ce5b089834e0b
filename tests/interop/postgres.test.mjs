// Checks the `policy` crate's SQL table against a real PostgreSQL. `make interop` runs this.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { getVerdict } from "../support/gateway.mjs";
import { Home, createMockServer, ROOT } from "../support/index.mjs";

const CASES_FILE = path.join(ROOT, "src-tauri/crates/policy/src/tests/sql_cases.json");
const CASES = JSON.parse(fs.readFileSync(CASES_FILE, "utf8"));
const READ_ONLY_VIOLATION = /\b25006\b/;
const PROCESS_TIMEOUT_MS = 120_000;

/** A private cluster in a temporary directory. It listens only on a Unix socket in that directory. */
class Cluster {
  constructor() {
    const [initdbPath] = fs.globSync("/usr/lib/postgresql/*/bin/initdb");
    assert.ok(initdbPath, "/usr/lib/postgresql/*/bin/initdb is missing; install the Debian package postgresql");
    this.binDirectory = path.dirname(initdbPath);
    this.directory = fs.mkdtempSync(path.join(os.tmpdir(), "postern-postgres-"));
    this.processOptions = {
      cwd: this.directory,
      env: { PGDATA: path.join(this.directory, "data"), PGHOST: this.directory, PGDATABASE: "postgres" },
      encoding: "utf8",
      timeout: PROCESS_TIMEOUT_MS,
    };
    // PostgreSQL refuses to run as root.
    if (process.getuid() === 0) {
      const getId = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
      this.processOptions.uid = getId("-u");
      this.processOptions.gid = getId("-g");
      fs.chownSync(this.directory, this.processOptions.uid, this.processOptions.gid);
    }
  }

  runProgram(name, programArguments) {
    return spawnSync(path.join(this.binDirectory, name), programArguments, this.processOptions);
  }

  start() {
    assertSuccess(this.runProgram("initdb", ["--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C"]));
    const serverOptions = `-c listen_addresses= -c unix_socket_directories=${this.directory}`;
    assertSuccess(this.runProgram("pg_ctl", ["start", "--wait", "--log=server.log", `--options=${serverOptions}`]));
  }

  stop() {
    this.runProgram("pg_ctl", ["stop", "--wait", "--mode=immediate"]);
    fs.rmSync(this.directory, { recursive: true });
  }

  /** Runs `statements` in one session, up to the first error. `stderr` has that error's SQLSTATE. */
  runSql(...statements) {
    const flags = ["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=verbose"];
    return this.runProgram("psql", [...flags, ...statements.map((sql) => `--command=${sql}`)]);
  }

  /** The session default keeps `sql` read-only even after a `COMMIT` in it. */
  runReadOnly(sql) {
    return this.runSql("SET default_transaction_read_only = on", "BEGIN READ ONLY", sql);
  }
}

function assertSuccess({ status, stderr, error }) {
  assert.ifError(error);
  assert.equal(status, 0, stderr);
}

let home;
let cluster;

before(async () => {
  home = new Home();
  const rules = [{ tool: "mcp.m.write", then: "allow", when: [{ arg: "sql", sql: "read-only" }] }];
  home.serve({ m: await createMockServer(home) }, { profile: { default: { level: "ask", rules } } });
  await home.runExpectSuccess("mcp tools m");

  cluster = new Cluster();
  home.defer(() => cluster.stop());
  cluster.start();
  assertSuccess(cluster.runSql(CASES.schema));
});
after(() => home.close());

const checkSql = (sql) => getVerdict(home, "mcp.m.write", { sql });

test("a write fails with SQLSTATE 25006 in a read-only transaction", () => {
  assert.match(cluster.runReadOnly("CREATE TABLE read_only_probe (id integer)").stderr, READ_ONLY_VIOLATION);
});

describe("read-only SQL is allowed, and succeeds in a read-only transaction", () => {
  for (const sql of CASES.read_only) {
    test(JSON.stringify(sql), async () => {
      assert.equal(await checkSql(sql), "allow");
      assertSuccess(cluster.runReadOnly(sql));
    });
  }
});

describe("read-only SQL of other dialects is allowed, and is no write in PostgreSQL", () => {
  for (const sql of CASES.read_only_other_dialects) {
    test(JSON.stringify(sql), async () => {
      assert.equal(await checkSql(sql), "allow");
      const { status, stderr } = cluster.runReadOnly(sql);
      // psql exits with 1 after an SQL error, and with 2 if the connection failed.
      assert.ok(status === 0 || status === 1, stderr);
      assert.doesNotMatch(stderr, READ_ONLY_VIOLATION);
    });
  }
});

describe("SQL that is not read-only is not allowed", () => {
  for (const sql of CASES.not_read_only) {
    test(JSON.stringify(sql), async () => {
      assert.notEqual(await checkSql(sql), "allow");
    });
  }
});
