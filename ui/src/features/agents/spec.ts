import { Bot, Cable, SquareTerminal, type LucideIcon } from "lucide-react";
import type { AgentSpec, Backend } from "@/api/generated";

export const OWN_TOOLS_WARNING =
  "This agent may have shell and file tools of its own. Postern neither checks nor records their use.";

export const BACKENDS: Record<Backend, { icon: LucideIcon; label: string }> = {
  model: { icon: Bot, label: "Model" },
  acp: { icon: Cable, label: "ACP" },
  cli: { icon: SquareTerminal, label: "CLI" },
};

/** The form keeps the input of every backend. Returns `spec` with only the selected backend's fields. */
export function keepBackendFields(spec: AgentSpec): AgentSpec {
  const { provider, model, base_url, api_key, max_steps, ...withoutModelFields } = spec;
  const { mcp_config_arg, strict_arg, strict, ...commonFields } = withoutModelFields;
  if (spec.backend === "acp") return commonFields;
  if (spec.backend === "cli") return { ...commonFields, mcp_config_arg, strict_arg, strict };
  const clearedProgramFields = { command: null, args: null, env: null, clear_env: null };
  return {
    ...commonFields,
    ...clearedProgramFields,
    provider: provider ?? (base_url ? null : "openai"),
    model,
    base_url,
    api_key,
    max_steps,
  };
}
