import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "@/components/Button";
import { EmptyState } from "@/components/States";

type State = { errorMessage: string | null };

/** Catches a render error in `children`, so that it does not blank the whole window. */
export class ErrorBoundary extends Component<{ fallback?: ReactNode; children: ReactNode }, State> {
  override state: State = { errorMessage: null };

  static getDerivedStateFromError(error: unknown): State {
    return { errorMessage: String(error) };
  }

  override render() {
    if (this.state.errorMessage === null) return this.props.children;
    if (this.props.fallback) return this.props.fallback;
    return (
      <EmptyState icon={TriangleAlert} title="This screen could not be shown" hint={this.state.errorMessage}>
        <Button onClick={() => this.setState({ errorMessage: null })}>Try again</Button>
      </EmptyState>
    );
  }
}
