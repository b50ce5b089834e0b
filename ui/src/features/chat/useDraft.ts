import { useEffect, useState } from "react";

/** Unsent text by conversation ID, so that it survives navigation. */
const drafts = new Map<number | null, string>();

/** The draft of `conversation`. Call `clearSentText` once `text` has been sent. */
export function useDraft(conversation: number | null) {
  const [text, setText] = useState(drafts.get(conversation) ?? "");
  useEffect(() => void drafts.set(conversation, text), [conversation, text]);
  const clearSentText = () => {
    drafts.delete(conversation);
    // Keep any text that was typed while the message was being sent.
    setText((current) => (current.startsWith(text) ? current.slice(text.length) : current));
  };
  return { text, setText, clearSentText };
}
