/** A shorter stretch of shared text is not worth a block of its own. */
export const MIN_SHARED_LENGTH = 1024;
const MAX_CUTS = 12;
/** How much of the shared text may be given up in order to cut between two lines or words. */
const MAX_BACKTRACK = 400;

/** A place up to which a prompt is the same as others. */
export interface Cut {
  at: number;
  /** The prompts that share the text before it, this one included. */
  prompts: number;
}

interface Branch {
  /** The text between its parent and itself. */
  text: string;
  prompts: number;
  children: Map<string, Branch>;
  /** The cuts up to here, once an agent has used them. A cached prefix matches only in the same blocks. */
  cuts?: Cut[];
}

/** A radix tree of prompts. Adding one, or finding its cuts, takes time in proportion to its length. */
export class PrefixTree {
  /** The length of the prompts that it keeps in memory. */
  heldLength = 0;
  private readonly root: Branch = { text: "", prompts: 0, children: new Map() };

  add(prompt: string): void {
    let parent = this.root;
    for (let depth = 0; prompt.length - depth >= MIN_SHARED_LENGTH; depth += parent.text.length) {
      const key = prompt.charAt(depth);
      const child = parent.children.get(key);
      const branch = child
        ? splitAt(child, commonLength(child.text, prompt.slice(depth)))
        : { text: prompt.slice(depth), prompts: 0, children: new Map() };
      if (!child) this.heldLength += prompt.length;
      branch.prompts++;
      parent.children.set(key, branch);
      parent = branch;
    }
  }

  /** In rising order. Each leaves text that is not blank on both sides, as providers demand of a block. */
  cutsOf(prompt: string): Cut[] {
    const path = this.sharedPath(prompt);
    const settled = path.findLastIndex(({ branch }) => branch.cuts);
    let cuts = path[settled]?.branch.cuts ?? [];
    for (const { branch, depth } of path.slice(settled + 1)) {
      const from = cuts.at(-1)?.at ?? 0;
      if (depth - from < MIN_SHARED_LENGTH || cuts.length === MAX_CUTS) continue;
      const at = cutBefore(prompt, depth);
      if (at - from < MIN_SHARED_LENGTH || !/\S/.test(prompt.slice(from, at))) continue;
      branch.cuts = cuts = [...cuts, { at, prompts: branch.prompts }];
    }
    return cuts;
  }

  private sharedPath(prompt: string): { branch: Branch; depth: number }[] {
    const path = [];
    let branch = this.root.children.get(prompt.charAt(0));
    let depth = 0;
    while (branch && branch.prompts > 1 && prompt.slice(depth, depth + branch.text.length) === branch.text) {
      depth += branch.text.length;
      path.push({ branch, depth });
      branch = branch.children.get(prompt.charAt(depth));
    }
    return path;
  }
}

/** Gives the branch that ends after `length` characters of this one's text. */
function splitAt(branch: Branch, length: number): Branch {
  const { text, prompts } = branch;
  if (length === text.length) return branch;
  branch.text = text.slice(length);
  const children = new Map([[text.charAt(length), branch]]);
  return { text: text.slice(0, length), prompts, children };
}

/** Halves the range, since comparing two slices is many times faster than comparing their characters. */
function commonLength(one: string, other: string): number {
  let same = 0;
  let most = Math.min(one.length, other.length);
  if (one.slice(0, most) === other.slice(0, most)) return most;
  while (same < most) {
    const middle = Math.ceil((same + most) / 2);
    if (one.slice(same, middle) === other.slice(same, middle)) same = middle;
    else most = middle - 1;
  }
  return same;
}

/** The start of the last line of the shared text, else of its last word, else of its last character. */
function cutBefore(prompt: string, sharedLength: number): number {
  const last = Math.max(0, prompt.slice(0, sharedLength).trimEnd().length - 1);
  const start = Math.max(0, last - MAX_BACKTRACK);
  const near = prompt.slice(start, last);
  const gap = near.lastIndexOf(near.includes("\n") ? "\n" : " ");
  if (gap >= 0) return start + gap + 1;
  return /[\uD800-\uDBFF]$/.test(near) ? last - 1 : last;
}
