import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "./Button";
import { FieldError } from "./Form";
import { Input, MaskedInput } from "./Input";

type Pair = { key: number; name: string; value: string; isNew?: boolean };
type Props = {
  legend: string;
  itemNoun: string;
  initial: Partial<Record<string, string>>;
  error?: string | undefined;
  onChange: (pairs: Record<string, string>) => void;
};

/** Edits name-value pairs, with masked values. Rows are local state, so that they can be incomplete. */
export function KeyValueInput({ legend, itemNoun, initial, error, onChange }: Props) {
  const [pairs, setPairs] = useState(() =>
    Object.entries(initial).map(([name, value = ""], key): Pair => ({ key, name, value })),
  );
  const updatePairs = (next: Pair[]) => {
    setPairs(next);
    onChange(
      Object.fromEntries(
        next.filter((pair) => pair.name || pair.value).map((pair) => [pair.name.trim(), pair.value]),
      ),
    );
  };
  const editPair = (pair: Pair, patch: Partial<Pair>) =>
    updatePairs(pairs.map((item) => (item === pair ? { ...pair, ...patch } : item)));
  const addPair = () =>
    updatePairs([...pairs, { key: (pairs.at(-1)?.key ?? 0) + 1, name: "", value: "", isNew: true }]);

  return (
    <div role="group" aria-label={legend} className="flex min-w-0 flex-col items-start gap-1.5">
      <p className="text-sm font-medium">{legend}</p>
      {pairs.map((pair, index) => (
        <div key={pair.key} className="grid w-full grid-cols-[2fr_3fr_auto] items-center gap-1.5">
          <Input
            aria-label={`Name of ${itemNoun} ${index + 1}`}
            placeholder="Name"
            className="mono"
            autoFocus={pair.isNew}
            value={pair.name}
            onChange={(name) => editPair(pair, { name })}
          />
          <MaskedInput
            aria-label={`Value of ${itemNoun} ${index + 1}`}
            placeholder="Value"
            value={pair.value}
            onChange={(value) => editPair(pair, { value })}
          />
          <IconButton
            icon={X}
            label={`Remove ${itemNoun} ${index + 1}`}
            onClick={() => updatePairs(pairs.filter((candidate) => candidate !== pair))}
          />
        </div>
      ))}
      {error && <FieldError>{error}</FieldError>}
      <Button small icon={Plus} onClick={addPair}>
        Add {itemNoun}
      </Button>
    </div>
  );
}
