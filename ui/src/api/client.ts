import { Channel, invoke, type InvokeArgs } from "@tauri-apps/api/core";
import type { ApiError, ApiEvent, CallFilter, ExportFormat, Replies, Request, Scope } from "./generated";

export type Command = Request["command"];
export type CommandInput<C extends Command> = Extract<Request, { command: C }>["input"];
export type CommandError = Error & ApiError;

/** Normalizes a Tauri rejection, which is either the service's `ApiError` or a string from Tauri itself. */
export function toCommandError(rejection: unknown): CommandError {
  const isApiError = typeof rejection === "object" && rejection !== null && "last_lines" in rejection;
  const error: ApiError = isApiError
    ? (rejection as ApiError)
    : { code: "failed", message: String(rejection), fix: null, field: null, last_lines: [] };
  return Object.assign(new Error(error.message), error);
}

function invokeTauri<T>(name: string, args?: InvokeArgs): Promise<T> {
  return invoke<T>(name, args).catch((rejection: unknown) => Promise.reject(toCommandError(rejection)));
}

export function sendRequest<C extends Command>(
  command: C,
  input: CommandInput<C>,
  scope: Scope,
): Promise<Replies[C]> {
  return invokeTauri("send", { request: { command, input }, scope, ticket: null, events: new Channel() });
}

export type ApiEventListener = (event: ApiEvent) => void;
export type StreamingRequest<T> = { reply: Promise<T>; cancel: () => void };

function invokeStreaming<T>(
  name: string,
  args: Record<string, unknown>,
  scope: Scope,
  onEvent: ApiEventListener,
): StreamingRequest<T> {
  const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let isFinished = false;
  const reply = invokeTauri<T>(name, {
    ...args,
    scope,
    ticket: requestId,
    events: new Channel(onEvent),
  }).finally(() => {
    isFinished = true;
  });
  const cancel = () => {
    // `cancel` fails only if the service is unreachable, and `reply` then rejects with that error.
    if (!isFinished) sendRequest("cancel", { ticket: requestId }, scope).catch(() => undefined);
  };
  return { reply, cancel };
}

/** Sends a long-running, cancellable command and passes its events to `onEvent`. */
export const startStreamingRequest = <C extends Command>(
  command: C,
  input: CommandInput<C>,
  scope: Scope,
  onEvent: ApiEventListener,
) => invokeStreaming<Replies[C]>("send", { request: { command, input } }, scope, onEvent);

/**
 * Opens a save dialog and writes the matching calls to the file. Replies with null if the dialog is
 * cancelled.
 */
export const exportCalls = (
  input: { filter: CallFilter; format: ExportFormat },
  scope: Scope,
  onEvent: ApiEventListener,
) => invokeStreaming<{ file: string; calls: number } | null>("export_calls", input, scope, onEvent);

export const openConfig = (scope: Scope, file: string) => invokeTauri<null>("open_config", { scope, file });
export const openLink = (url: string) => invokeTauri<null>("open_link", { url });
export const pickDirectory = () => invokeTauri<string | null>("pick_directory");
export const pickFile = () => invokeTauri<string | null>("pick_file");
/** Sets whether the app starts at login and returns the setting. A null `enabled` only reads it. */
export const startAtLogin = (enabled: boolean | null) => invokeTauri<boolean>("start_at_login", { enabled });

/** An install link, or a file that was dropped on the window or opened with it. */
export type OpenRequest = { kind: "link"; url: string } | { kind: "file"; path: string };
export const watchOpenRequests = (onOpenRequest: (request: OpenRequest) => void) =>
  invokeTauri<null>("watch_arrivals", { events: new Channel(onOpenRequest) });
