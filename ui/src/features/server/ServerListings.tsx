import { FileText, MessageSquareText, Wrench } from "lucide-react";
import type { PromptInfo, ResourceInfo, ToolInfo } from "@/api/generated";
import { Badge } from "@/components/Badge";
import { Notice } from "@/components/Notice";
import { EmptyState } from "@/components/States";
import { ServiceMessage } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { CallForm } from "@/features/calls/CallForm";
import { getSchemaFields, type SchemaField } from "@/features/calls/schema";
import { ItemBrowser, ItemHeading, type SelectionProps } from "./ItemBrowser";
import { ToolAccess } from "./ToolAccess";

const getId = (item: { id: string }) => item.id;
const getUri = (item: ResourceInfo) => item.uri;
const STRING_FIELD_DEFAULTS = {
  kind: "string",
  type: "string",
  choices: [],
  placeholder: "",
} satisfies Partial<SchemaField>;

export function ToolBrowser({ tools, ...selection }: SelectionProps & { tools: ToolInfo[] }) {
  if (tools.length === 0)
    return <EmptyState icon={Wrench} title="No tools" hint="This server offers none." />;
  return (
    <ItemBrowser
      pluralNoun="tools"
      items={tools}
      itemKey={getId}
      renderBadge={(tool) => <VerdictBadge verdict={tool.access.decision} />}
      {...selection}
    >
      {(tool) => (
        <>
          <ItemHeading
            title={tool.title ?? tool.name}
            id={tool.id}
            description={tool.description}
            badge={tool.read_only && <Badge title="By the server’s own claim">Read-only</Badge>}
          />
          <ToolAccess tool={tool} />
          {tool.withheld && (
            <Notice>
              <ServiceMessage>{tool.withheld}</ServiceMessage>
            </Notice>
          )}
          <CallForm id={tool.id} submitLabel="Run" fields={getSchemaFields(tool.input_schema)} />
        </>
      )}
    </ItemBrowser>
  );
}

export function PromptBrowser({ prompts, ...selection }: SelectionProps & { prompts: PromptInfo[] }) {
  if (prompts.length === 0)
    return <EmptyState icon={MessageSquareText} title="No prompts" hint="This server offers none." />;
  return (
    <ItemBrowser pluralNoun="prompts" items={prompts} itemKey={getId} {...selection}>
      {(prompt) => (
        <>
          <ItemHeading title={prompt.name} id={prompt.id} description={prompt.description} />
          <CallForm
            id={prompt.id}
            submitLabel="Get prompt"
            fields={prompt.arguments.map((argument) => ({ ...STRING_FIELD_DEFAULTS, ...argument }))}
          />
        </>
      )}
    </ItemBrowser>
  );
}

export function ResourceBrowser({
  server,
  resources,
  ...selection
}: SelectionProps & { server: string; resources: ResourceInfo[] }) {
  if (resources.length === 0)
    return <EmptyState icon={FileText} title="No resources" hint="This server offers none." />;
  return (
    <ItemBrowser
      pluralNoun="resources"
      items={resources}
      itemKey={getUri}
      renderBadge={({ template }) => template && <Badge>Template</Badge>}
      {...selection}
    >
      {({ name, uri, description, template, mime_type }) => (
        <>
          <ItemHeading
            title={name}
            id={uri}
            description={description}
            badge={mime_type && <Badge>{mime_type}</Badge>}
          />
          <CallForm
            id={`mcp.${server}.resource:read`}
            submitLabel="Read"
            fields={[
              {
                ...STRING_FIELD_DEFAULTS,
                name: "uri",
                required: true,
                description: template ? "Replace the parts in braces." : "",
              },
            ]}
            initial={new Map([["uri", uri]])}
          />
        </>
      )}
    </ItemBrowser>
  );
}
