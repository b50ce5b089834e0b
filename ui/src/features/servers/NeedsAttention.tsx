import { FileDiff, FileText, FolderLock } from "lucide-react";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { FixButton } from "@/components/FixButton";
import { Row, RowList } from "@/components/RowList";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatCount, getBaseName, stripSignInCommand } from "@/lib/format";
import { useAttentionItems } from "./attention";
import { SERVER_STATE_STYLES } from "./ServerStatus";

export function NeedsAttention() {
  const { workspaces, servers, changed, problems, total } = useAttentionItems();
  const { navigate, openOverlay } = useNavigation();
  if (total === 0) return null;
  return (
    <section className="max-h-2/5 shrink-0 overflow-y-auto border-b bg-sunken px-4 pt-2.5 pb-4 [&>ul]:bg-raised">
      <h2 className="mb-2 text-sm font-medium">
        Needs attention <span className="ms-1 font-normal text-muted">{total}</span>
      </h2>
      <RowList label="Needs attention">
        {workspaces.map(({ root, state }) => (
          <Row
            key={root}
            icon={FolderLock}
            title={<UntrustedText>{getBaseName(root)}</UntrustedText>}
            detail={
              state === "changed"
                ? "This workspace’s config or pinned notes have changed. What you trusted stays in force."
                : "This workspace has a config of its own, which loads only once you trust it."
            }
          >
            <FixButton fix={{ kind: "trust-workspace", root }} />
          </Row>
        ))}
        {changed.map(({ name, changes }) => (
          <Row
            key={name}
            icon={FileDiff}
            title={<UntrustedText>{name}</UntrustedText>}
            detail={`${formatCount(changes, "new or changed tool")} or ${changes === 1 ? "prompt" : "prompts"} to review.`}
          >
            <Button small onClick={() => openOverlay({ kind: "review", server: name })}>
              Review changes
            </Button>
          </Row>
        ))}
        {servers.map(({ name, state, problem, fix, last_lines }) => (
          <Row
            key={name}
            icon={SERVER_STATE_STYLES[state].icon}
            title={<UntrustedText>{name}</UntrustedText>}
            detail={
              <>
                <p className="line-clamp-2">
                  <ServiceMessage>
                    {stripSignInCommand(problem ?? SERVER_STATE_STYLES[state].label)}
                  </ServiceMessage>
                </p>
                <p className="truncate font-mono text-xs">
                  <UntrustedText>{last_lines.at(-1) ?? ""}</UntrustedText>
                </p>
              </>
            }
          >
            {fix && <FixButton fix={fix} />}
            <Button
              small
              variant={fix ? "quiet" : "plain"}
              onClick={() => navigate({ screen: "server", name, tab: "diagnose", run: true })}
            >
              Diagnose
            </Button>
          </Row>
        ))}
        {problems.map(({ file, line, key, message }, index) => (
          <Row
            key={index}
            icon={FileText}
            title={<ServiceMessage>{message}</ServiceMessage>}
            detail={
              <UntrustedText>
                {[line === null ? file : `${file}:${line}`, key].filter(Boolean).join(" · ")}
              </UntrustedText>
            }
          >
            <FixButton fix={{ kind: "edit-config", file, line }} />
          </Row>
        ))}
      </RowList>
    </section>
  );
}
