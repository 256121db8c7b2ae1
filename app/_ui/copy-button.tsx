"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { IconButton } from "./button";

const CONFIRMATION_MS = 1500;

export function CopyButton(props: { text: string; label?: string; className?: string }): ReactNode {
  const { text, label = "Copy", className } = props;
  const [isCopied, setIsCopied] = useState(false);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setIsCopied(true);
      setTimeout(() => setIsCopied(false), CONFIRMATION_MS);
    } catch {
      toast.error("The browser did not allow copying. Select the text and copy it yourself.");
    }
  }

  return (
    <IconButton
      size="sm"
      icon={isCopied ? Check : Copy}
      label={isCopied ? "Copied" : label}
      className={className}
      onClick={() => void copy()}
    />
  );
}
