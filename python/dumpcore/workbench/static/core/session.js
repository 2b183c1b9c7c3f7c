// The connection's state and the server's lists, kept current.

import { post } from "./api.js";
import { same } from "./json.js";

const POLL_MILLISECONDS = 400;
const MOST_LOG_LINES = 500;

export const session = Vue.shallowReactive({
  status: "connecting",
  problem: null,
  server: null,
  epoch: 0,
  questions: [],
  endpoint: {},
  log: [],
  listed: false,
  catalog: { tools: [], prompts: [], resources: [], resourceTemplates: [], problems: [] },
});

let lastLogLine = 0;

export const isDumpcore = () => session.server?.name === "dumpcore";
export const findTool = (name) => session.catalog.tools.find((tool) => tool.name === name);
export const isReadOnly = (name) => findTool(name)?.annotations?.readOnlyHint === true;

export async function loadCatalog() {
  if (session.status !== "connected") return;
  // A failure here is the connection's, which the next poll reports.
  const catalog = await post("catalog").catch(() => null);
  if (catalog) Object.assign(session, { catalog, listed: true });
}

export async function reconnect() {
  Object.assign(session, { status: "connecting", problem: null });
  await post("reconnect").catch(() => {});
}

export async function follow() {
  try {
    const { log, ...state } = await post("state", { logAfter: lastLogLine });
    for (const [key, value] of Object.entries(state)) if (!same(session[key], value)) session[key] = value;
    if (log.length) {
      lastLogLine = log.at(-1).id;
      session.log = [...session.log, ...log].slice(-MOST_LOG_LINES);
    }
  } catch {
    session.status = "gone";
    session.problem = "The workbench has stopped. Start it again and open the address that it prints.";
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

Vue.watch(() => session.epoch, loadCatalog);
