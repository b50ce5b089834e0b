import { expect, test } from "vitest";
import { fromJson, getSchemaFields, toJson } from "./schema";

const fields = getSchemaFields({
  properties: {
    id: { type: "integer" },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
    paths: { type: "array", items: { type: "string" } },
    dry: { type: "boolean" },
    extra: true,
  },
});

test("each property gets the field kind for its type", () => {
  expect(fields.map((field) => field.kind)).toEqual(["number", "string", "lines", "choice", "json"]);
});

test("20-digit numbers survive a round trip through the form", () => {
  const json =
    '{"id":12345678901234567890,"note":"007","paths":["a","b"],"dry":false,"extra":{"n":99999999999999999999}}';
  expect(toJson(fields, fromJson(fields, json) ?? new Map())).toEqual({ json, errors: new Map() });
});

test("text in a number field cannot add an argument", () => {
  const { json, errors } = toJson(fields, new Map([["id", '1,"dry":true']]));
  expect(json).toBe("{}");
  expect([...errors.keys()]).toEqual(["id"]);
});

test.each(['{"other":1}', '{"note":""}', '{"id":"1"}', '{"paths":["a\\nb"]}', '{"id":1,"id":2}', "[]", "{"])(
  "%s does not fit the form",
  (json) => {
    expect(fromJson(fields, json)).toBeUndefined();
  },
);
