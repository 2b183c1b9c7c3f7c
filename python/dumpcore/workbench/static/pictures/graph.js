// A problem's graph: its tree from the top down, with the evidence drawn across it.

import { ask, useAnswer } from "./asking.js";
import { Prose } from "./prose.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [172, 88, 36, 34];
// Each kind of evidence runs this far off the middle of a gap.
const LANES = { supports: -6, contradicts: 6 };
const MOST_NODES = 400;

async function wholeTree(nodeId, first, signal) {
  const page = async (offset) => {
    const query = { action: "query", queryType: "problem-tree", parameters: { nodeId, offset, limit: 100 } };
    return (await ask("debug_thinking", query, signal)).results;
  };
  // A later page lacks the tree's top.
  const tree = first?.nodes[0]?.depth === 0 ? first : await page(0);
  const nodes = [...tree.nodes];
  while (nodes.length < Math.min(tree.totalNodes, MOST_NODES)) {
    const more = (await page(nodes.length)).nodes;
    if (!more.length) break;
    nodes.push(...more);
  }
  return { ...tree, nodes };
}

/** A first child stands under its parent and each other child starts a column, so all gaps run clear through. */
function layOut(outline) {
  const [nodes, edges, lineage] = [[], [], []];
  let column = -1;
  for (const each of outline) {
    if (!(each.depth > nodes.at(-1)?.depth)) column += 1;
    const node = { ...each, x: column * (WIDTH + GAP_X), y: each.depth * (HEIGHT + GAP_Y) };
    nodes.push((lineage[node.depth] = node));
    if (node.depth) edges.push({ type: "branch", path: down(lineage[node.depth - 1], node) });
  }
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  for (const [type, lane] of Object.entries(LANES)) {
    for (const node of nodes) {
      const targets = (node[type] ?? []).map((id) => byId.get(id)).filter(Boolean);
      edges.push(...targets.map((target) => ({ type, path: across(node, target, lane) })));
    }
  }
  const height = Math.max(...nodes.map((node) => node.y)) + HEIGHT + GAP_Y;
  return { nodes, edges, width: (column + 1) * (WIDTH + GAP_X), height };
}

function down(from, to) {
  return `M${from.x + WIDTH / 2},${from.y + HEIGHT} V${to.y - GAP_Y / 2} H${to.x + WIDTH / 2} V${to.y}`;
}

/** From side to side, along the gaps between the nodes. */
function across(from, to, lane) {
  const facing = (node, other) =>
    other.x < node.x ? [node.x, node.x - GAP_X / 2] : [node.x + WIDTH, node.x + WIDTH + GAP_X / 2];
  const [[start, startGap], [end, endGap]] = [facing(from, to), facing(to, from)];
  const crossing = startGap === endGap ? "" : `V${to.y + HEIGHT + GAP_Y / 2 + lane} H${endGap + lane}`;
  return `M${start},${from.y + HEIGHT / 2 + lane} H${startGap + lane} ${crossing} V${to.y + HEIGHT / 2 + lane} H${end}`;
}

export const GraphPicture = {
  components: { Prose },
  props: ["body"],
  setup({ body }) {
    const problems = body.results?.problems ?? [];
    const given = body.results?.problemId ? body.results : null;
    const nodeId = Vue.ref(body.nodeId ?? given?.problemId ?? problems[0].nodeId);
    const tree = useAnswer(nodeId, (id, signal) => wholeTree(id, given, signal));
    const drawing = Vue.computed(() => tree.value.value && layOut(tree.value.value.nodes));
    const selected = Vue.ref(body.nodeId);
    const detail = Vue.computed(() => drawing.value?.nodes.find((node) => node.nodeId === selected.value));
    const place = (node) => ({ left: `${node.x}px`, top: `${node.y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` });
    return { problems, nodeId, tree, drawing, selected, detail, place };
  },
  template: `
    <p v-if="body.message" class="notice">{{ body.message }}</p>
    <select v-if="problems.length" v-model="nodeId" aria-label="Problem">
      <option v-for="each in problems" :value="each.nodeId">{{ each.status }}: {{ each.content.slice(0, 120) }}</option>
    </select>
    <p v-if="tree.error" class="muted">{{ tree.error }}</p>
    <template v-if="drawing">
      <p v-if="tree.value.verdict" class="about"><Prose :text="tree.value.verdict" /></p>
      <p class="legend">
        <span class="supports">supports</span><span class="contradicts">contradicts</span>
        <template v-if="drawing.nodes.length < tree.value.totalNodes">
          The first {{ drawing.nodes.length }} of {{ tree.value.totalNodes }} nodes.
        </template>
      </p>
      <div class="graph" role="figure" aria-label="Problem graph">
        <div :style="{ width: drawing.width + 'px' }">
          <svg :width="drawing.width" :height="drawing.height">
            <marker v-for="type in ['supports', 'contradicts']" :id="'arrow-' + type" :class="type" viewBox="0 0 8 8"
                    refX="7" refY="4" markerWidth="5" markerHeight="5" orient="auto"><path d="M0,0 8,4 0,8z" /></marker>
            <path v-for="edge in drawing.edges" class="edge" :class="edge.type" :d="edge.path"
                  :marker-end="edge.type === 'branch' ? null : 'url(#arrow-' + edge.type + ')'" />
          </svg>
          <button v-for="node in drawing.nodes" class="node" :data-type="node.type" :data-state="node.state"
                  :style="place(node)" :title="node.content" :aria-pressed="node === detail" @click="selected = node.nodeId">
            <span class="node-head">{{ node.type }} <span v-if="node.state" class="badge">{{ node.state }}</span></span>
            <span class="node-text">{{ node.content }}</span>
          </button>
        </div>
      </div>
      <div v-if="detail" class="block">
        <p class="caption">{{ detail.type }} · {{ detail.nodeId }}<template v-if="detail.confidence != null"> · confidence {{ detail.confidence }}</template></p>
        <p class="said">{{ detail.content }}</p>
      </div>
    </template>`,
};
