import { expect, test } from "vitest";
import { computePlacement } from "./placement";

const SIZE = { width: 480, maxHeight: 440, minHeightBelow: 260 };
const placeAt = (left: number, top: number) =>
  computePlacement({ left, top, bottom: top + 24 }, SIZE, 720, 480);

test("a popup opens below the anchor, and above when there is no room", () => {
  expect(placeAt(100, 40)).toMatchObject({ left: 100, top: 68 });
  expect(placeAt(100, 400)).toMatchObject({ left: 100, bottom: 84 });
});

test("a popup stays inside the window wherever the anchor is", () => {
  for (let x = -100; x <= 820; x += 20) {
    for (let y = -100; y <= 580; y += 20) {
      const placement = placeAt(x, y);
      const edge = "top" in placement ? placement.top : placement.bottom;
      expect(
        Math.min(
          placement.left,
          edge,
          720 - placement.left - placement.width,
          480 - edge - placement.maxHeight,
        ),
      ).toBeGreaterThan(0);
      expect(placement.maxHeight).toBeGreaterThan(200);
    }
  }
});
