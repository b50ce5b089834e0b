import type { Sandbox } from "@/api/generated";

/** Ordered from least to most restrictive. `description` says what a program can do under the preset. */
export const SANDBOX_PRESETS: Record<Sandbox, { label: string; description: string }> = {
  off: {
    label: "Off",
    description: "can read, change and delete every file that you can, keys included, and reach any host.",
  },
  standard: {
    label: "Standard",
    description:
      "writes only in the workspace and the folders below, sees none of the usual places for credentials, and reaches only granted hosts.",
  },
  strict: {
    label: "Strict",
    description:
      "sees nothing of your home folder but the workspace and the folders below, writes only there, and reaches only granted hosts.",
  },
};

export const PRESET_OPTIONS = (Object.keys(SANDBOX_PRESETS) as Sandbox[]).map((value) => ({
  value,
  label: SANDBOX_PRESETS[value].label,
}));
