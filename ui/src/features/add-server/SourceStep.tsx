import { useMutation } from "@tanstack/react-query";
import { FileUp, Import, PencilLine } from "lucide-react";
import { useRef } from "react";
import { pickFile } from "@/api/client";
import type { ServerDraft } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { TextArea } from "@/components/Input";
import { Catalog } from "@/features/catalog/Catalog";
import { useOpenRequestHandler } from "./openRequests";
import { getStepForFile, getStepForText, isSearchText, type WizardStep } from "./wizardSteps";

const EMPTY_DRAFT: ServerDraft = {
  name: "",
  layer: "user",
  target: { kind: "local", command: "", args: [], env: {}, cwd: null },
  options: {},
};

type Props = {
  text: string;
  /** True once the user has opened the catalog, which permits requests to the registry. */
  catalogOpen: boolean;
  onChange: (text: string) => void;
  onOpenCatalog: () => void;
  onNext: (next: WizardStep) => void;
};

/** The wizard's first step: one input that accepts a command, URL, config snippet or search text. */
export function SourceStep({ text, catalogOpen, onChange, onOpenCatalog, onNext }: Props) {
  const scope = useScope();
  const results = useRef<HTMLDivElement>(null);
  const sourceInput = useRef<HTMLTextAreaElement>(null);
  const draftFromCommand = useCommandMutation("draft_server");
  const filePicker = useMutation({ mutationFn: pickFile });
  const parseSource = useMutation({
    mutationFn: (input: { text: string; fromLink: boolean }) =>
      getStepForText(input.text, input.fromLink, scope),
  });
  const submit = (text: string, fromLink = false) => {
    if (!text.trim()) return;
    parseSource.mutate({ text, fromLink }, { onSuccess: (next) => (next ? onNext(next) : onOpenCatalog()) });
  };
  const openFile = (path: string | null) => {
    if (path !== null) onNext(getStepForFile(path));
  };
  useOpenRequestHandler(!parseSource.isPending, (request) => {
    if (request.kind === "file") {
      openFile(request.path);
    } else {
      onChange(request.url);
      submit(request.url, true);
    }
  });
  const isSearch = isSearchText(text);

  return (
    <DialogForm
      onSubmit={() => submit(text)}
      actions={
        <>
          <div className="-ms-2 me-auto flex">
            <Button
              variant="quiet"
              icon={PencilLine}
              onClick={() => onNext({ kind: "draft", draft: EMPTY_DRAFT })}
            >
              Set up by hand
            </Button>
            <Button
              variant="quiet"
              icon={FileUp}
              onClick={() => filePicker.mutate(undefined, { onSuccess: openFile })}
            >
              Open a file
            </Button>
            <Button
              variant="quiet"
              icon={Import}
              onClick={() => onNext({ kind: "import", source: { kind: "clients" } })}
            >
              From clients
            </Button>
          </div>
          <Button type="submit" variant="primary" busy={parseSource.isPending} disabled={!text.trim()}>
            Continue
          </Button>
        </>
      }
    >
      <Field
        label="Paste or search"
        hint="Or drop a bundle or a config file here. Nothing runs until you have seen the exact command."
        error={(parseSource.error ?? filePicker.error ?? draftFromCommand.error)?.message}
      >
        {(control) => (
          <TextArea
            {...control}
            ref={sourceInput}
            autoFocus
            data-autofocus
            rows={isSearch ? 1 : 4}
            className="py-2 mono"
            placeholder="A command, a URL, a snippet from a README, or a name"
            value={text}
            onChange={(next) => {
              for (const mutation of [parseSource, filePicker, draftFromCommand]) mutation.reset();
              onChange(next);
            }}
            onKeyDown={(event) => {
              if (event.shiftKey || event.nativeEvent.isComposing) return;
              if (event.key === "Enter") submit(text);
              else if (event.key === "ArrowDown" && isSearch)
                results.current?.querySelector("button")?.focus();
              else return;
              event.preventDefault();
            }}
          />
        )}
      </Field>
      <div ref={results} hidden={!isSearch}>
        <Catalog
          searchText={isSearch ? text : ""}
          open={catalogOpen}
          onOpen={() => {
            onOpenCatalog();
            sourceInput.current?.focus();
          }}
          onPick={(entry) => onNext({ kind: "form", origin: { kind: "catalog", entry } })}
          onUseAsCommand={() =>
            draftFromCommand.mutate(
              { line: text },
              { onSuccess: (draft) => onNext({ kind: "draft", draft }) },
            )
          }
        />
      </div>
    </DialogForm>
  );
}
