import { useCommandQuery } from "@/api/queries";
import { CodeBlock } from "@/components/CodeBlock";

/** Shows the `mcpServers` entry that makes a client start Postern. */
export function ClientConfigSnippet() {
  const command = useCommandQuery("status", {}).data?.executable;
  if (command === undefined) return null;
  const entry = [
    "{",
    '  "mcpServers": {',
    '    "postern": {',
    `      "command": ${JSON.stringify(command)},`,
    '      "args": ["stdio"]',
    "    }",
    "  }",
    "}",
  ];
  return (
    <div className="w-full">
      <CodeBlock label="Client configuration">{entry.join("\n")}</CodeBlock>
    </div>
  );
}
