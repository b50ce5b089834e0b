import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.venv", "**/screenshots"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  // The window tests hand functions to the page.
  { files: ["**/window/**"], languageOptions: { globals: globals.browser } },
];
