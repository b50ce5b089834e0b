import { expect, test, vi } from "vitest";
import { coalesce } from "./coalesce";

test("many requests during a run trigger exactly one more run", async () => {
  const resolvers: (() => void)[] = [];
  const request = coalesce(() => new Promise((resolve) => resolvers.push(resolve)));
  for (let i = 0; i < 100; i++) request();
  expect(resolvers).toHaveLength(1);

  resolvers[0]?.();
  await vi.waitFor(() => expect(resolvers).toHaveLength(2));
  resolvers[1]?.();
  await new Promise((resolve) => setTimeout(resolve));
  expect(resolvers).toHaveLength(2);
});
