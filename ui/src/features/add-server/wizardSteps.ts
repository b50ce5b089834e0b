import { sendRequest } from "@/api/client";
import type { CatalogEntry, ImportSource, Scope, ServerDraft } from "@/api/generated";

export type FormOrigin = { kind: "catalog"; entry: CatalogEntry } | { kind: "bundle"; path: string };
export type DraftStep = { kind: "draft"; draft: ServerDraft; notes?: string[]; fromLink?: boolean };

/** A step that can follow the source step. */
export type WizardStep =
  DraftStep | { kind: "form"; origin: FormOrigin } | { kind: "import"; source: ImportSource };

/** True if `text` can be a search query: one short line with no option, path or punctuation. */
export const isSearchText = (text: string) =>
  text.length < 100 &&
  text
    .trim()
    .split(/ +/)
    .every((word) => /^(?:[\p{L}\p{N}][\p{L}\p{N}.-]*)?$/u.test(word));

export const getStepForFile = (path: string): WizardStep =>
  /\.(?:mcpb|dxt)$/i.test(path)
    ? { kind: "form", origin: { kind: "bundle", path } }
    : { kind: "import", source: { kind: "file", path } };

/** Has the service parse `text`, and returns the next step. Returns null if `text` is a search query. */
export async function getStepForText(
  text: string,
  fromLink: boolean,
  scope: Scope,
): Promise<WizardStep | null> {
  const source: ImportSource = { kind: "text", text, path: null };
  // Ignore the error: a server that the importer rejects can still be corrected in the wizard.
  const report = await sendRequest("import_servers", { source, only: null, dry_run: true }, scope).catch(
    () => null,
  );
  const { items = [], problems = [] } = report ?? {};
  const [firstItem] = items;
  if (report && !firstItem && isSearchText(text)) return null;
  if (report && !firstItem && fromLink) throw new Error(problems[0]?.message ?? "the link holds no server");

  // The configure step cannot show permission levels or the problems of other entries.
  const needsImportStep =
    firstItem &&
    (Object.keys(firstItem.levels).length > 0 ||
      problems.some(({ server, harmless }) => !harmless && server !== firstItem.was_named));
  if (items.length > 1 || (needsImportStep && !fromLink)) return { kind: "import", source };
  const notes = firstItem ? problems.filter(({ harmless }) => !harmless).map(({ message }) => message) : [];
  return { kind: "draft", draft: await sendRequest("draft_server", { line: text }, scope), notes, fromLink };
}
