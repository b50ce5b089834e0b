import { Plus, Trash2, TriangleAlert } from "lucide-react";
import type { AgentSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { FixButton } from "@/components/FixButton";
import { Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { LAYER_NAMES } from "@/features/workspaces/layers";
import { BACKENDS, OWN_TOOLS_WARNING } from "./spec";

export function Agents() {
  const { openOverlay } = useNavigation();
  return (
    <Section
      title="Agents"
      hint="What Postern runs for Chat. Their calls pass the gate as a client’s do."
      actions={
        <Button icon={Plus} onClick={() => openOverlay({ kind: "agent" })}>
          Add agent
        </Button>
      }
    >
      <QueryResult query={useCommandQuery("list_agents", {})}>
        {({ agents }) =>
          agents.length === 0 ? (
            <EmptyRowList>
              No agents. Add a model, or an agent that is installed on this machine.
            </EmptyRowList>
          ) : (
            <RowList label="Agents">
              {agents.map((agent) => (
                <AgentRow key={agent.name} agent={agent} />
              ))}
            </RowList>
          )
        }
      </QueryResult>
    </Section>
  );
}

function AgentRow({ agent }: { agent: AgentSummary }) {
  const { openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const toast = useToast();
  const { name, layer, spec, target, own_tools, problem } = agent;
  const remove = () =>
    sendCommand("remove_agent", { name, layer }, (token) =>
      toast.show(`Removed \`${name}\``, { label: "Undo", run: () => sendCommand("undo", { token }) }),
    );
  return (
    <Row
      icon={spec && !problem ? BACKENDS[spec.backend].icon : TriangleAlert}
      title={<UntrustedText>{name}</UntrustedText>}
      detail={
        problem ? (
          <ServiceMessage>{problem.message}</ServiceMessage>
        ) : (
          <span className="line-clamp-2">
            Profile <UntrustedText>{spec?.profile ?? "default"}</UntrustedText> ·{" "}
            <UntrustedText>{target}</UntrustedText>
          </span>
        )
      }
    >
      {own_tools && <Badge title={OWN_TOOLS_WARNING}>Has its own tools</Badge>}
      {layer === "workspace" && <Badge>{LAYER_NAMES[layer]}</Badge>}
      {problem?.fix && <FixButton fix={problem.fix} />}
      {spec && (
        <Button small aria-label={`Edit ${name}`} onClick={() => openOverlay({ kind: "agent", agent })}>
          Edit
        </Button>
      )}
      <IconButton icon={Trash2} label={`Remove ${name}`} onClick={remove} />
    </Row>
  );
}
