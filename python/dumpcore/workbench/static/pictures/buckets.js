// A triage's buckets, each of which leads to the verdict on its sample.

import { count } from "../core/format.js";
import { ask, useAnswer } from "./asking.js";
import { Groups } from "./groups.js";
import { VerdictPicture } from "./verdict.js";

export const BucketsPicture = {
  components: { Groups, VerdictPicture },
  props: ["body"],
  setup({ body }) {
    const rows = body.buckets.map((bucket) => ({
      id: bucket.dump_id,
      count: bucket.count,
      marked: ["new", "regressed"].includes(bucket.status),
      title: bucket.signature,
      note: [bucket.status, bucket.verdict].filter(Boolean).join(": "),
    }));
    const chosen = Vue.ref(rows[0].id);
    const sample = useAnswer(chosen, (dump_id, signal) => ask("analyze_dump", { dump_id }, signal));
    const shown = rows.length < body.bucket_count ? `${rows.length} of ` : "";
    return { rows, chosen, sample, summary: `${shown}${body.bucket_count}, from ${count(body.dumps, "dump")}` };
  },
  template: `
    <p v-if="body.unreadable" class="notice warn">Files that could not be read: {{ body.unreadable }}.</p>
    <Groups name="Buckets" :summary :rows :current="chosen" @choose="chosen = $event" />
    <VerdictPicture v-if="sample.value" :key="sample.value.dump_id" :body="sample.value" />
    <p v-else class="muted">{{ sample.error ?? "Reading…" }}</p>`,
};
