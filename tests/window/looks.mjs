// What is asked of every screen.
import axe from "axe-core";

/** Runs in the page. The system's theme cannot change while a window is open, so the dark colours are turned on here. */
export function pretendDark(on) {
  const DARK = "(prefers-color-scheme: dark)";
  window.darkRules ??= [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule.media?.mediaText === DARK);
  if (window.darkRules.length === 0) throw new Error("no rule holds the dark colours");
  for (const { media } of window.darkRules) media.mediaText = on ? "all" : DARK;
  document.documentElement.style.colorScheme = on ? "dark" : "";
}

/** Runs in the page. */
async function flaws(rules) {
  // Colours are judged once they have settled, and the end of one transition can begin another.
  const moving = () => document.getAnimations().filter((each) => each instanceof CSSTransition);
  while (moving().length > 0) moving().forEach((each) => each.finish());

  const { violations } = await window.axe.run({ resultTypes: ["violations"], ...(rules && { runOnly: rules }) });
  const scrollsDown = (element) => getComputedStyle(element).overflowY === "auto" && !element.matches("textarea");
  const tooWide = [...document.querySelectorAll("main, main *, dialog, dialog *")]
    .filter((element) => element.matches("main, dialog") || scrollsDown(element))
    .filter((element) => element.scrollWidth > element.clientWidth);
  return [
    ...violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`),
    ),
    ...tooWide.map((element) => `too wide: ${element.cloneNode().outerHTML}`),
  ];
}

/** What axe finds, by all its rules or by these, and what sticks out sideways. */
export async function findViolations(window, rules = null) {
  if (!(await window.run(() => "axe" in window))) await window.run(`function () { ${axe.source} }`);
  return window.run(flaws, rules);
}
