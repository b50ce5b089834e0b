import type { ProfileChange } from "@/api/generated";
import { RowList } from "@/components/RowList";
import { ServiceMessage } from "@/components/Text";
import { formatNumber } from "@/lib/format";
import { LEVELS } from "./levels";
import { useProfilePreview } from "./preview";
import { RuleSentence } from "./RuleSentence";
import { EMPTY_SPEC } from "./spec";

const MAX_LISTED_CHANGES = 200;

/** Lists profile changes (levels, rules, hosts and groups), each as a sentence. */
export function ChangeList({ changes }: { changes: ProfileChange[] }) {
  const visibleChanges = changes.slice(0, MAX_LISTED_CHANGES);
  const rules = visibleChanges.flatMap((change) => (change.kind === "add-rule" ? [change.rule] : []));
  // The service generates each rule's sentence, which does not depend on the profile.
  const preview = useProfilePreview({ name: "default", layer: "user", spec: { ...EMPTY_SPEC, rules } });

  const renderChange = (change: ProfileChange) => {
    if (change.kind === "grant-host")
      return <ServiceMessage>{`Let tools go to \`${change.host}\``}</ServiceMessage>;
    if (change.kind === "add-group")
      return <ServiceMessage>{`Offer the built-in \`${change.group}\` tools`}</ServiceMessage>;
    if (change.kind === "add-rule") {
      const sentence = preview.isPlaceholderData
        ? ""
        : preview.data?.rules[rules.indexOf(change.rule)]?.sentence;
      return <RuleSentence rule={change.rule} sentence={sentence} />;
    }
    const { id, level } = change;
    if (level === "ask-writes" || level === "deny-writes")
      return <ServiceMessage>{`${LEVELS[level].description} of \`${id}\``}</ServiceMessage>;
    return <RuleSentence rule={{ tool: id, then: level, when: [] }} />;
  };
  return (
    <RowList label="Permissions">
      {visibleChanges.map((change, index) => (
        <li key={index} className="px-3 py-2 wrap-anywhere">
          {renderChange(change)}
        </li>
      ))}
      {changes.length > MAX_LISTED_CHANGES && (
        <li className="px-3 py-2 text-muted">and {formatNumber(changes.length - MAX_LISTED_CHANGES)} more</li>
      )}
    </RowList>
  );
}
