import { count } from "@/server/core/text/text";

/** Keeps the start and the end of a text of any length: a command's first error, and its summary. */
export class BoundedText {
  private head = "";
  private tail = "";
  private length = 0;
  private readonly half: number;

  constructor(maxLength: number) {
    this.half = Math.floor(maxLength / 2);
  }

  get isTruncated(): boolean {
    return this.length > 2 * this.half;
  }

  append(text: string): this {
    const room = this.half - this.head.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    // Trimming seldom keeps a flood of small pieces linear.
    if (this.tail.length > 2 * this.half) this.tail = this.tail.slice(-this.half);
    this.length += text.length;
    return this;
  }

  toString(): string {
    if (!this.isTruncated) return this.head + this.tail;
    const gap = `[… ${count(this.length - 2 * this.half, "character")} left out …]`;
    return `${this.head}\n${gap}\n${this.tail.slice(-this.half)}`.toWellFormed();
  }
}
