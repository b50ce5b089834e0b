import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { BIN_DIR, ROOT, waitUntil } from "../support/index.mjs";
import { findViolations, pretendDark } from "./looks.mjs";
import { startSession } from "./webdriver.mjs";

const DESKTOP = path.join(BIN_DIR, "postern-desktop");
const MOVED = "moved";
/** A person would paste more than this, and typing it costs a frame for each key. */
const MAX_TYPED_LENGTH = 20;
const MAIN = { title: "Postern", sizes: { usual: [1120, 740], small: [720, 480] } };
const APPROVAL = { title: "Postern: approval", sizes: { usual: [480, 600], small: [420, 420] } };

/** The rows of Activity that are calls. */
export const CALL = "[aria-label=Calls] [aria-selected]";

export const KEY = {
  control: "\uE009",
  enter: "\uE007",
  escape: "\uE00C",
  end: "\uE010",
  up: "\uE013",
  right: "\uE014",
  down: "\uE015",
  tab: "\uE004",
  shift: "\uE008",
  backspace: "\uE003",
};

/** Returns how to check one screen, as a subtest: the controls that lead to it, and a text that it shows. */
export const createScreenCheck = (t, window) => (name, controls, text, where) =>
  t.test(name, async () => {
    for (const control of controls) await window.click(control);
    await window.sees(text, where);
    await window.check(name);
  });

/** Opens the real window for this home. It closes with the home. */
export async function openWindow(home, { dark = false, small = false, heading = "Servers", env } = {}) {
  const session = await startSession(home, DESKTOP, {
    GTK_THEME: dark ? "Adwaita:dark" : "Adwaita",
    ...env,
    // With no graphics card, compositing is emulated and costs more than all else. Without it a screenshot can hang.
    ...(!process.env.POSTERN_SCREENSHOTS && { WEBKIT_DISABLE_COMPOSITING_MODE: "1" }),
  });
  const window = new Window(session);
  await window.sees(heading, "h1");
  await window.focus(MAIN.title);
  await window.until(() => window.run(() => document.hasFocus()), "the keyboard");
  if (small) await window.shrink();
  return window;
}

/** With POSTERN_SCREENSHOTS set, saves what `take` gives as base64. */
export async function savePicture(name, take) {
  if (!process.env.POSTERN_SCREENSHOTS) return;
  const folder = path.join(ROOT, "tests/screenshots");
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, `${name}.png`), await take(), "base64");
}

/** Runs in the page: the control with this name that a person could use now. Later ones lie on top. */
function findControl(name, selector) {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  const names = (element) => [
    element.ariaLabel,
    element.title,
    element.labels?.[0]?.innerText,
    element.innerText,
    element.innerText.split("\n")[0],
  ];
  const usable = [...top.querySelectorAll(selector)].filter(
    (element) => !element.disabled && element.checkVisibility(),
  );
  const found = usable.findLast((element) => names(element).some((text) => text?.trim() === name));
  // The driver does not scroll to what is half hidden.
  found?.scrollIntoView({ block: "nearest" });
  return found ?? null;
}

/**
 * Runs in the page. The driver clicks a point, and a notice that comes or goes can move the control away from it.
 * Such a click is stopped, and `window.aim.end()` tells of it.
 */
function aimAt(control) {
  let missed = false;
  const watch = (event) => {
    if (event.composedPath().includes(control)) return window.aim.end();
    missed = true;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.aim?.end();
  window.aim = { end: () => (removeEventListener("click", watch, true), missed) };
  addEventListener("click", watch, true);
}

/** Finds things by the words that a person sees, and waits for them to be there. */
class Window {
  #session;
  #current = MAIN;

  constructor(session) {
    this.#session = session;
  }

  /** Turns to the approval window while `work` runs. The window closes by itself after the last answer. */
  async inApproval(work) {
    const main = await this.#session.get("/window");
    const other = async () => (await this.#session.get("/window/handles")).find((handle) => handle !== main);
    await this.#session.post("/window", { handle: await waitUntil(other, "the approval window") });
    try {
      await this.sees("Approval needed", "h1");
      await this.focus(APPROVAL.title);
      this.#current = APPROVAL;
      await work();
    } finally {
      this.#current = MAIN;
      await this.#session.post("/window", { handle: main });
      await this.focus(MAIN.title);
    }
  }

  async reload() {
    await this.#session.post("/refresh");
    await this.sees(/^Servers$/, "h1");
    await this.until(() => this.run(() => !document.querySelector("[aria-label=Loading]")), "the page to load");
  }

  /** With no window manager, nothing else gives a window the keyboard. */
  focus(title) {
    return this.#session.xdotool("search", "--sync", "--onlyvisible", "--name", `^${title}$`, "windowfocus");
  }

  /** Answers the system's dialog that asks for a file or a folder. */
  async pick(title, file) {
    await this.focus(title);
    await this.#session.xdotool("key", "ctrl+a", "type", file);
    await this.#session.xdotool("key", "Return");
  }

  /** Opens a `postern://` link as a browser does, once the window has registered itself for those. */
  async follow(link) {
    const handlers = () => this.#session.spawn("gio", ["mime", "x-scheme-handler/postern"]);
    await waitUntil(async () => /^Default application.*postern/m.test((await handlers()).stdout), "the link handler");
    const { code, output } = await this.#session.spawn("gio", ["open", link]);
    assert.equal(code, 0, output);
  }

  /** Opens a file with Postern, which the window takes as it does a dropped one. */
  openFile(file) {
    return this.#session.spawn(DESKTOP, [file]);
  }

  /** Runs a function in the page. */
  run(script, ...args) {
    return this.#session.post("/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  /** Like `waitUntil`, but a failure tells what the window showed. */
  async until(probe, what) {
    try {
      return await waitUntil(probe, what);
    } catch (cause) {
      throw new Error(`${cause.message}\nThe window shows:\n${await this.text()}`, { cause });
    }
  }

  /** The text of each match, with white space collapsed. */
  texts(selector) {
    return this.run(
      (selector) =>
        [...document.querySelectorAll(selector)].map(({ innerText }) => innerText.replace(/\s+/g, " ").trim()),
      selector,
    );
  }

  async text(selector = "body") {
    return (await this.texts(selector)).join("\n");
  }

  sees(wanted, selector) {
    return this.until(async () => holds(await this.text(selector), wanted), `${wanted} in ${selector ?? "the window"}`);
  }

  seesNo(unwanted, selector) {
    return this.until(async () => !holds(await this.text(selector), unwanted), `${unwanted} to go`);
  }

  #withControl(name, selector, act) {
    return this.until(async () => {
      const element = await this.run(findControl, name, selector);
      if (!element) return false;
      try {
        return { value: await act(`/element/${Object.values(element)[0]}`, element) };
      } catch (error) {
        // It was drawn again, or moved, between finding and using it; or a toast lies over it for now.
        if (["stale element reference", "element click intercepted", MOVED].includes(error.code)) return false;
        throw error;
      }
    }, `the control "${name}"`).then(({ value }) => value);
  }

  click(name, selector = "button, summary, [role=option], [role=row][aria-selected], [type=radio]") {
    return this.#withControl(name, selector, async (route, control) => {
      // The approval window may be gone after a click, and cannot be asked.
      if (this.#current === APPROVAL) return this.#session.post(`${route}/click`);
      await this.run(aimAt, control);
      await this.#session.post(`${route}/click`);
      if (await this.run(() => window.aim?.end())) throw Object.assign(new Error("it moved"), { code: MOVED });
    });
  }

  /** Whether all of an element is on show: nothing covers or clips its top or its bottom. */
  shows(selector) {
    return this.run((selector) => {
      const element = [...document.querySelectorAll(selector)].findLast((each) => each.checkVisibility());
      const { left, width, top, bottom } = element.getBoundingClientRect();
      return [top + 1, bottom - 1].every((y) => element.contains(document.elementFromPoint(left + width / 2, y)));
    }, selector);
  }

  /** Waits until a button can be pressed. */
  armed(name) {
    return this.#withControl(name, "button", () => true);
  }

  /** Replaces what is in a field. */
  async fill(label, text) {
    const pasted = text.length > MAX_TYPED_LENGTH ? text.slice(0, -1).split("\n")[0] : "";
    await this.paste(label, pasted);
    const typed = { text: text.slice(pasted.length) };
    if (typed.text)
      await this.#withControl(label, "input, textarea", (field) => this.#session.post(`${field}/value`, typed));
    await this.until(async () => (await this.field(label)) === text, `"${label}" to hold what was typed`);
  }

  /** Replaces what is in a field at one stroke, so that no line end is taken for Enter. */
  async paste(label, text) {
    await this.click(label, "input, textarea");
    await this.run((text) => {
      document.activeElement.select();
      document.execCommand(text ? "insertText" : "delete", false, text);
    }, text);
  }

  async choose(label, value) {
    await this.until(
      () => this.run((value) => document.querySelector(`option[value='${value}']`) !== null, value),
      `the option "${value}"`,
    );
    await this.#withControl(label, "select", async (select) => {
      const option = await this.#session.post(`${select}/element`, {
        using: "css selector",
        value: `[value='${value}']`,
      });
      await this.#session.post(`/element/${Object.values(option)[0]}/click`);
    });
  }

  field(label, property = "value") {
    return this.#withControl(label, "input, textarea", (element) =>
      this.#session.get(`${element}/property/${property}`),
    );
  }

  /** Presses keys together. */
  press(...keys) {
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...keys.toReversed().map((value) => ({ type: "keyUp", value })),
    ];
    return this.#session.post("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  /** Opens a dialog by Ctrl and a letter. Keys sent to a window that has just opened can be lost. */
  async shortcut(letter) {
    await this.until(async () => {
      await this.press(KEY.control, letter);
      return this.run(() => document.querySelector("dialog[open]") !== null);
    }, `Ctrl+${letter} to open a dialog`);
  }

  async resize(width, height) {
    const { title } = this.#current;
    await this.#session.xdotool("search", "--onlyvisible", "--name", `^${title}$`, "windowsize", width, height);
    await this.until(async () => `${await this.#size()}` === `${[width, height]}`, "the new size");
    await this.#drawn();
  }

  /** Makes the window as small as it can be. */
  shrink() {
    return this.resize(...this.#current.sizes.small);
  }

  #size() {
    return this.run(() => [innerWidth, innerHeight]);
  }

  #drawn() {
    return this.run(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
  }

  /**
   * Asserts that axe finds nothing and that nothing sticks out sideways: at the smallest size, at the usual one, and
   * in the dark. With POSTERN_SCREENSHOTS set, also saves a picture of each.
   */
  async check(name) {
    const before = await this.#size();
    const { small, usual } = this.#current.sizes;
    const isAt = (size) => `${size}` === `${before}`;
    const judge = async (look, rules) => {
      const flaws = await findViolations(this, rules);
      await savePicture(`${look}-${name}`, () => this.#drawn().then(() => this.#session.get("/screenshot")));
      assert.deepEqual(flaws, [], `${name}, ${look}`);
    };
    if (!isAt(small)) await this.resize(...small);
    await judge("small");
    await this.resize(...usual);
    try {
      await judge("light");
      await this.run(pretendDark, true);
      await judge("dark", ["color-contrast", "link-in-text-block"]);
    } finally {
      await this.run(pretendDark, false);
      if (!isAt(usual)) await this.resize(...before);
    }
  }
}

const holds = (text, wanted) => (wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted));
