import { CircleCheck } from "lucide-react";
import type { ServerDetails, Verdict } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { DialogForm } from "@/components/Dialog";
import { UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { formatCount } from "@/lib/format";

const VERDICT_GROUPS: [Verdict, string][] = [
  ["allow", "Run without asking"],
  ["ask", "Need your approval"],
  ["deny", "Hidden from clients"],
];
const MAX_LISTED_TOOLS = 60;

export function ConnectedStep({ details, onDone }: { details: ServerDetails; onDone: () => void }) {
  const { summary, identity, tools, prompts, resources } = details;
  const { navigate } = useNavigation();
  const onOpen = () => {
    navigate({ screen: "server", name: summary.name, tab: "tools" });
    onDone();
  };
  return (
    <DialogForm
      onSubmit={onDone}
      actions={
        <>
          <Button onClick={onOpen}>Try its tools</Button>
          <Button type="submit" variant="primary" autoFocus>
            Done
          </Button>
        </>
      }
    >
      <div role="status" className="flex gap-2.5">
        <CircleCheck className="mt-0.5 size-4.5 text-accent-ink" />
        <div className="min-w-0 wrap-anywhere">
          <h3 className="text-lg font-semibold">
            <UntrustedText>{summary.name}</UntrustedText> is connected
          </h3>
          <p className="text-muted">
            <UntrustedText>
              {[
                identity,
                summary.signed_in && "signed in",
                formatCount(tools.length, "tool"),
                prompts.length && formatCount(prompts.length, "prompt"),
                resources.length && formatCount(resources.length, "resource"),
              ]
                .filter(Boolean)
                .join(" · ")}
            </UntrustedText>
          </p>
        </div>
      </div>
      {VERDICT_GROUPS.map(([verdict, title]) => {
        const group = tools.filter((tool) => tool.access.decision === verdict);
        if (group.length === 0) return null;
        return (
          <section key={verdict} aria-label={title} className="flex flex-col gap-2 border-t pt-3.5">
            <h4 className="flex items-center gap-2 font-medium">
              <VerdictBadge verdict={verdict} /> {title}{" "}
              <span className="font-normal text-muted">{group.length}</span>
            </h4>
            <ul className="flex flex-wrap gap-1">
              {group.slice(0, MAX_LISTED_TOOLS).map((tool) => (
                <li key={tool.id} className="truncate rounded-sm bg-hover px-1.5 py-0.5 font-mono text-xs">
                  <UntrustedText>{tool.name}</UntrustedText>
                </li>
              ))}
              {group.length > MAX_LISTED_TOOLS && (
                <li className="px-1 text-sm text-muted">and {group.length - MAX_LISTED_TOOLS} more</li>
              )}
            </ul>
          </section>
        );
      })}
    </DialogForm>
  );
}
