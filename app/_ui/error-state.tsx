import { RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { describeError } from "@/app/_client/describe-error";
import { Button } from "./button";
import { EmptyState } from "./empty-state";

interface ErrorStateProps {
  title?: string;
  error: unknown;
  onRetry: () => unknown;
}

export function ErrorState({ title = "This did not load", error, onRetry }: ErrorStateProps): ReactNode {
  const retry = (
    <Button icon={RotateCw} onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert">
      <EmptyState icon={TriangleAlert} title={title} action={retry}>
        {describeError(error)}
      </EmptyState>
    </div>
  );
}
