import { ChevronRight } from "lucide-react";

export function StepIndicator({ steps, currentIndex }: { steps: string[]; currentIndex: number }) {
  return (
    <ol aria-label="Steps" className="flex gap-1.5 text-sm text-muted">
      {steps.map((step, index) => (
        <li
          key={step}
          aria-current={index === currentIndex ? "step" : undefined}
          className="flex items-center gap-1.5 aria-[current]:font-medium aria-[current]:text-accent-ink"
        >
          {index > 0 && <ChevronRight className="size-3 text-control" />}
          {step}
        </li>
      ))}
    </ol>
  );
}
