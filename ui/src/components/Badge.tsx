import type { ComponentProps } from "react";

export function Badge(props: ComponentProps<"span">) {
  return (
    <span
      className="inline-block max-w-40 shrink-0 truncate rounded-sm border px-1.5 text-xs font-normal text-muted"
      {...props}
    />
  );
}
