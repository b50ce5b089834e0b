export * from "./home.mjs";
export * from "./keyring.mjs";
export * from "./mock.mjs";
export * from "./processes.mjs";
export * from "./raw-client.mjs";
export * from "./real-servers.mjs";
export * from "./sdk-client.mjs";
export * from "./wait.mjs";
