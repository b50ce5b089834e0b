import { Wrench } from "lucide-react";
import { expect, test } from "vitest";
import { rankEntries } from "./rank";

const createGroup = (title: string, ...labels: string[]) => ({
  title,
  entries: labels.map((label) => ({ icon: Wrench, label, run: () => undefined })),
});
const GROUPS = [
  createGroup("Servers", "chatwork", "wechat"),
  createGroup("Actions", "New profile", "Chat"),
  { ...createGroup("Tools", "read_file"), searchOnly: true },
];
const getRankedLabels = (query: string) =>
  rankEntries(GROUPS, query).flatMap(({ entries }) => entries.map(({ label }) => label));

test("an exact match ranks first, then a word prefix, then a substring", () => {
  expect(getRankedLabels("chat")).toEqual(["Chat", "chatwork", "wechat"]);
  expect(getRankedLabels("file")).toEqual(["read_file", "New profile"]);
});

test("an empty query omits the searchOnly groups", () => {
  expect(getRankedLabels(" ")).toEqual(["chatwork", "wechat", "New profile", "Chat"]);
});
