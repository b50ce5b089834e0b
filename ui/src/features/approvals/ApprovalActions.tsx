import { Ban, Check } from "lucide-react";
import { useId, useState } from "react";
import type { ApprovalAnswer, Offer } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { FieldError, Form } from "@/components/Form";
import { Input } from "@/components/Input";
import { ServiceMessage } from "@/components/Text";
import { useInputGuardElapsed } from "@/lib/useInputGuard";

type Props = {
  id: string;
  profile: string;
  missed: boolean;
  /** True if such a call always requires approval, so that a timed grant would have no effect. */
  asksEveryTime: boolean;
  /** Undefined until the call's arguments are displayed. The allow buttons are disabled until then. */
  offers: Offer[] | undefined;
};

export function ApprovalActions({ id, profile, missed, asksEveryTime, offers }: Props) {
  const answerMutation = useCommandMutation("answer_approval");
  const [note, setNote] = useState("");
  const [isChoosingOffer, setIsChoosingOffer] = useState(false);
  // Switching to or from the offers puts other buttons under the pointer, so it also restarts the guard.
  const canAllow =
    useInputGuardElapsed(JSON.stringify([id, Boolean(offers), isChoosingOffer])) && offers !== undefined;
  const submitAnswer = (answer: ApprovalAnswer) => {
    if (!answerMutation.isPending && !answerMutation.isSuccess) answerMutation.mutate({ id, answer });
  };

  return (
    <div className="flex shrink-0 flex-col gap-2 border-t bg-sunken px-4 py-3">
      {answerMutation.error && <FieldError>{answerMutation.error.message}</FieldError>}
      {isChoosingOffer && offers ? (
        <AlwaysAllowForm
          profile={profile}
          offers={offers}
          canAllow={canAllow}
          onAllow={(offer) => submitAnswer({ kind: "always", offer })}
          onBack={() => setIsChoosingOffer(false)}
        />
      ) : (
        <>
          <Form
            className="flex items-center gap-2"
            onSubmit={() => submitAnswer({ kind: "deny", note: note.trim() || null })}
          >
            {missed ? (
              <>
                <p className="flex-1 text-sm text-muted">
                  It was refused. Allowing it runs nothing until the client tries again.
                </p>
                <Button type="submit">Dismiss</Button>
              </>
            ) : (
              <>
                <Input
                  aria-label="Note to the agent"
                  placeholder="Tell the agent why not (optional)"
                  value={note}
                  onChange={setNote}
                />
                <Button type="submit" variant="deny" icon={Ban} className="w-28">
                  Deny
                </Button>
              </>
            )}
          </Form>
          <div className="flex flex-wrap gap-2">
            <Button
              className="flex-auto"
              title={
                offers?.length === 0 ? "No single change to the profile would allow this call" : undefined
              }
              disabled={!canAllow || offers.length === 0}
              onClick={() => setIsChoosingOffer(true)}
            >
              Always allow…
            </Button>
            <Button
              className="flex-auto"
              title={
                asksEveryTime
                  ? "A call like this asks every time"
                  : "This tool, for this client, profile and workspace. Another host or a sensitive path still asks"
              }
              disabled={!canAllow || asksEveryTime}
              onClick={() => submitAnswer({ kind: "hour" })}
            >
              Allow for an hour
            </Button>
            <Button
              variant="allow"
              icon={Check}
              className={missed ? "flex-auto" : "w-28"}
              disabled={!canAllow}
              onClick={() => submitAnswer({ kind: "once" })}
            >
              {missed ? "Allow this exact call if it is retried" : "Allow once"}
            </Button>
          </div>
        </>
      )}
    </div>
  );
}

type AlwaysAllowFormProps = {
  profile: string;
  offers: Offer[];
  canAllow: boolean;
  onAllow: (offer: Offer) => void;
  onBack: () => void;
};

function AlwaysAllowForm({ profile, offers, canAllow, onAllow, onBack }: AlwaysAllowFormProps) {
  const name = useId();
  // `offers` is sorted narrowest first.
  const [selectedLabel, setSelectedLabel] = useState(offers[0]?.label);
  const selectedOffer = offers.find((offer) => offer.label === selectedLabel);
  return (
    <>
      <p id={name} className="text-sm wrap-anywhere text-muted">
        <ServiceMessage>{`Always allow, in profile \`${profile}\`:`}</ServiceMessage>
      </p>
      <div
        role="radiogroup"
        aria-labelledby={name}
        className="max-h-[30vh] divide-y overflow-y-auto rounded-md border bg-raised"
      >
        {offers.map((offer, index) => (
          <label key={offer.label} className="flex gap-2.5 px-3 py-1.5 has-checked:bg-accent-soft">
            <input
              type="radio"
              name={name}
              className="mt-0.75 size-3.5 shrink-0 appearance-none rounded-full border border-control checked:border-4 checked:border-accent checked:bg-on-accent"
              autoFocus={index === 0}
              checked={offer === selectedOffer}
              onChange={() => setSelectedLabel(offer.label)}
            />
            <span className="min-w-0 wrap-anywhere">
              <ServiceMessage>{offer.label}</ServiceMessage>
            </span>
          </label>
        ))}
      </div>
      <div className="flex justify-between">
        <Button onClick={onBack}>Back</Button>
        <Button
          variant="allow"
          icon={Check}
          disabled={!canAllow || !selectedOffer}
          onClick={() => selectedOffer && onAllow(selectedOffer)}
        >
          Always allow
        </Button>
      </div>
    </>
  );
}
