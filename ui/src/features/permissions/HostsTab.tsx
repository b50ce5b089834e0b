import { Globe, Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "@/components/Button";
import { Form } from "@/components/Form";
import { Input } from "@/components/Input";
import { ScrollColumn, Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { UntrustedText } from "@/components/Text";
import type { EditorTabProps } from "./drafts";

export function HostsTab({ draft: { spec, layer }, onChange }: EditorTabProps) {
  const hosts = spec.hosts ?? [];
  const [inputText, setInputText] = useState("");
  const setHosts = (next: string[]) => onChange({ ...spec, hosts: next.length > 0 ? next : null });
  const addHosts = () => {
    setHosts([...new Set([...hosts, ...inputText.split(/[\s,]+/).filter(Boolean)])]);
    setInputText("");
  };
  return (
    <ScrollColumn>
      <Section
        title="Where its tools may go"
        hint="Under “Ask for writes” and “Deny writes”, a read-only tool asks before it goes to any other host. Other tools need a rule on their URL."
      >
        <Form className="flex gap-2" onSubmit={addHosts}>
          <Input
            aria-label="Host"
            placeholder="docs.rs or *.github.com"
            className="mono"
            value={inputText}
            onChange={setInputText}
          />
          <Button type="submit" icon={Plus}>
            Add host
          </Button>
        </Form>
        {hosts.length === 0 ? (
          <EmptyRowList>
            {layer === "user" ? "No host is granted." : "None here, so the hosts in your own config apply."}
          </EmptyRowList>
        ) : (
          <RowList label="Hosts">
            {hosts.map((host, index) => (
              <Row key={index} icon={Globe} title={<UntrustedText>{host}</UntrustedText>}>
                <IconButton
                  icon={X}
                  label={`Remove ${host}`}
                  className="-my-0.5"
                  onClick={() => setHosts(hosts.filter((candidate) => candidate !== host))}
                />
              </Row>
            ))}
          </RowList>
        )}
      </Section>
    </ScrollColumn>
  );
}
