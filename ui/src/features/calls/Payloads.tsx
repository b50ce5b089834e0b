import type { ReactNode } from "react";
import type { CallRecord, Payload } from "@/api/generated";
import { JsonBlock } from "@/components/CodeBlock";
import { Notice } from "@/components/Notice";
import { Subsection } from "@/components/Page";
import { formatBytes } from "@/lib/format";
import { ResultView } from "./ResultView";

type Props = { record: CallRecord; afterArguments?: ReactNode };

/** Shows the arguments and the result of a recorded call. */
export function Payloads({ record: { arguments: callArguments, result }, afterArguments }: Props) {
  return (
    <>
      {callArguments ? (
        <Subsection title="Arguments" actions={<TruncationNote payload={callArguments} />}>
          <JsonBlock label="Arguments">{callArguments.text}</JsonBlock>
        </Subsection>
      ) : (
        <Notice>
          Arguments and results are not recorded if a call names a sensitive path, or if its server is set not
          to record them.
        </Notice>
      )}
      {afterArguments}
      {result && <ResultView json={result.text} status={<TruncationNote payload={result} />} />}
    </>
  );
}

function TruncationNote({ payload }: { payload: Payload }) {
  return (
    payload.cut && (
      <span className="text-sm text-muted">Only the start of {formatBytes(payload.size)} was kept</span>
    )
  );
}
