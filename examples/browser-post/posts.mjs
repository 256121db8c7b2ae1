// Usage: posts.mjs wait | find <text> | delete <text>. `find` exits with 1 unless exactly one post has the text.
import { setTimeout as sleep } from "node:timers/promises";

const POSTS = "http://127.0.0.1:4791/posts";
const [command, wanted] = process.argv.slice(2);

async function readPosts(triesLeft) {
  const response = await fetch(POSTS).catch(() => null);
  if (response) return response.json();
  if (triesLeft > 0) return sleep(100).then(() => readPosts(triesLeft - 1));
  console.error("The site does not answer.");
  // Any other status than 0 and 1 says that the check broke, and not that the post is missing.
  process.exit(2);
}

const found = (await readPosts(command === "wait" ? 600 : 0)).filter(([, text]) => text.includes(wanted));
if (command === "delete") for (const [id] of found) await fetch(`${POSTS}/${id}`, { method: "DELETE" });
if (command === "find" && found.length !== 1) {
  console.error(`The site has ${found.length} posts with that text.`);
  process.exitCode = 1;
}
