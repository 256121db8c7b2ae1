import { setTimeout as sleep } from "node:timers/promises";
import { startSite } from "./site.mjs";

const site = await startSite();

async function call(method, path, body) {
  const response = await fetch(site.url + path, { method, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${method} ${path} failed: ${answer.error}`);
  return answer;
}

try {
  const media = await call("POST", "/media", { name: "chart.png" });
  await sleep(20);
  const post = await call("POST", "/posts", { text: process.argv[2], mediaId: media.id });
  console.log(`Published "${post.text}" at ${site.url}/posts/${post.id}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  site.close();
}
