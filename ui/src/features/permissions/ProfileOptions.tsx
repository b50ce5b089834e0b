import { useCommandQuery } from "@/api/queries";

/** The options of a `Select` of profiles. `current` is among them even if it no longer exists. */
export function ProfileOptions({ current }: { current: string }) {
  const names = useCommandQuery("list_profiles", {}).data?.map(({ name }) => name) ?? [];
  return [...new Set([...names, current])].map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
}
