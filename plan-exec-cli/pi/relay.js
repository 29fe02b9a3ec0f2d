// Lets plan-exec reach packages that listen only on Pi's event bus.
//
// A connection carries one line of JSON, `{channel, request, silenceMs}`, and gets the bus's reply as
// one line. A request that nobody listens for gets none, and is hung up on after `silenceMs`.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";

const CHANNELS = ["plan-exec:bridge:v1", "plan-exec:bridge:v2", "fusion:rpc:v1"];
const MAX_REQUEST_LENGTH = 16 * 1024 * 1024;
const MAX_SILENCE_MS = 60_000;
// Node would cut a longer path short, and so put the socket outside its private directory.
const MAX_PATH_BYTES = 103;

/** Listens at `path`, in a directory that it keeps to the user. Returns the function that stops it. */
export async function openRelay(events, path) {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw new Error(`${path} is too long for a socket`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  chmodSync(dirname(path), 0o700);
  rmSync(path, { force: true });

  const connections = new Set();
  const server = createServer((connection) => {
    connections.add(connection);
    connection.on("close", () => connections.delete(connection));
    serve(connection, events);
  });
  await once(server.listen(path).unref(), "listening");
  return () => {
    server.close();
    for (const connection of connections) connection.destroy();
  };
}

function serve(connection, events) {
  const reply = (message) => connection.writable && connection.end(`${JSON.stringify(message)}\n`);
  const refuse = (message) => reply({ success: false, error: { code: "invalid_request", message } });
  let line = "";

  connection.setEncoding("utf8").setTimeout(MAX_SILENCE_MS);
  for (const event of ["timeout", "error"]) connection.on(event, () => connection.destroy());
  connection.on("data", function read(chunk) {
    line += chunk;
    if (line.length <= MAX_REQUEST_LENGTH && !chunk.endsWith("\n")) return;
    connection.off("data", read);
    let channel, request, silenceMs;
    try {
      ({ channel, request, silenceMs } = JSON.parse(line));
    } catch {
      return refuse(`a request is one line of JSON, of at most ${MAX_REQUEST_LENGTH} characters`);
    }
    if (!CHANNELS.includes(channel)) return refuse(`the relay carries only ${CHANNELS.join(", ")}`);

    const requestId = randomUUID();
    const unsubscribe = events.on(`${channel}:reply:${requestId}`, reply);
    connection.on("close", () => unsubscribe());
    events.emit(`${channel}:request`, { ...request, requestId });
    if (silenceMs > 0) connection.setTimeout(Math.min(silenceMs, MAX_SILENCE_MS));
  });
}
