/** A `ref` callback that scrolls its element into view on mount. */
export function scrollIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest" });
}
