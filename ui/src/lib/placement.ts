import { useLayoutEffect, useState } from "react";

type AnchorRect = { left: number; top: number; bottom: number };
/** A popup opens below its anchor if `minHeightBelow` pixels are free there, even with more space above. */
type PopupSize = { width: number; maxHeight: number; minHeightBelow: number };

const MARGIN = 8;
const GAP = 4;

const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(value, max));

/** Returns the CSS position of a popup: below `anchor`, or above it if there is too little space below. */
export function computePlacement(
  anchor: AnchorRect,
  size: PopupSize,
  windowWidth: number,
  windowHeight: number,
) {
  // The anchor may have scrolled out of the window.
  const top = clamp(anchor.bottom + GAP, MARGIN, windowHeight - MARGIN);
  const bottom = clamp(windowHeight - anchor.top + GAP, MARGIN, windowHeight - MARGIN);
  const spaceBelow = windowHeight - top - MARGIN;
  const spaceAbove = windowHeight - bottom - MARGIN;
  const opensBelow = spaceBelow >= size.minHeightBelow || spaceBelow >= spaceAbove;
  const width = Math.min(size.width, windowWidth - 2 * MARGIN);
  return {
    width,
    left: clamp(anchor.left, MARGIN, windowWidth - width - MARGIN),
    maxHeight: Math.min(size.maxHeight, opensBelow ? spaceBelow : spaceAbove),
    ...(opensBelow ? { top } : { bottom }),
  };
}

/**
 * Tracks `anchor` on scroll and resize. Keeps the last position once a virtual list has unmounted `anchor`.
 */
export function usePlacement(anchor: HTMLElement, size: PopupSize) {
  const [anchorRect, setAnchorRect] = useState<AnchorRect>(() => anchor.getBoundingClientRect());
  useLayoutEffect(() => {
    const updateAnchorRect = ({ type, target }: Event) => {
      if (type === "scroll" && target instanceof Node && !target.contains(anchor)) return;
      // Always store a new object to force a render, because the window size may have changed.
      setAnchorRect(({ left, top, bottom }) =>
        anchor.isConnected ? anchor.getBoundingClientRect() : { left, top, bottom },
      );
    };
    const controller = new AbortController();
    for (const type of ["resize", "scroll"])
      addEventListener(type, updateAnchorRect, { capture: true, signal: controller.signal });
    return () => controller.abort();
  }, [anchor]);
  return computePlacement(anchorRect, size, innerWidth, innerHeight);
}
