// Draws panels of bars as an SVG. It has no background, and its colours show on white and on black alike, because an
// image cannot know the theme of the page that it is on.
import { show } from "./support.mjs";

const [GREY, BLUE] = ["#777d86", "#2f81f7"];
const [PANEL, LABEL, BAR, LINE] = [390, 96, 220, 18];

function panel({ title, more, bars }) {
  const longest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ name, value, ours }, at) => {
    const [y, width] = [(at + 1) * LINE + 16, value > 0 ? Math.max(1, Math.round((BAR * value) / longest)) : 0];
    return (
      `<text y="${y}">${name}</text>` +
      `<rect x="${LABEL}" y="${y - 10}" width="${width}" height="12" rx="2"${ours ? ` fill="${BLUE}"` : ""}/>` +
      `<text x="${LABEL + width + 6}" y="${y}">${show(value)}</text>`
    );
  });
  const hint = more ? ' <tspan font-weight="400">(more is better)</tspan>' : "";
  return [`<text y="14" font-weight="600">${title[0].toUpperCase()}${title.slice(1)}${hint}</text>`, ...rows].join(
    "\n",
  );
}

/** `panels` is a list of `{title, more, bars: [{name, value, ours}]}`, drawn two to a row. */
export function chart(panels) {
  const step = (panels[0].bars.length + 2) * LINE;
  const [width, height] = [2 * PANEL, Math.ceil(panels.length / 2) * step];
  const placed = (each, at) =>
    `<g transform="translate(${(at % 2) * PANEL} ${(at >> 1) * step})">\n${panel(each)}\n</g>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="${GREY}">
<title>Postern beside other gateways</title>
${panels.map(placed).join("\n")}
</svg>
`;
}
