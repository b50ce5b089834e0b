import { useEffect, useState } from "react";
import { startStreamingRequest } from "@/api/client";
import type { RunSummary } from "@/api/generated";
import { useScope } from "@/api/scope";

/** Returns the text of an agent's message: streamed while `run` is running, otherwise `storedText`. */
export function useStreamedReply(run: RunSummary, storedText: string): string {
  const scope = useScope();
  const [streamedText, setStreamedText] = useState("");
  const running = run.state === "running";

  useEffect(() => {
    if (!running) return;
    let text = "";
    let isDisposed = false;
    const request = startStreamingRequest(
      "follow_run",
      { run: run.id, stop_on_leaving: false },
      scope,
      (event) => {
        // The cancellation may have reached the service before `follow_run` did, so repeat it.
        if (isDisposed) request.cancel();
        else if (event.kind === "text") {
          text += event.text;
          setStreamedText(text);
        }
      },
    );
    // Ignore the error: the conversation is refetched when the run ends, and shows its state.
    request.reply.catch(() => undefined);
    return () => {
      isDisposed = true;
      request.cancel();
    };
  }, [run.id, running, scope]);

  return running && streamedText.length > storedText.length ? streamedText : storedText;
}
