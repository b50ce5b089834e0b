import { useState } from "react";
import { Dialog } from "@/components/Dialog";
import { StepIndicator } from "@/components/StepIndicator";
import { EMPTY_ANSWERS, FormStep } from "@/features/catalog/FormStep";
import { ImportSteps } from "@/features/import/ImportSteps";
import { SignInStep } from "@/features/sign-in/SignInStep";
import { ConfigureStep } from "./ConfigureStep";
import { ConnectedStep } from "./ConnectedStep";
import { ConnectingStep } from "./ConnectingStep";
import { KeepServerDialog } from "./KeepServerDialog";
import { SourceStep } from "./SourceStep";
import { useServerSetup } from "./useServerSetup";
import type { WizardStep } from "./wizardSteps";

const STEPS = ["Server", "Configure", "Connect"];

export function AddServer({ catalog = false, onClose }: { catalog?: boolean; onClose: () => void }) {
  const setup = useServerSetup();
  const [text, setText] = useState("");
  const [catalogOpen, setCatalogOpen] = useState(catalog);
  /** The steps entered after the source step. The last one is displayed. */
  const [stepHistory, setStepHistory] = useState<WizardStep[]>([]);
  const [answers, setAnswers] = useState(EMPTY_ANSWERS);
  const [imported, setImported] = useState(false);
  const [isConfirmingClose, setIsConfirmingClose] = useState(false);
  const { savedName, connect, signingIn } = setup;
  const currentStep = stepHistory.at(-1);
  const previousSteps = stepHistory.slice(0, -1);

  const goBack = () => {
    setup.reset();
    setStepHistory(previousSteps);
  };
  const handleClose = () => {
    if (signingIn) setup.cancelSignIn();
    if (savedName === null || connect.isSuccess) onClose();
    else setIsConfirmingClose(true);
  };

  const renderStep = () => {
    if (!currentStep) {
      return (
        <SourceStep
          text={text}
          catalogOpen={catalogOpen}
          onChange={setText}
          onOpenCatalog={() => setCatalogOpen(true)}
          onNext={(next) => {
            setAnswers(EMPTY_ANSWERS);
            setStepHistory([next]);
          }}
        />
      );
    }
    if (currentStep.kind === "import") {
      return (
        <ImportSteps
          source={currentStep.source}
          onBack={goBack}
          onImported={() => setImported(true)}
          onDone={onClose}
        />
      );
    }
    if (currentStep.kind === "form") {
      return (
        <FormStep
          origin={currentStep.origin}
          answers={answers}
          onChange={setAnswers}
          onBack={goBack}
          onDraft={(draft) => setStepHistory([currentStep, { kind: "draft", draft }])}
        />
      );
    }
    const { name } = currentStep.draft;
    if (signingIn)
      return <SignInStep name={name} onSignedIn={setup.onSignedIn} onCancel={setup.cancelSignIn} />;
    if (connect.isPending) return <ConnectingStep name={name} onCancel={connect.cancel} />;
    if (connect.isSuccess) return <ConnectedStep details={connect.data} onDone={onClose} />;
    return (
      <ConfigureStep
        draftStep={currentStep}
        failure={setup.failure}
        saving={setup.saving}
        onChange={(draft) => setStepHistory([...previousSteps, { ...currentStep, draft }])}
        onBack={goBack}
        onSubmit={() => setup.submit(currentStep.draft)}
      />
    );
  };
  const isLastStep = imported || signingIn || connect.isPending || connect.isSuccess;
  let stepIndex = 0;
  if (currentStep) stepIndex = isLastStep ? 2 : 1;

  return (
    <>
      <Dialog
        wide
        label="Add server"
        headerExtra={<StepIndicator steps={STEPS} currentIndex={stepIndex} />}
        onClose={handleClose}
      >
        {renderStep()}
      </Dialog>
      {isConfirmingClose && savedName !== null && !connect.isSuccess && (
        <KeepServerDialog name={savedName} onCancel={() => setIsConfirmingClose(false)} onDone={onClose} />
      )}
    </>
  );
}
