import { waitUntil } from "./wait.mjs";

// No service folders, so the bus starts nothing by itself.
const busConfig = (address) => `<busconfig>
  <type>session</type>
  <listen>${address}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`;

/** Starts a private session bus at the address in the home's environment. */
export async function startBus(home) {
  const config = home.write("bus.conf", busConfig(home.env.DBUS_SESSION_BUS_ADDRESS));
  const bus = home.spawn("dbus-daemon", [`--config-file=${config}`, "--nofork", "--print-address"]);
  await waitUntil(() => bus.output().includes("unix:"), "the session bus");
}

/** Starts the real GNOME keyring, unlocked, on the home's bus. Its keys last as long as the home. */
export async function startKeyring(home) {
  const send = async (...args) => (await home.spawn("dbus-send", ["--session", "--print-reply", ...args]).ended).stdout;
  const secrets = (...args) => send("--dest=org.freedesktop.secrets", "/org/freedesktop/secrets", ...args);
  const login = "/org/freedesktop/secrets/collection/login";

  const daemon = home.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"]);
  daemon.stdin.end("password");
  await waitUntil(async () =>
    (await secrets("org.freedesktop.Secret.Service.ReadAlias", "string:default")).includes(login),
  );
  return {
    pid: daemon.pid,
    lock: () => secrets("org.freedesktop.Secret.Service.Lock", `array:objpath:${login}`),
    /** How many items it holds. */
    count: async () =>
      (await secrets("org.freedesktop.Secret.Service.SearchItems", "dict:string:string:")).split(`${login}/`).length -
      1,
    stop: () => (daemon.kill("SIGKILL"), daemon.ended),
  };
}
