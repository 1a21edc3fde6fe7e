// Declares one handoff with the plain OpenTelemetry SDK, as docs/conventions.md describes.
//
//   npm install
//   OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 node handoff.mjs

import { createHash, randomUUID } from "node:crypto";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "outreach-js" }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
const tracer = trace.getTracer("outreach");

// Snapshots

const SNAPSHOT_BYTES = 32768;

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/** JSON with sorted keys and no white space. JSON.stringify alone would put keys such as "2" first. */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

function digest(value) {
  const text = typeof value === "string" ? value : canonical(value);
  return createHash("sha256").update(text, "utf8").digest("hex");
}

function stub(value) {
  const $type = Array.isArray(value) ? "array" : typeof value;
  // Spreading a string counts code points, where .length counts UTF-16 units.
  const $length = isObject(value) ? Object.keys(value).length : [...value].length;
  return { $type, $length, $digest: digest(value) };
}

/** An object as JSON that fits the attribute. Its longest strings become stubs, or failing that all of it. */
function snapshot(value) {
  for (let longest = SNAPSHOT_BYTES; longest >= 256; longest /= 2) {
    const tooLong = (item) => typeof item === "string" && Buffer.byteLength(item) > longest;
    const json = JSON.stringify(value, (_, item) => (tooLong(item) ? stub(item) : item));
    if (Buffer.byteLength(json) <= SNAPSHOT_BYTES) return json;
  }
  return JSON.stringify(stub(value));
}

// Spans

function within(name, attributes, work) {
  return tracer.startActiveSpan(name, { attributes }, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR, message: String(error) });
      throw error;
    } finally {
      span.end();
    }
  });
}

const instant = (name, attributes) => tracer.startSpan(name, { attributes }).end();

const agent = (name, work) =>
  within(`invoke_agent ${name}`, { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name }, work);

function tool(name, args, call) {
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.arguments": JSON.stringify(args),
    "handoff.tool.side_effect": false,
  };
  return within(`execute_tool ${name}`, attributes, async (span) => {
    const result = await call(args);
    span.setAttribute("gen_ai.tool.call.result", JSON.stringify(result));
    return result;
  });
}

// The agents

async function enrich() {
  const company = await tool("lookup_company", { lead: "L-204" }, () => ({
    name: "Müller & Søn 株式会社",
    seats: 40,
    address: { city: "Zürich", postcode: "CH-8001" },
  }));
  const payload = {
    lead: "L-204",
    company,
    score: 0.87,
    tags: ["enterprise", "café"],
    transcript: "Grüezi 👋 we would like a demo. ".repeat(2000),
  };
  const id = randomUUID();
  instant("send draft", {
    "handoff.operation.name": "send",
    "handoff.message.id": id,
    "handoff.sender.name": "enrich",
    "handoff.message.recipient": "draft",
    "handoff.message.payload": snapshot(payload),
    "handoff.message.digest": digest(payload),
    "handoff.commitment.task": "Enrich lead L-204",
    "handoff.commitment.state": "done",
    "handoff.commitment.evidence": ["lookup_company"],
    "handoff.commitment.next_action": "Draft a first email",
    "handoff.scope.tools": ["write_email"],
    "handoff.scope.permissions": ["crm:read"],
  });
  return { id, payload };
}

function draft({ id, payload }) {
  // Binding the payload is where a field gets lost and a number turns into a string.
  const state = structuredClone(payload);
  delete state.company.address.postcode;
  state.company.seats = String(state.company.seats);
  state.tone = "friendly";
  instant("receive enrich", {
    "handoff.operation.name": "receive",
    "handoff.message.id": id,
    "handoff.sender.name": "enrich",
    "handoff.receiver.name": "draft",
    "handoff.receiver.state": snapshot(state),
  });
}

const goal = "Book a demo with lead L-204.";
const task = {
  "handoff.operation.name": "task",
  "handoff.correlation.id": randomUUID(),
  "handoff.goal.text": goal,
  "handoff.goal.digest": digest(goal),
};
try {
  await within("task outreach", task, async () => {
    const message = await agent("enrich", enrich);
    await agent("draft", () => draft(message));
  });
} finally {
  await provider.shutdown();
}
