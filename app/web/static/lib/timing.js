/** Waiting, and asking only for the newest of many answers. */

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * A function that asks after a pause in the calls to it. Only the newest call's answer reaches `answered` or `failed`,
 * so a slow answer to an old value is never shown beside a new one.
 */
export function newest(ask, answered, failed) {
  let calls = 0;
  return async (pause = 250) => {
    const call = ++calls;
    await sleep(pause);
    if (call !== calls) return;
    const show = await ask().then(
      (answer) => () => answered(answer),
      (error) => () => failed(error),
    );
    if (call === calls) show();
  };
}
