import type { OAuth } from "@/api/generated";
import { Collapsible } from "@/components/Collapsible";
import { Field } from "@/components/Form";
import { Input, MaskedInput } from "@/components/Input";
import { KeyValueInput } from "@/components/KeyValueInput";
import { SwitchField } from "@/components/Switch";

type TextKey = "client_id" | "client_secret" | "scope" | "redirect" | "metadata_url" | "issuer" | "resource";
type Props = { oauth: OAuth | null; onChange: (oauth: OAuth | null) => void };

const ADVANCED_KEYS = ["metadata_url", "issuer", "resource", "assume_pkce", "params"] as const;
// The service sends unset keys as null.
const isSet = (value: unknown) => value !== undefined && value !== null;

/** Edits a server's OAuth settings. Empty fields are omitted from the entry and discovered at sign-in. */
export function OAuthFields({ oauth, onChange }: Props) {
  const updateOAuth = (patch: OAuth) => {
    const next = { ...oauth, ...patch };
    onChange(Object.values(next).some(isSet) ? next : null);
  };
  const renderTextField = (key: TextKey, label: string, placeholder: string, hint?: string) => {
    const Control = key === "client_secret" ? MaskedInput : Input;
    const value = oauth?.[key];
    return (
      <Field label={label} hint={hint}>
        {(control) => (
          <Control
            {...control}
            {...(Control === Input && { className: "mono" })}
            placeholder={placeholder}
            value={typeof value === "string" ? value : ""}
            onChange={(next) => updateOAuth({ [key]: next || undefined })}
          />
        )}
      </Field>
    );
  };

  return (
    <Collapsible
      label="OAuth settings"
      note="most servers need none"
      defaultOpen={Object.values(oauth ?? {}).some(isSet)}
    >
      <div className="grid grid-cols-2 gap-3">
        {renderTextField("client_id", "Client ID", "Registered by itself")}
        {renderTextField("client_secret", "Client secret", "None")}
        {renderTextField("scope", "Scopes", "What the server asks for", "Separated by spaces.")}
        {renderTextField("redirect", "Redirect", "Any free port", "A localhost URL, or deep-link.")}
      </div>
      <Collapsible label="Rarely needed" defaultOpen={ADVANCED_KEYS.some((key) => isSet(oauth?.[key]))}>
        <div className="grid grid-cols-2 gap-3">
          {renderTextField("metadata_url", "Client metadata URL", "None")}
          {renderTextField("issuer", "Provider to accept", "The one that the server names")}
        </div>
        <SwitchField
          label="Name the resource"
          hint="Off suits a provider that refuses the resource parameter."
          checked={oauth?.resource !== false}
          onChange={(isChecked) => updateOAuth({ resource: isChecked ? undefined : false })}
        />
        {oauth?.resource !== false && renderTextField("resource", "Resource", "The server’s own name")}
        <SwitchField
          label="Assume PKCE"
          hint="Goes on with a provider that does not say that it supports it."
          checked={oauth?.assume_pkce === true}
          onChange={(isChecked) => updateOAuth({ assume_pkce: isChecked || undefined })}
        />
        <KeyValueInput
          legend="Added to the sign-in page’s address"
          itemNoun="parameter"
          initial={oauth?.params ?? {}}
          onChange={(params) => updateOAuth({ params: Object.keys(params).length > 0 ? params : undefined })}
        />
      </Collapsible>
    </Collapsible>
  );
}
