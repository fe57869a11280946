// Asks the engine.

/**
 * @template {keyof Answers} K
 * @param {K} name @param {object} request
 * @returns {Promise<Answers[K]>}
 */
export async function ask(name, request) {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(request) }).catch(() => {
    throw new Error("`kiln view` has ended. The script is still here, and can be copied.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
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
