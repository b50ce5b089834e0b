import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries";
import { App } from "./app/App";
import { NavigationProvider } from "./app/navigation";
import { ToastProvider } from "./components/Toasts";
import { ApprovalWindow } from "./features/approvals/ApprovalWindow";
import { DraftsProvider } from "./features/permissions/drafts";
import "./styles/index.css";

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");

createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <NavigationProvider>
        <ToastProvider>
          {location.hash === "#approval" ? (
            <ApprovalWindow />
          ) : (
            <DraftsProvider>
              <App />
            </DraftsProvider>
          )}
        </ToastProvider>
      </NavigationProvider>
    </QueryClientProvider>
  </StrictMode>,
);
