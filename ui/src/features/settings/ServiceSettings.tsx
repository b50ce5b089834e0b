import { FileText } from "lucide-react";
import { useStreamingCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { DiagnosticChecks } from "@/components/DiagnosticChecks";
import { FixButton } from "@/components/FixButton";
import { Section } from "@/components/Page";
import { Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { formatCount } from "@/lib/format";
import { StartAtLogin } from "./StartAtLogin";

export function ServiceSettings() {
  const status = useCommandQuery("status", {});
  const config = useCommandQuery("check_config", {});
  const doctor = useStreamingCommand("doctor");
  return (
    <>
      <Section title="Service" hint="It goes on serving clients while this window is closed.">
        <QueryResult query={status}>
          {({ version, pid, home, clients }) => (
            <div className="rounded-lg border px-3 py-2.5">
              <DescriptionList>
                <DescriptionItem name="Version">{version}</DescriptionItem>
                <DescriptionItem name="Process">{pid}</DescriptionItem>
                <DescriptionItem name="Folder">
                  <UntrustedText>{home}</UntrustedText>
                </DescriptionItem>
                <DescriptionItem name="Clients">
                  <UntrustedText>
                    {clients.map(({ name, profile }) => `${name} (${profile})`).join(", ") ||
                      "None connected"}
                  </UntrustedText>
                </DescriptionItem>
              </DescriptionList>
            </div>
          )}
        </QueryResult>
        <StartAtLogin />
      </Section>
      <Section title="Config" hint="Changes apply at once, whoever makes them.">
        <QueryResult query={config}>
          {({ files, problems }) => (
            <RowList label="Config files">
              {files.map((file) => {
                const problemCount = problems.filter((problem) => problem.file === file).length;
                return (
                  <Row
                    key={file}
                    icon={FileText}
                    title={<UntrustedText>{file}</UntrustedText>}
                    detail={
                      problemCount
                        ? `${formatCount(problemCount, "problem")}, listed in Servers`
                        : "No problems"
                    }
                  >
                    <FixButton fix={{ kind: "edit-config", file, line: null }} />
                  </Row>
                );
              })}
            </RowList>
          )}
        </QueryResult>
      </Section>
      <DiagnosticChecks
        title="Doctor"
        hint="Checks what Postern needs of this machine."
        mutation={doctor}
        onRun={() => doctor.mutate({})}
      />
    </>
  );
}
