import { TriangleAlert } from "lucide-react";
import { useId, type ComponentProps, type ReactNode } from "react";
import { scrollIntoView } from "@/lib/scroll";
import { ServiceMessage } from "./Text";

export function Form({
  onSubmit,
  ...rest
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      {...rest}
    />
  );
}

export type ControlProps = { id: string; "aria-describedby": string | undefined; "aria-invalid": boolean };

type FieldProps = {
  label: ReactNode;
  /** Shown next to the label: a type name, or "optional". */
  note?: string;
  hint?: ReactNode;
  error?: string | undefined;
  children: (control: ControlProps) => ReactNode;
};

/** Associates a control with its label, hint and error through ARIA attributes. */
export function Field({ label, note, hint, error, children }: FieldProps) {
  const id = useId();
  const helpId = error || hint ? `${id}-help` : undefined;
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <div className="flex items-baseline gap-2 text-sm">
        <label htmlFor={id} className="min-w-0 font-medium wrap-anywhere">
          {label}
        </label>
        {note && <span className="shrink-0 text-muted">{note}</span>}
      </div>
      {children({ id, "aria-describedby": helpId, "aria-invalid": Boolean(error) })}
      {helpId && (
        <div id={helpId} className="text-sm wrap-anywhere text-muted">
          {error ? <FieldError>{error}</FieldError> : hint}
        </div>
      )}
    </div>
  );
}

export function FieldError({ children }: { children: string }) {
  return (
    <p role="alert" ref={scrollIntoView} className="flex scroll-my-16 gap-1.5 text-sm font-medium text-ink">
      <TriangleAlert className="mt-0.5" />
      <span className="min-w-0 wrap-anywhere">
        <ServiceMessage>{children}</ServiceMessage>
      </span>
    </p>
  );
}
