import { useMemo } from "react";
import type { ProfileDraft, ProfileTree, ServerNode } from "@/api/generated";
import { useCommandQuery, useLiveCommandQuery } from "@/api/queries";
import { Combobox } from "@/components/Combobox";
import { Field, FieldError } from "@/components/Form";
import { TextArea } from "@/components/Input";
import { ScrollColumn } from "@/components/Page";
import { SegmentedControl } from "@/components/SegmentedControl";
import { ServiceMessage } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { type FieldValues, fromJson, getSchemaFields, toJson } from "@/features/calls/schema";
import { SchemaInput } from "@/features/calls/SchemaInput";
import { formatJson } from "@/lib/json";

/** The call being tested. `rawJson` is the text of the JSON editor, or null in form mode. */
export type TestCall = { id: string; values: FieldValues; rawJson: string | null };

type Props = { draft: ProfileDraft; testCall: TestCall; onChange: (testCall: TestCall) => void };

export function TestTab({ tree, ...props }: Props & { tree: ProfileTree }) {
  const { testCall, onChange } = props;
  const suggestions = useMemo(
    () => tree.servers.flatMap(({ tools }) => tools.map(({ id, summary }) => ({ value: id, note: summary }))),
    [tree],
  );
  const server = tree.servers.find(({ tools }) => tools.some(({ id }) => id === testCall.id));
  return (
    <ScrollColumn>
      <div className="flex flex-col gap-4">
        <Field
          label="Tool"
          hint="See what this profile would decide, unsaved changes included. Nothing is called."
        >
          {(control) => (
            <Combobox
              {...control}
              placeholder="Pick a tool"
              suggestions={suggestions}
              value={testCall.id}
              onChange={(id) => onChange({ id, values: new Map(), rawJson: null })}
            />
          )}
        </Field>
        {server && <TestCallForm key={testCall.id} server={server} {...props} />}
      </div>
    </ScrollColumn>
  );
}

function TestCallForm({ server, draft, testCall, onChange }: Props & { server: ServerNode }) {
  const { id, values } = testCall;
  const details = useCommandQuery("describe_server", { name: server.name, connect: false });
  const fields = getSchemaFields(details.data?.tools.find((tool) => tool.id === id)?.input_schema ?? {});
  const { json, errors } = toJson(fields, values);
  const rawJson = testCall.rawJson ?? (fields.length === 0 ? "{}" : null);
  const decision = useLiveCommandQuery("check_draft", { draft, id, arguments: rawJson ?? json });
  const parsedValues = fields.length > 0 ? fromJson(fields, rawJson ?? json) : undefined;

  return (
    <>
      <div
        role="status"
        aria-label="Decision"
        className="sticky top-2 z-10 flex min-h-10.5 gap-2.5 rounded-lg border bg-sunken px-3 py-2.5"
      >
        {decision.error ? (
          <FieldError>{decision.error.message}</FieldError>
        ) : (
          decision.data && (
            <>
              <VerdictBadge verdict={decision.data.decision} />
              <p className="min-w-0 wrap-anywhere">
                <ServiceMessage>{decision.data.reason}</ServiceMessage>
              </p>
            </>
          )
        )}
      </div>
      <div className="flex items-center justify-between">
        <h3 className="font-semibold">Arguments</h3>
        <SegmentedControl
          small
          label="Enter the arguments as"
          value={rawJson === null ? "form" : "json"}
          options={[
            {
              value: "form",
              label: "Form",
              disabledReason: parsedValues ? undefined : "A form cannot hold this",
            },
            { value: "json", label: "JSON" },
          ]}
          onChange={(mode) =>
            onChange({
              id,
              values: parsedValues ?? values,
              rawJson: mode === "json" ? formatJson(json) : null,
            })
          }
        />
      </div>
      {rawJson === null
        ? fields.map((field) => (
            <SchemaInput
              key={field.name}
              field={field}
              value={values.get(field.name) ?? ""}
              error={errors.get(field.name)}
              onChange={(value) => onChange({ ...testCall, values: new Map(values).set(field.name, value) })}
            />
          ))
        : !details.isPending && (
            <TextArea
              aria-label="Arguments"
              rows={4}
              className="mono"
              value={rawJson}
              onChange={(text) => onChange({ ...testCall, rawJson: text })}
            />
          )}
    </>
  );
}
