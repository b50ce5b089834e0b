import { useState } from "react";
import type { ProfileDraft, ProfileSpec } from "@/api/generated";
import { type PermissionsTab, useNavigation } from "@/app/navigation";
import { QueryResult } from "@/components/States";
import { Tabs } from "@/components/Tabs";
import { type ProfileEdit, useDrafts } from "./drafts";
import { HostsTab } from "./HostsTab";
import { OptionsTab } from "./OptionsTab";
import { useProfilePreview } from "./preview";
import { RulesTab } from "./RulesTab";
import { SaveBar } from "./SaveBar";
import { countChanges, toCanonicalJson } from "./spec";
import { type TestCall, TestTab } from "./TestTab";
import { ToolsTab } from "./ToolsTab";

/** Shows the saved profile until the first edit, then the draft. A draft has no effect until it is saved. */
export function ProfileEditor({ saved, tab }: { saved: ProfileDraft; tab: PermissionsTab }) {
  const { name, layer } = saved;
  const { navigate } = useNavigation();
  const drafts = useDrafts();
  const edit = drafts.get(name, layer);
  const { base, spec } = edit ?? { base: saved.spec, spec: saved.spec };
  const draft = { name, layer, spec };
  const preview = useProfilePreview(draft);
  const [testCall, setTestCall] = useState<TestCall>({ id: "", values: new Map(), rawJson: null });
  const [resetCount, setResetCount] = useState(0);

  const storeEdit = (next: ProfileEdit | undefined) =>
    drafts.set(name, layer, next && countChanges(next.base, next.spec) > 0 ? next : undefined);
  const onChange = (next: ProfileSpec) => storeEdit({ base, spec: next });
  const replaceEdit = (next: ProfileEdit | undefined) => {
    storeEdit(next);
    setResetCount(resetCount + 1);
  };

  return (
    <>
      <Tabs
        label="Profile"
        current={tab}
        tabs={[
          { id: "tools", label: "Tools" },
          { id: "rules", label: "Rules", count: spec.rules.length },
          { id: "hosts", label: "Hosts", count: spec.hosts?.length },
          { id: "options", label: "Options" },
          { id: "test", label: "Test" },
        ]}
        onChange={(next) => navigate({ screen: "permissions", profile: name, tab: next })}
      >
        <QueryResult query={preview}>
          {({ tree, rules }) => {
            const tabProps = { draft, tree, onChange };
            switch (tab) {
              case "tools":
                return <ToolsTab {...tabProps} />;
              case "rules":
                return <RulesTab {...tabProps} rules={rules} />;
              case "hosts":
                return <HostsTab {...tabProps} />;
              case "options":
                // These fields keep their text in local state, so a new key is needed to reset them.
                return <OptionsTab key={toCanonicalJson([resetCount, base])} {...tabProps} />;
              case "test":
                return <TestTab draft={draft} tree={tree} testCall={testCall} onChange={setTestCall} />;
            }
          }}
        </QueryResult>
      </Tabs>
      {edit && (
        <SaveBar
          saved={saved}
          edit={edit}
          problem={preview.data?.tree.problem ?? null}
          onReplace={replaceEdit}
        />
      )}
    </>
  );
}
