import { useCommandQuery } from "@/api/queries";
import { scrollIntoView } from "@/lib/scroll";
import { ApprovalCard } from "./ApprovalCard";

/** Shows the pending approval `id` inline. A scrolling parent sets `--room` to limit its height. */
export function InlineApproval({ id }: { id: string }) {
  const approval = useCommandQuery("list_approvals", {}).data?.waiting.find(
    (candidate) => candidate.id === id,
  );
  if (!approval) return null;
  return (
    <div
      ref={scrollIntoView}
      className="flex max-h-[min(var(--room,62vh),36rem)] scroll-my-4 overflow-hidden rounded-lg border border-edge"
    >
      <ApprovalCard approval={approval} />
    </div>
  );
}
