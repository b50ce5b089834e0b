// A stand-in for the part of GitHub's API that `gh pr create` uses. It has one repository, ada/project.
import { once } from "node:events";
import http from "node:http";
import { listen } from "./processes.mjs";

/** gh treats this name like github.com. */
const HOST = "github.localhost";
export const GITHUB_REMOTE = `http://${HOST}/ada/project.git`;
export const GITHUB_TOKEN = "token-of-the-stand-in";

const REPOSITORY = {
  id: "R_1",
  name: "project",
  owner: { login: "ada" },
  viewerPermission: "WRITE",
  defaultBranchRef: { name: "main" },
};

/** Signs the home's gh in to it. Call it before anything else starts in that home. */
export async function startMockGitHub(home) {
  const pulls = [];
  const urlOf = (index) => `http://${HOST}/ada/project/pull/${index + 1}`;

  function answer({ query, variables }) {
    if (query.includes("createPullRequest")) {
      const pullRequest = { id: `PR_${pulls.length}`, url: urlOf(pulls.push(variables.input) - 1) };
      return { createPullRequest: { pullRequest } };
    }
    if (query.includes("pullRequests(")) {
      const nodes = pulls
        .map((pull, index) => ({ ...pull, number: index + 1, url: urlOf(index), state: "OPEN" }))
        .filter((pull) => pull.headRefName === variables.headRefName);
      return { repository: { pullRequests: { nodes }, defaultBranchRef: REPOSITORY.defaultBranchRef } };
    }
    if (query.includes("RepositoryNetwork")) return { viewer: { login: "ada" }, repo_000: REPOSITORY };
    return { repository: REPOSITORY };
  }

  async function handle(request, response) {
    const body = Buffer.concat(await request.toArray()).toString();
    const send = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (request.headers.authorization !== `token ${GITHUB_TOKEN}`) send(401, { message: "Bad credentials" });
    else if (request.url !== "/graphql") send(404, { message: "Not Found" });
    else send(200, { data: answer(JSON.parse(body)) });
  }

  // gh sends all its requests to the socket. Should one not go there, it ends at a proxy that passes nothing on.
  const [api, deadEnd] = [http.createServer(handle), http.createServer((_, response) => response.writeHead(502).end())];
  const socket = home.path("github.sock");
  await once(api.listen(socket), "listening");
  const proxy = `http://127.0.0.1:${await listen(deadEnd)}`;
  for (const server of [api, deadEnd]) home.defer(() => server.close().closeAllConnections());
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]) home.env[name] = proxy;
  Object.assign(home.env, { NO_PROXY: "127.0.0.1", GH_HOST: HOST });
  home.write(".config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);

  const hosts = (text) => home.write(".config/gh/hosts.yml", text);
  const signIn = (token = GITHUB_TOKEN) => hosts(`${HOST}:\n  user: ada\n  oauth_token: ${token}\n`);
  signIn();
  return {
    /** The input of each pull request that was opened. */
    pulls,
    signIn,
    signOut: () => hosts("{}\n"),
  };
}
