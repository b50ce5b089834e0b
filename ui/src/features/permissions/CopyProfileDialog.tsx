import type { ProfileDraft } from "@/api/generated";
import { getEnabledGroups } from "./builtins";
import { NewProfileDialog } from "./NewProfileDialog";
import { useProfilePreview } from "./preview";

/** A preset's level and built-in tools are implied by its name, so the copy must set them explicitly. */
export function CopyProfileDialog({ source, onClose }: { source: ProfileDraft; onClose: () => void }) {
  const preview = useProfilePreview(source);
  if (preview.isPending) return null;
  const tree = preview.data?.tree;
  const groups = tree ? getEnabledGroups(source.spec, tree) : [];
  const spec = {
    ...source.spec,
    level: source.spec.level ?? tree?.level ?? null,
    builtins: groups.length > 0 ? groups : source.spec.builtins,
  };
  return <NewProfileDialog source={{ ...source, spec }} onClose={onClose} />;
}
