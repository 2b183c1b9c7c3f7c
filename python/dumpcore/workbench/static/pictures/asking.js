// The further questions that a picture puts to dumpcore's server. They only read.

import { bodyOf, call, failed } from "../core/calls.js";

/** The body of one of dumpcore's tools, or its failure as an exception. */
export async function ask(name, args, signal) {
  const { response } = await call({ kind: "tool", name, arguments: args }, signal);
  const body = bodyOf(response);
  if (failed(response)) throw new Error(body?.error?.message ?? response);
  return body;
}

/** An answer with every page of its list `key`. `first` is its first page, if that is at hand. */
export async function askAll(name, args, key, signal, first) {
  let answer = first ?? (await ask(name, args, signal));
  while (answer.next_offset != null) {
    const page = await ask(name, { ...args, offset: answer.next_offset }, signal);
    answer = { ...answer, next_offset: page.next_offset, [key]: [...answer[key], ...page[key]] };
  }
  return answer;
}

/**
 * Follows a question, as `{value}` or `{error}`, or `{}` while it waits.
 * `work` gets the present value of `source` and a signal that aborts when that changes.
 */
export function useAnswer(source, work) {
  const answer = Vue.shallowRef({});
  Vue.watch(
    source,
    async (subject, _, onCleanup) => {
      const controller = new AbortController();
      onCleanup(() => controller.abort());
      answer.value = {};
      const outcome = await work(subject, controller.signal).then(
        (value) => ({ value }),
        (error) => ({ error: error.message }),
      );
      if (!controller.signal.aborted) answer.value = outcome;
    },
    { immediate: true },
  );
  return answer;
}
