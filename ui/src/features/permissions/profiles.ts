import type { ProfileDraft } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { queryClient } from "@/api/queries";
import { useNavigation } from "@/app/navigation";

/** Returns a function that refetches the profile list, then navigates to a new or renamed profile. */
export function useShowProfile() {
  const { navigate } = useNavigation();
  return (profile: string) =>
    void queryClient
      .refetchQueries({ queryKey: ["list_profiles"] })
      .then(() => navigate({ screen: "permissions", profile }));
}

export function useCreateProfile(onCreated: () => void) {
  const save = useCommandMutation("save_profile");
  const showProfile = useShowProfile();
  const create = (draft: ProfileDraft) => {
    const onSuccess = () => {
      showProfile(draft.name);
      onCreated();
    };
    save.mutate({ draft, base: null }, { onSuccess });
  };
  return { ...save, create };
}
