import { useId, type ComponentProps } from "react";

type Props = Omit<ComponentProps<"button">, "onChange"> & {
  checked: boolean;
  onChange: (checked: boolean) => void;
};

export function Switch({ checked, onChange, ...rest }: Props) {
  return (
    <button
      type="button"
      role="switch"
      aria-checked={checked}
      className="group/switch relative flex h-6 shrink-0 items-center rounded-md"
      onClick={() => onChange(!checked)}
      {...rest}
    >
      <span className="flex h-4 w-7 rounded-full bg-control p-0.5 transition-colors group-aria-checked/switch:bg-accent">
        <span className="size-3 rounded-full bg-on-accent transition-transform group-aria-checked/switch:translate-x-3" />
      </span>
    </button>
  );
}

export function SwitchField({ label, hint, ...rest }: Props & { label: string; hint: string }) {
  const id = useId();
  return (
    <div className="flex items-center justify-between gap-6">
      <div className="text-sm">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        <p id={`${id}-hint`} className="text-muted">
          {hint}
        </p>
      </div>
      <Switch id={id} aria-describedby={`${id}-hint`} {...rest} />
    </div>
  );
}
