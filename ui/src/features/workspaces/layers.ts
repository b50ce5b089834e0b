import type { Layer } from "@/api/generated";

export const LAYER_NAMES: Record<Layer, string> = { user: "User", workspace: "Workspace" };

/** The options for which config file to write. `disabledReason` disables the workspace option. */
export const getLayerOptions = (disabledReason?: string) => [
  { value: "user" as const, label: LAYER_NAMES.user },
  { value: "workspace" as const, label: LAYER_NAMES.workspace, disabledReason },
];
