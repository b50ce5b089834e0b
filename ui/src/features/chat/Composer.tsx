import { ArrowUp, ShieldOff, Square } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { AgentSummary } from "@/api/generated";
import { useSendCommand, useStreamingCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { IconMessage } from "@/components/IconMessage";
import { Select } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { OWN_TOOLS_WARNING } from "@/features/agents/spec";
import { InlineApproval } from "@/features/approvals/InlineApproval";
import { ProfileOptions } from "@/features/permissions/ProfileOptions";
import { MessageBox } from "./MessageBox";
import { MessageInput } from "./MessageInput";
import { useConversation } from "./useConversation";
import { useDraft } from "./useDraft";

type Props = {
  /** If null, the first message creates a conversation. */
  conversation: number | null;
  onCreated?: (conversation: number) => void;
};

const findAgent = (agents: AgentSummary[], name: string | null | undefined) =>
  agents.find((candidate) => candidate.name === name);

/** Sends messages to one conversation and can stop its run. Change `key` when the conversation changes. */
export function Composer({ conversation: id, onCreated }: Props) {
  const sendCommand = useSendCommand();
  const sendMessage = useStreamingCommand("send_message");
  const input = useRef<HTMLTextAreaElement>(null);
  const { text, setText, clearSentText } = useDraft(id);
  const [overrides, setOverrides] = useState<{ agent?: string; profile?: string }>({});
  const agents = useCommandQuery("list_agents", {}).data?.agents ?? [];
  const { conversation, messages } = useConversation(id).data ?? {};

  const agent =
    findAgent(agents, overrides.agent ?? conversation?.agent) ?? findAgent(agents, "default") ?? agents[0];
  const defaultProfile = agent?.name === conversation?.agent ? conversation?.profile : agent?.spec?.profile;
  const profile = overrides.profile ?? defaultProfile ?? "default";
  const run = messages?.findLast((message) => message.run)?.run;
  const running = run?.state === "running";
  const canSend = text.trim() !== "" && (id === null || conversation !== undefined) && !running;

  useEffect(() => {
    if (id === null || document.activeElement === document.body) input.current?.focus();
  }, [id]);

  const submit = () => {
    if (!canSend || sendMessage.isPending) return;
    input.current?.focus();
    sendMessage.mutate(
      { conversation: id, agent: agent?.name ?? null, profile, text },
      {
        onSuccess: ({ conversation }) => {
          clearSentText();
          if (id === null) onCreated?.(conversation);
        },
      },
    );
  };
  const stop = () => {
    input.current?.focus();
    if (run && running) sendCommand("stop_run", { run: run.id });
    else sendMessage.cancel();
  };
  const error =
    sendMessage.error?.code === "cancelled" ? agent?.problem : (sendMessage.error ?? agent?.problem);
  const approval = sendMessage.isPending && sendMessage.approvalId;

  return (
    <MessageBox
      above={
        approval ? (
          <InlineApproval id={approval} />
        ) : (
          error && <ErrorNotice error={error} onFixed={sendMessage.reset} />
        )
      }
      below={
        agent?.own_tools && (
          <div className="px-1 text-sm text-muted">
            <IconMessage icon={ShieldOff}>{OWN_TOOLS_WARNING}</IconMessage>
          </div>
        )
      }
      onSubmit={submit}
    >
      <MessageInput
        ref={input}
        label="Message"
        value={text}
        placeholder={run?.state === "waiting" ? "Answer the question" : "Write a message, or / for commands"}
        profile={profile}
        onChange={setText}
        onSubmit={submit}
      />
      <div className="flex items-center gap-1 px-1.5 pb-1.5">
        <LabeledSelect
          label="Agent"
          value={agent?.name ?? ""}
          onChange={(name) => setOverrides({ agent: name })}
        >
          {agents.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </LabeledSelect>
        <LabeledSelect
          label="Profile"
          value={profile}
          onChange={(name) => setOverrides({ ...overrides, profile: name })}
        >
          <ProfileOptions current={profile} />
        </LabeledSelect>
        {running || approval ? (
          <Button key="stop" icon={Square} className="ms-auto" onClick={stop}>
            Stop
          </Button>
        ) : (
          <Button
            key="send"
            type="submit"
            variant="primary"
            icon={ArrowUp}
            className="ms-auto"
            busy={sendMessage.isPending}
            disabled={!canSend}
          >
            Send
          </Button>
        )}
      </div>
    </MessageBox>
  );
}

type LabeledSelectProps = {
  label: string;
  value: string;
  onChange: (value: string) => void;
  children: ReactNode;
};

function LabeledSelect({ label, ...selectProps }: LabeledSelectProps) {
  return (
    <div className="flex min-w-0 items-center gap-1.5 ps-1.5 text-sm">
      <span aria-hidden className="text-muted">
        {label}
      </span>
      <Select
        aria-label={label}
        appearanceClasses="h-6 max-w-40 bg-raised ps-2 pe-7 font-medium hover:bg-hover"
        {...selectProps}
      />
    </div>
  );
}
