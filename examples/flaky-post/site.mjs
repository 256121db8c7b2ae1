// A stand-in for a social site, which processes an uploaded picture in the background.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const BUSY_SHARE = 0.4;
const JOBS_AHEAD_WHEN_BUSY = 30;
const JOB_MS = 5;

const media = new Map();
let posts = 0;

/** The queue moves one job at a time, so a loaded machine slows it as much as it slows the client. */
async function processInBackground(upload) {
  const jobsAhead = Math.random() < BUSY_SHARE ? JOBS_AHEAD_WHEN_BUSY : 0;
  for (let job = 0; job <= jobsAhead; job++) await sleep(JOB_MS, undefined, { ref: false });
  upload.state = "ready";
}

async function answer(request) {
  const route = `${request.method} ${request.url}`;
  if (route === "POST /media") {
    const upload = { ...(await json(request)), id: media.size + 1, state: "processing" };
    media.set(upload.id, upload);
    void processInBackground(upload);
    return [202, upload];
  }
  if (route === "POST /posts") {
    const { text, mediaId } = await json(request);
    if (media.get(mediaId)?.state === "ready") return [201, { id: ++posts, text }];
    return [409, { error: `Media ${mediaId} is not ready: it is still processing` }];
  }
  const upload = media.get(Number(/^GET \/media\/(\d+)$/.exec(route)?.[1]));
  return upload ? [200, upload] : [404, { error: "Not found" }];
}

export async function startSite() {
  const server = http.createServer(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
