import type { ComponentProps } from "react";
import type { FileChange } from "@/api/generated";
import { FileDiffView } from "@/components/Diff";
import { EmptyRowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { hasEdits } from "./clients";

export function FileChanges({ query }: Pick<ComponentProps<typeof QueryResult<FileChange[]>>, "query">) {
  return (
    <QueryResult query={query}>
      {(allChanges) => {
        const changes = allChanges.filter(hasEdits);
        if (changes.length === 0) return <EmptyRowList>No file needs to change.</EmptyRowList>;
        return changes.map(({ file, diff }) => <FileDiffView key={file} file={file} lines={diff} />);
      }}
    </QueryResult>
  );
}
