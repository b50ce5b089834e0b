import { Box } from "lucide-react";
import type { ServerSummary } from "@/api/generated";
import { classNames } from "@/lib/classNames";

export function SandboxIcon({
  server: { sandbox },
  className,
}: {
  server: ServerSummary;
  className?: string;
}) {
  if (sandbox === null || sandbox === "off") return null;
  const label = `In the ${sandbox} sandbox`;
  return (
    <span
      role="img"
      aria-label={label}
      title={label}
      className={classNames("relative shrink-0 text-muted", className)}
    >
      <Box />
    </span>
  );
}
