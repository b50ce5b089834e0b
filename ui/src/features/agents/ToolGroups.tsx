import { useCommandQuery } from "@/api/queries";
import { Checkbox } from "@/components/Checkbox";
import { ServiceMessage } from "@/components/Text";

type Props = {
  /** Null or undefined selects all groups. */
  selectedGroups: string[] | null | undefined;
  onChange: (selectedGroups: string[] | null) => void;
};

export function ToolGroups({ selectedGroups, onChange }: Props) {
  const groups = useCommandQuery("list_agents", {}).data?.groups ?? [];
  const isSelected = (name: string) => selectedGroups?.includes(name) ?? true;
  const toggle = (name: string, isChecked: boolean) => {
    const next = groups
      .map((group) => group.name)
      .filter((groupName) => (groupName === name ? isChecked : isSelected(groupName)));
    onChange(next.length === groups.length ? null : next);
  };
  return (
    <div role="group" aria-label="Postern’s own tools" className="text-sm">
      <p className="mb-0.5 font-medium">Postern’s own tools</p>
      {groups.map(({ name, summary }) => (
        <label key={name} className="-ms-1 flex items-start gap-1">
          <Checkbox
            label={name}
            checked={isSelected(name)}
            onChange={(isChecked) => toggle(name, isChecked)}
          />
          <span className="w-20 shrink-0 py-0.75 mono">{name}</span>
          <span className="py-0.75 text-muted">
            <ServiceMessage>{summary}</ServiceMessage>
          </span>
        </label>
      ))}
    </div>
  );
}
