import { useState } from "react";
import type { ServerDraft } from "@/api/generated";
import { useCommandMutation, useSendCommand, useStreamingCommand } from "@/api/mutations";

/** The wizard's last step: save, connect, and if the server asks, sign in and connect again. */
export function useServerSetup() {
  const sendCommand = useSendCommand();
  const save = useCommandMutation("save_server");
  const connect = useStreamingCommand("describe_server");
  /** The name of the entry that this wizard saved, which is the only entry that it may replace. */
  const [savedName, setSavedName] = useState<string | null>(null);
  // Allows one automatic sign-in per submit. Otherwise a server that rejects the token would cause a loop.
  const [maySignIn, setMaySignIn] = useState(false);

  const submit = (draft: ServerDraft) => {
    const { name } = draft;
    connect.reset();
    const onSuccess = () => {
      if (savedName !== null && savedName !== name) sendCommand("remove_server", { name: savedName });
      setSavedName(name);
      setMaySignIn(true);
      connect.mutate({ name, connect: true });
    };
    save.mutate({ draft, replace: savedName === name }, { onSuccess });
  };

  const getFailure = () => {
    if (save.error) return { title: "The server could not be saved", error: save.error };
    if (connect.error && connect.error.code !== "cancelled") {
      return { title: "The server did not connect", error: connect.error };
    }
    return null;
  };

  return {
    savedName,
    connect,
    submit,
    saving: save.isPending,
    signingIn: maySignIn && connect.error?.fix?.kind === "sign-in",
    failure: getFailure(),
    onSignedIn: () => {
      setMaySignIn(false);
      if (savedName !== null) connect.mutate({ name: savedName, connect: true });
    },
    cancelSignIn: () => {
      setMaySignIn(false);
      if (savedName !== null) sendCommand("cancel_sign_in", { name: savedName });
    },
    reset: () => {
      save.reset();
      connect.reset();
    },
  };
}
