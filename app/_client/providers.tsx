"use client";

import { QueryClientProvider } from "@tanstack/react-query";
import { createTRPCClient, httpLink, httpSubscriptionLink, splitLink } from "@trpc/client";
import { ThemeProvider } from "next-themes";
import { Tooltip } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Toaster } from "sonner";
import type { ApiRouter } from "@/server/api/router";
import { AddressProvider } from "./address-provider";
import { createQueryClient } from "./query-client";
import { TRPCProvider } from "./trpc";

const url = "/api/trpc";

const trpcClient = createTRPCClient<ApiRouter>({
  links: [
    splitLink({
      condition: (operation) => operation.type === "subscription",
      true: httpSubscriptionLink({ url }),
      // Queries go by POST, since their input can be longer than an address may be.
      false: httpLink({ url, methodOverride: "POST" }),
    }),
  ],
});

const TOAST_CLASSES = {
  toast: "floating flex w-full items-center gap-2.5 px-3.5 py-3 font-sans text-sm",
  success: "[&_svg]:text-success",
  warning: "[&_svg]:text-warning",
  description: "text-fg-muted wrap-anywhere",
  error: "[&_svg]:text-danger",
};

export function Providers({ children }: { children: ReactNode }): ReactNode {
  const [queryClient] = useState(createQueryClient);
  return (
    <ThemeProvider attribute="class" disableTransitionOnChange>
      <QueryClientProvider client={queryClient}>
        <TRPCProvider trpcClient={trpcClient} queryClient={queryClient}>
          <AddressProvider>
            <Tooltip.Provider delayDuration={300}>{children}</Tooltip.Provider>
          </AddressProvider>
          {/* Save buttons and the chat's field are at the bottom. On a phone it starts below the bar with the menu. */}
          <Toaster
            position="top-center"
            offset={{ top: 12 }}
            mobileOffset={{ top: 56 }}
            toastOptions={{ unstyled: true, classNames: TOAST_CLASSES }}
          />
        </TRPCProvider>
      </QueryClientProvider>
    </ThemeProvider>
  );
}
