import { KeyLanes } from "./key-lanes";
import { type Cut, MIN_SHARED_LENGTH, PrefixTree } from "./prefix-tree";
import { WarmUps } from "./warm-ups";

/** A tree that holds more characters is left to its own prompts, and freed with the last of them. */
const MAX_HELD_LENGTH = 64 * 1024 * 1024;

/** What an agent needs in order to share the start of its prompt with the other agents of its run. */
export interface Siblings {
  prompt: string;
  /** By the prompts that the script has asked so far. */
  findCuts(): Cut[];
  warmUps: WarmUps;
  lanes: KeyLanes;
}

interface Request {
  prompt: string;
}

/** The long prompts of one drive. Answered ones count too, so that a resumed run cuts where it did before. */
export class RunPrompts {
  private readonly warmUps = new WarmUps();
  private readonly lanes = new KeyLanes();
  private readonly trees = new WeakMap<Request, PrefixTree>();
  private tree = new PrefixTree();

  add(request: Request): void {
    if (request.prompt.length < MIN_SHARED_LENGTH) return;
    if (this.tree.heldLength > MAX_HELD_LENGTH) this.tree = new PrefixTree();
    this.tree.add(request.prompt);
    this.trees.set(request, this.tree);
  }

  /** Undefined for a short prompt. */
  siblingsOf(request: Request): Siblings | undefined {
    const { prompt } = request;
    const tree = this.trees.get(request);
    return tree && { prompt, findCuts: () => tree.cutsOf(prompt), warmUps: this.warmUps, lanes: this.lanes };
  }
}
