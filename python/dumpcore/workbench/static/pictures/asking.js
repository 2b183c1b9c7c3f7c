/**
 * Follows a question that a picture puts to the server, as `{value}` or `{error}`, or `{}` while it waits.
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
