// Whom the server answers, and what the command says of bad input.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { request } from "node:http";
import { after, before, it } from "node:test";
import { file, kernel, kiln, serve } from "./support.js";

let server, address;
before(async () => {
  server = await serve(kernel("gemm.mlir"));
  address = new URL(server.address);
});
after(() => server.stop());

async function status(path, headers = {}, body = undefined) {
  const sent = request({
    host: address.hostname,
    port: address.port,
    path,
    headers,
    method: body ? "POST" : "GET",
  });
  const [response] = await once(sent.end(body), "response");
  return response.resume().statusCode;
}

it("listens on loopback alone", () => {
  const port = Number(address.port).toString(16).toUpperCase().padStart(4, "0");
  const sockets = readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`\\w+:${port} 0+:0000`, "g"));
  assert.deepEqual(sockets, [`0100007F:${port} 00000000:0000`]);
});

it("needs the token, its own host and its own origin", async () => {
  const open = `${address.pathname}api/open`;
  assert.equal(await status(open, { origin: address.origin }, "{}"), 200);
  assert.equal(await status("/"), 403);
  assert.equal(await status(`/${"0".repeat(32)}/api/open`, {}, "{}"), 403);
  assert.equal(await status(open, { host: `other.example:${address.port}` }, "{}"), 403);
  assert.equal(await status(open, { origin: "http://other.example" }, "{}"), 403);
  assert.equal(await status(open, { origin: "null" }, "{}"), 403);
});

it("serves its own page and no other file", async () => {
  assert.equal(await status(`${address.pathname}js/main.js`), 200);
  assert.equal(await status(`${address.pathname}../Cargo.toml`), 404);
  assert.equal(await status(`${address.pathname}${encodeURIComponent(kernel("gemm.mlir"))}`), 404);
  const save = JSON.stringify({ script: "", replace_changes: true });
  assert.equal(await status(`${address.pathname}api/save`, {}, save), 400);
});

it("outlives bad requests", async () => {
  for (const body of [
    "{",
    "[]",
    '{"region": 9, "script": ""}',
    '{"region": 0, "script": "", "sizes": [1]}',
  ]) {
    assert.equal(await status(`${address.pathname}api/picture`, {}, body), 400, body);
  }
  assert.equal(await status(`${address.pathname}api/picture`, {}, '{"region": 0, "script": ""}'), 200);
});

it("reads a pipe once, and still has it for the optimizer", async () => {
  const pipe = file("pipe");
  spawnSync("mkfifo", [pipe]);
  const [piped] = await Promise.all([serve(pipe), writeFile(pipe, readFileSync(kernel("gemm.mlir")))]);
  const answer = await fetch(`${piped.address}api/automatic`, {
    method: "POST",
    body: '{"region": 0, "script": ""}',
  });
  const { script } = await answer.json();
  piped.stop();
  assert.match(script, /^scop @gemm 0 [^]*tile/);
});

it("says what is wrong with its input", () => {
  for (const [words, cause] of [
    [[file("absent.mlir")], /cannot read .*absent.mlir/],
    [[file("broken.mlir", "\nfunc.func @f( {")], /broken.mlir:2:\d+: error/],
    [[file("plain.c", "int f(void) { return 1; }")], /has no loops that Kiln can model/],
    [[file("broken.scop", "<OpenScop>\nC\nnonsense\n")], /broken.scop:3/],
    [[kernel("gemm.mlir"), "--profile", file("broken.json", "{\n[")], /broken.json is not what .*line 2/],
    [["--port", address.port], /cannot listen on port/],
  ]) {
    const { status, stderr } = spawnSync(kiln, ["view", "--no-open", ...words], {
      encoding: "utf8",
      timeout: 20000,
    });
    assert.match(stderr, cause);
    assert.equal(status, 1);
  }
});
