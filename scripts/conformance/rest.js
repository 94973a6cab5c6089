// Holds recorded REST exchanges against an OpenAPI 3 or Swagger 2 document.

import { Ajv } from "ajv";

/** @typedef {{method: string, url: string, request: any, status: number, response: any}} Exchange */
/** @typedef {Record<string, any>} Json */

/** Path parameters whose value may hold slashes. */
const WIDE = /\{(path|branch|name|ref)\}/g;

const OPTIONS = { strict: false, allErrors: true, verbose: true, validateFormats: false };

export class Specification {
  /** @param {Json} document */
  constructor(document) {
    this.document = document;
    const schemas = { definitions: document.definitions, components: { schemas: document.components?.schemas } };
    const ajv = (/** @type {boolean} */ isWhole) => new Ajv(OPTIONS).addSchema(forAjv(schemas, isWhole), "spec");
    // A request must be whole. A double may leave out of its reply what prmend does not read.
    this.validators = { request: ajv(true), response: ajv(false) };
    /** @type {Map<Json, import("ajv").ValidateFunction>[]} */
    this.compiled = [new Map(), new Map()];
    this.routes = Object.keys(document.paths)
      .map((template) => ({ template, pattern: new RegExp(`^${template.replace(WIDE, ".+").replace(/\{.*?\}/g, "[^/]+")}/?$`) }))
      .toSorted((a, b) => b.template.replace(/\{.*?\}/g, "").length - a.template.replace(/\{.*?\}/g, "").length);
  }

  /**
   * What is wrong with one exchange. A refusal need only be of a route that exists.
   * @param {Exchange} exchange
   * @param {string} path Without the API's root.
   * @returns {string[]}
   */
  problems({ method, url, request, status, response }, path) {
    const verb = method.toLowerCase();
    const route = this.routes.find(({ template, pattern }) => this.document.paths[template][verb] && pattern.test(path));
    if (!route) return [`${method} ${path.replace(/\b(\d+|[\da-f]{12,})\b/g, "N")}: no such route`];
    if (status >= 400 || status === 304) return [];

    const item = this.document.paths[route.template];
    const { parameters = [], requestBody, responses } = item[verb];
    const declared = [...(item.parameters ?? []), ...parameters].map((parameter) => this.follow(parameter));
    const keys = [...new URL(url).searchParams.keys()];
    const problems = [
      ...keys.filter((key) => !declared.some(({ name }) => name === key)).map((key) => `parameter ${key} is not declared`),
      ...(responses[status] ? [] : [`status ${status} is not declared`]),
      ...this.mismatches("request", requestBody ?? declared.find((parameter) => parameter.in === "body"), request),
      ...this.mismatches("response", responses[status], response),
    ];
    return problems.map((problem) => `${method} ${route.template}: ${problem}`);
  }

  /**
   * @param {"request" | "response"} side
   * @param {Json | undefined} message
   * @param {unknown} body
   */
  mismatches(side, message, body) {
    const { schema: direct, content } = this.follow(message ?? {});
    const schema = direct ?? content?.["application/json"]?.schema;
    if (!schema || body === null) return [];
    const cache = this.compiled[Number(side === "request")];
    const validate = cache.get(schema) ?? this.validators[side].compile(forAjv(schema, side === "request"));
    cache.set(schema, validate);
    const errors = validate(body) ? [] : (validate.errors ?? []);
    const wrong = errors.filter(({ keyword }) => keyword !== "if").map(describe);
    return [...wrong, ...this.undeclared([schema], body, "")].map((problem) => `${side} ${problem}`);
  }

  /**
   * The fields that the schemas do not name. They allow any field, so a made-up one would be valid.
   * @param {Json[]} schemas
   * @param {any} value
   * @param {string} path
   * @returns {string[]}
   */
  undeclared(schemas, value, path) {
    if (typeof value !== "object" || value === null) return [];
    let parts = schemas.flatMap((schema) => this.parts(schema));
    if (Array.isArray(value)) {
      return value.flatMap((item) => this.undeclared(parts.flatMap((part) => part.items ?? []), item, `${path}/*`));
    }
    const subtype = (this.document.definitions ?? this.document.components?.schemas)?.[value.type];
    if (subtype && parts.some((part) => part.discriminator)) parts = [...parts, ...this.parts(subtype)];
    return Object.entries(value).flatMap(([key, field]) => {
      const own = parts.flatMap((part) => part.properties?.[key] ?? []);
      return own.length > 0 ? this.undeclared(own, field, `${path}/${key}`) : [`${path}/${key} is not declared`];
    });
  }

  /**
   * A schema, and all that it is composed of.
   * @param {Json} schema
   * @returns {Json[]}
   */
  parts(schema) {
    const own = this.follow(schema);
    return [own, ...[own.allOf, own.anyOf, own.oneOf].flatMap((list) => list ?? []).flatMap((part) => this.parts(part))];
  }

  /**
   * @param {Json} node
   * @returns {Json}
   */
  follow(node) {
    /** @type {string[] | undefined} */
    const keys = node.$ref?.split("/").slice(1);
    return keys ? this.follow(keys.reduce((parent, key) => parent[key], this.document)) : node;
  }
}

/** @param {import("ajv").ErrorObject} error */
function describe({ instancePath, message, data }) {
  const found = typeof data === "object" && data !== null ? "" : `, not ${JSON.stringify(data)}`;
  return `${instancePath.replace(/\/\d+/g, "/*") || "/"} ${message}${found}`;
}

/**
 * OpenAPI's dialect as JSON Schema.
 * @param {any} node
 * @param {boolean} isWhole Whether required fields must be there.
 * @returns {any}
 */
function forAjv(node, isWhole) {
  if (Array.isArray(node)) return node.map((item) => forAjv(item, isWhole));
  if (typeof node !== "object" || node === null) return node;
  const schema = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, forAjv(value, isWhole)]));
  if (typeof schema.$ref === "string") schema.$ref = `spec${schema.$ref}`;
  if (Array.isArray(schema.required) && !isWhole) delete schema.required;
  if (schema.additionalProperties === false) delete schema.additionalProperties;
  // Without their required fields, several alternatives may fit.
  if (Array.isArray(schema.oneOf)) [schema.anyOf, schema.oneOf] = [schema.oneOf, undefined];
  if (schema.nullable !== true && schema.nullable !== false) return schema;
  const { nullable, ...rest } = schema;
  return nullable ? { if: { type: "null" }, else: rest } : rest;
}
