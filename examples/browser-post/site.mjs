// A stand-in for a social site, whose editor saves a draft before it lets you publish.
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";

const PORT = 4791;
const SLOW_SAVE_MS = 12_000;
/** In a file, so that a restart does not make every visit the first. */
const VISITS = path.join(os.tmpdir(), `browser-post-${PORT}-visits`);

const page = fs.readFileSync(new URL("page.html", import.meta.url), "utf8");
const posts = new Map();
let lastId = 0;

function isBusy() {
  fs.appendFileSync(VISITS, ".");
  return fs.statSync(VISITS).size % 4 !== 1;
}

async function answer(request) {
  const [, id] = /^\/posts\/(\d+)$/.exec(request.url) ?? [];
  switch (`${request.method} ${id ? "/posts/ID" : request.url}`) {
    case "GET /":
      return [200, "text/html", page.replace("SAVE_MS", isBusy() ? SLOW_SAVE_MS : 0)];
    case "GET /posts":
      return [200, "application/json", JSON.stringify([...posts])];
    case "POST /posts":
      posts.set(++lastId, await text(request));
      return [201, "text/plain", `/posts/${lastId}`];
    case "GET /posts/ID":
      return [posts.has(Number(id)) ? 200 : 404, "text/plain", posts.get(Number(id)) ?? "Not found"];
    case "DELETE /posts/ID":
      return [posts.delete(Number(id)) ? 200 : 404, "text/plain", ""];
    default:
      return [404, "text/plain", "Not found"];
  }
}

http
  .createServer(async (request, response) => {
    const [status, type, body] = await answer(request);
    response.writeHead(status, { "content-type": `${type}; charset=utf-8` }).end(body);
  })
  .listen(PORT, "127.0.0.1");
