import { useEffect, useState } from "react";
import type { ClientSummary } from "@/api/generated";
import { Page } from "@/components/Page";
import { StepIndicator } from "@/components/StepIndicator";
import { ClientsStage } from "./ClientsStage";
import { FirstCallStage } from "./FirstCallStage";
import { markFirstRunSeen } from "./seenFlag";
import { ServersStage } from "./ServersStage";

const STEPS = ["Servers", "Clients", "First call"];

export function FirstRun() {
  const [imported, setImported] = useState(false);
  /** The clients that the first call is expected from, and the timestamp to search from. */
  const [expectedCall, setExpectedCall] = useState<{ clients: ClientSummary[]; since: number } | null>(null);
  useEffect(markFirstRunSeen, []);
  let stepIndex = 0;
  let stage = <ServersStage onNext={() => setImported(true)} />;
  if (expectedCall) {
    stepIndex = 2;
    stage = <FirstCallStage {...expectedCall} />;
  } else if (imported) {
    stepIndex = 1;
    stage = <ClientsStage onNext={(clients, since) => setExpectedCall({ clients, since })} />;
  }

  return (
    <Page title="Welcome to Postern" actions={<StepIndicator steps={STEPS} currentIndex={stepIndex} />}>
      {stage}
    </Page>
  );
}
