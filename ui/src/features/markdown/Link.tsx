import type { ReactNode, SyntheticEvent } from "react";
import { useOpenLink } from "@/api/desktop";

/** Opens in the browser. It has no `href`, which a drag or the context menu could load in this window. */
export function Link({ url = "", children }: { url: string | undefined; children: ReactNode }) {
  const openLink = useOpenLink();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return children;
  const { href } = new URL(url);
  const handleOpen = (event: SyntheticEvent) => {
    // Links can nest, because an image inside a link is also rendered as a link.
    event.stopPropagation();
    openLink(href);
  };
  return (
    <span
      role="link"
      tabIndex={0}
      title={href}
      className="cursor-pointer rounded-sm text-accent-ink underline underline-offset-2"
      onClick={handleOpen}
      onKeyDown={(event) => {
        if (event.key === "Enter") handleOpen(event);
      }}
    >
      {children}
    </span>
  );
}
