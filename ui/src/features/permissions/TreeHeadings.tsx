import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";

function Heading({ title, hint, children }: { title: string; hint: string; children?: ReactNode }) {
  return (
    <div role="listitem" aria-level={1} className="flex items-center gap-4 border-b px-4 pt-4 pb-2.5">
      <div className="min-w-0 flex-1">
        <h3 className="font-semibold">{title}</h3>
        <p className="text-sm text-muted">{hint}</p>
      </div>
      {children}
    </div>
  );
}

export function NoServersHeading() {
  const { openOverlay } = useNavigation();
  return (
    <Heading title="No servers yet" hint="Each tool of a server appears here to allow, ask about or deny.">
      <Button small icon={Plus} onClick={() => openOverlay({ kind: "add-server" })}>
        Add server
      </Button>
    </Heading>
  );
}

export function BuiltInsHeading() {
  return (
    <Heading
      title="Built-in tools"
      hint="Postern’s own. Clients are offered the groups that are switched on."
    />
  );
}
