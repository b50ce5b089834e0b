// Arrow key navigation for a `VirtualList`, which can have hundreds of tab stops.

import type { KeyboardEvent } from "react";

const CONTROL_SELECTOR = "button:enabled, [role=radiogroup]";

const getControls = (row: Element) => [...row.querySelectorAll<HTMLElement>(CONTROL_SELECTOR)];

function focusControl(control: HTMLElement | undefined) {
  const radio = control?.querySelector<HTMLElement>(":checked") ?? control?.querySelector("input");
  (radio ?? control)?.focus();
}

/** On ArrowUp or ArrowDown, focuses the corresponding control in the nearest row that has controls. */
export function moveFocusBetweenRows(event: KeyboardEvent) {
  const { key, target } = event;
  if ((key !== "ArrowUp" && key !== "ArrowDown") || !(target instanceof Element)) return;
  const control = target.closest<HTMLElement>(CONTROL_SELECTOR);
  const currentRow = target.closest("[data-index]");
  if (!control || !currentRow) return;
  event.preventDefault();
  const getAdjacentRow = (row: Element) =>
    key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling;
  let row = getAdjacentRow(currentRow);
  while (row && getControls(row).length === 0) row = getAdjacentRow(row);
  if (!row) return;
  const currentControls = getControls(currentRow);
  const targetControls = getControls(row);
  // Rows share their first and last controls, so every control but the first is matched from the end.
  const index = currentControls.indexOf(control);
  focusControl(
    index === 0
      ? targetControls[0]
      : (targetControls.at(index - currentControls.length) ?? targetControls[0]),
  );
}

/** Focuses the first list that follows `filterInput` in the document. */
export function focusListAfter(filterInput: HTMLElement) {
  const list = [...document.querySelectorAll<HTMLElement>("[data-list]")].find(
    (candidate) => filterInput.compareDocumentPosition(candidate) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  if (list?.hasAttribute("tabindex")) list.focus();
  else if (list) focusControl(getControls(list)[0]);
}
