import { useEffect } from "react";
import { useStreamingCommand } from "@/api/mutations";
import { DiagnosticChecks } from "@/components/DiagnosticChecks";
import { ScrollColumn } from "@/components/Page";

export function Diagnose({ name, runOnMount }: { name: string; runOnMount: boolean }) {
  const diagnosis = useStreamingCommand("diagnose");
  const { mutate } = diagnosis;
  useEffect(() => {
    if (runOnMount) mutate({ name });
  }, [runOnMount, mutate, name]);
  return (
    <ScrollColumn>
      <DiagnosticChecks
        title="Diagnose"
        hint="Connects for real, one step at a time, and names what is in the way."
        mutation={diagnosis}
        onRun={() => mutate({ name })}
      />
    </ScrollColumn>
  );
}
