import { useState, type ComponentProps } from "react";
import { TextArea } from "./Input";

type Props = Omit<ComponentProps<typeof TextArea>, "value" | "onChange"> & {
  initial: string[];
  onChange: (lines: string[]) => void;
};

/**
 * Edits a string array, one item per line. The raw text is local state, so that blank lines can be typed.
 */
export function LinesInput({ initial, onChange, ...rest }: Props) {
  const [text, setText] = useState(initial.join("\n"));
  const handleChange = (next: string) => {
    setText(next);
    onChange(next.split("\n").filter(Boolean));
  };
  return <TextArea className="mono" value={text} onChange={handleChange} {...rest} />;
}
