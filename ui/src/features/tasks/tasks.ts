import { useQuery } from "@tanstack/react-query";
import { getCommandQueryOptions, useCommandQuery } from "@/api/queries";
import { GLOBAL_SCOPE } from "@/api/scope";
import { useNavigation } from "@/app/navigation";

export const useTasks = () => useCommandQuery("list_tasks", { text: "" });

/** The number of tasks that are waiting for input or have failed. */
export const useBlockedTaskCount = () =>
  useTasks().data?.filter(({ state }) => state === "waiting" || state === "failed").length;

/**
 * Returns a function that opens a conversation: on its task's page if it belongs to a task, otherwise in
 * Chat.
 */
export function useOpenConversation() {
  const { navigate } = useNavigation();
  const tasks = useQuery(getCommandQueryOptions("list_tasks", { text: "" }, GLOBAL_SCOPE)).data;
  return (id: number) =>
    navigate(tasks?.some((task) => task.id === id) ? { screen: "task", id } : { screen: "chat", item: id });
}
