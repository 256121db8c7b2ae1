import type { ReactNode } from "react";
import { DeadLink } from "./_components/dead-link";

export default function ShareNotFound(): ReactNode {
  return <DeadLink />;
}
