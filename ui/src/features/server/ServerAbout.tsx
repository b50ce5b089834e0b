import { Trash2 } from "lucide-react";
import type { ServerDetails } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { Section } from "@/components/Page";
import { UntrustedParagraph, UntrustedText } from "@/components/Text";
import { useRemoveServer } from "@/features/servers/controls";

export function ServerAbout({
  details: { summary, identity, revision, instructions },
}: {
  details: ServerDetails;
}) {
  const { navigate } = useNavigation();
  const removeServer = useRemoveServer();
  return (
    <>
      {(identity ?? revision ?? instructions) && (
        <Section title="What the server says of itself">
          <DescriptionList>
            {identity && (
              <DescriptionItem name="Name">
                <UntrustedText>{identity}</UntrustedText>
              </DescriptionItem>
            )}
            {revision && (
              <DescriptionItem name="Protocol">
                <UntrustedText>{revision}</UntrustedText>
              </DescriptionItem>
            )}
            {instructions && (
              <DescriptionItem name="Instructions">
                <div role="group" aria-label="Instructions" tabIndex={0} className="max-h-40 overflow-y-auto">
                  <UntrustedParagraph>{instructions}</UntrustedParagraph>
                </div>
              </DescriptionItem>
            )}
          </DescriptionList>
        </Section>
      )}
      <div>
        <Button
          icon={Trash2}
          onClick={() => removeServer(summary.name, () => navigate({ screen: "servers" }))}
        >
          Remove server
        </Button>
      </div>
    </>
  );
}
