import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { SelectList } from "@/components/SelectList";
import { CallsPopup } from "@/features/run-calls/CallsPopup";
import { CallRow, formatGroupTitle, GroupRow } from "./CallRows";
import type { CallGroup, CallListRow } from "./groups";

type Props = {
  rows: CallListRow[];
  busy: boolean;
  selectedCallId: number | null;
  onSelect: (call: number | null) => void;
  onNearEnd: () => void;
};

const getKey = (row: CallListRow) => row.key;

export function CallList({ rows, busy, selectedCallId, onSelect, onNearEnd }: Props) {
  // Popup state lives here, because new calls can scroll the group's row out of the virtual list.
  const [popup, setPopup] = useState<{ call: number; anchor: HTMLElement } | null>(null);
  const container = useRef<HTMLDivElement>(null);
  const findGroup = (call: number | null) =>
    rows.find((row): row is CallGroup => row.kind === "group" && row.calls.some(({ id }) => id === call));
  const popupGroup = popup && findGroup(popup.call);
  // Only one group's button is a tab stop. Otherwise Tab would have to pass the whole history.
  const tabStopGroup = selectedCallId === null ? rows[0] : findGroup(selectedCallId);
  const openPopup = (call: number, anchor: HTMLElement) => setPopup({ call, anchor });
  const closePopup = () => {
    flushSync(() => setPopup(null));
    if (!popup?.anchor.isConnected) container.current?.querySelector<HTMLElement>("[role=grid]")?.focus();
  };

  return (
    <div ref={container} className="contents">
      <SelectList
        label="Calls"
        items={rows}
        itemKey={getKey}
        estimatedRowHeight={32}
        growthEdge="start"
        aria-busy={busy}
        selectedKey={selectedCallId}
        isHeading={(row) => row.kind === "group"}
        onSelect={(row) => onSelect(row.kind === "call" ? row.key : null)}
        onEnter={(row) => selectedCallId !== null && openPopup(selectedCallId, row)}
        onNearEnd={onNearEnd}
      >
        {(row) =>
          row.kind === "group" ? (
            <GroupRow
              group={row}
              open={row === popupGroup}
              isTabStop={row === tabStopGroup}
              onOpen={(anchor) => openPopup(row.newest.id, anchor)}
            />
          ) : (
            <CallRow call={row.call} />
          )
        }
      </SelectList>
      {popupGroup && (
        <CallsPopup
          anchor={popup.anchor}
          title={formatGroupTitle(popupGroup)}
          caller={popupGroup.newest.client}
          query={{ data: popupGroup.calls, error: null, refetch: onNearEnd }}
          onClose={closePopup}
        />
      )}
    </div>
  );
}
