import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import type { ProgressCount } from "@/components/Progress";
import { useToast } from "@/components/Toasts";
import {
  type ApiEventListener,
  type Command,
  type CommandInput,
  sendRequest,
  startStreamingRequest,
  type StreamingRequest,
} from "./client";
import type { ApiEvent, ModelStage, Replies, Scope, Step } from "./generated";
import { useScope } from "./scope";

/**
 * Runs `command` as a mutation, for callers such as forms that render the pending and error states inline.
 */
export function useCommandMutation<C extends Command>(command: C) {
  const scope = useScope();
  return useMutation({ mutationFn: (input: CommandInput<C>) => sendRequest(command, input, scope) });
}

type StreamState = {
  steps: Step[];
  progress: (ProgressCount & { stage?: ModelStage }) | null;
  approvalId: string | null;
  browserUrl: string | null;
};
const INITIAL_STREAM_STATE: StreamState = { steps: [], progress: null, approvalId: null, browserUrl: null };

function applyEvent(streamState: StreamState, event: ApiEvent): StreamState {
  if (event.kind === "step") return { ...streamState, steps: [...streamState.steps, event.step] };
  if (event.kind === "progress" || event.kind === "preparing") return { ...streamState, progress: event };
  if (event.kind === "browse") return { ...streamState, browserUrl: event.url };
  if (event.kind === "waiting") return { ...streamState, approvalId: event.approval };
  return streamState;
}

/**
 * A cancellable mutation that also exposes the progress events of its request. The request is cancelled when
 * another one starts or the component unmounts.
 */
export function useStreamingMutation<I, R>(
  startRequest: (input: I, scope: Scope, onEvent: ApiEventListener) => StreamingRequest<R>,
) {
  const scope = useScope();
  const [streamState, setStreamState] = useState(INITIAL_STREAM_STATE);
  const activeRequest = useRef<StreamingRequest<R>>(null);
  const mutation = useMutation({
    mutationFn: (input: I) => {
      activeRequest.current?.cancel();
      setStreamState(INITIAL_STREAM_STATE);
      const request = startRequest(input, scope, (event) => {
        if (activeRequest.current === request) setStreamState((previous) => applyEvent(previous, event));
      });
      activeRequest.current = request;
      return request.reply;
    },
  });
  useEffect(() => () => activeRequest.current?.cancel(), []);
  return { ...mutation, ...streamState, cancel: () => activeRequest.current?.cancel() };
}

/** `useStreamingMutation` for a single service command. */
export function useStreamingCommand<C extends Command>(command: C) {
  return useStreamingMutation((input: CommandInput<C>, scope, onEvent) =>
    startStreamingRequest(command, input, scope, onEvent),
  );
}

/** Returns a function that sends a command and shows any error in a toast. */
export function useSendCommand() {
  const scope = useScope();
  const toast = useToast();
  return <C extends Command>(command: C, input: CommandInput<C>, onSuccess?: (reply: Replies[C]) => void) => {
    sendRequest(command, input, scope).then(onSuccess, toast.showError);
  };
}
