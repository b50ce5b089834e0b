import { useMutation, useQuery } from "@tanstack/react-query";
import { startAtLogin } from "@/api/client";
import { queryClient } from "@/api/queries";
import { FieldError } from "@/components/Form";
import { SwitchField } from "@/components/Switch";

const QUERY_KEY = ["start at login"];

export function StartAtLogin() {
  const query = useQuery({ queryKey: QUERY_KEY, queryFn: () => startAtLogin(null), gcTime: 0 });
  const setEnabled = useMutation({
    mutationFn: startAtLogin,
    onSuccess: (enabled) => queryClient.setQueryData(QUERY_KEY, enabled),
  });
  const error = setEnabled.error ?? query.error;
  return (
    <div className="flex flex-col gap-2 rounded-lg border px-3 py-2.5">
      <SwitchField
        label="Start at login"
        hint="Postern waits in the tray, so that it can ask you when a call needs approval."
        checked={query.data ?? false}
        disabled={query.isPending}
        onChange={(isChecked) => setEnabled.mutate(isChecked)}
      />
      {error && <FieldError>{error.message}</FieldError>}
    </div>
  );
}
