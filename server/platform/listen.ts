import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { errorMessage, MusterError, systemCode } from "@/server/core/errors";

export interface Binding {
  host: string;
  /** 0 takes any free port. */
  port: number;
}

/** Gives the port that was taken. */
export async function listen(server: Server, { host, port }: Binding): Promise<number> {
  try {
    await once(server.listen(port, host), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    throw new MusterError(
      "unavailable",
      systemCode(error) === "EADDRINUSE"
        ? `Port ${port} is in use, perhaps by another Muster. Stop that program, or choose another port with --port.`
        : `Muster cannot listen on ${host}, port ${port} (${errorMessage(error)}). Choose another --host or --port.`,
    );
  }
}

/** After `graceMs` it cuts what is still open, such as event streams, which would keep the server from closing. */
export async function closeServer(server: Server, graceMs = 0): Promise<void> {
  const closed = once(server.close(), "close");
  const impatience = setTimeout(() => server.closeAllConnections(), graceMs);
  await closed;
  clearTimeout(impatience);
}
