import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwind()],
  resolve: { tsconfigPaths: true },
  clearScreen: false,
  // The bundle loads from local disk, so code splitting would gain nothing.
  build: { chunkSizeWarningLimit: 1500 },
  // The logo comes from the app's icons, outside this directory.
  server: { port: 1420, strictPort: true, fs: { allow: [".", "../icons"] } },
  preview: { port: 1420, strictPort: true },
});
