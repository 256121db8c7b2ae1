// The web server sets these on every request, over whatever the client sent.

/** The address at the other end of the socket, which unlike X-Forwarded-For cannot be made up. */
export const PEER_ADDRESS_HEADER = "x-muster-peer";

/** The path and query that were asked for. Next.js does not tell a layout. */
export const REQUESTED_PATH_HEADER = "x-muster-path";
