// Which of dumpcore's answers have a picture.

import { own } from "../core/json.js";
import { isDumpcore } from "../core/session.js";
import { BucketsPicture } from "./buckets.js";
import { Source } from "./frame.js";
import { GraphPicture } from "./graph.js";
import { StackPicture } from "./stack.js";
import { ThreadsPicture } from "./threads.js";
import { VerdictPicture } from "./verdict.js";
import { WaitsPicture } from "./waits.js";

const SourcePicture = { components: { Source }, props: ["body"], template: `<Source :source="body" />` };

// For each tool: its picture, and the part of an answer without which there is nothing to draw.
const PICTURES = {
  analyze_dump: [VerdictPicture, (body) => body.verdict],
  get_stack_trace: [StackPicture, (body) => body.stack_frames],
  get_thread_stack_trace: [StackPicture, (body) => body.stack_frames],
  get_thread_list: [ThreadsPicture, (body) => body.threads],
  get_wait_chains: [WaitsPicture, (body) => body.waits],
  triage_dumps: [BucketsPicture, (body) => body.buckets?.[0]],
  get_buckets: [BucketsPicture, (body) => body.buckets?.[0]],
  get_source_context: [SourcePicture, (body) => body.lines],
  debug_thinking: [GraphPicture, (body) => body.nodeId ?? body.results?.problemId ?? body.results?.problems?.[0]],
};

export function pictureFor(tool, body) {
  const [picture, subject] = own(PICTURES, tool) ?? [];
  return isDumpcore() && subject?.(body) ? picture : undefined;
}
