import type { AgentSpec, Provider } from "@/api/generated";
import { Field } from "@/components/Form";
import { Input, MaskedInput, Select } from "@/components/Input";
import { KeyValueInput } from "@/components/KeyValueInput";
import { LinesInput } from "@/components/LinesInput";
import { SwitchField } from "@/components/Switch";

type Props = { spec: AgentSpec; onChange: (patch: Partial<AgentSpec>) => void };

const PROVIDER_LABELS: Record<Provider, string> = {
  openai: "OpenAI, or compatible",
  anthropic: "Anthropic",
  gemini: "Gemini",
};

type SpecTextFieldProps = Props & {
  name: "model" | "base_url" | "command" | "mcp_config_arg" | "strict_arg";
  label: string;
  note?: string;
  hint?: string;
  placeholder?: string;
};

function SpecTextField({ spec, onChange, name, placeholder, ...fieldProps }: SpecTextFieldProps) {
  return (
    <Field {...fieldProps}>
      {(control) => (
        <Input
          {...control}
          className="mono"
          placeholder={placeholder}
          value={spec[name] ?? ""}
          onChange={(value) => onChange({ [name]: value || null })}
        />
      )}
    </Field>
  );
}

/** The main fields of the selected backend. */
export function BackendFields(props: Props) {
  return props.spec.backend === "model" ? <ModelFields {...props} /> : <ProgramFields {...props} />;
}

function ModelFields(props: Props) {
  const { spec, onChange } = props;
  return (
    <div className="grid grid-cols-2 gap-3">
      <Field label="Provider">
        {(control) => (
          <Select
            {...control}
            value={spec.provider ?? "openai"}
            onChange={(provider) => onChange({ provider: provider as Provider })}
          >
            {Object.entries(PROVIDER_LABELS).map(([provider, label]) => (
              <option key={provider} value={provider}>
                {label}
              </option>
            ))}
          </Select>
        )}
      </Field>
      <SpecTextField {...props} name="model" label="Model" />
      <SpecTextField
        {...props}
        name="base_url"
        label="Base URL"
        note="optional"
        hint="If it is not the provider’s own."
      />
      <Field
        label="API key"
        note="optional"
        hint={
          spec.api_key || spec.base_url
            ? "A key goes to the secret store."
            : "Else the provider’s usual variable."
        }
      >
        {(control) => (
          <MaskedInput
            {...control}
            value={spec.api_key ?? ""}
            onChange={(key) => onChange({ api_key: key || null })}
          />
        )}
      </Field>
    </div>
  );
}

function ProgramFields(props: Props) {
  const { spec, onChange } = props;
  return (
    <>
      <SpecTextField
        {...props}
        name="command"
        label="Command"
        hint="If it needs a login, do that in the program itself first."
      />
      <Field
        label="Arguments"
        note="one on each line"
        hint={spec.backend === "cli" && "${prompt} stands for the message."}
      >
        {(control) => (
          <LinesInput {...control} initial={spec.args ?? []} onChange={(args) => onChange({ args })} />
        )}
      </Field>
      <KeyValueInput
        legend="Environment"
        itemNoun="variable"
        initial={spec.env ?? {}}
        onChange={(env) => onChange({ env })}
      />
    </>
  );
}

/** The advanced options of the selected backend. */
export function BackendOptions(props: Props) {
  const { spec, onChange } = props;
  if (spec.backend === "model") {
    return (
      <Field label="Most steps" hint="Requests to the model in one run.">
        {(control) => (
          <Input
            {...control}
            inputMode="numeric"
            placeholder="25"
            value={spec.max_steps?.toString() ?? ""}
            onChange={(text) => /^\d{0,6}$/.test(text) && onChange({ max_steps: Number(text) || null })}
          />
        )}
      </Field>
    );
  }
  return (
    <>
      <Field
        label="Variables to withhold"
        note="one on each line"
        hint="It inherits all others. * matches any characters."
      >
        {(control) => (
          <LinesInput
            {...control}
            initial={spec.clear_env ?? []}
            onChange={(clear_env) => onChange({ clear_env })}
          />
        )}
      </Field>
      {spec.backend === "cli" && (
        <>
          <div className="grid grid-cols-2 gap-3">
            <SpecTextField
              {...props}
              name="mcp_config_arg"
              label="Config argument"
              placeholder="--mcp-config"
            />
            <SpecTextField
              {...props}
              name="strict_arg"
              label="Strict argument"
              placeholder="--strict-mcp-config"
            />
          </div>
          <SwitchField
            label="Pass the strict argument"
            hint="It keeps the program from loading servers around Postern."
            checked={spec.strict ?? true}
            onChange={(isChecked) => onChange({ strict: isChecked && null })}
          />
        </>
      )}
    </>
  );
}
