import { Copy, Ellipsis, Pencil, RotateCcw, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Layer, ProfileSpec, ProfileSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useNavigation } from "@/app/navigation";
import { IconButton } from "@/components/Button";
import { Menu } from "@/components/Menu";
import { useToast } from "@/components/Toasts";
import { CopyProfileDialog } from "./CopyProfileDialog";
import { useDrafts } from "./drafts";
import { RenameProfileDialog } from "./RenameProfileDialog";

type Props = { profile: ProfileSummary; layer: Layer; spec: ProfileSpec | undefined };

export function ProfileMenu({ profile: { name, preset, layers }, layer, spec }: Props) {
  const { navigate } = useNavigation();
  const sendCommand = useSendCommand();
  const toast = useToast();
  const drafts = useDrafts();
  const [dialog, setDialog] = useState<"copy" | "rename" | null>(null);
  const close = () => setDialog(null);
  const edit = drafts.get(name, layer);
  const currentSpec = edit?.spec ?? spec;
  const isDefinedInLayer = layers.includes(layer);
  const existsAfterRemoval = preset || layers.length > 1;

  const remove = () =>
    sendCommand("remove_profile", { name, layer }, (token) => {
      drafts.set(name, layer, undefined);
      if (!existsAfterRemoval) navigate({ screen: "permissions" });
      const undo = () => sendCommand("undo", { token }, () => drafts.set(name, layer, edit));
      toast.show(`${existsAfterRemoval ? "Reset" : "Deleted"} \`${name}\``, { label: "Undo", run: undo });
    });

  return (
    <>
      <Menu
        label="Profile"
        items={[
          { icon: Copy, label: "Copy…", disabled: !currentSpec, run: () => setDialog("copy") },
          {
            icon: Pencil,
            label: "Rename…",
            disabled: preset || !isDefinedInLayer,
            run: () => setDialog("rename"),
          },
          {
            icon: existsAfterRemoval ? RotateCcw : Trash2,
            label: existsAfterRemoval ? "Reset" : "Delete",
            separatorBefore: true,
            disabled: !isDefinedInLayer,
            run: remove,
          },
        ]}
      >
        {(trigger) => <IconButton icon={Ellipsis} label="Profile actions" {...trigger} />}
      </Menu>
      {dialog === "copy" && currentSpec && (
        <CopyProfileDialog source={{ name, layer, spec: currentSpec }} onClose={close} />
      )}
      {dialog === "rename" && <RenameProfileDialog name={name} layer={layer} onClose={close} />}
    </>
  );
}
