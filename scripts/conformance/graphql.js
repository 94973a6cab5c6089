// Holds GraphQL documents, and the replies to them, against GitHub's schema.

import { isDeepStrictEqual } from "node:util";

import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, executeSync, parse, validate } from "graphql";

const schema = buildClientSchema(/** @type {any} */ (published.json));

/** @param {string} document */
export function documentProblems(document) {
  return validate(schema, parse(document)).map((error) => `GraphQL: ${error.message}`);
}

/**
 * Runs the query with the double's reply as its only source of data, which must come out the same.
 * @param {import("./rest.js").Exchange} exchange
 */
export function exchangeProblems({ request, response }) {
  if (!response?.data || response.errors) return [];
  const { data, errors = [] } = executeSync({
    schema,
    document: parse(request.query),
    variableValues: request.variables,
    rootValue: response.data,
    fieldResolver: (source, _arguments, _context, { path }) => source[path.key],
    typeResolver: (value, _context, _info, type) => value.__typename ?? schema.getPossibleTypes(type)[0].name,
  });
  const isSame = errors.length > 0 || isDeepStrictEqual(JSON.parse(JSON.stringify(data)), response.data);
  return [
    ...documentProblems(request.query),
    ...errors.map((error) => `GraphQL: ${error.message}`),
    ...(isSame ? [] : [`GraphQL: a value in the reply to ${request.query.split(/[({]/)[0]} is of the wrong type`]),
  ];
}
