import { Play } from "lucide-react";
import { useState } from "react";
import { useStreamingCommand } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Field, Form } from "@/components/Form";
import { TextArea } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { Subsection } from "@/components/Page";
import { SegmentedControl } from "@/components/SegmentedControl";
import { InlineApproval } from "@/features/approvals/InlineApproval";
import { formatJson } from "@/lib/json";
import { scrollIntoView } from "@/lib/scroll";
import { OutcomeLabel } from "./OutcomeLabel";
import { ResultView } from "./ResultView";
import { type FieldValues, fromJson, type SchemaField, toJson } from "./schema";
import { SchemaInput } from "./SchemaInput";

type Props = { id: string; submitLabel: string; fields: SchemaField[]; initial?: FieldValues };

/** Sends one call through the gateway, with arguments from a form or raw JSON, and shows the result. */
export function CallForm({ id, submitLabel, fields, initial = new Map() }: Props) {
  const call = useStreamingCommand("call");
  const [values, setValues] = useState(initial);
  /** The text of the JSON editor, or null in form mode. */
  const [rawJson, setRawJson] = useState<string | null>(null);
  const [showsErrors, setShowsErrors] = useState(false);
  const [hasConversionError, setHasConversionError] = useState(false);
  const { json, errors } = toJson(fields, values);

  const switchMode = (mode: "form" | "json") => {
    if (mode === "json") {
      if (errors.size > 0) setShowsErrors(true);
      else setRawJson(formatJson(json));
      return;
    }
    const parsedValues = fromJson(fields, rawJson?.trim() || "{}");
    setHasConversionError(!parsedValues);
    if (!parsedValues) return;
    setValues(parsedValues);
    setRawJson(null);
  };
  const submit = () => {
    setShowsErrors(true);
    if (!call.isPending && errors.size === 0) call.mutate({ id, arguments: rawJson ?? json });
  };

  const argumentsError =
    rawJson !== null && call.error?.field === "arguments" ? call.error.message : undefined;
  const failure =
    call.data?.failure ?? (argumentsError || call.error?.code === "cancelled" ? null : call.error);
  const modeSelector = (
    <SegmentedControl
      small
      label="Enter the arguments as"
      value={rawJson === null ? "form" : "json"}
      options={[
        { value: "form", label: "Form" },
        { value: "json", label: "JSON" },
      ]}
      onChange={switchMode}
    />
  );

  return (
    <>
      <Subsection title="Try it" actions={modeSelector}>
        <Form className="flex flex-col gap-3" onSubmit={submit}>
          {rawJson === null ? (
            fields.map((field) => (
              <SchemaInput
                key={field.name}
                field={field}
                value={values.get(field.name) ?? ""}
                error={showsErrors ? errors.get(field.name) : undefined}
                onChange={(value) => setValues(new Map(values).set(field.name, value))}
              />
            ))
          ) : (
            <Field
              label="Arguments"
              error={hasConversionError ? "The form cannot hold this, so it stays as JSON." : argumentsError}
            >
              {(control) => (
                <TextArea
                  {...control}
                  rows={4}
                  className="mono"
                  value={rawJson}
                  onChange={(text) => {
                    setHasConversionError(false);
                    setRawJson(text);
                  }}
                />
              )}
            </Field>
          )}
          <div className="flex items-center gap-2.5">
            <Button type="submit" variant="primary" icon={Play} busy={call.isPending}>
              {submitLabel}
            </Button>
            {call.isPending ? (
              <>
                <Button className="appear-late" onClick={call.cancel}>
                  Cancel
                </Button>
                {call.approvalId && (
                  <p role="status" className="text-sm font-medium text-ask">
                    Waiting for your approval.
                  </p>
                )}
              </>
            ) : (
              <p className="text-sm text-muted">
                {call.error?.code === "cancelled"
                  ? "Cancelled."
                  : "A real call, checked and recorded like any other."}
              </p>
            )}
          </div>
        </Form>
      </Subsection>
      {call.isPending && call.approvalId && <InlineApproval id={call.approvalId} />}
      {failure ? (
        <ErrorNotice title="The call failed" error={failure} onFixed={call.reset} />
      ) : (
        call.data && (
          <ResultView
            json={call.data.result}
            status={
              <div role="status" ref={scrollIntoView} className="scroll-mb-32">
                <OutcomeLabel outcome={call.data.outcome} />
              </div>
            }
          />
        )
      )}
    </>
  );
}
