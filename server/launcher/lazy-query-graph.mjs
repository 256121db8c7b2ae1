// Prisma describes all possible queries in a graph of thousands of nodes, and decodes the whole of it at every start.
// A command uses a few dozen. So the built program keeps each node as text, and parses those that it needs.
import { deserialize, serialize } from "node:v8";

/** @typedef {{ inputNodes: unknown[], outputNodes: unknown[] }} Graph */

/**
 * @param {{ graph: string }} encoded
 * @param {(encoded: { graph: string }) => Graph} decode Prisma's own.
 * @param {Map<string, Buffer>} kept From one run of a command to the next.
 * @returns {Graph}
 */
export function lazyQueryGraph(encoded, decode, kept) {
  const stored = kept.get(encoded.graph);
  if (stored) return mapNodes(deserialize(stored), parsedOnDemand);
  const graph = decode(encoded);
  kept.set(encoded.graph, serialize(mapNodes(graph, (nodes) => nodes.map((node) => JSON.stringify(node)))));
  return graph;
}

/**
 * @param {Graph} graph
 * @param {(nodes: unknown[]) => unknown[]} change
 */
function mapNodes(graph, change) {
  return { ...graph, inputNodes: change(graph.inputNodes), outputNodes: change(graph.outputNodes) };
}

/** @param {unknown[]} texts */
function parsedOnDemand(texts) {
  return new Proxy(texts, {
    get(nodes, key) {
      const node = Reflect.get(nodes, key);
      return typeof node === "string" ? (nodes[Number(key)] = JSON.parse(node)) : node;
    },
  });
}
