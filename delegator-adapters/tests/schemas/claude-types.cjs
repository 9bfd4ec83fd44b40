// Prints the Claude Agent SDK's control requests, and its question tool's input, as JSON Schema.
//
// Usage: node claude-types.cjs NODE_MODULES
const path = require("node:path");

const modules = process.argv[2];
const ts = require(path.join(modules, "typescript"));
const sdk = path.join(modules, "@anthropic-ai/claude-agent-sdk");
const files = ["sdk.d.ts", "sdk-tools.d.ts"].map((name) => path.join(sdk, name));
const program = ts.createProgram(files, { strict: true, types: [], lib: ["lib.es2022.d.ts"] });
const checker = program.getTypeChecker();

function declared(name) {
  const statements = files.flatMap((file) => [...program.getSourceFile(file).statements]);
  const found = statements.find((statement) => statement.name?.text === name);
  if (!found) throw new Error(`the SDK does not declare ${name}`);
  return checker.getTypeAtLocation(found.name);
}

// `parents` are the types that are being written. One that holds itself is cut off as any value.
function schema(type, parents = []) {
  const is = (flags) => (type.flags & flags) !== 0;
  const inner = (part) => schema(part, [...parents, type]);
  if (is(ts.TypeFlags.Any | ts.TypeFlags.Unknown) || parents.includes(type)) return {};
  if (is(ts.TypeFlags.BooleanLike)) return { type: "boolean" };
  if (type.isUnion()) {
    return { anyOf: type.types.filter((part) => !(part.flags & ts.TypeFlags.Undefined)).map(inner) };
  }
  if (type.isStringLiteral()) return { type: "string", const: type.value };
  if (is(ts.TypeFlags.StringLike)) return { type: "string" };
  if (is(ts.TypeFlags.NumberLike)) return { type: "number" };
  if (is(ts.TypeFlags.Null)) return { type: "null" };
  if (is(ts.TypeFlags.Undefined | ts.TypeFlags.Never)) return { anyOf: [] };
  if (checker.isArrayType(type) || checker.isTupleType(type)) {
    return { type: "array", items: { anyOf: checker.getTypeArguments(type).map(inner) } };
  }
  if (!is(ts.TypeFlags.Object | ts.TypeFlags.Intersection | ts.TypeFlags.NonPrimitive)) {
    throw new Error(`cannot write ${checker.typeToString(type)} as JSON Schema`);
  }
  const fields = type.getProperties();
  const entries = type.getStringIndexType();
  return {
    type: "object",
    properties: Object.fromEntries(
      fields.map((field) => [field.name, inner(checker.getTypeOfSymbol(field))]),
    ),
    required: fields.filter((field) => !(field.flags & ts.SymbolFlags.Optional)).map((field) => field.name),
    additionalProperties: entries && inner(entries),
  };
}

const byName = { AskUserQuestion: schema(declared("AskUserQuestionInput")) };
for (const request of schema(declared("SDKControlRequestInner")).anyOf) {
  const { subtype, ...properties } = request.properties;
  byName[subtype.const] = { ...request, properties };
}
process.stdout.write(JSON.stringify(byName));
