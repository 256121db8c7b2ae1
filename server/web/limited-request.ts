import { IncomingMessage } from "node:http";

export const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** A request that counts its body as it arrives, since a chunked one states no length beforehand. */
export class LimitedRequest extends IncomingMessage {
  private bodyBytes = 0;

  /** Past the limit, the body is dropped and this is called. */
  onTooLarge = (): void => undefined;

  override push(chunk: Buffer | null, encoding?: BufferEncoding): boolean {
    if (this.bodyBytes > MAX_BODY_BYTES) return true;
    this.bodyBytes += chunk?.length ?? 0;
    if (this.bodyBytes <= MAX_BODY_BYTES) return super.push(chunk, encoding);
    this.onTooLarge();
    return true;
  }
}
