import type { LucideIcon } from "lucide-react";
import { ServiceMessage } from "./Text";

/** An icon followed by a message. Inherits font size and colour. */
export function IconMessage({ icon: Icon, children }: { icon: LucideIcon; children: string }) {
  return (
    <p className="flex gap-1.5">
      <Icon className="h-lh" />
      <span className="min-w-0 wrap-anywhere">
        <ServiceMessage>{children}</ServiceMessage>
      </span>
    </p>
  );
}
