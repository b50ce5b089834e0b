import { ArrowUp } from "lucide-react";
import { useRef } from "react";
import type { Task } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { MessageBox } from "@/features/chat/MessageBox";
import { MessageInput } from "@/features/chat/MessageInput";
import { useDraft } from "@/features/chat/useDraft";

export function CommentBox({ task: { id, state } }: { task: Task }) {
  const comment = useCommandMutation("comment_task");
  const input = useRef<HTMLTextAreaElement>(null);
  const { text, setText, clearSentText } = useDraft(id);
  const isAnswer = state === "waiting";
  const canSend = text.trim() !== "";

  const submit = () => {
    if (!canSend || comment.isPending) return;
    input.current?.focus();
    comment.mutate({ id, text }, { onSuccess: clearSentText });
  };

  return (
    <MessageBox
      above={comment.error && <ErrorNotice error={comment.error} onFixed={comment.reset} />}
      onSubmit={submit}
    >
      <MessageInput
        ref={input}
        label={isAnswer ? "Answer" : "Comment"}
        placeholder={isAnswer ? "Answer the question" : "Write a comment"}
        value={text}
        onChange={setText}
        onSubmit={submit}
      />
      <div className="flex items-center gap-2 ps-3 pe-1.5 pb-1.5">
        <p className={`flex-1 text-sm ${isAnswer ? "font-medium text-accent-ink" : "text-muted"}`}>
          {isAnswer ? "This answers the agent, which then goes on." : "The agent reads it on its next run."}
        </p>
        <Button
          type="submit"
          variant={isAnswer ? "primary" : "plain"}
          icon={ArrowUp}
          busy={comment.isPending}
          disabled={!canSend}
        >
          {isAnswer ? "Answer" : "Comment"}
        </Button>
      </div>
    </MessageBox>
  );
}
