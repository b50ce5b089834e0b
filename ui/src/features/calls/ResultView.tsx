import { useMemo, useState, type ReactNode } from "react";
import { CodeBlock, JsonBlock } from "@/components/CodeBlock";
import { Subsection } from "@/components/Page";
import { SegmentedControl } from "@/components/SegmentedControl";
import { UntrustedText } from "@/components/Text";
import { parseContentBlocks } from "./content";

/** Shows a call's result, as content blocks or as raw JSON. */
export function ResultView({ json, status }: { json: string; status?: ReactNode }) {
  const blocks = useMemo(() => parseContentBlocks(json), [json]);
  const [view, setView] = useState<"content" | "json">("content");
  const viewSelector = (
    <SegmentedControl
      small
      label="Show the result as"
      value={view}
      options={[
        { value: "content", label: "Content" },
        { value: "json", label: "JSON" },
      ]}
      onChange={setView}
    />
  );
  return (
    <Subsection
      title="Result"
      actions={
        <>
          {status}
          {blocks.length > 0 && viewSelector}
        </>
      }
    >
      {view === "json" || blocks.length === 0 ? (
        <JsonBlock label="Result">{json}</JsonBlock>
      ) : (
        blocks.map((block, index) => (
          <div key={index} className="flex flex-col gap-1">
            {block.caption && (
              <p className="text-sm wrap-anywhere text-muted">
                <UntrustedText>{block.caption}</UntrustedText>
              </p>
            )}
            {block.kind === "text" ? (
              <CodeBlock label="Result">{block.text}</CodeBlock>
            ) : (
              <img
                src={block.source}
                alt="Returned by the server"
                className="max-h-80 self-start rounded-md border"
              />
            )}
          </div>
        ))
      )}
    </Subsection>
  );
}
