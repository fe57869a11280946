// Asks the engine.

/** The request was about loops that the source no longer has. */
export class Outdated extends Error {}

/**
 * @template {keyof Answers} K
 * @param {K} name @param {object} request @param {AbortSignal} [signal] Stops the server's work too.
 * @returns {Promise<Answers[K]>}
 */
export async function ask(name, request, signal) {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    body: JSON.stringify(request),
    signal,
  }).catch(() => {
    throw new Error("`kiln view` has ended. The script is still here, and can be copied.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  const why = isJson ? (await response.json()).error : await response.text();
  throw response.status === 409 ? new Outdated(why) : new Error(why);
}

/**
 * Makes `work` run one at a time. However often it is called meanwhile, it runs once more afterwards.
 * @param {() => Promise<void>} work
 */
export function inTurn(work) {
  let last = Promise.resolve();
  let isWaiting = false;
  return () => {
    if (!isWaiting) {
      isWaiting = true;
      const start = () => {
        isWaiting = false;
        return work();
      };
      last = last.then(start, start);
    }
    return last;
  };
}
