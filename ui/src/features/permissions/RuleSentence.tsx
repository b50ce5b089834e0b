import type { Rule } from "@/api/generated";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";

/** Shows the service's `sentence` for a rule, with the verdict and tool highlighted. */
export function RuleSentence({
  rule: { then, tool },
  sentence = "",
}: {
  rule: Rule;
  sentence?: string | undefined;
}) {
  return (
    <span className="flex min-w-0 gap-2.5 text-start">
      <VerdictBadge verdict={then} />
      <span className="min-w-0 wrap-anywhere">
        <span className="mono font-semibold">
          <UntrustedText>{tool}</UntrustedText>
        </span>
        <ServiceMessage>{sentence.slice(`${then} ${tool}`.length)}</ServiceMessage>
      </span>
    </span>
  );
}
