// The checks must be able to fail.

import assert from "node:assert/strict";
import { test } from "node:test";

import { documentProblems, exchangeProblems } from "./graphql.js";
import { Specification } from "./rest.js";

const thing = { $ref: "#/definitions/thing" };
const specification = new Specification({
  paths: { "/things/{id}": { put: { parameters: [{ in: "body", schema: thing }], responses: { 200: { schema: thing } } } } },
  definitions: { thing: { required: ["size"], properties: { size: { type: "integer" } } } },
});
const sound = { method: "PUT", url: "http://localhost/things/1", request: { size: 1 }, status: 200, response: {} };

test("each kind of REST fault is found", () => {
  assert.deepEqual(specification.problems(sound, "/things/1"), []);
  for (const [change, problem] of /** @type {const} */ ([
    [{ method: "POST" }, /no such route/],
    [{ url: `${sound.url}?colour=red` }, /parameter colour/],
    [{ status: 201 }, /status 201/],
    [{ request: {} }, /request .*required property 'size'/],
    [{ response: { size: "1" } }, /response \/size must be integer/],
    [{ response: { colour: "red" } }, /response \/colour is not declared/],
  ])) {
    assert.match(specification.problems({ ...sound, ...change }, "/things/1").join(), problem);
  }
});

test("each kind of GraphQL fault is found", () => {
  const query = "{ viewer { login } }";
  const replying = (/** @type {unknown} */ login) =>
    exchangeProblems({ ...sound, request: { query }, response: { data: { viewer: { login } } } }).join();
  assert.equal(replying("author"), "");
  assert.match(replying(null), /non-nullable/);
  assert.match(replying(7), /wrong type/);
  assert.match(documentProblems("{ viewer { colour } }").join(), /colour/);
});
