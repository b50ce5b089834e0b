import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { classNames } from "@/lib/classNames";

const VARIANT_CLASSES = {
  primary: "bg-accent text-on-accent shadow-control enabled:hover:bg-accent-hover",
  plain: "border border-edge bg-raised text-ink shadow-control enabled:hover:bg-hover",
  allow: "border border-allow bg-allow-soft text-allow shadow-control enabled:hover:bg-raised",
  ask: "border border-ask bg-ask-soft text-ask shadow-control enabled:hover:bg-raised",
  deny: "border border-deny bg-deny-soft text-deny shadow-control enabled:hover:bg-raised",
  quiet: "text-muted enabled:hover:bg-pressed enabled:hover:text-ink",
};
const BASE_CLASSES =
  "inline-flex shrink-0 items-center justify-center rounded-md transition disabled:opacity-50 disabled:delay-150";

type Props = ComponentProps<"button"> & {
  variant?: keyof typeof VARIANT_CLASSES;
  icon?: LucideIcon;
  small?: boolean;
  busy?: boolean;
};

export function Button({
  variant = "plain",
  icon: Icon,
  small,
  busy,
  className,
  children,
  onClick,
  ...rest
}: Props) {
  return (
    <button
      type="button"
      // Use `aria-disabled`, because a `disabled` button loses focus.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      className={classNames(
        BASE_CLASSES,
        "gap-1.5 font-medium whitespace-nowrap",
        small ? "h-6 px-2 text-sm" : "h-7 px-2.5",
        VARIANT_CLASSES[variant],
        className,
      )}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  className,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={classNames(BASE_CLASSES, VARIANT_CLASSES.quiet, "size-6", className)}
      {...rest}
    >
      <Icon />
    </button>
  );
}
